"""Sentence splitting and tokenization as in the treebank: punctuation tokens, unsplit compounds."""

import re
from collections.abc import Iterator
from dataclasses import replace

from hondarki.annotation.types import Sentence, Word
from hondarki_lexicon.text.escapes import decode_word
from hondarki_lexicon.text.speech import mask_non_speech
from hondarki_lexicon.text.tokenizer import tokenize_text

_PUNCTUATION_PATTERN = re.compile(r"\.{2,}|\S")
_NON_SPACE_PATTERN = re.compile(r"\S+")
_PROTECTED_TOKEN_PATTERN = re.compile(
    r"(?<![\w.@/+-])(?:(?:https?://|www\.)\S*[\w/]|[\w.+-]++@[\w-]+(?:\.\w+)+"  # URLs and emails
    r"|[\w-]++\.(?:com|eus|org|net)\b"
    r"|(?:[A-ZÑ]\.)++(?:-?[a-zñ]+)?|(?:[Aa]dib|[Oo]rr?|[Zz]k|[Ii]k|Dr|Sr|St|K\.[ao])\.)"  # abbreviations
    r"|<unk>"
)
_SENTENCE_TERMINATORS = frozenset([".", "!", "?", "…", "..."])
_CLOSING_PUNCTUATION = frozenset("\"'»”’)]") | _SENTENCE_TERMINATORS


def split_tokens(line: str) -> list[Word]:
    spans: list[tuple[int, int]] = []
    speech_line = mask_non_speech(line)
    masked_line = _PROTECTED_TOKEN_PATTERN.sub(lambda match: "x" * len(match[0]), speech_line)
    offset = 0
    for token in tokenize_text(masked_line):
        separator = masked_line[offset : token.start]
        if separator in ("", "-") and spans:
            spans[-1] = spans[-1][0], token.end
        else:
            if separator != " ":
                spans += [
                    match.span() for match in _PUNCTUATION_PATTERN.finditer(masked_line, offset, token.start)
                ]
            spans.append((token.start, token.end))
        offset = token.end
    spans += [match.span() for match in _PUNCTUATION_PATTERN.finditer(masked_line, offset)]
    if speech_line == line:
        return [_create_word(line, start, end) for start, end in spans]
    return _restore_masked_text(line, speech_line, spans)


def split_pretokenized(line: str) -> list[Word]:
    if (speech_line := mask_non_speech(line)) == line:
        return list(map(Word, line.split()))
    return [
        Word(match[0], is_speech=not speech_line[match.start() : match.end()].isspace())
        for match in _NON_SPACE_PATTERN.finditer(line)
    ]


def _create_word(line: str, start: int, end: int) -> Word:
    return Word("".join(line[start:end].split()), space_after=not line[end : end + 1].strip())


def _restore_masked_text(line: str, speech_line: str, spans: list[tuple[int, int]]) -> list[Word]:
    """Return the words at `spans`, and a non-speech token for each run of masked characters between them."""
    words, offset = [], 0
    for start, end in [*spans, (len(line), len(line))]:
        for match in _NON_SPACE_PATTERN.finditer(line, offset, start):
            words.append(replace(_create_word(line, *match.span()), is_speech=False))
        if start < end:
            words.append(word := _create_word(line, start, end))
            if (decoded_form := decode_word(word.form)) != word.form:
                word.standard = decoded_form
        offset = end
    return words


def split_sentences(line: str) -> Iterator[Sentence]:
    """Yield sentences, split after a terminator and closing quotes unless lowercase or a comma follows."""
    words = split_tokens(line)
    start_index, has_terminator = 0, False
    for index, word in enumerate(words[:-1]):
        has_terminator = word.form in _SENTENCE_TERMINATORS or (
            has_terminator and word.form in _CLOSING_PUNCTUATION
        )
        next_form = words[index + 1].form
        if has_terminator and word.space_after and not next_form[0].islower() and next_form not in ",;:»”)":
            yield Sentence(words[start_index : index + 1])
            start_index, has_terminator = index + 1, False
    if words:
        yield Sentence(words[start_index:])
