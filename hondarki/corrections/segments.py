"""Segment types: the automatic draft, an edit from the review page, and the current stored state."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, Json, model_validator

from hondarki_asr.corpus import Utterance
from hondarki_lexicon.entries import ENDING_MARKER, is_ending, join_tokens

LOW_CONFIDENCE_THRESHOLD = 0.7
"""A word with lower confidence is highlighted and gets alternatives."""
SegmentStatus = Literal["new", "edited", "checked", "rejected"]
Seconds = Annotated[float, Field(ge=0, lt=1e9)]


class DraftWord(NamedTuple):
    """An aligned or recognized word. Its correction may contain several words or none."""

    standard: str
    dialect: str
    start: Seconds
    end: Seconds
    confidence: FiniteFloat
    alternatives: Sequence[tuple[str, str]] = ()


class DraftSegment(NamedTuple):
    """An automatically generated segment, before review."""

    utterance: Utterance
    start: float
    end: float
    words: list[DraftWord]


class WordText(BaseModel):
    standard: str = Field(max_length=2000)
    dialect: str = Field(max_length=2000)


class SegmentEdit(BaseModel):
    model_config = ConfigDict(extra="forbid")

    revision: int
    """The revision that this edit is based on."""
    status: SegmentStatus
    words: list[WordText]
    editor: str = Field("", max_length=100)
    """Identifies the client page, which may have missed a response and so have an outdated `revision`."""


class ReviewSegment(BaseModel):
    """A stored segment with its latest edit."""

    number: int
    source: str
    utterance: str
    audio: Path
    channel: int | None = Field(ge=0)
    speaker: str
    start: Seconds
    end: Seconds
    words: Json[Annotated[list[DraftWord], Field(min_length=1)]]
    revision: int = 0
    status: SegmentStatus = "new"
    texts: Json[list[WordText]] | None = None
    editor: str = ""

    @model_validator(mode="after")
    def _join_marked_contractions(self) -> Self:
        """Spell a contraction on its first word. Stored drafts may have it in two parts: ez +tot."""
        texts = self.texts if self.texts and len(self.texts) == len(self.words) else None
        for index, word in enumerate(self.words):
            alternatives = [
                (standard, " ".join(join_tokens(dialect.split())).removeprefix(ENDING_MARKER))
                for standard, dialect in word.alternatives
            ]
            self.words[index] = word = word._replace(alternatives=alternatives)
            if not is_ending(word.dialect) or ENDING_MARKER in word.standard:
                continue
            host_index, suffix = max(index - 1, 0), word.dialect.removeprefix(ENDING_MARKER)
            self.words[index] = word._replace(dialect="")
            host_word = self.words[host_index]
            self.words[host_index] = host_word._replace(dialect=host_word.dialect + suffix)
            if texts and texts[index].dialect == word.dialect:
                texts[index].dialect = ""
                texts[host_index].dialect += suffix
        return self

    def to_client_dict(self) -> dict[str, Any]:
        """Return the fields that the review page needs, excluding file paths."""
        edited_texts = (
            [word_text.model_dump() for word_text in self.texts] if self.texts else [{}] * len(self.words)
        )
        words = [
            draft_word._asdict() | edited_text | {"original": draft_word[:2]}
            for draft_word, edited_text in zip(self.words, edited_texts, strict=True)
        ]
        field_names = {"number", "utterance", "speaker", "start", "end", "revision", "status"}
        return self.model_dump(include=field_names) | {"words": words}
