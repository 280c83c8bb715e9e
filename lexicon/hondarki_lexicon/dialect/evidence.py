"""The evidence that a replacement needs, so that normalization preserves the speaker's meaning.

The constants are in nats unless stated otherwise, and were tuned on the training splits.
"""

import math

from hondarki_lexicon.dialect.analyzer import DialectAnalyzer
from hondarki_lexicon.dialect.config import USER_WORD_RULE_NAME
from hondarki_lexicon.dialect.derivations import WordDerivation
from hondarki_lexicon.morphology.negation import NEGATIVE_PREFIXES, is_negative
from hondarki_lexicon.text.spanish import get_spanish_cost

CORPUS_WORD_COUNT = 460_000
"""The size of the corpus that the lemma list's counts come from."""
_SPANISH_WORD_PROBABILITY = 0.05
_MAX_COMMON_SPANISH_WORD_COST = 11.0
_MIN_CONTEXT_EVIDENCE = 2.0
"""How much more the context must favor a replacement than an equally frequent homograph."""
_FREQUENCY_RATIO_SCALE = 1.5
"""Reduces the required context evidence by the log of how much commoner the western use is: zan, dan."""
_MAX_UNATTESTED_FREQUENCY, _MAX_UNATTESTED_RATIO = 0.15, 0.1
"""A lemma that never occurs in the corpus does not protect a much commoner western form: eustan."""
_REPLACEMENT_PENALTY, _RARE_REPLACEMENT_PENALTY = 1.0, 3.0
_RARE_REPLACEMENT_PROBABILITY = 0.003
_VARIANT_RULE_NAME, _MIN_USUAL_VARIANT_PROBABILITY = "western-variant", 0.2
_MAX_MISSPELLING_PROBABILITY, _MIN_COMMON_FORM_WEIGHT = 0.08, 0.3
_MISSPELLING_EVIDENCE, _RARE_FORM_EVIDENCE, _COMMON_FORM_EVIDENCE = 2.0, 7.0, 12.0


class EvidencePolicy:
    def __init__(self, analyzer: DialectAnalyzer):
        self._compute_frequency = analyzer.compute_frequency
        # Synonyms are in the config only if the user asked for them.
        self._requested_rule_names = {
            entry.rule_name for entry in analyzer.config.correspondences if entry.is_synonym
        } | {USER_WORD_RULE_NAME}
        self._spelling_rule_names = {
            rule.name
            for rule in analyzer.config.rules
            if rule.yaml_entry.get("reading_only") or rule.yaml_entry.get("written")
        }

    def compute_penalty(self, word: str, derivation: WordDerivation, prior_advantage: float) -> float:
        """Return the extra cost of replacing `word`. `prior_advantage` is the replacement's, without context.

        If `word` is also a standard or Spanish word, the penalty cancels that advantage, so that only the
        neighboring words can select the replacement.
        """
        if not self._requested_rule_names.isdisjoint(derivation.rules):
            return 0.0
        is_rare = derivation.probability <= _RARE_REPLACEMENT_PROBABILITY
        min_penalty = _RARE_REPLACEMENT_PENALTY if is_rare else _REPLACEMENT_PENALTY
        spanish_probability = _SPANISH_WORD_PROBABILITY * math.exp(-(get_spanish_cost(word) or math.inf))
        frequency = self._compute_frequency(word) + spanish_probability * CORPUS_WORD_COUNT
        is_unattested = frequency <= min(_MAX_UNATTESTED_FREQUENCY, _MAX_UNATTESTED_RATIO * derivation.weight)
        # The lemma list has western variants such as zelan, which are the same word and not homographs.
        is_same_word = is_negative(word) or (
            derivation.rules[:1] == (_VARIANT_RULE_NAME,)
            and derivation.probability >= _MIN_USUAL_VARIANT_PROBABILITY
        )
        if is_unattested or is_same_word:
            return min_penalty
        discount = _FREQUENCY_RATIO_SCALE * math.log(max(derivation.weight / frequency, 1.0))
        return max(max(prior_advantage, 0.0) + _MIN_CONTEXT_EVIDENCE - discount, min_penalty)

    def get_max_evidence(self, derivation: WordDerivation) -> float:
        """Limit one word's evidence of dialect, because standard text has misspelled and unknown words."""
        if derivation.weight >= _MIN_COMMON_FORM_WEIGHT or not self._requested_rule_names.isdisjoint(
            derivation.rules
        ):
            return _COMMON_FORM_EVIDENCE
        is_possible_misspelling = len(derivation.analyses) == 1 and (
            derivation.probability < _MAX_MISSPELLING_PROBABILITY
            or self._spelling_rule_names.issuperset(derivation.rules)
        )
        return _MISSPELLING_EVIDENCE if is_possible_misspelling else _RARE_FORM_EVIDENCE


def preserves_polarity(word: str, derivation: WordDerivation) -> bool:
    """Return whether `derivation` is negative only if `word` spells a negation, and the reverse."""
    if not is_negative(derivation.standard):
        return not is_negative(word)
    if not derivation.analyses:  # a listed phrase
        return True
    if " " not in derivation.standard:
        return word.startswith(NEGATIVE_PREFIXES)
    # Spanish está and están are spelled like ez da and ez dan.
    return (get_spanish_cost(word) or math.inf) > _MAX_COMMON_SPANISH_WORD_COST
