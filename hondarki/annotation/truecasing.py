"""Proper names for ASR: truecasing of transcripts, and extraction of names as extra vocabulary."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from hondarki.annotation.pipeline import AnnotatorConfig, iter_annotated_sentences
from hondarki.annotation.types import OUTSIDE_LABEL, Sentence, Word
from hondarki_lexicon.text.tokenizer import tokenize_text

if TYPE_CHECKING:
    from hondarki_asr.recognition.results import Transcript

_LOWERCASE_PARTICLES = frozenset(["eta", "de", "del", "la", "y", "van", "von"])
_MIN_SENTENCE_PAUSE_SECONDS = 0.7


def truecase_spelling(spelling: str, word: Word) -> str:
    """Return `spelling` with name capitalization if `word` is part of an entity: ehuko -> EHUko."""
    if word.entity == OUTSIDE_LABEL or not spelling.islower():
        return spelling
    if spelling in _LOWERCASE_PARTICLES and word.entity.startswith("I-"):
        return spelling
    if not word.lemma.islower() and spelling.startswith(word.lemma.lower()):
        return word.lemma + spelling[len(word.lemma) :]
    return spelling[0].upper() + spelling[1:]


def capitalize_names(transcripts: Sequence[Transcript]) -> None:
    sentences: list[Sentence] = []
    for transcript in transcripts:
        for index, recognized_word in enumerate(transcript.words):
            if (
                not index
                or recognized_word.start - transcript.words[index - 1].end > _MIN_SENTENCE_PAUSE_SECONDS
            ):
                sentences.append(Sentence())
            sentences[-1].words.append(Word(recognized_word.standard or "_"))
    annotated_words = (
        annotated_word
        for sentence in iter_annotated_sentences(sentences, AnnotatorConfig(skip=("dialect", "units")))
        for annotated_word in sentence.words
    )
    for transcript in transcripts:
        transcript.words = [
            recognized_word._replace(
                standard=truecase_spelling(recognized_word.standard, annotated_word),
                dialect=truecase_spelling(recognized_word.dialect, annotated_word),
            )
            for recognized_word, annotated_word in zip(transcript.words, annotated_words, strict=False)
        ]


def extract_names(sentences: Iterable[Sentence]) -> list[str]:
    """Return the words of proper names, as lemmas and as inflected forms, most frequent first."""
    name_counts: Counter[str] = Counter()
    for sentence in sentences:
        for word in sentence.words:
            is_name = word.upos == "PROPN" or (word.entity != OUTSIDE_LABEL and word.form[0].isupper())
            if is_name and not word.parts:
                spellings = [truecase_spelling(word.spelling, word), *[word.lemma] * (word.upos == "PROPN")]
                name_counts.update(
                    {
                        token.text
                        for spelling in spellings
                        for token in tokenize_text(spelling)
                        if _is_capitalized(token.text)
                    }
                )
    return sorted(name_counts, key=lambda name: (-name_counts[name], name))


def _is_capitalized(text: str) -> bool:
    return len(text) > 1 and text[0].isupper()
