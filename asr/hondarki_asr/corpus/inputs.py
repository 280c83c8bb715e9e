"""Resolution of input paths: corpora, recordings, and transcripts of single recordings."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from hondarki_asr.audio import AUDIO_SUFFIXES
from hondarki_asr.corpus import Diagnostics, Utterance, collect_utterances, is_corpus, select_channel
from hondarki_asr.corpus.directory import (
    TRANSCRIPT_READERS,
    derive_recording_ids,
    disambiguate_names,
    pair_directory_files,
)
from hondarki_asr.corpus.kaldi import is_kaldi_directory
from hondarki_asr.corpus.pairing import get_pairing_stem
from hondarki_asr.corpus.plain_transcripts import exclude_documents
from hondarki_asr.corpus.tier_import import read_tier_utterances, select_manual_transcripts
from hondarki_asr.tiers.files import TIER_FILE_SUFFIXES
from hondarki_asr.tiers.subtitles import SUBTITLE_SUFFIXES, read_subtitle_lines
from hondarki_common.errors import HondarkiError
from hondarki_common.files import StrPath
from hondarki_common.overwrite_guard import register_input

TRANSCRIPT_SUFFIXES = (*TRANSCRIPT_READERS, *SUBTITLE_SUFFIXES)


@lru_cache(maxsize=8)
def _index_files_by_stem(directory: Path, _mtime_ns: int) -> dict[str, list[Path]]:
    paths_by_stem: dict[str, list[Path]] = {}
    for path in sorted(directory.iterdir()):
        paths_by_stem.setdefault(get_pairing_stem(path), []).append(path)
    return paths_by_stem


def find_sidecar_files(path: Path, suffixes: Collection[str]) -> list[Path]:
    """Return the files with the directory and stem of `path` and one of `suffixes` (case-insensitive)."""
    directory = path.absolute().parent
    stem = get_pairing_stem(path)
    sibling_paths = (
        _index_files_by_stem(directory, directory.stat().st_mtime_ns).get(stem, [])
        if directory.is_dir()
        else []
    )
    return [sibling_path for sibling_path in sibling_paths if sibling_path.suffix.lower() in suffixes]


def find_transcript_recording(transcript_path: Path) -> Path | None:
    if transcript_path.suffix.lower() == ".eaf":
        from hondarki_asr.tiers.elan_reader import find_linked_recording

        if linked_path := find_linked_recording(transcript_path):
            return linked_path
    return min(
        find_sidecar_files(transcript_path, AUDIO_SUFFIXES),
        key=lambda audio_path: audio_path.suffix.lower() != ".wav",
        default=None,
    )


def _resolve_input_pair(
    path: Path, transcript_path: Path | None, is_only_input: bool
) -> tuple[Path, Path | None] | None:
    """Return the recording and transcript paths, or None for a corpus.

    A missing recording is an error only if `is_only_input`.
    """
    suffix = path.suffix.lower()
    if not path.exists() and (is_only_input or suffix in TRANSCRIPT_SUFFIXES):
        raise HondarkiError("there is no such file. Check the path.", path)
    if suffix in TRANSCRIPT_SUFFIXES and (audio_path := find_transcript_recording(path)):
        return audio_path, path
    if is_corpus(path):
        return None
    if suffix in TRANSCRIPT_SUFFIXES:
        raise HondarkiError("its recording was not found. Name the recording, and this with --text.", path)
    # Subtitles rank last: they were probably generated from another sidecar transcript.
    candidate_paths = (
        [transcript_path]
        if transcript_path
        else exclude_documents(select_manual_transcripts(find_sidecar_files(path, TRANSCRIPT_READERS)))
        or find_sidecar_files(path, SUBTITLE_SUFFIXES)[:1]
    )
    if len(candidate_paths) > 1:
        candidate_names = " and ".join(candidate_path.name for candidate_path in candidate_paths)
        raise HondarkiError(
            f"it has the transcripts {candidate_names}. Name one in place of the recording.", path
        )
    return path.absolute(), next(iter(candidate_paths), None)


def _read_transcript_utterances(
    recording_utterance: Utterance, transcript_path: Path | None, tier_names: Collection[str]
) -> list[Utterance]:
    if transcript_path is None:
        return [recording_utterance]
    if transcript_path.suffix.lower() in TIER_FILE_SUFFIXES:
        return read_tier_utterances(transcript_path, recording_utterance, tier_names)
    if transcript_path.suffix.lower() in SUBTITLE_SUFFIXES:
        return [replace(recording_utterance, text="\n".join(read_subtitle_lines(transcript_path)))]
    return TRANSCRIPT_READERS[".txt"](transcript_path, recording_utterance)


def _find_directory_documents(paths: Sequence[Path]) -> dict[Path | None, Path]:
    """Return the ELAN file of each linked recording in the directories among `paths`."""
    return {
        audio_path.absolute(): document_path
        for path in paths
        if path.is_dir() and not is_kaldi_directory(path)
        for audio_path, document_path in pair_directory_files(path, Diagnostics())[
            1
        ].documents_by_recording.items()
    }


def read_sources(
    inputs: Sequence[StrPath],
    transcript_path: StrPath | None = None,
    tier_names: Collection[str] = (),
    allow_commands: bool = False,
    channel: int | None = None,
) -> tuple[list[Utterance], dict[Path | None, Path]]:
    """Return the utterances, with or without text, and each input recording's ELAN or Praat file.

    A recording's transcript is `transcript_path`, or else its sidecar file. `channel` is one-based.
    """
    paths = list(dict.fromkeys(map(Path, inputs)))
    if not paths:
        raise HondarkiError("name a corpus or recording.")
    if transcript_path and (
        len(paths) > 1 or is_corpus(paths[0]) or paths[0].suffix.lower() in TRANSCRIPT_SUFFIXES
    ):
        raise HondarkiError(
            "`--text` applies to a single recording. Give only that recording.", transcript_path
        )
    pairs_by_path = {
        path: _resolve_input_pair(path, Path(transcript_path) if transcript_path else None, len(paths) == 1)
        for path in paths
    }
    audio_paths = list(dict.fromkeys(pair[0] for pair in pairs_by_path.values() if pair))
    recording_ids = dict(zip(audio_paths, derive_recording_ids(audio_paths), strict=True))
    utterances: list[Utterance] = []
    id_components: list[tuple[str, ...]] = []
    tier_file_paths: dict[Path | None, Path] = {}
    seen_pairs = set()
    for path, pair in pairs_by_path.items():
        if pair is None:
            input_utterances = collect_utterances([path], allow_commands=allow_commands)
        else:
            audio_path, paired_transcript_path = pair
            # A shell glob such as recording.* matches both a recording and its transcript.
            if (
                resolved_pair := (
                    audio_path.resolve(),
                    paired_transcript_path and paired_transcript_path.resolve(),
                )
            ) in seen_pairs:
                continue
            seen_pairs.add(resolved_pair)
            register_input(audio_path)
            input_utterances = _read_transcript_utterances(
                Utterance(recording_ids[audio_path], audio_path, speaker=recording_ids[audio_path]),
                paired_transcript_path,
                tier_names,
            )
            if paired_transcript_path and paired_transcript_path.suffix.lower() in TIER_FILE_SUFFIXES:
                for utterance_path in filter(None, {utterance.audio for utterance in input_utterances}):
                    register_input(utterance_path)
                    tier_file_paths[utterance_path] = paired_transcript_path
        utterances += input_utterances
        id_components += [(*path.absolute().parts[1:], utterance.id) for utterance in input_utterances]
    if tier_names and not tier_file_paths:
        raise HondarkiError(
            "tiers were chosen, but no ELAN or Praat file was named. Name the files themselves."
        )
    renamed_utterances = [
        utterance
        if utterance.id == unique_id
        else replace(
            utterance,
            id=unique_id,
            speaker=unique_id if utterance.speaker == utterance.id else utterance.speaker,
        )
        for utterance, unique_id in zip(utterances, disambiguate_names(id_components), strict=True)
    ]
    return select_channel(renamed_utterances, channel), _find_directory_documents(paths) | tier_file_paths
