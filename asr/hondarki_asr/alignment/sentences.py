"""Grouping of aligned words into the transcript's sentences, and flags for unaligned words."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, pairwise

from hondarki_asr.alignment.results import (
    MISMATCH,
    UNSPOKEN,
    UNTRANSCRIBED,
    Alignment,
    Flag,
    Sentence,
    split_at_pauses,
)
from hondarki_asr.alignment.tokens import AlignmentToken
from hondarki_asr.recognition.results import Word


def _join_with_punctuation(tokens: Sequence[AlignmentToken], words: Sequence[str]) -> str:
    return "".join(
        token.leading_punctuation + word + token.trailing_punctuation
        for token, word in zip(tokens, words, strict=True)
    ).strip()


def _iter_sentences(
    tokens: Sequence[AlignmentToken], words_by_index: Mapping[int, Word]
) -> Iterator[Sentence]:
    for sentence_start, sentence_end in pairwise(
        [*(index for index, token in enumerate(tokens) if token.is_sentence_start), len(tokens)]
    ):
        token_indices = [
            token_index
            for token_index in range(sentence_start, sentence_end)
            if token_index in words_by_index
        ]
        for word_range in split_at_pauses([words_by_index[token_index] for token_index in token_indices]):
            sentence_tokens = [tokens[token_indices[index]] for index in word_range]
            sentence_words = [words_by_index[token_indices[index]] for index in word_range]
            standard_forms = [word.standard for word in sentence_words]
            dialect_forms = [word.dialect for word in sentence_words]
            yield Sentence(
                _join_with_punctuation(sentence_tokens, standard_forms),
                _join_with_punctuation(sentence_tokens, dialect_forms),
                sentence_words,
            )


def _iter_word_flags(
    tokens: Sequence[AlignmentToken], words_by_index: Mapping[int, Word], start_seconds: float
) -> Iterator[Flag]:
    def get_flag_kind(token_index: int) -> str:
        return (
            UNSPOKEN
            if token_index not in words_by_index
            else ""
            if words_by_index[token_index].phones
            else MISMATCH
        )

    for flag_kind, index_run in groupby(range(len(tokens)), key=get_flag_kind):
        token_indices = list(index_run)
        flagged_tokens = tokens[token_indices[0] : token_indices[-1] + 1]
        if flag_kind == UNSPOKEN:
            timestamp = (
                words_by_index[token_indices[0] - 1].end
                if token_indices[0]
                else words_by_index[len(flagged_tokens)].start
                if words_by_index
                else start_seconds
            )
            yield Flag(
                flag_kind,
                timestamp,
                timestamp,
                _join_with_punctuation(flagged_tokens, [token.surface_form for token in flagged_tokens]),
            )
        elif flag_kind:
            text = _join_with_punctuation(flagged_tokens, [token.surface_form for token in flagged_tokens])
            yield Flag(
                flag_kind, words_by_index[token_indices[0]].start, words_by_index[token_indices[-1]].end, text
            )


def finalize_alignment(
    alignment: Alignment,
    tokens: Sequence[AlignmentToken],
    words_by_index: Mapping[int, Word],
    start_seconds: float,
) -> None:
    """Add the words, sentences and word flags to `alignment`, and merge adjacent `untranscribed` flags."""
    alignment.words = [words_by_index[index] for index in sorted(words_by_index)]
    alignment.sentences = list(_iter_sentences(tokens, words_by_index))
    flags = list(_iter_word_flags(tokens, words_by_index, start_seconds))
    if alignment.flags:
        events: list[Word | Flag] = sorted(
            [*alignment.words, *alignment.flags], key=lambda event: event.start
        )
        for is_flag, event_run in groupby(events, key=lambda event: isinstance(event, Flag)):
            if is_flag and (adjacent_flags := list(event_run)):
                flags.append(
                    Flag(UNTRANSCRIBED, adjacent_flags[0].start, max(flag.end for flag in adjacent_flags))
                )
    alignment.flags = sorted(flags, key=lambda flag: flag[1:3])
