"""Reader for directories of recordings with sidecar transcript files."""

import os
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from hondarki_asr.audio import AUDIO_SUFFIXES
from hondarki_asr.corpus.diagnostics import MISSING_AUDIO_REASON, Diagnostics
from hondarki_asr.corpus.pairing import Pairing, pair_transcripts
from hondarki_asr.corpus.plain_transcripts import exclude_documents, read_plain_transcript
from hondarki_asr.corpus.utterances import Utterance
from hondarki_common.documents import DOCUMENT_SUFFIXES, UNSUPPORTED_DOCUMENT_SUFFIXES
from hondarki_common.errors import HondarkiError

MAX_DIRECTORY_DEPTH = 50
_UNSUPPORTED_FORMAT_REASON = "Transcripts in a format that cannot be read (save them as .docx), left out"


def _read_tier_transcript(path: Path, recording_utterance: Utterance) -> list[Utterance]:
    from hondarki_asr.corpus.tier_import import read_tier_utterances

    return read_tier_utterances(path, recording_utterance)


TRANSCRIPT_READERS: dict[str, Callable[[Path, Utterance], list[Utterance]]] = {
    ".eaf": _read_tier_transcript,
    ".lab": read_plain_transcript,
    ".textgrid": _read_tier_transcript,
    ".txt": read_plain_transcript,
    **dict.fromkeys(DOCUMENT_SUFFIXES, read_plain_transcript),
}
"""By file suffix, the function that converts a transcript file and its full recording to utterances."""


def read_corpus_directory(directory: Path, diagnostics: Diagnostics) -> list[Utterance]:
    """Return the utterances under `directory`. A recording's subdirectory is its speaker."""
    audio_paths, pairing = pair_directory_files(directory, diagnostics)
    recording_ids = dict(zip(audio_paths, derive_recording_ids(audio_paths), strict=True))
    linked_paths = {path.resolve(): path for path in pairing.documents_by_recording}
    utterances = []
    for audio_path, sidecar_paths in pairing.transcripts_by_recording.items():
        recording_id = recording_ids[audio_path]
        speaker = (
            recording_id
            if audio_path.parent == directory
            else audio_path.parent.relative_to(directory).as_posix()
        )
        recording_utterance = Utterance(recording_id, audio_path.absolute(), speaker=speaker)
        if not sidecar_paths:
            diagnostics.untranscribed_ids.add(recording_id)
        try:
            if len(sidecar_paths) > 1:
                from hondarki_asr.corpus.tier_import import select_manual_transcripts

                sidecar_paths = exclude_documents(select_manual_transcripts(sidecar_paths))
            parsed_transcripts = [
                TRANSCRIPT_READERS[path.suffix.lower()](path, recording_utterance) for path in sidecar_paths
            ] or [[recording_utterance]]
        except HondarkiError as error:
            diagnostics.errors.append(str(error))
            continue
        if any(parsed_transcript != parsed_transcripts[0] for parsed_transcript in parsed_transcripts):
            diagnostics.add_error(
                f"its transcripts differ: {' and '.join(path.name for path in sidecar_paths)}. Keep one.",
                audio_path,
            )
        for utterance in parsed_transcripts[0]:
            # An ELAN file may take a speaker from another recording, whose stem need not be unique.
            if utterance.audio and utterance.audio != recording_utterance.audio:
                linked_path = linked_paths.get(utterance.audio.resolve(), utterance.audio)
                id_prefix = recording_ids.get(linked_path) or f"{recording_id}/{linked_path.stem}"
                utterance_id = f"{id_prefix}-{utterance.id.rpartition('-')[2]}"
                utterance = replace(utterance, id=utterance_id, audio=linked_path.absolute())
            utterances.append(utterance)
    for utterance_id, utterance_count in Counter(utterance.id for utterance in utterances).items():
        if utterance_count > 1:
            diagnostics.add_error(
                f"{utterance_count} utterances would have the id '{utterance_id}'. Rename a recording.",
                directory,
            )
    diagnostics.skipped_by_reason[MISSING_AUDIO_REASON] += map(str, pairing.unpaired_transcripts)
    return utterances


def pair_directory_files(directory: Path, diagnostics: Diagnostics) -> tuple[list[Path], Pairing]:
    """Return the recordings under `directory`, and their pairing with its transcripts."""
    audio_paths, transcript_paths, unsupported_paths = [], [], []
    for path in iter_visible_files(directory, diagnostics):
        if path.suffix.lower() in AUDIO_SUFFIXES:
            audio_paths.append(path)
        elif path.suffix.lower() in TRANSCRIPT_READERS and path.is_file():
            transcript_paths.append(path)
        elif path.suffix.lower() in UNSUPPORTED_DOCUMENT_SUFFIXES:
            unsupported_paths.append(path)
    pairing = pair_transcripts(audio_paths, transcript_paths)
    if unsupported_paths:
        untranscribed_paths = [path for path, paths in pairing.transcripts_by_recording.items() if not paths]
        unsupported_pairing = pair_transcripts(untranscribed_paths, unsupported_paths)
        for paths in unsupported_pairing.transcripts_by_recording.values():
            diagnostics.skipped_by_reason[_UNSUPPORTED_FORMAT_REASON] += map(str, paths)
    return audio_paths, pairing


def derive_recording_ids(paths: Sequence[Path]) -> list[str]:
    """Return each file's stem. Duplicates are qualified with parent directories, or else with suffixes."""
    # os.path, since Path is several times slower and a corpus may have a million files.
    split_paths = [os.path.splitext(os.path.abspath(path)) for path in paths]  # noqa: PTH100, PTH122
    stem_counts = Counter(stem for stem, _ in split_paths)
    return disambiguate_names(
        [(stem + suffix * (stem_counts[stem] > 1)).split(os.sep)[1:] for stem, suffix in split_paths]  # noqa: PTH206
    )


def disambiguate_names(name_components: Sequence[Sequence[str]]) -> list[str]:
    """Return the shortest trailing components of each sequence that make it unique, joined by slashes."""
    names = [_sanitize_name(components[-1]) for components in name_components]
    for depth in range(2, max(map(len, name_components), default=0) + 1):
        name_counts = Counter(names)
        if len(name_counts) == len(names):
            break
        names = [
            _sanitize_name("/".join(components[-depth:])) if name_counts[name] > 1 else name
            for name, components in zip(names, name_components, strict=True)
        ]
    return names


def _sanitize_name(name: str) -> str:
    printable_name = name.encode(errors="surrogateescape").decode(errors="backslashreplace")
    return " ".join(unicodedata.normalize("NFC", printable_name).split())


def iter_visible_files(directory: Path, diagnostics: Diagnostics) -> Iterator[Path]:
    """Yield files recursively, skipping hidden ones, such as AppleDouble ("._"), and Office locks ("~$")."""
    visited_directories = set()

    def report_walk_error(error: OSError) -> None:
        diagnostics.add_error(
            f"cannot read this directory ({error.strerror}). Check its permissions.", error.filename
        )

    for parent_directory, subdirectory_names, filenames in os.walk(
        directory, onerror=report_walk_error, followlinks=True
    ):
        resolved_directory = Path(parent_directory).resolve()
        if resolved_directory in visited_directories:
            subdirectory_names.clear()
            continue
        visited_directories.add(resolved_directory)
        if len(Path(parent_directory).parts) > len(directory.parts) + MAX_DIRECTORY_DEPTH:
            raise HondarkiError(
                f"directories may be nested at most {MAX_DIRECTORY_DEPTH} deep. Flatten them.", directory
            )
        subdirectory_names[:] = sorted(name for name in subdirectory_names if not name.startswith("."))
        yield from (
            Path(parent_directory, name) for name in sorted(filenames) if not name.startswith((".", "~$"))
        )
