"""The ways in which one written word is said, given its neighbours."""

import re
from functools import lru_cache

from tedasr.text import numbers
from tedasr.text.abbreviations import ABBREVIATIONS, BEFORE_NUMBERS, MONTHS, NUMBERED, ROMAN, SYMBOLS, TITLES, UNITS
from tedasr.text.numbers import CURRENCIES, NUMBER, SCALES, Readings, distinct, joined
from tedasr.text.words import fold

MOST_READINGS = 8
SCALE_WORDS = {"hundred", *SCALES.values()}

_CURRENCY = f"[{''.join(CURRENCIES)}]"
_AMOUNT = re.compile(rf"(?:us)?({_CURRENCY})({NUMBER})")
_QUANTITY = re.compile(NUMBER)
_END = r"(?![^\W\d_])"
_LETTERS = r"[^\W\d_][^\W\d_]*(?:[\u0300-\u036f\u0900-\u0dff]+[^\W\d_]*)*"  # with the marks that combine with them
_UNIT = "|".join(map(re.escape, sorted([*UNITS, "k"], key=len, reverse=True)))
_PIECE = re.compile(
    rf"""(?:us)?(?P<currency>{_CURRENCY})(?P<amount>{NUMBER})(?:(?P<scale>{"|".join(SCALES)}){_END})?
    | (?P<hours>[012]?\d):(?P<minutes>[0-5]\d)(?!\d)(?P<half>[ap]m{_END})?
    | (?P<date>\d\d?/\d\d?/\d{{2,4}}|\d{{4}}-\d\d-\d\d)
    | (?P<part>(?<=\d)[½¼¾])
    | (?P<top>\d+)/(?P<bottom>\d+)
    | (?P<ordinal>\d[\d,]*)(?:st|nd|rd|th){_END}
    | '?(?P<plural>\d+)'?s{_END}
    | (?P<number>{NUMBER})(?P<unit>(?:{_UNIT}){_END}|{_CURRENCY})?
    | (?P<to>(?<=[\d%s])[-–](?={_CURRENCY}?\d))
    | (?P<minus>^[-−](?=\.?\d))
    | (?P<hash>\#(?=\d))
    | (?P<dot>(?<=\w)\.(?=(?:com|org|net|edu|gov)\b))
    | (?P<symbol>[{"".join(SYMBOLS)}])
    | (?P<word>'?{_LETTERS}(?:'{_LETTERS})*'?)""",
    re.VERBOSE,
)


def readings(word: str, before: str, after: str, shouted: bool) -> Readings:
    """`word` has no punctuation around it but a final full stop. In a `shouted` line, capitals tell nothing."""
    bare, previous = fold(word).rstrip("."), fold(before)
    if bare in SCALE_WORDS and (amount := _AMOUNT.fullmatch(previous)):
        one, many, _, _ = CURRENCIES[amount[1]]
        return joined([bare], [many, one])
    if (amount := _AMOUNT.fullmatch(bare)) and fold(after).rstrip(".") in SCALE_WORDS:
        return numbers.quantity(amount[2])
    if bare in UNITS and _QUANTITY.fullmatch(previous):
        return _unit(bare, previous)
    if before[:1].isupper() and previous.rstrip(".") in MONTHS and re.fullmatch("[12]?[0-9]|3[01]", bare):
        return numbers.ordinal(bare) + numbers.number(bare)
    if bare in BEFORE_NUMBERS and word[0].isupper() and word[-1] == "." and after[:1].isdigit():
        return BEFORE_NUMBERS[bare]
    if bare in TITLES and (bare in ("mr", "mrs") or (word.istitle() and (word[-1] == "." or after[:1].isupper()))):
        return TITLES[bare] if after[:1].isupper() or bare != "st" else TITLES[bare][::-1]
    if not shouted and (value := ROMAN.get(word.rstrip("."))) and before.istitle():
        if previous in NUMBERED:
            return [*numbers.number(value), *joined(["the"], numbers.ordinal(value)), bare]
        if len(bare) > 1:
            return [*joined(["the"], numbers.ordinal(value)), *numbers.number(value)]
    if scaled := re.fullmatch(rf"({NUMBER})([GMB])\.?", word):
        count, letter = numbers.quantity(scaled[1])[:2], scaled[2].lower()
        return joined(count, [SCALES.get(letter, letter), letter][:: 1 if len(scaled[1]) > 1 else -1])
    said = _alone(bare)
    if not shouted and (acronym := re.fullmatch(r"([A-Z]{2,6})('?s)?\.?", word)):
        said = distinct([*said, " ".join(acronym[1].lower()) + "'s" * bool(acronym[2])])
    return said


@lru_cache(1 << 18)
def _alone(word: str) -> Readings:
    if word in ABBREVIATIONS:
        return ABBREVIATIONS[word]
    said = [""]
    for piece in _PIECE.finditer(word):
        said = joined(said, _piece(piece))[:MOST_READINGS]
    return said


def _piece(match: re.Match[str]) -> Readings:
    match {name: text for name, text in match.groupdict().items() if text}:
        case {"currency": symbol, "amount": amount}:
            return numbers.money(symbol, amount, SCALES.get(match["scale"], ""))
        case {"hours": hours, "minutes": minutes, "half": half}:
            return joined(
                [said for said in numbers.time_of_day(hours, minutes) if "clock" not in said], [UNITS[half][0]]
            )
        case {"hours": hours, "minutes": minutes}:
            return numbers.time_of_day(hours, minutes)
        case {"date": date}:
            return joined(*(numbers.number(part.lstrip("0") or "0")[:1] for part in re.split("[-/]", date)))
        case {"part": symbol}:
            return joined(["and"], SYMBOLS[symbol][:1])
        case {"top": top, "bottom": bottom}:
            return numbers.fraction(top, bottom)
        case {"ordinal": digits}:
            return numbers.ordinal(digits)
        case {"plural": digits}:
            return numbers.plural(digits)
        case {"number": amount, "unit": symbol} if symbol in CURRENCIES:
            return numbers.money(symbol, amount)
        case {"number": amount, "unit": unit}:
            return joined(numbers.quantity(amount), ["k", "thousand"] if unit == "k" else _unit(unit, amount))
        case {"number": digits}:
            return numbers.number(digits)
        case {"symbol": symbol}:
            return SYMBOLS[symbol]
        case {"word": word}:
            return [word]
        case {"to": _}:
            return ["to", ""] if not match.string[: match.start()].isalpha() else [""]
        case {"minus": _}:
            return ["minus", "negative"]
        case {"hash": _}:
            return ["number"]
    return ["dot"]


def _unit(unit: str, amount: str) -> Readings:
    one, many = UNITS[unit]
    return [one] if amount == "1" else distinct([many, one])
