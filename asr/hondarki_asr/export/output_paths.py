"""Resolves the output format of `align` and `transcribe`, and validates their output path."""

from contextlib import AbstractContextManager
from pathlib import Path

from hondarki_asr.export.transcripts import validate_transcript_format
from hondarki_common.errors import HondarkiError, create_unknown_name_error
from hondarki_common.files import StrPath, check_writable
from hondarki_common.overwrite_guard import protect_inputs

SUFFIX_BY_TIER_FORMAT = {"eaf": ".eaf", "textgrid": ".TextGrid"}
_TIMED_FORMATS = ("json", "ctm", "srt", "vtt", *SUFFIX_BY_TIER_FORMAT)


def resolve_output_format(output_format: str | None, output_path: StrPath | None, default_format: str) -> str:
    """Return `output_format`, else "textgrid" for a directory, else the suffix's format, else the default."""
    if output_format:
        if output_format.lower() not in (default_format, *_TIMED_FORMATS):
            raise create_unknown_name_error("format", output_format, [default_format, *_TIMED_FORMATS])
        return output_format.lower()
    if output_path and Path(output_path).is_dir():
        return "textgrid"
    return (
        suffix
        if output_path and (suffix := Path(output_path).suffix.lower()[1:]) in _TIMED_FORMATS
        else default_format
    )


def protect_source_files(output_format: str, output_path: StrPath | None) -> AbstractContextManager[None]:
    """Return `protect_inputs`, except that tiers may be added to an input ELAN or Praat file."""
    return protect_inputs(None if output_format in SUFFIX_BY_TIER_FORMAT else output_path)


def is_output_directory(output_path: StrPath | None, output_format: str) -> bool:
    """Return whether `output_path` denotes a directory for one ELAN or Praat file per recording."""
    return output_path is not None and (
        Path(output_path).is_dir() or Path(output_path).suffix.lower() != f".{output_format}"
    )


def merges_linked_recordings(output_format: str, output_path: StrPath | None) -> bool:
    """Return whether the recordings of one source ELAN file share an output file.

    In a directory, each gets its own TextGrid, since Praat opens a TextGrid with one recording.
    """
    return output_format == "eaf" or (
        output_format == "textgrid" and not is_output_directory(output_path, output_format)
    )


def validate_output_path(output_format: str, output_path: StrPath | None, recording_count: int) -> None:
    check_writable(output_path)
    if output_format not in SUFFIX_BY_TIER_FORMAT:
        if output_path and Path(output_path).is_dir():
            raise HondarkiError("this is a directory. Give the name of a file to write.", output_path)
        if output_format in _TIMED_FORMATS:
            validate_transcript_format(output_format, recording_count)
    elif not is_output_directory(output_path, output_format):
        if recording_count > 1:
            raise HondarkiError(
                f"each of the {recording_count} recordings gets its own file. Name a directory with -o."
            )
    elif output_path and Path(output_path).exists() and not Path(output_path).is_dir():
        raise HondarkiError(
            "this is a file. Name a directory, "
            f"or a file that ends in {SUFFIX_BY_TIER_FORMAT[output_format]}.",
            output_path,
        )
