"""Finds references as other tools name them: by recording, with or without directories and suffix."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from hondarki_asr.audio import AUDIO_SUFFIXES
from hondarki_asr.corpus import Utterance
from hondarki_asr.scoring.types import Passage

_MAX_PATH_COMPONENTS = 5


class ReferenceIndex:
    def __init__(self, references: Sequence[Utterance]):
        self.utterances_by_id = {utterance.id: utterance for utterance in references}

    @cached_property
    def _utterances_by_recording(self) -> dict[object, list[Utterance]]:
        groups: dict[object, list[Utterance]] = defaultdict(list)
        for utterance in self.utterances_by_id.values():
            # The rows of a table with times but no audio column are segments of one unnamed recording.
            fallback_key = utterance.id if utterance.start is None else None
            groups[utterance.audio or utterance.recording or fallback_key].append(utterance)
        return groups

    @cached_property
    def _groups_by_recording_name(self) -> dict[str, list[list[Utterance]]]:
        """Map each name of a recording to the utterance groups that it may denote."""
        groups_by_name: dict[str, list[list[Utterance]]] = defaultdict(list)
        for group in self._utterances_by_recording.values():
            for name in _list_path_suffixes(str(group[0].audio)) if group[0].audio else ():
                groups_by_name[name].append(group)
        # An explicit name overrides a file's name. One NIST file may have a recording id for each channel.
        for field_name in ("recording", "nist_file"):
            utterances_by_name = defaultdict(list)
            for utterance in self.utterances_by_id.values():
                if name := getattr(utterance, field_name):
                    utterances_by_name[name].append(utterance)
            groups_by_name |= {_normalize_name(name): [group] for name, group in utterances_by_name.items()}
        return groups_by_name

    @cached_property
    def _groups_by_normalized_id(self) -> dict[str, list[list[Utterance]]]:
        """A CTM file has no spaces in an id, and a spreadsheet may have file names for ids."""
        groups_by_id: dict[str, list[list[Utterance]]] = defaultdict(list)
        for utterance in self.utterances_by_id.values():
            groups_by_id[_list_path_suffixes(utterance.id)[0]].append([utterance])
        return groups_by_id

    def find_utterances(self, name: str) -> list[Utterance]:
        """Return the utterances of the recording or id `name`, or [] if it is unknown or ambiguous."""
        # Only an audio path may match with a different prefix: a directory in an id is part of the id.
        for suffix in _list_path_suffixes(name)[: None if _get_audio_suffix(name) else 1]:
            if groups := self._groups_by_recording_name.get(suffix) or self._groups_by_normalized_id.get(
                suffix
            ):
                return groups[0] if len(groups) == 1 else []
        return []

    def match_single_recording(self, passage: Passage) -> list[Utterance]:
        """Return the utterances of the only recording, regardless of name, if either file has no ids."""
        group, *other_groups = self._utterances_by_recording.values()
        utterances = list(self.utterances_by_id.values())
        # An ELAN file is one recording, even if it has an audio file for each speaker.
        if passage.name is None and {utterance.recording for utterance in utterances} == {
            group[0].recording or None
        }:
            return utterances
        is_named_by_times = group[0].start is not None and passage.start is not None
        is_missing_ids = passage.name is None or (
            not group[0].audio and (group[0].recording or is_named_by_times)
        )
        return group if is_missing_ids and not other_groups else []


def _normalize_name(name: str) -> str:
    return "_".join(unicodedata.normalize("NFC", name).split())


def _get_audio_suffix(name: str) -> str:
    suffix = name[name.rfind(".") :]
    return suffix if suffix.lower() in AUDIO_SUFFIXES else ""


def _list_path_suffixes(path: str) -> list[str]:
    """Return the trailing subpaths of `path` without its audio suffix: a/b/c, b/c, c."""
    components = _normalize_name(path.removesuffix(_get_audio_suffix(path))).replace("\\", "/").split("/")
    return [
        "/".join(components[start_index:]) for start_index in range(len(components))[-_MAX_PATH_COMPONENTS:]
    ]
