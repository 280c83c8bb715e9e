"""Writes tiers to ELAN or Praat files: one per recording, or one per ELAN file that links several."""

import sys
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from hondarki_asr.alignment.results import Alignment
from hondarki_asr.audio import read_audio_info
from hondarki_asr.corpus.directory import derive_recording_ids
from hondarki_asr.corpus.inputs import find_sidecar_files
from hondarki_asr.export.output_paths import (
    SUFFIX_BY_TIER_FORMAT,
    is_output_directory,
    merges_linked_recordings,
    validate_output_path,
)
from hondarki_asr.export.tiers import build_transcript_tiers
from hondarki_asr.recognition.results import Transcript
from hondarki_asr.tiers.elan_reader import read_time_origin_ms
from hondarki_asr.tiers.files import write_with_backup
from hondarki_common.errors import create_unknown_name_error
from hondarki_common.files import StrPath


def _get_source_path(transcript: Transcript) -> Path | None:
    return transcript.source if isinstance(transcript, Alignment) else None


def _group_by_output_file(
    transcripts: Sequence[Transcript], merge_sources: bool
) -> dict[str, list[Transcript]]:
    """Group by the recording's id, or by the source file's if `merge_sources` and it has several."""
    groups: dict[Path, list[Transcript]] = defaultdict(list)
    # A truncated recording has both an error and the words that precede the truncation.
    readable_transcripts = [
        transcript for transcript in transcripts if transcript.words or not transcript.error
    ]
    recordings_by_source = defaultdict(set)
    for transcript in transcripts:
        recordings_by_source[_get_source_path(transcript)].add(transcript.audio)
    for transcript in readable_transcripts:
        source_path = _get_source_path(transcript)
        if merge_sources and source_path and len(recordings_by_source[source_path]) > 1:
            groups[source_path].append(transcript)
        else:
            groups[transcript.audio or Path(f"{transcript.id}.none")].append(transcript)
    return dict(zip(derive_recording_ids(list(groups)), groups.values(), strict=True))


def _read_time_origins(transcripts: Sequence[Transcript], path: Path | None) -> dict[Path | None, float]:
    """Return each recording's time origin in seconds, which is 0 unless `path` is an ELAN file."""
    return {
        audio_path: read_time_origin_ms(path, audio_path) / 1000
        if path and path.suffix.lower() == ".eaf"
        else 0.0
        for audio_path in {transcript.audio for transcript in transcripts}
    }


def _format_tiers(
    transcripts: Sequence[Transcript], output_format: str, output_directory: Path | None = None
) -> str:
    """Return one document, which extends the user's existing file of `output_format`, if any."""
    audio_path, source_path = transcripts[0].audio, _get_source_path(transcripts[0])
    candidate_paths = [
        source_path,
        *(find_sidecar_files(audio_path, [f".{output_format}"]) if audio_path else []),
    ]
    base_path = next(
        (path for path in candidate_paths if path and path.suffix.lower() == f".{output_format}"), None
    )
    if output_format == "eaf":
        from hondarki_asr.tiers.elan_writer import format_eaf

        tiers = build_transcript_tiers(
            transcripts, _read_time_origins(transcripts, base_path), split_at_origin=True
        )
        return format_eaf(tiers, audio_path, base_path, output_directory)
    from hondarki_asr.tiers.textgrid import format_textgrid

    return format_textgrid(
        build_transcript_tiers(transcripts, _read_time_origins(transcripts, source_path)),
        (audio_path and read_audio_info(audio_path).duration_seconds) or 0.0,
        base_path,
    )


def save_tiers(
    transcripts: Sequence[Transcript], output_path: StrPath | None, output_format: str
) -> list[Path]:
    """Write tiers to the file or directory `output_path`, or to standard output if it is None."""
    if output_format not in SUFFIX_BY_TIER_FORMAT:
        raise create_unknown_name_error("format", output_format, SUFFIX_BY_TIER_FORMAT)
    transcripts_by_file = _group_by_output_file(
        transcripts, merges_linked_recordings(output_format, output_path)
    )
    validate_output_path(output_format, output_path, len(transcripts_by_file))
    written_paths = []
    for file_id, file_transcripts in transcripts_by_file.items():
        if output_path is None:
            sys.stdout.write(_format_tiers(file_transcripts, output_format))
        else:
            path = (
                Path(output_path, file_id + SUFFIX_BY_TIER_FORMAT[output_format])
                if is_output_directory(output_path, output_format)
                else Path(output_path)
            )
            written_paths.append(path)
            write_with_backup(path, _format_tiers(file_transcripts, output_format, path.absolute().parent))
    return written_paths
