"""Result types, and the conversion of a decoded path to timed words."""

import pathlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from hondarki_asr.decoder.nbest import DecodedPath
from hondarki_asr.fst.context_expansion import NO_SYMBOL
from hondarki_asr.fst.oov import UNKNOWN_RULE, normalize_oov_spelling
from hondarki_asr.fst.topology import PAUSE_FLAG
from hondarki_asr.hclg.decoding_graph import OutputToken
from hondarki_lexicon.entries import ENDING_MARKER, is_ending


class Phone(NamedTuple):
    name: str
    start: float
    end: float


class Word(NamedTuple):
    """Times are seconds from the start of the recording."""

    standard: str
    dialect: str
    """The spoken form, in dialect spelling. A contraction's first word has all of it; the second has ""."""
    start: float
    end: float
    phones: tuple[Phone, ...]
    rules: tuple[str, ...]
    confidence: float | None = None


class Hypothesis(NamedTuple):
    words: list[Word]
    cost: float


@dataclass
class Transcript:
    id: str
    speaker: str = ""
    output: str = "standard"
    """The spelling that `text` uses: standard or dialect."""
    words: list[Word] = field(default_factory=list)
    alternatives: list[list[Hypothesis]] = field(default_factory=list)
    """The n-best list of each speech segment, if requested."""
    areas: dict[str, float] = field(default_factory=dict)
    """The probability of each area for this speaker. Empty if there were too few words to estimate it."""
    complete: bool = True
    """False if no path reached the end of the grammar, even with the widest beam."""
    error: str | None = None
    """The error message if the recording could not be read."""
    audio: pathlib.Path | None = None
    recording: str = ""
    """The name of the recording that the times refer to, as in an STM file. If empty, it is `id`."""
    channel: str | None = None
    """The channel's name in an STM file, such as 2 or B. None for a downmix."""

    def get_spelling(self, word: Word) -> str:
        return word.dialect if self.output == "dialect" else word.standard

    def join_spellings(self, words: Iterable[Word]) -> str:
        return " ".join(filter(None, map(self.get_spelling, words)))

    @property
    def text(self) -> str:
        return self.join_spellings(self.words)

    @property
    def written_words(self) -> list[Word]:
        """Return the words of `text`. In dialect spelling, a contraction is one word that spans its parts."""
        words: list[Word] = []
        for word in self.words:
            if self.get_spelling(word):
                words.append(word)
            elif words:
                confidences = [part.confidence for part in (words[-1], word) if part.confidence is not None]
                words[-1] = words[-1]._replace(end=word.end, confidence=min(confidences, default=None))
        return words


def join_dialect_forms(words: Iterable[Word]) -> str:
    return " ".join(word.dialect for word in words if word.dialect)


def compute_phone_spans(path: DecodedPath) -> list[tuple[int, int]]:
    """Return each phone's start frame and exclusive end frame. Pause and blank frames are excluded."""
    symbols, start_frames = path.nodes["symbol"], path.phone_starts.tolist()
    cumulative_phone_frames = [0, *(symbols != NO_SYMBOL).cumsum().tolist()]
    pause_flags = (symbols[path.phone_starts] & PAUSE_FLAG).tolist()
    return [
        (start_frame, start_frame + cumulative_phone_frames[end_frame] - cumulative_phone_frames[start_frame])
        for start_frame, end_frame, is_pause in zip(
            start_frames, [*start_frames[1:], len(symbols)], pause_flags, strict=True
        )
        if not is_pause
    ]


def _get_standard_spelling(token: OutputToken) -> str:
    return token.word.removeprefix(ENDING_MARKER) if is_ending(token.word) else token.word


def _get_dialect_spelling(token: OutputToken) -> str:
    """Return the spelling without morpheme boundaries. A "+" in the word itself, as in C++, is kept."""
    if ENDING_MARKER not in _get_standard_spelling(token):
        return token.spelling.replace(ENDING_MARKER, "")
    return token.spelling.removeprefix(ENDING_MARKER) if is_ending(token.word) else token.spelling


def extract_words(
    path: DecodedPath, tokens: Sequence[OutputToken], start_seconds: float, frame_seconds: float
) -> list[Word]:
    """Join the path's tokens into words with phone-level times."""
    token_groups: list[list[OutputToken]] = []
    for token in tokens:
        if token_groups and is_ending(token.word):
            token_groups[-1].append(token)
        else:
            token_groups.append([token])
    phone_spans = iter(compute_phone_spans(path))
    words: list[Word] = []
    for word_tokens in token_groups:
        phone_names = (phone for token in word_tokens for phone in token.phones)
        phones = tuple(
            Phone(
                phone_name,
                round(start_seconds + start_frame * frame_seconds, 3),
                round(start_seconds + end_frame * frame_seconds, 3),
            )
            for phone_name, (start_frame, end_frame) in zip(phone_names, phone_spans, strict=False)
        )
        rules = tuple(dict.fromkeys(rule for token in word_tokens for rule in token.rules))
        standard_spelling = "".join(map(_get_standard_spelling, word_tokens))
        dialect_spelling = "".join(map(_get_dialect_spelling, word_tokens)) or standard_spelling
        if UNKNOWN_RULE in rules:
            standard_spelling = dialect_spelling = normalize_oov_spelling(dialect_spelling)
        elif words and is_ending(word_tokens[0].spelling):
            # The second word of a contraction (ez dut, eztot) is an ending only in the dialect spelling.
            index = max(index for index, word in enumerate(words) if word.dialect)
            words[index] = words[index]._replace(dialect=words[index].dialect + dialect_spelling)
            dialect_spelling = ""
        words.append(
            Word(standard_spelling, dialect_spelling, phones[0].start, phones[-1].end, phones, rules)
        )
    return words
