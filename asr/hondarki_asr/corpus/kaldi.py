"""Reader for Kaldi data directories: wav.scp, text, utt2spk, segments and feats.scp, sorted or not."""

import re
from functools import cache
from pathlib import Path

from hondarki_asr.corpus.diagnostics import MISSING_AUDIO_REASON, Diagnostics
from hondarki_asr.corpus.utterances import ARCHIVE_OFFSET_PATTERN, Utterance
from hondarki_common.files import read_lines
from hondarki_common.paths import MAX_PATH_CHARACTERS, find_file, is_existing_path

SCP_FILENAMES = ("wav.scp", "feats.scp")
_WAV_ARCHIVE_PATTERN = re.compile(r"(.+)(:[0-9]{1,18})")
_KaldiTable = dict[str, tuple[int, str]]
_KaldiSegment = tuple[str, float | None, float | None, int | None]


def is_kaldi_directory(directory: Path) -> bool:
    return any((directory / filename).is_file() for filename in (*SCP_FILENAMES, "utt2spk"))


def read_kaldi_directory(
    directory: Path, diagnostics: Diagnostics, allow_commands: bool, require_audio: bool = True
) -> list[Utterance]:
    """Return the utterances. Without `require_audio`, keep all `text` entries and ignore scp errors.

    Those errors include commands that `allow_commands` does not permit.
    """
    audio_sources, feature_locations = (
        _read_scp_file(directory / filename, diagnostics if require_audio else Diagnostics(), allow_commands)
        for filename in SCP_FILENAMES
    )
    text_entries, speaker_entries, segment_entries = (
        _read_kaldi_table(directory / filename, diagnostics) for filename in ("text", "utt2spk", "segments")
    )
    # Kaldi paths are relative to the recipe directory: the working directory or an ancestor of `directory`.
    base_directories = [Path.cwd(), directory.absolute(), *directory.absolute().parents[:3]]

    @cache
    def resolve_path(scp_path: str) -> Path:
        for base_directory in base_directories[:1] if scp_path.startswith("/") else base_directories:
            if is_existing_path(path := find_file(base_directory, scp_path)):
                return path
        return base_directories[0] / scp_path

    segments = _parse_segments(segment_entries, directory / "segments", diagnostics)
    nist_names = _read_nist_names(directory / "reco2file_and_channel", diagnostics)
    utterance_ids = dict.fromkeys(
        [*(segment_entries or audio_sources), *feature_locations, *(() if require_audio else text_entries)]
    )
    diagnostics.skipped_by_reason[MISSING_AUDIO_REASON] += [
        utterance_id for utterance_id in text_entries if utterance_id not in utterance_ids
    ]
    diagnostics.untranscribed_ids = utterance_ids.keys() - text_entries.keys()
    utterances = []
    for utterance_id in utterance_ids:
        recording_id, start, end, channel = segments.get(utterance_id, (utterance_id, None, None, None))
        audio_source = audio_sources.get(recording_id, "")
        feature_location = feature_locations.get(utterance_id, "")
        if require_audio and not audio_source and not feature_location:
            if utterance_id in segments and recording_id not in audio_sources:
                message = f"the recording '{recording_id}' is not in wav.scp. Add it there."
                diagnostics.add_error(message, directory / "segments", segment_entries[utterance_id][0])
            continue
        if (
            feature_location
            and not feature_location.endswith("|")
            and (offset_match := ARCHIVE_OFFSET_PATTERN.search(feature_location))
        ):
            feature_location = f"{resolve_path(feature_location[: offset_match.start()])}{offset_match[0]}"
        audio_path, command = None, None
        if audio_source.endswith("|"):
            command = audio_source
        elif (archive_match := _WAV_ARCHIVE_PATTERN.fullmatch(audio_source)) and not is_existing_path(
            resolve_path(audio_source)
        ):
            command = f"{resolve_path(archive_match[1])}{archive_match[2]}"
        elif audio_source:
            audio_path = resolve_path(audio_source)
        nist_file, nist_channel = nist_names.get(recording_id, ("", ""))
        utterances.append(
            Utterance(
                utterance_id,
                audio_path,
                " ".join(_get_entry_value(text_entries, utterance_id).split()),
                _get_entry_value(speaker_entries, utterance_id) or utterance_id,
                start=start,
                end=end,
                features=feature_location or None,
                command=command,
                channel=channel,
                recording=recording_id if utterance_id in segments else "",
                nist_file=nist_file,
                nist_channel=nist_channel,
            )
        )
    if segment_entries:
        segmented_recording_ids = {recording_id for recording_id, *_ in segments.values()}
        diagnostics.skipped_by_reason["Recordings without a segment, left out"] += [
            recording_id for recording_id in audio_sources if recording_id not in segmented_recording_ids
        ]
    return utterances


def _read_scp_file(path: Path, diagnostics: Diagnostics, allow_commands: bool) -> dict[str, str]:
    """Return each id's path or command. A rejected entry has an empty value."""
    sources = {}
    for entry_id, (line_number, value) in _read_kaldi_table(path, diagnostics).items():
        sources[entry_id] = ""
        if value.endswith("|") and not allow_commands:
            message = f"'{value}' is a command, and was not run. If you trust it, add --allow-commands."
            diagnostics.add_error(message, path, line_number)
        elif not 0 < len(value) <= MAX_PATH_CHARACTERS:
            diagnostics.add_error(
                f"this id needs a path after it, of at most {MAX_PATH_CHARACTERS} characters.",
                path,
                line_number,
            )
        else:
            sources[entry_id] = value
    return sources


def _read_kaldi_table(path: Path, diagnostics: Diagnostics) -> _KaldiTable:
    entries: _KaldiTable = {}
    line_number_by_id: dict[str, int] = {}
    for line_number, line in read_lines(path) if path.exists() else []:
        entry_id, *value_fields = line.split(maxsplit=1)
        if diagnostics.register_id(entry_id, line_number_by_id, path, line_number):
            entries[entry_id] = line_number, "".join(value_fields).strip()
    return entries


def _read_nist_names(path: Path, diagnostics: Diagnostics) -> dict[str, tuple[str, str]]:
    """Return the file name and channel that STM and CTM files use for each recording id."""
    names = {}
    for recording_id, (line_number, value) in _read_kaldi_table(path, diagnostics).items():
        match value.split():
            case [filename, channel]:
                names[recording_id] = filename, channel
            case _:
                message = f"'{recording_id} {value[:60]}' needs three fields. Write: recording file channel."
                diagnostics.add_error(message, path, line_number)
    return names


def _get_entry_value(entries: _KaldiTable, entry_id: str) -> str:
    return entries[entry_id][1] if entry_id in entries else ""


def _parse_segments(
    segment_entries: _KaldiTable, path: Path, diagnostics: Diagnostics
) -> dict[str, _KaldiSegment]:
    segments = {}
    for utterance_id, (line_number, value) in segment_entries.items():
        match value.split():
            case [recording_id, start, end, *channel_fields] if re.fullmatch(
                "[0-9]{0,2}", " ".join(channel_fields)
            ):
                is_open_ended = re.fullmatch(r"-1(\.0*)?", end)
                time_range = diagnostics.parse_time_range(
                    start, "" if is_open_ended else end, path, line_number
                )
                # Kaldi channels are zero-based.
                segments[utterance_id] = (
                    recording_id,
                    *time_range,
                    int(channel_fields[0]) if channel_fields else None,
                )
            case _:
                diagnostics.add_error(
                    f"'{utterance_id} {value}' is not a segment. Write: id recording start end.",
                    path,
                    line_number,
                )
    return segments
