"""Praat TextGrid reader (long, short and chronological text formats) and writer."""

import re
from collections.abc import Container, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from praatio.utilities.textgrid_io import getTextgridAsStr

from hondarki_asr.tiers.files import MAX_TIER_TIME_SECONDS, check_tier_count, read_tier_file_text
from hondarki_asr.tiers.types import Interval, Tier, allocate_tier_names
from hondarki_common.errors import HondarkiError
from hondarki_common.files import StrPath

# Praat reads only quoted strings and standalone numbers, and skips all other text. praatio's reader drops
# minus signs, misparses labels that resemble keys, and accepts truncated files.
_TOKEN_PATTERN = re.compile(r'"((?:[^"]++|"")*+)"|!.*|(?<![^\s=])([-+]?[\d.]++(?:[eE][-+]?\d++)?+)(?!\S)')
_CHRONOLOGICAL_HEADER = "Praat chronological TextGrid text file"
_INTERVAL_TIER_CLASS = "IntervalTier"
_FIELD_TYPES_BY_TIER_CLASS = {_INTERVAL_TIER_CLASS: (float, float, str), "TextTier": (float, str)}
_ERROR_HINT = "Open it in Praat and choose 'Save as text file'."


class _TextGridScanner:
    def __init__(self, path: StrPath, text: str) -> None:
        self.path, self.text = path, text
        self._matches = (
            token_match for token_match in _TOKEN_PATTERN.finditer(text) if token_match.lastindex
        )
        self.next_token = next(self._matches, None)

    def create_parse_error(self, reason: str) -> HondarkiError:
        if self.next_token is None:
            return HondarkiError(f"this TextGrid is truncated. {_ERROR_HINT}", self.path)
        line_number = 1 + self.text.count("\n", 0, self.next_token.start())
        return HondarkiError(f"{self.next_token[0][:40]} {reason}. {_ERROR_HINT}", self.path, line_number)

    def read_value(self, value_type: type, allowed_values: Container[Any] | None = None) -> Any:
        token_text = self.next_token and self.next_token[1 if value_type is str else 2]
        value: Any = None
        if token_text is not None:
            with suppress(ValueError):
                value = token_text.replace('""', '"') if value_type is str else value_type(token_text)
        if value is None:
            raise self.create_parse_error(
                f"appears where {'a quoted string' if value_type is str else 'a number'} is expected"
            )
        if (allowed_values is not None and value not in allowed_values) or (
            value_type is float and abs(value) > MAX_TIER_TIME_SECONDS
        ):
            raise self.create_parse_error("is not a valid value at this position in a TextGrid")
        self.next_token = next(self._matches, None)
        return value

    def read_entry(self, tier: dict[str, Any]) -> None:
        tier["entries"].append(tuple(map(self.read_value, _FIELD_TYPES_BY_TIER_CLASS[tier["class"]])))


def _parse_textgrid(path: StrPath, use_nfc: bool = True) -> dict[str, Any]:
    """Parse a TextGrid into the dictionary layout that praatio's writer takes."""
    if Path(path).is_file():
        with Path(path).open("rb") as stream:
            if stream.read(12) == b"ooBinaryFile":
                raise HondarkiError(f"this TextGrid is binary. {_ERROR_HINT}", path)
    scanner = _TextGridScanner(path, read_tier_file_text(path, use_nfc))
    read_value = scanner.read_value
    is_chronological = (
        read_value(str, ("ooTextFile", "ooTextFile short", _CHRONOLOGICAL_HEADER)) == _CHRONOLOGICAL_HEADER
    )
    if not is_chronological:
        read_value(str, ["TextGrid"])
    tiers: list[dict[str, Any]] = []
    textgrid = {"xmin": read_value(float), "xmax": read_value(float), "tiers": tiers}
    check_tier_count(tier_count := read_value(int), path)
    for _ in range(tier_count):
        tier = {
            "class": read_value(str, _FIELD_TYPES_BY_TIER_CLASS),
            "name": read_value(str),
            "xmin": read_value(float),
            "xmax": read_value(float),
        }
        tiers.append(tier := tier | {"entries": []})
        for _ in range(0 if is_chronological else read_value(int)):
            scanner.read_entry(tier)
    while is_chronological and scanner.next_token:
        scanner.read_entry(tiers[read_value(int, range(1, tier_count + 1)) - 1])
    if scanner.next_token:
        raise scanner.create_parse_error("exceeds the number of tiers or intervals that the file declares")
    return textgrid


def read_textgrid(path: StrPath) -> list[Tier]:
    """Return the interval tiers, without their empty intervals."""
    return [
        Tier(tier["name"], sorted(Interval(*entry) for entry in tier["entries"] if entry[2].strip()))
        for tier in _parse_textgrid(path)["tiers"]
        if tier["class"] == _INTERVAL_TIER_CLASS
    ]


def read_point_tier_names(path: StrPath) -> list[str]:
    return [tier["name"] for tier in _parse_textgrid(path)["tiers"] if tier["class"] != _INTERVAL_TIER_CLASS]


def format_textgrid(
    tiers: Sequence[Tier], min_duration_seconds: float = 0.0, base_document_path: StrPath | None = None
) -> str:
    """Return a TextGrid of at least `min_duration_seconds`, with `tiers` after the base document's."""
    textgrid: dict[str, Any] = (
        _parse_textgrid(base_document_path, False)
        if base_document_path
        else {"xmin": 0.0, "xmax": 0.0, "tiers": []}
    )
    allocated_names = allocate_tier_names(
        [tier.name for tier in tiers], {tier["name"] for tier in textgrid["tiers"]}
    )
    for tier in tiers:
        # praatio would serialize a NumPy scalar with its type name.
        entries = [(float(start), float(end), label) for start, end, label in tier.intervals]
        textgrid["tiers"].append(
            {"class": _INTERVAL_TIER_CLASS, "name": allocated_names[tier.name], "entries": entries}
        )
    boundary_times = [time for tier in textgrid["tiers"] for entry in tier["entries"] for time in entry[:-1]]
    time_bounds = {
        "xmin": min([textgrid["xmin"], *boundary_times]),
        "xmax": max([textgrid["xmax"], float(min_duration_seconds), *boundary_times]) or 1.0,
    }
    for element in (textgrid, *textgrid["tiers"]):
        element.update(time_bounds)
    return getTextgridAsStr(textgrid, "long_textgrid", True, minimumIntervalLength=0.0)
