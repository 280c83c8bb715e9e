"""Collection of corpus errors and warnings, so that all are reported together."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

from hondarki_asr.audio.blocks import MAX_CHANNELS, MAX_TIMESTAMP_SECONDS
from hondarki_common.errors import HondarkiError, warn_with_names
from hondarki_common.files import StrPath

MISSING_TEXT_REASON = "Audio without a transcript, left out"
MISSING_AUDIO_REASON = "Transcripts without audio, left out"
CHANNEL_INDEX_BY_NAME = {str(index + 1): index for index in range(MAX_CHANNELS)} | {
    "a": 0,
    "b": 1,
    "left": 0,
    "right": 1,
}
"""Zero-based indices for the channel names in user input and NIST formats."""
_THOUSANDS_SEPARATOR_PATTERN = re.compile(r"[0-9]{1,3}([.,\s])[0-9]{3}(?!\1)[.,][0-9]+")
"""A spreadsheet's 1,234.5 or 1.234,5."""
_MAX_REPORTED_ERRORS = 20


@dataclass
class Diagnostics:
    errors: list[str] = field(default_factory=list)
    """Fatal errors."""
    skipped_by_reason: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """The names of skipped entries, which are not fatal."""
    untranscribed_ids: set[str] = field(default_factory=set)
    """Ids that have no transcript at all, as opposed to an empty one."""
    area_validator: Callable[[str], object] | None = None
    """Raises HondarkiError for an unknown area. If None, any area label is accepted."""

    def add_error(self, message: str, path: StrPath | None, line_number: int | None = None) -> None:
        self.errors.append(str(HondarkiError(message, path, line_number)))

    def report_issues(self) -> None:
        if self.errors:
            omitted_count = len(self.errors) - _MAX_REPORTED_ERRORS
            summary_lines = (
                [f"... and {omitted_count} more. `hondarki check` lists them all."]
                if omitted_count > 0
                else []
            )
            raise HondarkiError("\n".join(self.errors[:_MAX_REPORTED_ERRORS] + summary_lines))
        for reason, names in self.skipped_by_reason.items():
            warn_with_names(reason, names)

    def register_id(
        self, entry_id: str, line_number_by_id: dict[str, int], path: StrPath, line_number: int
    ) -> bool:
        """Record `entry_id` in `line_number_by_id`. For a duplicate, add an error and return False."""
        if entry_id in line_number_by_id:
            self.add_error(
                f"the id '{entry_id}' is also on line {line_number_by_id[entry_id]}. Use unique ids.",
                path,
                line_number,
            )
            return False
        line_number_by_id[entry_id] = line_number
        return True

    def validate_area(self, area_code: str, path: StrPath, line_number: int) -> str:
        try:
            if area_code and self.area_validator:
                self.area_validator(area_code)
        except HondarkiError as error:
            self.add_error(str(error), path, line_number)
        return area_code

    def parse_channel(self, cell: str, path: StrPath, line_number: int) -> int | None:
        if cell.lower() in CHANNEL_INDEX_BY_NAME:
            return CHANNEL_INDEX_BY_NAME[cell.lower()]
        if cell:
            self.add_error(
                f"'{cell[:60]}' is not a channel. Write 1 for the first, or nothing for all.",
                path,
                line_number,
            )
        return None

    def parse_time_range(
        self, start_cell: str, end_cell: str, path: StrPath, line_number: int
    ) -> tuple[float | None, float | None]:
        """Return the start and end times in seconds: None for an empty cell, and for both after an error."""
        times: list[float | None] = []
        for cell in (start_cell, end_cell):
            try:
                times.append(parse_time(cell) if cell else None)
            except ValueError:
                self.add_error(
                    f"'{cell[:60]}' is not a time. Write seconds, as in 12.5, or h:mm:ss.", path, line_number
                )
                return None, None
        if times[1] is not None and times[1] <= (times[0] or 0):
            self.add_error(
                f"the end, {end_cell}, is not after the start, {start_cell or 0}. Correct the times.",
                path,
                line_number,
            )
            return None, None
        return times[0], times[1]


def parse_time(cell: str) -> float:
    """Parse seconds, m:ss or h:mm:ss, with a decimal point or comma. Raise ValueError otherwise."""
    if separator_match := _THOUSANDS_SEPARATOR_PATTERN.fullmatch(cell):
        cell = cell.replace(separator_match[1], "")
    parts = [float(part) for part in cell.replace(",", ".").split(":", 2)]
    seconds = sum(part * 60**exponent for exponent, part in enumerate(reversed(parts)))
    if cell.startswith("-") or min(parts) < 0 or not seconds < MAX_TIMESTAMP_SECONDS:
        raise ValueError(f"cell={cell!r} is not a time in [0, {MAX_TIMESTAMP_SECONDS}) seconds")
    return seconds
