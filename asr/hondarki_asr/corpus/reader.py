"""Detects the corpus layout, and merges corpora and individual audio files into one utterance list."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from hondarki_asr.audio import AUDIO_SUFFIXES
from hondarki_asr.corpus.diagnostics import MISSING_TEXT_REASON, Diagnostics
from hondarki_asr.corpus.directory import derive_recording_ids, disambiguate_names, read_corpus_directory
from hondarki_asr.corpus.kaldi import SCP_FILENAMES, is_kaldi_directory, read_kaldi_directory
from hondarki_asr.corpus.manifest import TABLE_SUFFIXES, find_spontaneous_speech_table, read_manifest
from hondarki_asr.corpus.utterances import Utterance, list_referenced_files
from hondarki_common.errors import HondarkiError
from hondarki_common.files import StrPath
from hondarki_common.overwrite_guard import register_input


def is_corpus(path: StrPath) -> bool:
    """Return whether `path` is a directory, a table or an scp file. Any other file counts as a recording."""
    path = Path(path)
    return path.suffix.lower() in TABLE_SUFFIXES or path.name in SCP_FILENAMES or path.is_dir()


def scan_corpus(
    path: StrPath,
    require_text: bool = True,
    allow_commands: bool = False,
    area_validator: Callable[[str], object] | None = None,
) -> tuple[list[Utterance], Diagnostics]:
    """Return the valid utterances and the diagnostics for the corpus metadata. No audio is opened."""
    path, diagnostics = Path(path), Diagnostics(area_validator=area_validator)
    if path.name in SCP_FILENAMES and path.is_file():
        path = path.parent
    elif path.is_dir():
        path = find_spontaneous_speech_table(path) or path
    if path.is_dir():
        utterances = (
            read_kaldi_directory(path, diagnostics, allow_commands)
            if is_kaldi_directory(path)
            else read_corpus_directory(path, diagnostics)
        )
    elif path.suffix.lower() in AUDIO_SUFFIXES:
        raise HondarkiError("this is a recording, not a corpus. Give its directory or a corpus table.", path)
    else:
        utterances = read_manifest(path, diagnostics)
    _register_input_files(utterances)
    if require_text:
        diagnostics.skipped_by_reason[MISSING_TEXT_REASON] += [
            utterance.id for utterance in utterances if not (utterance.text or utterance.dialect_text)
        ]
        utterances = [utterance for utterance in utterances if utterance.text or utterance.dialect_text]
    if not utterances and not diagnostics.errors:
        expected_content = "recordings with transcripts" if require_text else "recordings"
        diagnostics.add_error(
            f"there are no {expected_content} here. Give a table with the header 'id audio text speaker', "
            "a Kaldi data directory, or a directory of audio with .txt, .lab, .TextGrid or .eaf beside it.",
            path,
        )
    return utterances, diagnostics


def read_corpus(path: StrPath, require_text: bool = True, allow_commands: bool = False) -> list[Utterance]:
    """Read a corpus table, Common Voice table, Kaldi directory or directory of recordings, in source order.

    With `require_text`, recordings without a transcript are skipped and listed in a warning.
    """
    utterances, diagnostics = scan_corpus(path, require_text, allow_commands)
    diagnostics.report_issues()
    return utterances


def collect_utterances(
    inputs: Iterable[StrPath | Utterance],
    require_text: bool = False,
    allow_commands: bool = False,
    channel: int | None = None,
) -> list[Utterance]:
    """Return the utterances of all `inputs`, in order. Duplicate ids are prefixed with directory names."""
    sources = list(
        dict.fromkeys(
            source if isinstance(source, Utterance) else Path(source).absolute() for source in inputs
        )
    )
    audio_paths = [source for source in sources if isinstance(source, Path) and not is_corpus(source)]
    id_by_path = dict(zip(audio_paths, derive_recording_ids(audio_paths), strict=True))
    utterances: list[Utterance] = []
    id_components: list[tuple[str, ...]] = []
    for source_number, source in enumerate(sources, 1):
        if isinstance(source, Utterance):
            source_utterances, prefix_path = [source], Path("/", str(source_number))
        elif source in id_by_path:
            source_utterances = [Utterance(id_by_path[source], source, speaker=id_by_path[source])]
            prefix_path = source.parent
        else:
            source_utterances, prefix_path = read_corpus(source, require_text, allow_commands), source
        utterances += select_channel(source_utterances, channel)
        id_components += [(*prefix_path.parts[1:], utterance.id) for utterance in source_utterances]
    _register_input_files(utterances)
    if len({utterance.id for utterance in utterances}) == len(utterances):
        return utterances
    return [
        replace(
            utterance,
            id=unique_id,
            speaker=unique_id if utterance.speaker == utterance.id else utterance.speaker,
        )
        for utterance, unique_id in zip(utterances, disambiguate_names(id_components), strict=True)
    ]


def select_channel(utterances: list[Utterance], channel: int | None) -> list[Utterance]:
    """Return `utterances` set to the 1-based `channel`, or unchanged if `channel` is None."""
    if channel is None:
        return utterances
    if channel < 1:
        raise HondarkiError(f"channel is {channel}. The first channel is 1.")
    return [replace(utterance, channel=channel - 1) for utterance in utterances]


def _register_input_files(utterances: list[Utterance]) -> None:
    """Register the files with the overwrite guard. The workers that open them do not know the outputs."""
    for path in list_referenced_files(utterances):
        register_input(path)
