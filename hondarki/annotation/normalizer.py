"""Normalization of western word forms to the standard spelling that the annotation models expect."""

import re
from collections.abc import Callable, Container, Iterator, Sequence
from functools import cache, cached_property, lru_cache
from itertools import accumulate
from typing import TYPE_CHECKING

from hondarki.annotation.tagging.analyses import MAX_CACHE_ENTRIES, CachedAnalyzer
from hondarki.annotation.types import Sentence, Word
from hondarki_lexicon.dialect.config import load_dialect_config
from hondarki_lexicon.morphology.finite_verbs import get_verb_paradigms

if TYPE_CHECKING:
    from hondarki_lexicon.normalizer import Normalizer

_MIN_STANDARD_WORD_WEIGHT = 0.02
"""A standard word with at least this expected corpus count is not evidence of dialect."""
_CONTEXT_WINDOW_WORDS = 40
_MIN_NONSTANDARD_FRACTION = 0.08
"""Measured over a sentence plus `_CONTEXT_WINDOW_WORDS` on each side. Standard text scores far lower."""
_WESTERN_ENDING_PATTERN = re.compile(
    r"(?:[aeiou][gk]az|r[au]n?tz|tzako|gaitik|[iu](?:d?x)?e[kn]?|id?xa[kn]?|au|eu)$"
)
_STANDARD_FORM, _UNKNOWN_FORM, _DIALECT_FORM = range(3)


class SentenceNormalizer:
    """Runs the normalizer only on likely dialect sentences, because its search would dominate run time."""

    def __init__(
        self, load_normalizer: Callable[[], Normalizer], analyzer: CachedAnalyzer, known_forms: Container[str]
    ):
        self._load_normalizer, self._analyzer, self._known_forms = load_normalizer, analyzer, known_forms
        self._classify_form_cached = lru_cache(MAX_CACHE_ENTRIES)(self._classify_form)

    @cached_property
    def _normalizer(self) -> Normalizer:
        return self._load_normalizer()

    def _classify_form(self, form: str, is_sentence_start: bool) -> int:
        analyses, lowercase_form = self._analyzer.analyze_form(form, True), form.lower()
        if (
            not analyses.candidates
            or analyses.in_vocabulary_weight >= _MIN_STANDARD_WORD_WEIGHT
            or (lowercase_form in self._known_forms and analyses.in_vocabulary)
        ):
            return _STANDARD_FORM
        if not (is_sentence_start or form.islower() or form.isupper()):
            # In a proper noun, only the ending can be western: Mikelegaz.
            return (
                _DIALECT_FORM if lowercase_form.endswith(("gaz", "kaz", "rutz", "gaitik")) else _STANDARD_FORM
            )
        if lowercase_form in _load_western_words() or (
            not analyses.in_vocabulary and _WESTERN_ENDING_PATTERN.search(lowercase_form)
        ):
            return _DIALECT_FORM
        return _UNKNOWN_FORM

    def normalize_sentences(self, sentences: Sequence[Sentence]) -> None:
        form_classes = [
            self._classify_form_cached(word.form, not index)
            for sentence in sentences
            for index, word in enumerate(sentence.words)
        ]
        cumulative_counts = [0, *accumulate(map(bool, form_classes))]
        end = 0
        for sentence in sentences:
            start, end = end, end + len(sentence.words)
            window_start, window_end = (
                max(start - _CONTEXT_WINDOW_WORDS, 0),
                min(end + _CONTEXT_WINDOW_WORDS, len(form_classes)),
            )
            nonstandard_count = cumulative_counts[window_end] - cumulative_counts[window_start]
            if _DIALECT_FORM in form_classes[start:end] or (
                nonstandard_count
                and nonstandard_count + 1 >= _MIN_NONSTANDARD_FRACTION * (window_end - window_start)
            ):
                self._normalize_words(sentence.words)

    def _normalize_words(self, words: Sequence[Word]) -> None:
        from hondarki_lexicon.normalizer import restore_case

        line = " ".join([word.form for word in words])
        replacements = self._normalizer.find_replacements(line)
        word_offsets = [0, *accumulate(len(word.form) + 1 for word in words)] if replacements else []
        word_index = len(words) - 1
        # Replace right to left, so that the offsets of a compound's earlier parts stay valid.
        for first_token, last_token, standard_text in reversed(replacements):
            while word_offsets[word_index] > last_token.start:
                word_index -= 1
            last_word_index = word_index
            while word_offsets[word_index] > first_token.start:
                word_index -= 1
            prefix = words[word_index].form[: first_token.start - word_offsets[word_index]]
            suffix = (words[last_word_index].standard or words[last_word_index].form)[
                last_token.end - word_offsets[last_word_index] :
            ]
            _assign_standard_forms(
                words[word_index : last_word_index + 1],
                (prefix + restore_case(standard_text, first_token.text) + suffix).split(),
            )


@cache
def _load_western_words() -> frozenset[str]:
    """Return the western finite verb forms and the uninflected western vocabulary."""
    verb_forms = (form for variants in get_verb_paradigms().western_forms.values() for form, _ in variants)
    return frozenset(
        [*verb_forms, *(correspondence.western for correspondence in load_dialect_config().correspondences)]
    )


def _assign_standard_forms(words: Sequence[Word], standard_forms: list[str]) -> None:
    """Assign `standard_forms` to `words` from left to right. The last word gets all remaining forms."""
    aligned_forms = [*standard_forms[: len(words) - 1], " ".join(standard_forms[len(words) - 1 :])]
    for word, standard_form in zip(words, aligned_forms, strict=False):
        word.standard = standard_form if standard_form != word.form else ""


def iter_standard_words(sentence: Sentence) -> Iterator[tuple[str, Word]]:
    """Yield each standard form with the `Word` that receives its annotation."""
    for word in sentence.words:
        if " " in word.standard:
            word.parts = tuple(map(Word, word.standard.split()))
            yield from ((part.form, part) for part in word.parts)
        else:
            yield word.standard or word.form, word


def copy_head_annotations(word: Word) -> None:
    """Annotate a multiword token like its first part that is not a particle (dut in ez dut)."""
    head = next((part for part in word.parts if part.upos != "PART"), word.parts[0])
    word.lemma, word.upos, word.feats = head.lemma, head.upos, head.feats
    word.entity, word.unit = head.entity, head.unit
