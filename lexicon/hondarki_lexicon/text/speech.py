"""The spoken words of a transcript, without its ids, speaker labels, timestamps, notes and markup."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from hondarki_lexicon.text.escapes import PADDING_CHARACTER, decode_escapes
from hondarki_lexicon.text.tokenizer import Token, tokenize_text, tokenize_words

UNKNOWN_WORD = "<unk>"
"""Stands for a spoken word, so it is a token and not markup."""

# Parentheses and asterisks also enclose speech, so they mark a note only around one of these descriptions.
_NOTE_PATTERN = (
    r"(?i:(?:barre(?:ak|z|ka|a)?|barrezka|irribarre[az]?|algara(?:k|z|ka)?|eztul(?:a|ak|ka)?|negar(?:rez|ra)"
    r"|isil(?:une|tasun|aldi)a?|etena(?:ldia)?|geldi(?:une|aldi)a?|pausa|zarata(?:k)?|txaloak|musika|kantuan"
    r"|kantatzen|hasperena?|uler(?:tezin|gaitz)a?|entzunezina?|ez da (?:ondo )?(?:ulertzen|entzuten|aditzen)"
    r"|(?:erdaraz|gaztelaniaz|gazteleraz)|risas?|r[ií]en?|se r[ií]en?|tos|tose|silencio|ruidos?|aplausos"
    r"|m[uú]sica|suspir[oa]|ininteligible|incomprensible|no se entiende|laugh(?:s|ter|ing)?|cough(?:s|ing)?"
    r"|pause|silence|noise|applause|music|sighs?|inaudible|unintelligible|unclear|crosstalk|sic"
    r"|(?:speaker|hizlaria?|hablante)[ _]?[0-9?]{1,3})|x{2,}|\?{1,3})"
)
_CLOCK_PATTERN = r"(?:[0-9]{1,3}:)?[0-9]{1,3}:[0-5][0-9](?:[.,:-][0-9]{1,3})?"
_NON_SPEECH_PATTERNS = {
    "note": (
        r"\[(?!(?i:unk)\])[^][\n]{0,500}+\]",
        r"\(\([^()\n]{0,500}+\)\)",
        r"\{(?![^{}\n]{0,500}? / )[^{}\n]{0,500}+\}",  # not sclite's { a / b }
        rf"[(*<] ?{_NOTE_PATTERN}(?:[ ,][^()*<>\n]{{0,30}}|[.!…]{{1,3}})?[)*>]",
        r"\([0-9]{1,2}\.[0-9](?: ?s)?\)",  # the duration of a pause
        r"(?i:!sil\b|\+\+[a-z]{1,20}\+\+|%ignore%|%hesitation\b)",
        r"&=[\w:]{1,40}|\b(?:xxx|yyy)\b",  # CHAT
    ),
    "timestamp": (
        rf"(?<![\w:]){_CLOCK_PATTERN}(?: ?--?> ?|,(?=[0-9]{{1,2}}:)){_CLOCK_PATTERN}(?: [a-z]+:[\w%,.-]+)*",
        rf"\({_CLOCK_PATTERN}(?: ?[-–] ?{_CLOCK_PATTERN})?\)|#{_CLOCK_PATTERN}#",
        r"(?<![\w:])[0-9]{1,3}:[0-5][0-9]:[0-5][0-9](?:[.,:][0-9]{1,3})?(?![\w:])",
        # A bare 10:30 is a spoken time of day, unless it is alone or precedes the start of a sentence.
        rf"^[ \t]*+{_CLOCK_PATTERN}(?: ?[-–] ?{_CLOCK_PATTERN})?(?=[ ]*+(?:$|\t|[-–A-ZÑÁÉÍÓÚ¿¡\[]))",
        r"(?<![\w:])00?:[0-5][0-9](?![\w:])",
        r"<\|[^<>|\s]{1,30}\|>",
    ),
    "markup": (
        r"(?<!<)<(?!(?i:unk)>)/?[A-Za-z][\w:.-]{0,40}+"
        r"""(?:\s++[\w:-]{1,40}+=(?:"[^"<]{0,500}+"|'[^'<]{0,500}+'|[^\s<>"']{1,200}+)){0,20}+\s*+/?>""",
        r"<(?:v|lang)(?:\.[\w.-]{1,40})? [^<>\n]{1,80}>|<[?!][^<>]{1,500}+>",
        r"^WEBVTT\b.*|^(?:@[A-Z][A-Za-z ]{1,20}(?::\t.*|$)|%[a-z]{3,4}:\t.*)",  # WebVTT and CHAT headers
        r"\x15[0-9]{1,10}_[0-9]{1,10}\x15",
    ),
    "id": (
        r"^[^\s:]{1,200}+(?=\t[ \t]*+[^\s0-9]|\t[0-9:.,]++[\t ]++\S)",
        # A hyphen or a digit alone does not make an id: COVID-19, ETB2.
        r"^(?=[\w.-]{0,200}?(?:\w_\w|[A-Za-z]-?0[0-9]|-[0-9]++-[0-9]))"
        r"(?=[\w.-]{0,200}?[A-Za-z])[\w.-]++(?= )",
    ),
}
_NON_SPEECH_PATTERN = re.compile(
    "|".join(f"(?P<{kind}>{'|'.join(patterns)})" for kind, patterns in _NON_SPEECH_PATTERNS.items()),
    re.MULTILINE,
)
_ANNOTATION_HINT_PATTERN = re.compile(r"[\[({<*:&%+@\\\t_0-9]|![Ss]|xxx|yyy|\.-|WEBVTT")
"""Matches in any text that has a non-speech span. Most lines do not, and skip the other patterns."""
_TURN_START_PATTERN = re.compile(r"(?:^|\t|[.!?…][\"”»]?(?= ))[ >*–—-]*+(?=\*?\w)", re.MULTILINE)
_LABEL_HINT_PATTERN = re.compile(r":|\.-|[0-9]")


class NonSpeechSpan(NamedTuple):
    start: int
    end: int
    kind: str
    """One of note, timestamp, markup, id and label."""


def find_non_speech_spans(text: str) -> list[NonSpeechSpan]:
    """Return the disjoint spans of `text` that were not spoken, in order. `text` may have several lines."""
    if not _ANNOTATION_HINT_PATTERN.search(text):
        return []
    spans = [
        NonSpeechSpan(*match.span(), match.lastgroup or "") for match in _NON_SPEECH_PATTERN.finditer(text)
    ]
    if not _LABEL_HINT_PATTERN.search(text):
        return spans
    merged_spans: list[NonSpeechSpan] = []
    for span in sorted([*spans, *_find_labels(text, spans)], key=lambda span: (span.start, -span.end)):
        if not merged_spans or span.start >= merged_spans[-1].end:
            merged_spans.append(span)
        elif span.end > merged_spans[-1].end:
            merged_spans[-1] = merged_spans[-1]._replace(end=span.end)
    return merged_spans


def _find_labels(text: str, spans: list[NonSpeechSpan]) -> Iterator[NonSpeechSpan]:
    from hondarki_lexicon.text.speaker_labels import match_speaker_label

    label_end = 0
    # The spans are masked first, because a turn may start after a timestamp or a tag.
    for match in _TURN_START_PATTERN.finditer(_blank_spans(text, spans)):
        if match.end() >= label_end and (end := match_speaker_label(text, match.end())):
            label_end = end
            yield NonSpeechSpan(match.end(), end, "label")


def _blank_spans(text: str, spans: list[NonSpeechSpan]) -> str:
    chunks, offset = [], 0
    for start, end, _ in spans:
        chunks += [text[offset:start], " " * (end - start)]
        offset = end
    return "".join(chunks) + text[offset:]


def mask_non_speech(text: str) -> str:
    """Return `text` with spaces for its non-speech spans and with escapes decoded. Offsets are preserved."""
    if not _ANNOTATION_HINT_PATTERN.search(text):
        return text
    decoded_text = decode_escapes(text)
    return _blank_spans(decoded_text, find_non_speech_spans(text))


def tokenize_speech(text: str) -> list[Token]:
    """Return the spoken tokens of `text`, with offsets into it. Escapes are decoded in `Token.text`."""
    return _tokenize_masked_text(mask_non_speech(text))


def tokenize_speech_with_separators(text: str) -> tuple[list[Token], list[str]]:
    """Also return the punctuation and space before each token. That of the first token is a newline."""
    masked_text = mask_non_speech(text)
    tokens = _tokenize_masked_text(masked_text)
    separators = [masked_text[left.end : right.start] for left, right in pairwise(tokens)]
    return tokens, ["\n", *separators] if tokens else []


def _tokenize_masked_text(masked_text: str) -> list[Token]:
    tokens = tokenize_text(masked_text)
    if PADDING_CHARACTER in masked_text or "unk" in masked_text.lower():
        return [_restore_token(token, masked_text) for token in tokens]
    return tokens


def _restore_token(token: Token, masked_text: str) -> Token:
    start, end = token.start - 1, token.end + 1
    if token.word == "unk" and masked_text[start:end].lower() in (UNKNOWN_WORD, "[unk]"):
        return Token(UNKNOWN_WORD, masked_text[start:end], start, end)
    return token._replace(text=token.text.replace(PADDING_CHARACTER, ""))


def tokenize_spoken_words(text: str) -> list[str]:
    """Return the lowercase spoken words of `text`."""
    if _ANNOTATION_HINT_PATTERN.search(text):
        return [token.word for token in tokenize_speech(text)]
    return tokenize_words(text)
