"""Reads references from a corpus or a transcript file of any supported format."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from hondarki_asr.audio import AUDIO_SUFFIXES
from hondarki_asr.corpus import Diagnostics, Utterance
from hondarki_asr.corpus.directory import iter_visible_files, read_corpus_directory
from hondarki_asr.corpus.kaldi import SCP_FILENAMES, is_kaldi_directory, read_kaldi_directory
from hondarki_asr.corpus.manifest import (
    build_manifest_utterances,
    find_header_names,
    find_spontaneous_speech_table,
    parse_manifest_rows,
)
from hondarki_asr.corpus.utterances import list_referenced_files
from hondarki_asr.scoring.matching import group_by_name
from hondarki_asr.scoring.nist import parse_stm
from hondarki_asr.scoring.passages import read_file_passages, read_passages
from hondarki_asr.scoring.tier_passages import read_tier_references
from hondarki_asr.scoring.types import Passage, is_ignored_segment, join_passages, split_numbered_lines
from hondarki_asr.tiers.files import TIER_FILE_SUFFIXES
from hondarki_common.errors import HondarkiError, warn_with_names
from hondarki_common.files import StrPath, read_text
from hondarki_common.overwrite_guard import register_input

_SEGMENTED_SUFFIXES = (".tsv", ".csv", *TIER_FILE_SUFFIXES)
"""The formats whose times are segment boundaries. Those of subtitles and Whisper's JSON are approximate."""


class ReferenceSet(NamedTuple):
    utterances: list[Utterance]
    untranscribed_ids: frozenset[str] = frozenset()
    """The ids of utterances that have no transcript, not even an empty one, or are marked as ignored."""

    @property
    def utterance_ids(self) -> set[str]:
        return {utterance.id for utterance in self.utterances}

    @property
    def scored_utterances(self) -> list[Utterance]:
        return [utterance for utterance in self.utterances if utterance.id not in self.untranscribed_ids]


def read_references(path: StrPath, use_dialect_text: bool = False) -> ReferenceSet:
    """Read references without opening audio or running commands.

    With `use_dialect_text`, each utterance's `text` is replaced by its `dialect_text`.
    """
    diagnostics = Diagnostics()
    utterances = _read_reference_utterances(Path(path), diagnostics)
    diagnostics.report_issues()
    for referenced_path in list_referenced_files(utterances):
        register_input(referenced_path)
    unscored_ids = diagnostics.untranscribed_ids | {
        utterance.id for utterance in utterances if is_ignored_segment(utterance)
    }
    if all(utterance.id in unscored_ids for utterance in utterances):
        raise HondarkiError(
            "there are no references here. Write one per line: the id, a tab, the words.", path
        )
    warn_with_names("Audio without a transcript, not scored", sorted(diagnostics.untranscribed_ids))
    if use_dialect_text:
        if incomplete_ids := [
            utterance.id
            for utterance in utterances
            if utterance.text and not utterance.dialect_text and utterance.id not in unscored_ids
        ]:
            raise HondarkiError(
                f"'{incomplete_ids[0]}' has no dialect_text. Add it, or score standard text.", path
            )
        utterances = [
            replace(utterance, text=utterance.dialect_text or utterance.text) for utterance in utterances
        ]
    elif incomplete_ids := [
        utterance.id for utterance in utterances if utterance.dialect_text and not utterance.text
    ]:
        raise HondarkiError(
            f"'{incomplete_ids[0]}' has only dialect_text. Add its text, or use --dialect.", path
        )
    return ReferenceSet(utterances, frozenset(unscored_ids))


def _read_reference_utterances(path: Path, diagnostics: Diagnostics) -> list[Utterance]:
    suffix = path.suffix.lower()
    if path.name in SCP_FILENAMES and path.is_file():
        path = path.parent
    elif path.is_dir():
        path = find_spontaneous_speech_table(path) or path
    if path.is_dir():
        if is_kaldi_directory(path) or (path / "text").is_file():
            return read_kaldi_directory(path, diagnostics, allow_commands=False, require_audio=False)
        if any(
            file_path.suffix.lower() in AUDIO_SUFFIXES
            for file_path in iter_visible_files(path, Diagnostics())
        ):
            return read_corpus_directory(path, diagnostics)
        return convert_to_references(read_passages(path))
    if suffix in TIER_FILE_SUFFIXES:
        return read_tier_references(path)
    text = read_text(path)
    if suffix == ".stm":
        return parse_stm(split_numbered_lines(text), path)
    if required_columns := find_header_names(text, ("id", "audio")):
        return build_manifest_utterances(
            parse_manifest_rows(text, path, required_columns), path, diagnostics, require_audio=False
        )
    return convert_to_references(read_file_passages(path, text, ()))


def convert_to_references(passages: list[Passage]) -> list[Utterance]:
    """Return one utterance for each name, or for each segment of a table or tier file with times."""
    is_unnamed = passages and passages[0].name is None
    utterances = []
    for name, group in group_by_name(passages).items():
        first = group[0]
        has_segments = (
            first.path and first.path.suffix.lower() in _SEGMENTED_SUFFIXES and first.recording is None
        )
        if has_segments and first.end and not all(passage.is_word for passage in group):
            utterances += [
                Utterance(
                    f"{name}-{number:04}" if len(group) > 1 else name,
                    None,
                    passage.text,
                    start=passage.start,
                    end=passage.end,
                    channel=passage.channel,
                    recording=name,
                )
                for number, passage in enumerate(group, 1)
            ]
        else:
            utterances.append(
                Utterance(name, None, join_passages(group), name, recording=name if is_unnamed else "")
            )
    return utterances
