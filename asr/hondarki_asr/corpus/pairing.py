"""Pairs the recordings in a directory with their transcripts, by stem and by the links in ELAN files."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from hondarki_asr.audio import AUDIO_SUFFIXES
from hondarki_common.errors import HondarkiError


class Pairing(NamedTuple):
    transcripts_by_recording: dict[Path, list[Path]]
    """An ELAN file is listed under one recording. The others that it links have no entry."""
    documents_by_recording: dict[Path, Path]
    """The ELAN file that transcribes each linked recording."""
    unpaired_transcripts: list[Path]


def get_pairing_stem(path: Path) -> str:
    """Return the NFC stem of `path`. SayMore names the transcript of a.wav a.wav.annotations.eaf."""
    stem = path.stem
    if stem.endswith(".annotations") and Path(Path(stem).stem).suffix.lower() in AUDIO_SUFFIXES:
        stem = Path(Path(stem).stem).stem
    return unicodedata.normalize("NFC", stem)


def _get_pairing_key(path: Path) -> tuple[Path, str]:
    return path.parent, get_pairing_stem(path)


def pair_transcripts(audio_paths: Sequence[Path], transcript_paths: Sequence[Path]) -> Pairing:
    paths_by_key, recordings_by_key = defaultdict(list), defaultdict(list)
    for path in transcript_paths:
        paths_by_key[_get_pairing_key(path)].append(path)
    transcripts_by_recording = {}
    for path in audio_paths:
        recordings_by_key[key := _get_pairing_key(path)].append(path)
        transcripts_by_recording[path] = list(paths_by_key.get(key, ()))

    @cache
    def index_by_resolved_path() -> dict[Path, Path]:
        return {path.resolve(): path for path in audio_paths}

    documents_by_recording: dict[Path, Path] = {}
    secondary_paths = set()
    for document_path in (path for path in transcript_paths if path.suffix.lower() == ".eaf"):
        from hondarki_asr.tiers.elan_reader import read_linked_recordings

        # The error of an invalid file is reported when its utterances are read.
        with suppress(HondarkiError):
            linked_paths = [
                linked_path
                for recording in read_linked_recordings(document_path)
                if recording.path and (linked_path := index_by_resolved_path().get(recording.path.resolve()))
            ]
            recording_paths = _select_document_recordings(
                document_path,
                linked_paths,
                recordings_by_key.get(_get_pairing_key(document_path), []),
                paths_by_key,
            )
            for index, path in enumerate(recording_paths):
                if document_path in transcripts_by_recording[path]:
                    transcripts_by_recording[path].remove(document_path)
                if index:
                    secondary_paths.add(path)
                    documents_by_recording.setdefault(path, document_path)
                else:
                    documents_by_recording[path] = document_path
                    transcripts_by_recording[path].append(document_path)
    for path in secondary_paths:
        if _supersedes_transcripts(documents_by_recording[path], transcripts_by_recording[path]):
            del transcripts_by_recording[path]
    paired_paths = {path for paths in transcripts_by_recording.values() for path in paths}
    return Pairing(
        {path: sorted(paths) for path, paths in transcripts_by_recording.items()},
        documents_by_recording,
        [
            path
            for path in transcript_paths
            if path not in paired_paths and _get_pairing_key(path) not in recordings_by_key
        ],
    )


def _select_document_recordings(
    document_path: Path,
    linked_paths: list[Path],
    same_stem_paths: list[Path],
    paths_by_key: dict[tuple[Path, str], list[Path]],
) -> list[Path]:
    """Return the recordings that the document transcribes, its default first. Stems override links."""
    if linked_same_stem_paths := [path for path in linked_paths if path in same_stem_paths]:
        return list(dict.fromkeys(linked_same_stem_paths + linked_paths + same_stem_paths))
    other_transcripts = [
        transcript_path
        for path in linked_paths
        for transcript_path in paths_by_key.get(_get_pairing_key(path), ())
    ]
    if same_stem_paths or not _supersedes_transcripts(document_path, other_transcripts):
        return []
    return list(dict.fromkeys(linked_paths))


def _supersedes_transcripts(document_path: Path, transcript_paths: list[Path]) -> bool:
    """Return whether `transcript_paths` are at most uncorrected Hondarki output."""
    from hondarki_asr.corpus.tier_import import select_manual_transcripts

    with suppress(HondarkiError):
        return select_manual_transcripts([document_path, *transcript_paths]) == [document_path]
    return False
