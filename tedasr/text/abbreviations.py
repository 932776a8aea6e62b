"""Short forms in English text, and how they are said."""

TITLES = {  # these come before a name, so their full stops end no sentence
    "mr": ["mister"],
    "mrs": ["missus"],
    "ms": ["ms", "miss"],
    "dr": ["doctor", "drive"],
    "prof": ["professor"],
    "st": ["saint", "street"],
    "mt": ["mount"],
    "rev": ["reverend"],
    "gen": ["general"],
    "gov": ["governor"],
    "sen": ["senator"],
    "capt": ["captain"],
    "lt": ["lieutenant"],
    "sgt": ["sergeant"],
}
ABBREVIATIONS = {
    "etc": ["et cetera"],
    "vs": ["versus"],
    "e.g": ["for example", "e g"],
    "i.e": ["that is", "i e"],
    "ph.d": ["p h d"],
    "jr": ["junior"],
    "sr": ["senior"],
    "inc": ["incorporated", "inc"],
    "ltd": ["limited"],
    "approx": ["approximately"],
    "dept": ["department"],
    "ok": ["okay"],
}
BEFORE_NUMBERS = {
    "no": ["number"],
    "vol": ["volume"],
    "fig": ["figure"],
    **{month[:3]: [month] for month in "january february april august september october november december".split()},
    "sept": ["september"],
}
MONTHS = {
    *"january february march april may june july august september october november december".split(),
    *"jan feb apr aug sep sept oct nov dec".split(),
}
SYMBOLS = {
    "&": ["and"],
    "+": ["plus"],
    "=": ["equals"],
    "@": ["at"],
    "%": ["percent"],
    "×": ["times", "by"],
    "°": ["degrees"],
    "½": ["a half", "one half"],
    "¼": ["a quarter", "one quarter"],
    "¾": ["three quarters"],
}
ROMAN = {numeral: str(value) for value, numeral in enumerate("I II III IV V VI VII VIII IX X".split(), 1)} | {
    numeral: str(value) for value, numeral in enumerate("XI XII XIII XIV XV XVI XVII XVIII XIX XX".split(), 11)
}
NUMBERED = {"war", "part", "chapter", "act", "phase", "stage", "type", "volume", "book", "title", "class", "level"}

# A star marks where the plural's s goes. They count as units only after a number.
_UNITS = (
    "km=kilometer* m=meter* cm=centimeter* mm=millimeter* nm=nanometer* µm=micrometer* mi=mile* kg=kilogram* g=gram* "
    "mg=milligram* lb=pound* lbs=pound* oz=ounce* ml=milliliter* ms=millisecond* sec=second* min=minute* hr=hour* "
    "hrs=hour* mph=mile*_per_hour kph=kilometer*_per_hour km/h=kilometer*_per_hour m/s=meter*_per_second hz=hertz "
    "khz=kilohertz mhz=megahertz ghz=gigahertz kb=kilobyte* mb=megabyte* gb=gigabyte* tb=terabyte* kw=kilowatt* "
    "mw=megawatt* gw=gigawatt* kwh=kilowatt_hour* db=decibel* ppm=part*_per_million °=degree* °c=degree*_celsius "
    "°f=degree*_fahrenheit %=percent ¢=cent* x=times"
)
UNITS = {
    short: (long.replace("*", ""), long.replace("*", "s"))
    for short, _, long in (entry.replace("_", " ").partition("=") for entry in _UNITS.split())
} | {"ft": ("foot", "feet"), "am": ("a m", "a m"), "pm": ("p m", "p m")}
