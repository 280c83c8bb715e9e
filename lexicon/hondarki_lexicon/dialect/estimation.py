"""Estimation of a variety's rule weights and lexical variants from parallel western and standard text."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from hondarki_lexicon.dialect.analyzer import DialectAnalyzer
from hondarki_lexicon.dialect.derivations import WordDerivation
from hondarki_lexicon.dialect.lexical_variants import PARADIGM_RULE_NAME
from hondarki_lexicon.dialect.word_alignment import (
    MIN_SPELLING_SIMILARITY,
    align_words,
    compute_spelling_similarity,
    join_contracted_words,
)
from hondarki_lexicon.morphology.negation import NEGATIVE_PREFIXES, is_negative
from hondarki_lexicon.morphology.segmentation import is_analyzable_word
from hondarki_lexicon.morphology.stems import LOAN_SUBCLASS

_PRIOR_COUNT = 2.0
_MIN_COMMON_WORD_FREQUENCY = 3.0
_MIN_KNOWN_WORD_WEIGHT, _MIN_REGULAR_PROBABILITY = 0.02, 0.03


class SentencePair(NamedTuple):
    western_words: Sequence[str]
    standard_words: Sequence[str]
    spanish_words: frozenset[str] = frozenset()


class EstimationResult(NamedTuple):
    rule_weights: dict[str, float]
    lemma_variants: dict[str, dict[str, float]]
    form_variants: dict[str, dict[str, float]]
    pair_count: int
    derivable_pair_count: int
    """The number of word pairs that the existing rules and vocabulary derive."""
    unmatched_pairs: list[str]
    """Word pairs that are not variants of the same word."""


def estimate_dialect_parameters(
    sentence_pairs: Iterable[SentencePair], analyzer: DialectAnalyzer
) -> EstimationResult:
    """Estimate each rule's application rate where it matches, and collect the words that no rule derives."""
    pair_counts: Counter[tuple[str, str]] = Counter()
    trusted_pairs = set()
    fused_pairs: set[tuple[str, str]] = set()
    for western_words, standard_words, spanish_words in sentence_pairs:
        is_single_word = len(western_words) == len(standard_words) == 1
        standard_units = join_contracted_words(western_words, standard_words, analyzer)
        aligned_pairs = [
            pair
            for pair in align_words(western_words, standard_units)
            if all(map(is_analyzable_word, " ".join(pair).split()))
            and (is_single_word or pair[0] not in spanish_words)
        ]
        if len(standard_units) > len(western_words):
            # A longer western word may contract an unaligned neighbor: bida is behar da, not da.
            fused_pairs.update(pair for pair in aligned_pairs if len(pair[0]) > len(pair[1]) + 1)
        pair_counts.update(aligned_pairs)
        if is_single_word:
            trusted_pairs.update(aligned_pairs)
    applicable_counts: Counter[str] = Counter()
    applied_counts: Counter[str] = Counter()
    standard_counts: Counter[Any] = Counter()
    variant_counts: dict[str, Counter[tuple[str, str]]] = {"words": Counter(), "forms": Counter()}
    derivable_pair_count, unmatched_pairs = 0, []
    for (western_word, standard_word), pair_count in pair_counts.items():
        analyses = analyzer.morphology.analyze_word(standard_word)
        standard_counts["forms", standard_word] += pair_count
        standard_counts["words", analyses[0].stem.lemma if analyses else standard_word] += pair_count
        candidates = analyzer.find_derivations(western_word)
        if derivation := next(
            (candidate for candidate in candidates if candidate.standard == standard_word), None
        ):
            derivable_pair_count += pair_count
            for rule_name, is_applied in _iter_applicable_rules(derivation, analyzer):
                applicable_counts[rule_name] += pair_count
                applied_counts[rule_name] += pair_count * is_applied
            # A listed pair is replaced without the context check that protects a common standard word.
            if analyzer.compute_frequency(western_word) >= _MIN_COMMON_WORD_FREQUENCY:
                continue
            if PARADIGM_RULE_NAME in derivation.rules:
                variant_counts["forms"][standard_word, western_word] += pair_count
            elif (
                derivation.underlying_form
                and derivation.underlying_form.lemma != derivation.analyses[0].stem.lemma
            ):
                lemma_pair = derivation.analyses[0].stem.lemma, derivation.underlying_form.lemma
                variant_counts["words"][lemma_pair] += pair_count
        elif western_word == standard_word:
            derivable_pair_count += pair_count
        elif _has_same_polarity(western_word, standard_word) and (
            (western_word, standard_word) in trusted_pairs
            or (
                (western_word, standard_word) not in fused_pairs
                and _is_probable_variant(western_word, standard_word, candidates)
            )
        ):
            section, pair = _infer_correspondence(western_word, standard_word, analyzer)
            variant_counts[section][pair] += pair_count
        else:
            unmatched_pairs.append(f"{western_word} = {standard_word}")
    rule_priors = {
        rule.name: rule.get_area_probability(analyzer.config.areas[0]) for rule in analyzer.config.rules
    }
    rule_weights = {
        rule_name: round(
            (applied_counts[rule_name] + _PRIOR_COUNT * prior)
            / (applicable_counts[rule_name] + _PRIOR_COUNT),
            3,
        )
        for rule_name, prior in rule_priors.items()
        if applicable_counts[rule_name]
    }
    variant_weights: dict[str, dict[str, dict[str, float]]] = {"words": {}, "forms": {}}
    for section, section_counts in variant_counts.items():
        for (standard_word, western_word), pair_count in sorted(section_counts.items()):
            variant_weights[section].setdefault(standard_word, {})[western_word] = round(
                pair_count / (max(standard_counts[section, standard_word], pair_count) + 1), 3
            )
    return EstimationResult(
        rule_weights,
        variant_weights["words"],
        variant_weights["forms"],
        pair_counts.total(),
        derivable_pair_count,
        unmatched_pairs,
    )


def _has_same_polarity(western_word: str, standard_word: str) -> bool:
    if is_negative(standard_word):
        return western_word.startswith(NEGATIVE_PREFIXES)
    if is_negative(western_word):
        return False
    # A negative prefix that the standard word lacks marks an unknown contraction or an antonym: ezberdin.
    return not western_word.startswith(("ez", "etz")) or standard_word.startswith(("e", "he", "i"))


def _is_probable_variant(
    western_word: str, standard_word: str, derivations: Sequence[WordDerivation]
) -> bool:
    """Return False for a paraphrase: a dissimilar word, or one that the rules explain as another word."""
    is_explained = any(
        PARADIGM_RULE_NAME in derivation.rules
        or (derivation.weight >= _MIN_KNOWN_WORD_WEIGHT and not derivation.rules)
        or (
            derivation.weight >= _MIN_KNOWN_WORD_WEIGHT and derivation.probability >= _MIN_REGULAR_PROBABILITY
        )
        for derivation in derivations
    )
    similarity = compute_spelling_similarity(western_word, standard_word)
    return similarity >= MIN_SPELLING_SIMILARITY and not is_explained


def _iter_applicable_rules(
    derivation: WordDerivation, analyzer: DialectAnalyzer
) -> Iterator[tuple[str, bool]]:
    """Yield (rule name, whether it was applied) for each rule that matches in the course of `derivation`."""
    if not derivation.underlying_form:
        return
    stem = derivation.analyses[0].stem
    loan_lemma = stem.lemma if stem.word_class == f"verb/{LOAN_SUBCLASS}" and stem.text == stem.lemma else ""
    for stage, form in (
        ("loan", loan_lemma),
        ("stem", derivation.underlying_form.stem),
        ("ending", derivation.underlying_form.ending),
    ):
        for rule in analyzer.config.select_stage_rules(stage) if form else ():
            rewritten_form = rule.rewrite_form(form)
            # A stem rule's changes after the morpheme boundary are ignored.
            if rewritten_form != form and (
                stage != "stem" or rewritten_form.partition("+")[0] != form.partition("+")[0]
            ):
                yield rule.name, rule.name in derivation.rules
                form = rewritten_form if rule.name in derivation.rules else form


def _infer_correspondence(
    western_word: str, standard_word: str, analyzer: DialectAnalyzer
) -> tuple[str, tuple[str, str]]:
    """Return a lemma pair, which covers all inflections, if both words share an ending; else a form pair."""
    for stem, ending, _ in analyzer.morphology.analyze_word(standard_word)[:1]:
        if stem.category in ("noun", "adjective", "verb") and stem.text.startswith(stem.lemma):
            if standard_word == stem.lemma and (not ending or western_word.endswith("a")):
                return "words", (standard_word, western_word)
            for derivation in analyzer.guess_derivations(western_word, is_proper_name=False):
                if derivation.analyses[0].ending == ending and derivation.analyses[0].stem[1:3] == stem[1:3]:
                    return "words", (stem.lemma, derivation.analyses[0].stem.lemma)
    return "forms", (standard_word, western_word)
