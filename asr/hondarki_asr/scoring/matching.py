"""Matches hypotheses to reference utterances by id, or else by recording."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from hondarki_asr.corpus import Diagnostics, Utterance
from hondarki_asr.scoring.reference_index import ReferenceIndex
from hondarki_asr.scoring.segments import SegmentTexts, assign_to_segments
from hondarki_asr.scoring.types import Passage, join_passages
from hondarki_common.errors import HondarkiError, create_unknown_name_error, warn_with_names

_SEGMENT_ID_PATTERN = re.compile(r"(.+)-[0-9]{4,}")
"""The id that Hondarki gives a segment without one. Two files may number a recording differently."""
_BOUNDARY_TOLERANCE_SECONDS, _CLIP_PADDING_SECONDS = 0.05, 0.5


class _Match(NamedTuple):
    name: str
    passages: list[Passage]
    utterances: list[Utterance]
    is_by_id: bool = False


def group_by_name(passages: Iterable[Passage]) -> dict[str, list[Passage]]:
    """Group `passages` by name, sorted by start time. Only a recording's timed passages may share a name."""
    passages_by_name: dict[str, list[Passage]] = {}
    first_passages: dict[tuple[str, int | None], Passage] = {}
    diagnostics = Diagnostics()
    for passage in passages:
        raw_name = passage.path.stem if passage.name is None and passage.path else passage.name or ""
        if not (name := _normalize_id(raw_name)):
            diagnostics.add_error(
                f"'{passage.text[:60]}' has no id. Put one before it.", passage.path, passage.line_number
            )
        elif (first := first_passages.setdefault((name, passage.channel), passage)) is not passage and (
            None in (first.start, passage.start)
            or passage.recording is not None
            or first.path is not passage.path
        ):
            _report_duplicate_id(name, first, passage, diagnostics)
        else:
            passages_by_name.setdefault(name, []).append(passage)
    diagnostics.report_issues()
    return {name: _sort_passages(group) for name, group in passages_by_name.items()}


@lru_cache(maxsize=16)  # consecutive lines of a CTM file have the same name
def _normalize_id(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).split())


def _sort_passages(passages: list[Passage]) -> list[Passage]:
    return sorted(passages, key=lambda passage: passage.start or 0) if len(passages) > 1 else passages


def _report_duplicate_id(
    name: str, first_passage: Passage, duplicate_passage: Passage, diagnostics: Diagnostics
) -> None:
    if first_passage.path != duplicate_passage.path:
        location = f"is also in {first_passage.path}"
    else:
        location = (
            f"is also on line {first_passage.line_number}" if first_passage.line_number else "occurs twice"
        )
    diagnostics.add_error(
        f"the id '{name}' {location}. Make each id unique.",
        duplicate_passage.path,
        duplicate_passage.line_number,
    )


def match_hypotheses(references: Sequence[Utterance], passages: Sequence[Passage]) -> dict[str, str]:
    """Return the hypothesis text of each reference id that has one."""
    texts_by_id: dict[str, str] = {}
    source_passages: dict[str, Passage] = {}
    gap_summaries, unscored_summaries, diagnostics = [], [], Diagnostics()
    for name, named_passages, utterances, is_by_id in _find_matches(references, group_by_name(passages)):
        if is_by_id:
            result = SegmentTexts({name: join_passages(named_passages)})
        else:
            result = assign_to_segments(utterances, named_passages, name)
            gap_summaries += [f"{result.gap_word_count} in {name}"] * bool(result.gap_word_count)
            unscored_summaries += [f"{result.unscored_word_count} in {name}"] * bool(
                result.unscored_word_count
            )
        for utterance_id in result.texts_by_id:
            first_passage = source_passages.setdefault(utterance_id, named_passages[0])
            if first_passage is not named_passages[0]:
                _report_duplicate_id(utterance_id, first_passage, named_passages[0], diagnostics)
        texts_by_id |= result.texts_by_id
    diagnostics.report_issues()
    warn_with_names("Words outside the reference's segments, scored with the next or last one", gap_summaries)
    warn_with_names("Words in parts that the reference does not transcribe, not scored", unscored_summaries)
    return texts_by_id


def _find_matches(
    references: Sequence[Utterance], passages_by_name: dict[str, list[Passage]]
) -> list[_Match]:
    index, unmatched_names = ReferenceIndex(references), []
    matches: list[_Match] = []
    # The recordings that the hypothesis segments differently from the reference, by first reference id.
    resegmented_matches: dict[str, _Match] = {}
    source_names = {_get_recording_name(name, group[0]) or name for name, group in passages_by_name.items()}
    for name, passages in passages_by_name.items():
        utterance = index.utterances_by_id.get(name)
        if utterance and _is_within_utterance(passages, utterance):
            matches.append(_Match(name, passages, [utterance], is_by_id=True))
            continue
        recording_name = _get_recording_name(name, passages[0])
        utterances = index.find_utterances(recording_name) if recording_name else []
        named_utterances = [] if utterance and utterances else index.find_utterances(name)
        if not (utterances or named_utterances or utterance) and len(source_names) == 1:
            utterances = index.match_single_recording(passages[0])
        if named_utterances:
            matches.append(_Match(name, passages, named_utterances))
        elif utterances:
            empty_match = _Match(recording_name or name, [], utterances)
            resegmented_matches.setdefault(utterances[0].id, empty_match).passages.extend(passages)
        elif utterance:
            matches.append(_Match(name, passages, [utterance], is_by_id=True))
        else:
            unmatched_names.append(name)
    if unmatched_names:
        raise _create_unknown_id_error(unmatched_names, passages_by_name[unmatched_names[0]][0], index)
    return _merge_resegmented_matches(matches, list(resegmented_matches.values()))


def _get_recording_name(name: str, passage: Passage) -> str:
    """Return the recording of the segment `name`, or "" if `name` is not known to be a segment."""
    if passage.recording:
        return "" if passage.recording == name else passage.recording
    is_timed = passage.start is not None or not passage.text
    return id_match[1] if is_timed and (id_match := _SEGMENT_ID_PATTERN.fullmatch(name)) else ""


def _is_within_utterance(passages: list[Passage], utterance: Utterance) -> bool:
    """Return whether `passages` fit `utterance`, timed from the recording's start or the utterance's."""
    start, end = passages[0].start, passages[-1].end
    if start is None or end is None or utterance.end is None:
        return True
    utterance_start = utterance.start or 0.0
    may_be_relative = utterance_start and passages[0].recording in (None, "", passages[0].name)
    if may_be_relative and end <= utterance.end - utterance_start + _CLIP_PADDING_SECONDS:
        return True
    return max(utterance_start - start, end - utterance.end) <= _BOUNDARY_TOLERANCE_SECONDS


def _merge_resegmented_matches(matches: list[_Match], resegmented_matches: list[_Match]) -> list[_Match]:
    """Move the segments whose ids match by coincidence to their recording in `resegmented_matches`."""
    recordings_by_id = {
        utterance.id: match for match in resegmented_matches for utterance in match.utterances
    }
    remaining_matches = []
    for match in matches:
        if match.is_by_id and (recording_match := recordings_by_id.get(match.name)):
            recording_match.passages.extend(match.passages)
        else:
            remaining_matches.append(match)
    return remaining_matches + [
        match._replace(passages=_sort_passages(match.passages)) for match in resegmented_matches
    ]


def _create_unknown_id_error(
    names: list[str], first_passage: Passage, index: ReferenceIndex
) -> HondarkiError:
    unknown_id_error = create_unknown_name_error(
        "id", names[0][:200], index.utterances_by_id, first_passage.path, first_passage.line_number
    )
    return HondarkiError(
        f"{unknown_id_error} Ids that the reference lacks: {len(names)}. "
        "Name each transcript by an id or a recording of the reference."
    )
