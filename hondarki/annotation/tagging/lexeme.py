"""Context-independent attributes of a word form."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache

from hondarki.annotation.tagging.analyses import (
    MAX_CACHE_ENTRIES,
    UPOS_BY_CATEGORY,
    CachedAnalyzer,
    is_punctuation,
    summarize_inflection,
)
from hondarki.annotation.tagging.lookups import Lookups

_REPEATED_CHARACTER_PATTERN = re.compile(r"(.)\1+")


def compute_word_shape(form: str) -> str:
    if form.isalpha() and (form.islower() or (form.istitle() and len(form) > 1)):
        return "x" if form.islower() else "Xxx"
    character_classes = (
        "X"
        if character.isupper()
        else "x"
        if character.isalpha()
        else "9"
        if character.isdigit()
        else character
        for character in form
    )
    return _REPEATED_CHARACTER_PATTERN.sub(r"\1\1", "".join(character_classes))[:8]


def compute_log_bucket(count: float) -> int:
    return min(int(count).bit_length(), 7)


def summarize_tag_counts(counts: Mapping[str, int]) -> str:
    """Return the most frequent tag, followed by the second if its count is not negligible."""
    if len(counts) < 2:
        return next(iter(counts), "?")
    (first_tag, first_count), (second_tag, second_count), *_ = counts.items()
    return first_tag + (
        f"={second_tag}"
        if second_count * 2 > first_count
        else f">{second_tag}"
        if second_count * 12 > first_count
        else ""
    )


class Lexeme:
    __slots__ = (
        "ambiguity_class", "analyses", "form", "inflection", "lemma", "lemma_tag_counts", "lookups",
        "lowercase_form", "prior_tag", "shape", "tag_counts", "tag_summary",
    )  # fmt: skip

    def __init__(self, form: str, is_cased: bool, analyzer: CachedAnalyzer, lookups: Lookups):
        self.form = form
        self.lowercase_form = form.lower()
        self.shape = compute_word_shape(form)
        self.lookups = lookups
        self.analyses = analyses = analyzer.analyze_form(form, is_cased)
        self.tag_counts = lookups.tags.get(self.lowercase_form, {})
        if not analyses.candidates:
            self.lemma, self.lemma_tag_counts, self.inflection = self.lowercase_form, {}, ""
            self.ambiguity_class = self.prior_tag = self.tag_summary = form if is_punctuation(form) else "X"
            return
        best_analysis = analyses.candidates[0]
        top_analyses = [
            analysis
            for analysis in analyses.candidates
            if analysis.tier == best_analysis.tier and analysis.weight * 30 >= best_analysis.weight
        ]
        self.lemma, self.inflection = (
            best_analysis.lemma.lower(),
            summarize_inflection(best_analysis.features),
        )
        self.lemma_tag_counts = lookups.lemma_tags.get(self.lemma.rpartition("-")[2], {})
        self.ambiguity_class = " ".join(
            [best_analysis.tier[0], *dict.fromkeys(analysis.category for analysis in top_analyses)]
        )
        tag = UPOS_BY_CATEGORY.get(best_analysis.category, "X")
        if self.tag_counts or best_analysis.category in ("noun", "adjective"):
            tag = next(iter(self.tag_counts or self.lemma_tag_counts), tag)
        self.prior_tag = summarize_tag_counts(self.tag_counts) if self.tag_counts else f"{tag}?"
        self.tag_summary = f"{'FINITE' if best_analysis.category == 'finite' else tag} {self.inflection}"


def has_informative_casing(forms: Sequence[str]) -> bool:
    """Return whether `forms` have usable casing, which ASR output and uppercase headlines lack."""
    text = "".join(forms)
    return not (text.islower() or (text.isupper() and len(forms) > 2))


class LexemeFactory:
    def __init__(self, analyzer: CachedAnalyzer, lookups: Lookups):
        self._get_lexeme = lru_cache(MAX_CACHE_ENTRIES)(
            lambda form, is_cased: Lexeme(form, is_cased, analyzer, lookups)
        )

    def __call__(self, forms: Sequence[str], is_cased: bool) -> list[Lexeme]:
        return [self._get_lexeme(form if is_cased else form.lower(), is_cased) for form in forms]
