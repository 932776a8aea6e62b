"""The ways in which a numeral is read aloud in English, the likeliest first."""

import re
from functools import lru_cache
from itertools import product

from num2words import num2words

NUMBER = r"(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?|\.\d+"
LONGEST_CARDINAL = 15  # digits
SCALES = {"k": "thousand", "m": "million", "mn": "million", "b": "billion", "bn": "billion", "tn": "trillion"}
CURRENCIES = {
    "$": ("dollar", "dollars", "cent", "cents"),
    "£": ("pound", "pounds", "penny", "pence"),
    "€": ("euro", "euros", "cent", "cents"),
    "¥": ("yen", "yen", "sen", "sen"),
    "₹": ("rupee", "rupees", "paisa", "paise"),
}
Readings = list[str]


def number(text: str) -> Readings:
    """A whole number, a year or a decimal.

    >>> number("1984")[0], number("1,984")[0], number("0.25")[0], number("007")[0]
    ('nineteen eighty four', 'one thousand nine hundred eighty four', 'zero point two five', 'zero zero seven')
    """
    if len(text) == 4 and text.isdigit() and 1100 <= int(text) < 2100:
        return distinct([*_year(int(text)), *quantity(text)])
    return quantity(text)


def quantity(text: str) -> Readings:
    whole, point, decimals = text.replace(",", "").partition(".")
    if point:
        before = _cardinal(whole)[:1] if whole.strip("0") else ["zero", "", "oh"] if whole else [""]
        return joined(before, ["point"], _digits(decimals))
    return _cardinal(whole)


def ordinal(text: str) -> Readings:
    if len(text := text.replace(",", "")) > LONGEST_CARDINAL:
        return _digits(text)
    return _ways_to_say(_spelt(int(text), "ordinal"))


def plural(text: str) -> Readings:
    """Decades and the like: `1960s`, `80s`."""
    return [re.sub("y$", "ie", said) + ("es" if said.endswith("x") else "s") for said in number(text)]


def money(symbol: str, amount: str, scale: str = "") -> Readings:
    """Before a noun the currency is singular, as in "a thousand dollar camera", so that is a reading too."""
    one, many, small_one, small_many = CURRENCIES[symbol]
    whole, _, cents = amount.partition(".")
    if scale or len(cents) != 2:
        return joined(quantity(amount), [scale], [one] if amount == "1" and not scale else [many, one])
    large = money(symbol, whole)[:1] if whole.strip("0") else []
    small = joined(_cardinal(str(int(cents))), [small_one if cents == "01" else small_many]) if int(cents) else []
    if not (large and small):
        return large or small or [f"zero {many}"]
    return [*joined(large, ["and", ""], small), *joined(quantity(whole)[:1], _last_two(int(cents)))]


def time_of_day(hours: str, minutes: str) -> Readings:
    hour = _cardinal(str(int(hours)))
    return joined(hour, _last_two(int(minutes)) if int(minutes) else ["o'clock", "", "hundred"])


def fraction(top: str, bottom: str) -> Readings:
    apart = joined(quantity(top)[:1], ["", "over"], number(bottom)[:1])
    if len(bottom) > 3 or len(top) > 2 or not 0 < int(top) < int(bottom) or (top, bottom) == ("9", "11"):
        return apart
    part = {"2": "half", "4": "quarter"}.get(bottom) or ordinal(bottom)[0].removeprefix("one ")
    return (joined(["one", "a"], [part]) if top == "1" else joined(quantity(top), [f"{part}s"])) + apart


def joined(*parts: Readings) -> Readings:
    """Every way to say the parts in turn."""
    return distinct([" ".join(filter(None, choice)) for choice in product(*parts)])


def distinct(readings: Readings) -> Readings:
    return list(dict.fromkeys(readings))


def _cardinal(digits: str) -> Readings:
    if len(digits) > LONGEST_CARDINAL or (len(digits) > 1 and digits[0] == "0"):
        return _digits(digits)
    value = int(digits)
    readings = _ways_to_say(_spelt(value))
    hundreds, rest = divmod(value, 100)
    if 10 < hundreds < 100 and hundreds % 10:
        readings += joined([f"{_spelt(hundreds)} hundred"], [_spelt(rest) if rest else ""])
    if 0 < hundreds < 100 and rest:
        readings += joined([_spelt(hundreds)], _last_two(rest))
    return distinct(readings + (_digits(digits) if len(digits) != 2 and (rest or not value) else []))


def _ways_to_say(said: str) -> Readings:
    """With or without "and", and with "a" for a leading "one"."""
    readings = distinct([said.replace(" and ", " "), said])
    return readings + [f"a {each[4:]}" for each in readings if each.startswith("one ")]


def _year(value: int) -> Readings:
    century, rest = divmod(value, 100)
    in_pairs = joined([_spelt(century)], _last_two(rest) if rest else ["hundred"])
    return in_pairs if century != 20 or rest >= 10 else _ways_to_say(_spelt(value)) + in_pairs * bool(rest)


def _last_two(value: int) -> Readings:
    return [f"oh {_spelt(value)}" if value < 10 else _spelt(value)]


def _digits(digits: str) -> Readings:
    said = " ".join(_spelt(int(digit)) for digit in digits)
    return distinct([said, said.replace("zero", "oh")])


@lru_cache(1 << 16)
def _spelt(value: int, kind: str = "cardinal") -> str:
    return " ".join(re.findall("[a-z]+", num2words(value, to=kind)))
