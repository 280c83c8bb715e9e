"""Analysis of western words into standard words, by inverting the rules that generate them."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, lru_cache, partial

from hondarki_lexicon.dialect.boundaries import (
    STEM_TAILS,
    build_ending_form,
    get_boundary_class,
    get_right_context,
    get_stem_tail,
)
from hondarki_lexicon.dialect.config import STANDARD_AREA, DialectConfig, LexicalCorrespondence
from hondarki_lexicon.dialect.derivations import (
    MIN_RELATIVE_WEIGHT,
    UnderlyingForm,
    WordDerivation,
    merge_derivations,
)
from hondarki_lexicon.dialect.ending_index import RARE_ENDING_THRESHOLD, EndingIndex
from hondarki_lexicon.dialect.generator import DialectGenerator
from hondarki_lexicon.dialect.lexical_variants import StemVariant
from hondarki_lexicon.dialect.stem_index import StemIndex
from hondarki_lexicon.morphology.analysis import (
    Analysis,
    Morphology,
    accepts_prefix,
    create_prefixed_stem,
    guess_stems,
)
from hondarki_lexicon.morphology.endings import (
    VOWELS,
    adapt_morphemes_to_table,
    join_morphemes,
    resolve_allomorphs,
)
from hondarki_lexicon.morphology.finite_verbs import iter_prefix_splits
from hondarki_lexicon.morphology.stems import Stem
from hondarki_lexicon.phonology.rules import Rule, read_probability

_MAX_RULE_PROBABILITY = 0.9
_MIN_COMMON_RULE_PROBABILITY = 0.03
_MAX_SHORT_WORD_LENGTH = 6
_FULL_SEARCH_WEIGHT_THRESHOLD, _CONTRACTION_SEARCH_WEIGHT_THRESHOLD = 0.002, 0.02
_MAX_GUESSED_ENDING_LENGTH = 11
_MAX_STEM_FREQUENCY = 20_000
"""An upper bound on the corpus frequency of any stem."""
_ANALYSIS_AREA = "reading"
_MODAL_LEMMAS = ("behar", "nahi", "uste", "ezin", "ahal", "balio")


class DialectAnalyzer:
    def __init__(self, config: DialectConfig, morphology: Morphology):
        """Average each rule's probability over the areas and cap it below 1, as a text's area is unknown."""
        area_priors = {
            area: prior
            for area, prior in zip(config.areas, config.area_priors, strict=True)
            if area != STANDARD_AREA
        }

        def average_rule_probability(rule: Rule) -> Rule:
            weighted_sum = sum(rule.get_area_probability(area) * prior for area, prior in area_priors.items())
            mean_probability = weighted_sum / sum(area_priors.values())
            probability = min(
                mean_probability, _MAX_RULE_PROBABILITY, read_probability(rule.yaml_entry, "written")
            )
            return replace(rule, areas={_ANALYSIS_AREA: probability})

        rules = replace(config.rules, rules=tuple(map(average_rule_probability, config.rules)))
        self.config = replace(config, areas=(_ANALYSIS_AREA,), area_priors=(1.0,), rules=rules)
        self.morphology = morphology
        generator = DialectGenerator(self.config, morphology, include_reading_only=True)
        self.lexical_variants = generator.lexical_variants
        self._analyze_finite_verb = lru_cache(maxsize=1 << 14)(
            partial(self._analyze_single_word, word_class="finite")
        )
        self.compute_frequency = lru_cache(maxsize=1 << 16)(self._compute_frequency)
        self.find_derivations = lru_cache(maxsize=1 << 12)(self._find_derivations)
        self.ending_index = EndingIndex(generator)
        self._stem_index = StemIndex(generator, self.compute_frequency)

    def _find_derivations(self, word: str) -> list[WordDerivation]:
        """Return the derivations of a lowercase `word`, best first. They may include the identity."""
        derivations = list(self._analyze_contractions(word, use_verb_contractions=False))
        min_weight = MIN_RELATIVE_WEIGHT * max([derivation.weight for derivation in derivations], default=0.0)
        # A long word that the common rules derive is not searched again with the rare rules.
        word_derivations = (
            self._analyze_single_word(
                word, min_weight=min_weight, min_rule_probability=_MIN_COMMON_RULE_PROBABILITY
            )
            if len(word) > _MAX_SHORT_WORD_LENGTH
            else []
        )
        if all(derivation.weight < _FULL_SEARCH_WEIGHT_THRESHOLD for derivation in word_derivations):
            word_derivations = self._analyze_single_word(word, min_weight=min_weight)
        derivations += word_derivations
        for prefix, verb_form in iter_prefix_splits(word):
            derivations += self._prefix_derivations(prefix, self._analyze_finite_verb(verb_form), 1.0, ())
        for entry in self.phrase_correspondences.get(word, ()):
            weight = min(map(self.compute_frequency, entry.standard.split())) * entry.probability
            derivations.append(
                WordDerivation((), entry.standard, entry.probability, weight / 10, (entry.rule_name,))
            )
        if all(derivation.weight < _CONTRACTION_SEARCH_WEIGHT_THRESHOLD for derivation in derivations):
            derivations += self._analyze_contractions(word, use_verb_contractions=True)
        return merge_derivations(derivations)

    def guess_derivations(self, word: str, is_proper_name: bool) -> list[WordDerivation]:
        """Return the derivations of `word` from an out-of-vocabulary stem, assumed to be unchanged."""
        derivations: list[WordDerivation] = []
        for split_index in range(max(2, len(word) - _MAX_GUESSED_ENDING_LENGTH), len(word)):
            for stem_tail in STEM_TAILS if word[split_index] in VOWELS else ("",):
                stem_text = word[:split_index] + stem_tail
                if stem_tail[:1] in ("i", "u") and word[split_index] != stem_tail[0]:
                    continue
                stems = [
                    *guess_stems(stem_text, is_proper_name),
                    *(guess_stems(stem_text[:-1], is_proper_name) if stem_text[-1] == "a" else ()),
                ]
                for stem in dict.fromkeys(stems):
                    if stem.text == stem_text and get_stem_tail(stem_text, stem.kind) == stem_tail:
                        weighted_stem = stem._replace(
                            frequency=self.morphology.estimate_lemma_probability(stem)
                        )
                        identity_variant = StemVariant(
                            stem_text, stem.table_name, stem.kind, stem.lemma, 1.0, ()
                        )
                        derivations += self._analyze_ending(
                            weighted_stem, identity_variant, word, split_index, stem_tail, 1.0, ()
                        )
        return merge_derivations(derivations)

    def is_lexical_variant(self, word: str) -> bool:
        """Return whether `word` exactly matches a western stem or form."""
        return word in self._stem_index.standard_texts_by_variant or word in self.phrase_correspondences

    def _compute_frequency(self, word: str) -> float:
        return sum([analysis.weight for analysis in self.morphology.analyze_word(word)])

    def _analyze_single_word(
        self, word: str, word_class: str = "", min_weight: float = 0.0, min_rule_probability: float = 0.0
    ) -> list[WordDerivation]:
        """Search the longest stems first, and prune those whose weight bound does not exceed `min_weight`."""
        derivations: list[WordDerivation] = []
        deferred_searches = []
        stem_texts = self._stem_index.stem_texts
        get_max_ending_probability = self.ending_index.get_max_ending_probability
        for split_index, stem_body, probability, rule_names in sorted(
            self._stem_index.iter_stem_bodies(word, min_rule_probability),
            key=lambda body_match: (-body_match[0], -body_match[2]),
        ):
            ending_length = len(word) - split_index
            max_probability = probability * get_max_ending_probability("", ending_length)
            if max_probability * _MAX_STEM_FREQUENCY <= min_weight:
                continue
            for stem_tail in STEM_TAILS if ending_length else ("",):
                if stem_body + stem_tail not in stem_texts:
                    continue
                for weight, stem, stem_variant, variant_tail in self._stem_index.find_standard_stems(
                    stem_body + stem_tail
                ):
                    if weight * max_probability <= min_weight:
                        break
                    if word_class and stem.word_class != word_class:
                        continue
                    if not ending_length:
                        new_derivations = list(
                            self._analyze_bare_stem(stem, stem_variant, probability, rule_names)
                        )
                    elif variant_tail == stem_tail:
                        max_weight = (
                            weight * probability * get_max_ending_probability(stem.table_name, ending_length)
                        )
                        if max_weight <= min_weight:
                            continue
                        arguments = stem, stem_variant, word, split_index, stem_tail, probability, rule_names
                        new_derivations = list(self._analyze_ending(*arguments))
                        deferred_searches.append(
                            (min(max_weight, weight * probability * RARE_ENDING_THRESHOLD), arguments)
                        )
                    else:
                        continue
                    for derivation in new_derivations:
                        derivations.append(derivation)
                        min_weight = max(min_weight, MIN_RELATIVE_WEIGHT * derivation.weight)
        # Rare endings are searched last, because they are most of a table and are expensive to invert.
        for max_weight, arguments in deferred_searches:
            for derivation in (
                self._analyze_ending(*arguments, use_common_endings=False) if max_weight > min_weight else ()
            ):
                derivations.append(derivation)
                min_weight = max(min_weight, MIN_RELATIVE_WEIGHT * derivation.weight)
        return derivations

    def _analyze_bare_stem(
        self, stem: Stem, stem_variant: StemVariant, path_probability: float, rule_names: tuple[str, ...]
    ) -> Iterator[WordDerivation]:
        path_probability *= stem_variant.probability
        if stem.word_class == "form":
            path_probability *= self.lexical_variants.get_replacement_probability(stem.text)
            weight = path_probability * stem.frequency
            analyses = self.morphology.analyze_word(stem.text)[:1] or [Analysis(stem, "", 0.0)]
            yield WordDerivation(
                tuple(analyses), stem.text, path_probability, weight, stem_variant.rule_names + rule_names
            )
        elif ending_probability := self.morphology.get_ending_probabilities(stem.table_name, stem.kind).get(
            ""
        ):
            yield self._create_derivation(
                Analysis(stem, "", stem.frequency * ending_probability),
                path_probability,
                stem_variant.rule_names + rule_names,
                UnderlyingForm(stem_variant.lemma, stem_variant.text, ""),
            )

    def _analyze_ending(
        self,
        stem: Stem,
        stem_variant: StemVariant,
        word: str,
        split_index: int,
        stem_tail: str,
        path_probability: float,
        rule_names: tuple[str, ...],
        use_common_endings: bool = True,
    ) -> Iterator[WordDerivation]:
        boundary_class = get_boundary_class(
            stem_variant.table_name, stem_variant.stem_kind, word[:split_index], stem_tail
        )
        ending_table = self.ending_index.get_table(boundary_class, use_common_endings)
        for morphemes, probability, ending_rule_names in ending_table.get(word[split_index:], ()):
            morphemes = adapt_morphemes_to_table(morphemes, stem.table_name)
            if allomorphs := resolve_allomorphs(morphemes, stem.kind):
                analysis = Analysis(
                    stem,
                    join_morphemes(allomorphs),
                    stem.frequency * self.morphology.get_morpheme_probability(stem.table_name, morphemes),
                )
                right_context = get_right_context(stem_variant.stem_kind, stem_tail)
                stem_form = f"{stem_variant.text.removesuffix(stem_tail)}+{right_context}"
                underlying_form = UnderlyingForm(
                    stem_variant.lemma, stem_form, build_ending_form(boundary_class, morphemes) or ""
                )
                applied_rule_names = (*stem_variant.rule_names, *rule_names, *ending_rule_names.split())
                yield self._create_derivation(
                    analysis,
                    path_probability * stem_variant.probability * probability,
                    applied_rule_names,
                    underlying_form,
                )

    def _create_derivation(
        self,
        analysis: Analysis,
        path_probability: float,
        rule_names: tuple[str, ...],
        underlying_form: UnderlyingForm | None = None,
    ) -> WordDerivation:
        standard_word = analysis.word
        if standard_word in self.lexical_variants.form_correspondences:
            path_probability *= 1 - self.lexical_variants.get_replacement_probability(standard_word)
        weight = analysis.weight * path_probability
        return WordDerivation(
            (analysis,),
            standard_word,
            weight / max(self.compute_frequency(standard_word), analysis.weight),
            weight,
            rule_names,
            underlying_form,
        )

    def _prefix_derivations(
        self,
        prefix: str,
        derivations: list[WordDerivation],
        path_probability: float,
        rule_names: tuple[str, ...],
    ) -> list[WordDerivation]:
        prefixed_derivations = []
        for derivation in derivations:
            if len(derivation.analyses) == 1 and accepts_prefix(
                prefix, (base_analysis := derivation.analyses[0]).stem
            ):
                stem = create_prefixed_stem(prefix, base_analysis.stem)
                frequency_ratio = stem.frequency / base_analysis.stem.frequency
                analysis = Analysis(stem, base_analysis.ending, base_analysis.weight * frequency_ratio)
                if derivation.rules or rule_names:
                    prefixed_derivations.append(
                        self._create_derivation(
                            analysis,
                            path_probability * derivation.weight / base_analysis.weight,
                            rule_names + derivation.rules,
                        )
                    )
        return prefixed_derivations

    def _analyze_contractions(self, word: str, use_verb_contractions: bool) -> Iterator[WordDerivation]:
        """Invert the contractions whose first word is any verb (`use_verb_contractions`) or a fixed word."""
        for contraction in self.config.contractions:
            for first_suffix, second_prefix, surface_suffix, surface_prefix in (
                contraction.boundary_rewrites
                if (contraction.first_word == "verb") == use_verb_contractions
                else ()
            ):
                surface_boundary = surface_suffix + surface_prefix
                match_index = word.find(surface_boundary, 1)
                while match_index > 0:
                    first_word = word[:match_index] + first_suffix
                    second_word = second_prefix + word[match_index + len(surface_boundary) :]
                    if (
                        self._is_possible_verb(first_word)
                        if use_verb_contractions
                        else contraction.first_word == first_word
                    ):
                        yield from self._analyze_word_pair(
                            contraction.name,
                            contraction.first_word,
                            contraction.probability,
                            first_word,
                            second_word,
                        )
                    match_index = word.find(surface_boundary, match_index + 1)

    def _is_possible_verb(self, word: str) -> bool:
        """Prefilter `word` by the standard and western stem lists alone, without inverting sound changes."""
        return len(word) > 3 and (
            word in self._stem_index.stem_texts or word.endswith(("ko", "go", "en", "an"))
        )

    def _analyze_word_pair(
        self,
        rule_name: str,
        first_word_kind: str,
        contraction_probability: float,
        first_word: str,
        second_word: str,
    ) -> Iterator[WordDerivation]:
        if second_word[:2] not in self._verb_initial_bigrams:
            return
        verb_derivations = self._analyze_finite_verb(second_word)
        if first_word_kind == "ba":
            yield from self._prefix_derivations(
                first_word_kind, verb_derivations, contraction_probability, (rule_name,)
            )
        elif verb_derivations:
            for first_derivation in merge_derivations(
                self._analyze_single_word(first_word, min_weight=0.1 * self.compute_frequency(first_word))
            )[:3]:
                stem = first_derivation.analyses[0].stem
                if first_derivation.standard == first_word_kind or (
                    first_word_kind == "verb" and (stem.category == "verb" or stem.lemma in _MODAL_LEMMAS)
                ):
                    for verb_derivation in merge_derivations(verb_derivations)[:4]:
                        probability = (
                            contraction_probability
                            * first_derivation.probability
                            * verb_derivation.probability
                        )
                        weight = (
                            contraction_probability
                            * min(first_derivation.weight, verb_derivation.weight)
                            / 10
                        )
                        standard_text = f"{first_derivation.standard} {verb_derivation.standard}"
                        rule_names = (*first_derivation.rules, *verb_derivation.rules, rule_name)
                        yield WordDerivation(
                            first_derivation.analyses + verb_derivation.analyses,
                            standard_text,
                            probability,
                            weight,
                            rule_names,
                        )

    @cached_property
    def phrase_correspondences(self) -> dict[str, list[LexicalCorrespondence]]:
        """Return the correspondences with several words on either side, keyed by their western text."""
        entries_by_western_text: dict[str, list[LexicalCorrespondence]] = {}
        for entries in self.lexical_variants.form_correspondences.values():
            for entry in entries:
                if " " in entry.standard + entry.western:
                    entries_by_western_text.setdefault(entry.western, []).append(entry)
        return entries_by_western_text

    @cached_property
    def _verb_initial_bigrams(self) -> frozenset[str]:
        """Return the first two letters of every finite verb form, for use as a prefilter."""
        verb_forms = [
            verb_form
            for verb_key, western_forms in self.lexical_variants.verb_variants.items()
            for verb_form in (verb_key[0], *dict(western_forms))
        ]
        return frozenset(verb_form[:2] for verb_form in verb_forms)
