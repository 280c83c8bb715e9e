"""Morphological analysis of standard words into stem and ending, by lemma lookup or with a guesser."""

import math
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from typing import NamedTuple

from hondarki_common.files import get_bundled_path
from hondarki_common.yaml_loader import read_yaml
from hondarki_lexicon.morphology.endings import (
    STEM_KIND_A_FINAL,
    STEM_KIND_CLOSED,
    STEM_KIND_CONSONANT,
    STEM_KIND_VOICING,
    STEM_KIND_VOWEL,
    VOWELS,
    Ending,
    get_surface_endings,
    get_table_names,
)
from hondarki_lexicon.morphology.finite_verbs import attach_prefix, get_verb_paradigms, iter_prefix_splits
from hondarki_lexicon.morphology.stems import (
    LOAN_SUBCLASS,
    Stem,
    derive_stems,
    derive_verb_roots,
    get_stem_allomorphs,
)

UNSEEN_FREQUENCY = 0.1
"""The frequency of a lemma or an ending that does not occur in the counted corpus."""
USER_LEMMA_FREQUENCY = 20.0
MAX_WORD_LENGTH = 100
_MAX_ENDING_LENGTH = 18
_FUNCTION_WORD_BASE_FREQUENCY = 10.0
_PREFIX_FREQUENCY_FACTOR = 0.05
_MIN_GUESSED_STEM_LENGTH = 3


class Analysis(NamedTuple):
    stem: Stem
    ending: str
    """The ending's surface form after `stem.surface_form`."""
    weight: float
    """The expected frequency, in the units of the lemma list's counts."""

    @property
    def word(self) -> str:
        return self.stem.surface_form + self.ending

    @property
    def endings(self) -> tuple[Ending, ...]:
        """Return the underlying endings that have this surface form."""
        return get_surface_endings(self.stem.table_name, self.stem.kind)[self.ending]


def read_counts(filename: str) -> dict[str, str]:
    lines = get_bundled_path("morphology", filename).read_text("utf-8").splitlines()
    return dict([line.split("\t", 1) for line in lines])


class Morphology:
    """The stem lexicon of standard Basque. `user_lemmas` adds (lemma, word class) pairs."""

    def __init__(self, user_lemmas: Iterable[tuple[str, str]] = (), use_grammar_counts: bool = True):
        self._lemma_entries = read_counts("lemmas.tsv")
        self.grammar_counts = read_counts("grammar_counts.tsv") if use_grammar_counts else {}
        self.surface_endings = _collect_surface_endings()
        self._extra_stems: dict[str, list[Stem]] = {}
        self._stems_by_text: dict[str, tuple[Stem, ...]] = {}
        self._stems_by_surface: dict[str, tuple[Stem, ...]] = {}
        self._ending_probability_cache: dict[tuple[str, str], dict[str, float]] = {}
        # Most stems equal their lemma, so only the verb roots that differ need an index.
        self._lemmas_by_root: dict[str, list[str]] = {}
        for lemma, entries in self._lemma_entries.items():
            if "verb" in entries:
                for root in {*derive_verb_roots(lemma)[:2]} - {lemma}:
                    self._lemmas_by_root.setdefault(root, []).append(lemma)
        self._add_function_words()
        for lemma, word_class in user_lemmas:
            self._add_stems(derive_stems(lemma, word_class, USER_LEMMA_FREQUENCY))

    def _add_stems(self, stems: Iterable[Stem]) -> None:
        for stem in stems:
            self._extra_stems.setdefault(stem.text, []).append(stem)

    def _add_function_words(self) -> None:
        grammar = read_yaml(get_bundled_path("morphology", "grammar_words.yaml"))
        stems = [
            stem
            for category, lemmas in grammar["lemmas"].items()
            for lemma in lemmas.split()
            for stem in derive_stems(lemma, category)
        ]
        for lemma, category, text, table_name in grammar["stems"]:
            stems += [
                Stem(*allomorph, lemma, category) for allomorph in get_stem_allomorphs(text, table_name)
            ]
        for form, linking_form, lemma, features, *_ in get_verb_paradigms().standard_forms:
            stems.append(Stem(form, "whole", _get_stem_kind(form), lemma, "finite", 0, features))
            stems.append(Stem(linking_form, "finite", STEM_KIND_VOWEL, lemma, "finite", 0, features))
        for stem in stems:
            corpus_count = float(self.grammar_counts.get(get_count_key(stem), 0))
            base_frequency = (
                10 * UNSEEN_FREQUENCY if stem.word_class == "finite" else _FUNCTION_WORD_BASE_FREQUENCY
            )
            self._extra_stems.setdefault(stem.text, []).append(
                Stem(*stem[:5], corpus_count + base_frequency, stem.features)
            )

    def get_lemmas_by_class(self, word_class: str) -> list[str]:
        listed_lemmas = [
            lemma for lemma, entries in self._lemma_entries.items() if f"{word_class} " in entries
        ]
        return listed_lemmas + [
            stem.lemma
            for stems in self._extra_stems.values()
            for stem in stems
            if stem.word_class == word_class
        ]

    def get_stems_by_surface(self, surface_form: str) -> tuple[Stem, ...]:
        """Return the stems whose form before an ending is `surface_form`."""
        if surface_form in self._stems_by_surface:
            return self._stems_by_surface[surface_form]
        if (
            surface_form not in self._stem_text_set
            and surface_form + "a" not in self._stem_text_set
            and surface_form[:2] != "ba"
        ):
            return ()
        stems = [stem for stem in self.get_stems_by_text(surface_form) if stem.kind != STEM_KIND_A_FINAL]
        stems += [
            stem for stem in self.get_stems_by_text(surface_form + "a") if stem.kind == STEM_KIND_A_FINAL
        ]
        return self._stems_by_surface.setdefault(surface_form, tuple(stems))

    def get_stems_by_text(self, text: str) -> tuple[Stem, ...]:
        """Return the stems whose text is `text`, including finite verbs prefixed with ba- or bait-."""
        if text in self._stems_by_text:
            return self._stems_by_text[text]
        matching_stems = list(self._extra_stems.get(text, ()))
        lemmas = [text, *self._lemmas_by_root.get(text, ())]
        if text.endswith(("rr", "i", "e")):
            lemmas.append(text[:-1] if text[-1] == "r" else text + "a")
        for lemma in lemmas:
            for entry in self._lemma_entries[lemma].split("\t") if lemma in self._lemma_entries else ():
                word_class, count, *spellings = entry.split(" ")
                derived_stems = derive_stems(
                    spellings[0] if spellings else lemma, word_class, float(count) + UNSEEN_FREQUENCY
                )
                matching_stems += [stem for stem in derived_stems if stem.text == text]
        for prefix, form in iter_prefix_splits(text) if text[:2] == "ba" else ():
            matching_stems += [
                create_prefixed_stem(prefix, base_stem)
                for base_stem in self.get_stems_by_text(form)
                if accepts_prefix(prefix, base_stem)
            ]
        if not matching_stems:
            return ()
        return self._stems_by_text.setdefault(text, tuple(matching_stems))

    def get_stems_by_lemma(self, lemma: str) -> list[Stem]:
        word_classes = dict.fromkeys(
            stem.word_class for stem in self.get_stems_by_text(lemma) if stem.lemma == lemma
        )
        return [
            stem
            for word_class in word_classes
            for stem in derive_stems(lemma, word_class)
            if word_class != "finite"
        ]

    def iter_stems(self) -> Iterator[Stem]:
        for text in dict.fromkeys(self.stem_texts):
            yield from self.get_stems_by_text(text)

    @cached_property
    def _stem_text_set(self) -> frozenset[str]:
        return frozenset(self.stem_texts)

    @cached_property
    def stem_texts(self) -> list[str]:
        """Return the sorted texts of all unprefixed stems."""
        allomorph_texts = [lemma + "r" for lemma in self._lemma_entries if lemma[-1] == "r"]
        allomorph_texts += [
            lemma[:-1]
            for lemma, entries in self._lemma_entries.items()
            if lemma[-1] == "a" and "name" in entries
        ]
        return sorted([*self._lemma_entries, *allomorph_texts, *self._lemmas_by_root, *self._extra_stems])

    def get_ending_probabilities(self, table_name: str, stem_kind: str) -> dict[str, float]:
        """Return P(surface ending | lemma) for each surface ending."""
        if (table_name, stem_kind) not in self._ending_probability_cache:
            self._ending_probability_cache[table_name, stem_kind] = {
                surface_ending: sum(
                    self.get_morpheme_probability(table_name, morphemes)
                    for morphemes in {ending.morphemes for ending in endings}
                )
                for surface_ending, endings in get_surface_endings(table_name, stem_kind).items()
            }
        return self._ending_probability_cache[table_name, stem_kind]

    def get_morpheme_probability(self, table_name: str, morphemes: str) -> float:
        if table_name == "whole":
            return 1.0
        observed_probability = float(self.grammar_counts.get(f"{table_name}+{morphemes}", 0))
        return observed_probability + 1e-3 * 0.1 ** morphemes.count("+")

    def analyze_word(self, word: str) -> list[Analysis]:
        """Return the analyses of a lowercase word that use listed lemmas, in descending order of weight."""
        analyses = []
        endings = self.surface_endings
        for split_index in range(len(word), max(0, len(word) - _MAX_ENDING_LENGTH), -1):
            if (ending := word[split_index:]) in endings:
                for stem in self.get_stems_by_surface(word[:split_index]):
                    if probability := self.get_ending_probabilities(stem.table_name, stem.kind).get(ending):
                        analyses.append(Analysis(stem, ending, stem.frequency * probability))
        return rank_analyses(analyses)

    def generate_forms(self, lemma: str) -> Iterator[Analysis]:
        """Yield every inflected form of a listed lemma, except finite forms (see `get_verb_paradigms`)."""
        for stem in self.get_stems_by_lemma(lemma):
            for ending, probability in self.get_ending_probabilities(stem.table_name, stem.kind).items():
                yield Analysis(stem, ending, probability)

    def guess_analyses(self, word: str, is_proper_name: bool = False) -> list[Analysis]:
        """Return analyses with out-of-vocabulary lemmas, ranked by ending and lemma probability."""
        analyses = []
        endings = self.surface_endings
        for split_index in range(len(word), 0, -1):
            if (ending := word[split_index:]) in endings and (
                split_index >= _MIN_GUESSED_STEM_LENGTH or is_proper_name or not ending
            ):
                for stem in guess_stems(word[:split_index], is_proper_name):
                    if probability := self.get_ending_probabilities(stem.table_name, stem.kind).get(ending):
                        analyses.append(
                            Analysis(stem, ending, probability * self.estimate_lemma_probability(stem))
                        )
        return rank_analyses(analyses)

    def estimate_lemma_probability(self, stem: Stem) -> float:
        """Approximate an unseen lemma's probability: suffix counts for its last 3 letters, else uniform."""
        text = stem.lemma.lower()
        smoothed_count = (
            self._lemma_suffix_counts.get(text[-3:], 0)
            + 0.02 * self._lemma_suffix_counts.get(text[-2:], 0)
            + 0.05
        )
        category_factor = 0.1 if stem.category == "verb" else 1.0
        return (
            category_factor
            * smoothed_count
            / len(self._lemma_entries)
            * math.pow(0.12, max(len(text) - 3, 0))
        )

    @cached_property
    def _lemma_suffix_counts(self) -> dict[str, int]:
        suffix_counts: dict[str, int] = {}
        for lemma in self._lemma_entries:
            for suffix in {lemma[-3:], lemma[-2:]}:
                suffix_counts[suffix] = suffix_counts.get(suffix, 0) + 1
        return suffix_counts


def guess_stems(surface_form: str, is_proper_name: bool = False) -> Iterator[Stem]:
    """Yield the stems of out-of-vocabulary lemmas whose form before an ending is `surface_form`."""
    lemma = surface_form[:-1] if surface_form.endswith("rr") else surface_form
    lemmas = [(lemma, "name" if is_proper_name else "noun")]
    if not is_proper_name:
        lemmas.append((surface_form + "a", "noun"))
        if surface_form.endswith(("atu", "itu")):
            lemmas.append((surface_form, f"verb/{LOAN_SUBCLASS}"))
        elif surface_form.endswith(("tu", "du")):
            lemmas.append((surface_form, "verb"))
        elif surface_form[-1] in "ai":
            lemmas.append((surface_form + "tu", f"verb/{LOAN_SUBCLASS}"))
    elif surface_form[-1] == "r":
        lemmas.append((surface_form, "name/soft-r"))
    for text, word_class in lemmas:
        yield from (stem for stem in derive_stems(text, word_class) if stem.surface_form == surface_form)


def get_count_key(stem: Stem) -> str:
    """Return a function word's key in grammar_counts.tsv. Finite verbs are counted per form."""
    if stem.word_class == "finite":
        return f"{stem.lemma}:{stem.text}:{stem.table_name}"
    return f"{stem.lemma}:{stem.word_class}"


def accepts_prefix(prefix: str, stem: Stem) -> bool:
    return (
        stem.word_class == "finite"
        and "Prefix" not in stem.features
        and (prefix == "ba" or stem.table_name == "whole")
    )


def create_prefixed_stem(prefix: str, stem: Stem) -> Stem:
    return stem._replace(
        text=attach_prefix(prefix, stem.text),
        frequency=stem.frequency * _PREFIX_FREQUENCY_FACTOR,
        features=f"{stem.features} Prefix={prefix}".strip(),
    )


def rank_analyses(analyses: list[Analysis]) -> list[Analysis]:
    analyses.sort(key=lambda analysis: -analysis.weight)
    return analyses


def _get_stem_kind(text: str) -> str:
    return STEM_KIND_VOWEL if text[-1] in VOWELS else STEM_KIND_CLOSED


@cache
def _collect_surface_endings() -> frozenset[str]:
    stem_kinds = (STEM_KIND_VOWEL, STEM_KIND_CONSONANT, STEM_KIND_CLOSED, STEM_KIND_VOICING)
    surface_endings = {
        ending
        for table_name in get_table_names()
        for stem_kind in stem_kinds
        for ending in get_surface_endings(table_name, stem_kind)
    }
    return frozenset(surface_endings | set(get_surface_endings("noun", STEM_KIND_A_FINAL)))


@cache
def get_standard_morphology() -> Morphology:
    return Morphology()
