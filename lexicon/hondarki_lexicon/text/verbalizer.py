"""Verbalization of numbers, dates, Roman numerals and acronyms as Basque words."""

import re

MAX_NUMBER = 10**12 - 1
"""A larger number is verbalized digit by digit."""

_UNIT_NAMES = (
    *("zero", "bat", "bi", "hiru", "lau", "bost", "sei", "zazpi", "zortzi", "bederatzi", "hamar", "hamaika"),
    *("hamabi", "hamahiru", "hamalau", "hamabost", "hamasei", "hamazazpi", "hemezortzi", "hemeretzi"),
)
_MULTIPLES_OF_TWENTY = ("", "hogei", "berrogei", "hirurogei", "laurogei")
_HUNDREDS = ("", "ehun", "berrehun", "hirurehun", "laurehun", *(f"{unit}ehun" for unit in _UNIT_NAMES[5:10]))
_MONTHS = (
    *("urtarril", "otsail", "martxo", "apiril", "maiatz", "ekain"),
    *("uztail", "abuztu", "irail", "urri", "azaro", "abendu"),
)
_LETTER_NAMES = {
    **{vowel: vowel for vowel in "aeiou"},
    **{letter: f"{letter}e" for letter in "bdgpt"},
    **{letter: f"e{letter}e" for letter in "flmnñs"},
    **{"c": "ze", "ç": "ze", "h": "hatxe", "j": "jota", "k": "ka", "q": "ku", "r": "erre", "v": "ube"},
    **{"w": "ube bikoitza", "x": "ixa", "y": "i grekoa", "z": "zeta"},
}
_VOWELS = tuple("aeiou")
_NON_ROMAN_VOWELS = frozenset("aeou")
_ROMAN_VALUES = {"I": 1, "V": 5, "X": 10, "L": 50, "C": 100, "D": 500, "M": 1000}
_ROMAN_NUMERAL_PATTERN = re.compile(r"M{0,3}(CM|CD|D?C{0,3})(XC|XL|L?X{0,3})(IX|IV|V?I{0,3})")
_NUMERIC_TOKEN_PATTERN = re.compile(
    r"(?P<percent>%\s?)?(?P<number>[0-9]+(?:[.,:/-][0-9]+)*)(?P<mark>[.%'’-]?)(?P<ending>[a-zñ]*)"
)
_ROMAN_TOKEN_PATTERN = re.compile(r"([IVXLCDM]+|[ivx]+)(\.?)([a-z]*)")
_ACRONYM_PATTERN = re.compile(r"([A-ZÑÇ]{2,8})['’-]?([a-zñ]*)")
_PRONOUNCEABLE_PATTERN = re.compile(
    r"([bcfgkpt][lr]|dr|t[xzs]|[^aeiou])?[aeiou]+(([lmnrsxz]?([^aeiou]|[bcfgkpt][lr]|t[xzs]))[aeiou]+)*([klnrstxz]|t[xzs])?"
)


def verbalize_token(token: str) -> list[str]:
    """Return the spoken forms of `token`, most probable first, or an empty list for an ordinary word.

    An acronym or Roman numeral must be uppercase, unless it has no vowel or has an ordinal dot.
    """
    if token.islower() and token.isalpha() and not _NON_ROMAN_VOWELS.isdisjoint(token):
        return []
    if re.search("[0-9]", token):
        return list(dict.fromkeys(_verbalize_numeric_token(token.lower()) or _verbalize_alphanumeric(token)))
    return list(dict.fromkeys(_verbalize_roman_numeral(token) + _verbalize_acronym(token)))


def verbalize_cardinal(number: int) -> str:
    """Return the vigesimal (base 20) cardinal: 1936 is "mila bederatziehun eta hogeita hamasei"."""
    if number < 20:
        return _UNIT_NAMES[number]
    if number < 100:
        twenties, remainder = divmod(number, 20)
        return (
            f"{_MULTIPLES_OF_TWENTY[twenties]}ta {_UNIT_NAMES[remainder]}"
            if remainder
            else _MULTIPLES_OF_TWENTY[twenties]
        )
    millions, remainder = divmod(number, 10**6)
    thousands, remainder = divmod(remainder, 1000)
    hundreds, remainder = divmod(remainder, 100)
    parts = [
        millions and ("milioi bat" if millions == 1 else f"{verbalize_cardinal(millions)} milioi"),
        thousands and ("mila" if thousands == 1 else f"{verbalize_cardinal(thousands)} mila"),
        hundreds and _HUNDREDS[hundreds],
        remainder and verbalize_cardinal(remainder),
    ]
    *leading_parts, last_part = (part for part in parts if part)
    return (
        f"{' '.join(leading_parts)} eta {last_part}"
        if leading_parts and " eta " not in last_part
        else " ".join([*leading_parts, last_part])
    )


def verbalize_ordinal(number: int) -> str:
    return "lehen" if number == 1 else re.sub("bost$", "bos", verbalize_cardinal(number)) + "garren"


def _inflect_phrase(phrase: str, ending: str) -> str:
    """Attach `ending`, as spelled after digits, to `phrase`: 10ean is hamarrean, and 11an is hamaikan."""
    if not ending:
        return phrase
    if ending.startswith("garren"):
        return re.sub("bost$", "bos", phrase) + ending
    if phrase.endswith(_VOWELS):
        ending = {"ean": "an", "eko": "ko", "etik": "tik", "era": "ra"}.get(ending, ending)
    else:
        # Writers often omit the epenthetic e after a consonant: 2005ko for 2005eko.
        ending = {"n": "ean", "an": "ean", "ko": "eko", "tik": "etik", "ra": "era", "k": "ek"}.get(
            ending, ending
        )
        if phrase.endswith("r") and ending.startswith(_VOWELS):
            phrase += "r"
    return (phrase[:-1] if phrase.endswith("a") and ending.startswith(("a", "e")) else phrase) + ending


def _verbalize_numeric_token(token: str) -> list[str]:
    if not (match := _NUMERIC_TOKEN_PATTERN.fullmatch(token)):
        return []
    number, punctuation, ending = match["number"], match["mark"], match["ending"]
    if punctuation == "." and (value := _parse_integer(number)) is not None:
        forms = _get_ordinal_forms(value)
    else:
        forms = (
            _verbalize_date(number, ending) or _verbalize_time(number, ending) or _verbalize_quantity(number)
        )
    prefix = "ehuneko " if match["percent"] or punctuation == "%" else ""
    inflected_forms = [prefix + _inflect_phrase(form, ending) for form in forms]
    # One o'clock is singular, but is written with the same plural ending as the other hours.
    return [
        form.replace("ordu batetan", "ordu batean").replace("ordu batetako", "ordu bateko")
        for form in inflected_forms
    ]


def _get_ordinal_forms(value: int) -> list[str]:
    return ["lehen", "lehenengo"] if value == 1 else [verbalize_ordinal(value)]


def _parse_integer(number: str) -> int | None:
    if len(number) < 20 and re.fullmatch(r"0|[1-9][0-9]*|[1-9][0-9]{0,2}(\.[0-9]{3})+", number):
        value = int(number.replace(".", ""))
        return value if value <= MAX_NUMBER else None
    return None


def _verbalize_quantity(number: str) -> list[str]:
    if (value := _parse_integer(number)) is not None:
        cardinal = verbalize_cardinal(value)
        # "eta" is often omitted before a multiple of 100.
        return [cardinal, cardinal.replace("mila eta ", "mila ")] if value % 100 == 0 else [cardinal]
    if number.isdigit():
        leading_zero_count = len(number) - len(number.lstrip("0"))
        unpadded_value = _parse_integer(number[leading_zero_count:]) if len(number) <= 4 else None
        return [
            " ".join(
                [_UNIT_NAMES[int(digit)] for digit in number]
                if unpadded_value is None
                else ["zero"] * leading_zero_count + [verbalize_cardinal(unpadded_value)]
            )
        ]
    integer_part, comma, fractional_part = number.partition(",")
    if comma and fractional_part.isdigit() and _parse_integer(integer_part) is not None:
        return [f"{_verbalize_quantity(integer_part)[0]} koma {_verbalize_quantity(fractional_part)[0]}"]
    parts = [_verbalize_quantity(part)[0] for part in re.split("[.,:/-]", number)]
    separators = (" koma ", " puntu ") if re.fullmatch(r"[0-9]+\.[0-9]+", number) else (" ",)
    return [separator.join(parts) for separator in separators]


def _verbalize_date(number: str, ending: str) -> list[str]:
    """Verbalize a date in year-first (Basque) or day-first (Spanish) order."""
    if match := re.fullmatch(r"([12][0-9]{3})([./-])([0-9]{1,2})\2([0-9]{1,2})", number):
        year, month, day = int(match[1]), int(match[3]), int(match[4])
    elif match := re.fullmatch(r"([0-9]{1,2})([./-])([0-9]{1,2})\2([12][0-9]{3})", number):
        year, month, day = int(match[4]), int(match[3]), int(match[1])
    else:
        return []
    if not (1 <= month <= 12 and 1 <= day <= 31):
        return []
    spoken_year = _inflect_phrase(verbalize_cardinal(year), "ko")
    spoken_date = f"{spoken_year} {_MONTHS[month - 1]}aren {verbalize_cardinal(day)}"
    return [spoken_date] if ending else [_inflect_phrase(spoken_date, "a"), spoken_date]


def _verbalize_time(number: str, ending: str) -> list[str]:
    if not (match := re.fullmatch(r"([01]?[0-9]|2[0-4]):([0-5][0-9])", number)):
        return []
    hour, minutes = int(match[1]), int(match[2])
    twelve_hour_value = hour % 12 or 12
    hour_name = {1: "ordu bat", 2: "ordu bi"}.get(twelve_hour_value, verbalize_cardinal(twelve_hour_value))
    inflected_hour = _inflect_phrase(hour_name, "a" if twelve_hour_value == 1 else "ak")
    if minutes == 0:
        return [hour_name, verbalize_cardinal(hour)] if ending else [inflected_hour, verbalize_cardinal(hour)]
    spoken_time = {15: f"{inflected_hour} eta laurden", 30: f"{hour_name} eta erdi"}.get(
        minutes, f"{inflected_hour} eta {verbalize_cardinal(minutes)}"
    )
    if minutes == 30 and not ending:
        spoken_time += "ak"
    return [spoken_time, f"{verbalize_cardinal(hour)} {verbalize_cardinal(minutes)}"]


def _verbalize_alphanumeric(token: str) -> list[str]:
    """Verbalize alternating runs of letters and digits, as in ETB2 or MP3a."""
    spoken_parts = []
    for part in re.findall(r"[0-9]+(?:[a-zñ]+$)?|[^\W\d_]+", token):
        forms = _verbalize_numeric_token(part) if part[0] in "0123456789" else _verbalize_acronym(part)
        spoken_parts.append(forms[0] if forms else _LETTER_NAMES.get(part.lower(), part.lower()))
    return [" ".join(spoken_parts)]


def _verbalize_roman_numeral(token: str) -> list[str]:
    match = _ROMAN_TOKEN_PATTERN.fullmatch(token)
    if not match or not _ROMAN_NUMERAL_PATTERN.fullmatch(match[1].upper()):
        return []
    numeral, dot, ending = match.groups()
    # Without the dot, Ia, Di and xin are words, and CD and MDko are acronyms.
    if not dot and (len(numeral) == 1 or (numeral.islower() and ending)):
        return []
    if not dot and len(numeral) < 4 and set(numeral.upper()) & set("CDM"):
        return []
    letter_values = [_ROMAN_VALUES[letter] for letter in numeral.upper()]
    value = sum(
        -letter_value if letter_value < next_value else letter_value
        for letter_value, next_value in zip(letter_values, [*letter_values[1:], 0], strict=True)
    )
    return [
        _inflect_phrase(form, ending)
        for form in _get_ordinal_forms(value) + ([] if dot else [verbalize_cardinal(value)])
    ]


def _verbalize_acronym(token: str) -> list[str]:
    if match := _ACRONYM_PATTERN.fullmatch(token):
        letters, ending = match[1].lower(), match[2]
    elif re.fullmatch("[bcdfghj-np-tv-xzñ]{2,6}", token):
        letters, ending = token, ""
    else:
        return []
    spelled_form = _inflect_phrase(" ".join(_LETTER_NAMES[letter] for letter in letters), ending)
    if not _PRONOUNCEABLE_PATTERN.fullmatch(letters):
        return [spelled_form]
    # ETA, UNESCO and uppercase headline words are pronounced as words; EHU and EAJ are spelled out.
    return [letters + ending] if len(letters) > 3 else [letters + ending, spelled_form]
