"""Error-rate scoring: `hondarki.score`."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol

from hondarki_asr.scoring import Score, compare_scores, score_transcripts
from hondarki_asr.scoring.json_passages import parse_transcript_record
from hondarki_asr.scoring.matching import match_hypotheses
from hondarki_asr.scoring.normalization import warn_non_speech_markers
from hondarki_asr.scoring.passages import read_passages
from hondarki_asr.scoring.references import ReferenceSet, convert_to_references, read_references
from hondarki_asr.scoring.types import Passage
from hondarki_common.errors import HondarkiError, warn_with_names
from hondarki_common.files import StrPath
from hondarki_common.gc_control import disable_garbage_collection
from hondarki_lexicon.morphology import compute_paper_splits


class HasText(Protocol):
    @property
    def id(self) -> str: ...
    @property
    def text(self) -> str: ...


TranscriptSource = StrPath | Mapping[str, str] | Iterable[HasText]


@disable_garbage_collection()
def score(
    reference: TranscriptSource,
    hypothesis: TranscriptSource,
    second: TranscriptSource | None = None,
    *,
    dialect: bool = False,
    parts: bool = True,
) -> Score:
    """Return the error rates of `hypothesis`, joined to `reference` by id, ignoring case and punctuation.

    Each argument is a transcript file or a directory of them, a mapping from id to text, or the result of
    `transcribe`; `reference` may also be a corpus. With `second`, the result includes its score and a paired
    test. `dialect` scores against the corpus's `dialect_text`. `parts` adds stem and ending error rates.
    """
    references = _load_references(reference, dialect)
    warn_non_speech_markers(utterance.text for utterance in references.scored_utterances)
    system_hypotheses = [
        _load_hypotheses(references, source, dialect) for source in (hypothesis, second) if source is not None
    ]
    split_function = compute_paper_splits if parts and not dialect else None
    first_score, *other_scores = (
        score_transcripts(references.scored_utterances, text_by_id, split_function)
        for text_by_id in system_hypotheses
    )
    return (
        replace(first_score, second=other_scores[0], comparison=compare_scores(first_score, other_scores[0]))
        if other_scores
        else first_score
    )


def _load_hypotheses(
    references: ReferenceSet, transcript_source: TranscriptSource, use_dialect_tiers: bool
) -> dict[str, str]:
    """Map each scored utterance id that has a hypothesis to the hypothesis text."""
    is_file = isinstance(transcript_source, str | os.PathLike)
    passages = _load_passages(transcript_source, references.utterance_ids, use_dialect_tiers)
    text_by_id = match_hypotheses(references.utterances, passages)
    warn_non_speech_markers(passage.text for passage in passages)
    missing_ids = [
        utterance.id for utterance in references.scored_utterances if utterance.id not in text_by_id
    ]
    warn_with_names(
        f"{transcript_source}: " * is_file + "Ids without a transcript, scored as deletions", missing_ids
    )
    return {
        utterance.id: text_by_id[utterance.id]
        for utterance in references.scored_utterances
        if utterance.id in text_by_id
    }


def _load_references(reference: TranscriptSource, use_dialect_text: bool) -> ReferenceSet:
    if isinstance(reference, str | os.PathLike):
        return read_references(reference, use_dialect_text)
    if use_dialect_text:
        raise HondarkiError("only a corpus has dialect_text. Give the dialect forms as the reference itself.")
    if not (utterances := convert_to_references(_load_passages(reference, set()))):
        raise HondarkiError("there are no references. Give at least one.")
    return ReferenceSet(utterances)


def _load_passages(
    transcript_source: TranscriptSource, reference_ids: set[str], use_dialect_tiers: bool = False
) -> list[Passage]:
    if isinstance(transcript_source, str | os.PathLike):
        return read_passages(Path(transcript_source), reference_ids, use_dialect_tiers)
    if isinstance(transcript_source, Mapping):
        return [Passage(str(utterance_id), text) for utterance_id, text in transcript_source.items()]
    transcripts = list(transcript_source)
    if any(isinstance(transcript, str) for transcript in transcripts):
        raise HondarkiError("texts are joined by id, not by position. Give a mapping from id to text.")
    return [parse_transcript_record(_build_record(transcript)) for transcript in transcripts]


def _build_record(transcript: HasText) -> dict[str, Any]:
    """Return the JSON fields that scoring reads. Only the result of `transcribe` or `align` has times."""
    record: dict[str, Any] = {"id": transcript.id, "text": transcript.text}
    if all(hasattr(transcript, name) for name in ("words", "recording", "channel")):
        record |= {name: getattr(transcript, name) for name in ("words", "recording", "channel")}
        record["words"] = [word._asdict() for word in record["words"]]
    return record
