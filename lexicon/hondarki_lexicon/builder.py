"""Lexicon construction: the weighted pronunciation variants of standard tokens, with their derivations."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

from hondarki_common.errors import HondarkiError, warn_with_names
from hondarki_common.files import StrPath
from hondarki_common.gc_control import disable_garbage_collection
from hondarki_common.progress import track_progress
from hondarki_lexicon.dialect.config import WESTERN_AREA_GROUP, load_dialect_config
from hondarki_lexicon.dialect.g2p import MorphLexicon
from hondarki_lexicon.dialect.generator import DialectGenerator
from hondarki_lexicon.dialect.lexical_variants import MIN_COMMON_LEMMA_FREQUENCY
from hondarki_lexicon.dialect.subword_variants import (
    add_contractions,
    generate_subword_variants,
    get_variant_limit,
    split_participles,
)
from hondarki_lexicon.dialect.word_variants import WordVariantGenerator
from hondarki_lexicon.entries import ENDING_MARKER, Lexicon, Variant, is_ending
from hondarki_lexicon.morphology import Analysis, Morphology, get_standard_morphology
from hondarki_lexicon.morphology.segmentation import (
    analyze_or_guess_word,
    get_paper_split,
    get_token_stems,
    is_analyzable_word,
    is_splittable_analysis,
    select_citation_analyses,
)
from hondarki_lexicon.morphology.stems import Stem
from hondarki_lexicon.phonology.g2p import MAX_SPELLING_LENGTH
from hondarki_lexicon.text.verbalizer import verbalize_token
from hondarki_lexicon.transliteration import get_phonetic_spellings

MAX_VARIANTS = 24
MAX_RARE_VARIANTS = 12
MAX_TOKEN_VARIANTS = 9
"""The default for a language model's stems and endings, whose variant counts multiply."""
_BATCH_SIZE = 20_000
_MAX_CACHED_WORDS = 64_000
"""A builder resets its caches after this many words, which bounds its memory use."""
_MAX_SPOKEN_FORMS = 4
_WORD_SEPARATOR_PATTERN = re.compile(r"[\s\-‐‑–_]+")


class LexiconBuilder:
    """Generates the variants of whole standard words, or of a language model's stems and "+endings".

    `rules` is a user's rule file, and `paper` selects only the rules of the stem + ending paper.
    `is_continuous_speech` allows a noun in -a without its article, contractions, and standard forms in every
    area. `split` segments words into stems and endings. `analyses` are those declared in a word list.
    `use_synonyms` lists berba as a variant of hitz. Stems and endings are cached across calls.
    """

    def __init__(
        self,
        area: str = WESTERN_AREA_GROUP,
        town: str | None = None,
        *,
        rules: StrPath | None = None,
        paper: bool = False,
        max_variants: int | None = None,
        is_continuous_speech: bool = False,
        split: bool = False,
        use_synonyms: bool = True,
        morphology: Morphology | None = None,
        analyses: Mapping[str, Sequence[Analysis]] | None = None,
    ):
        if max_variants is not None and max_variants < 1:
            raise HondarkiError(f"max_variants is {max_variants}. Give 1 or more.")
        config = load_dialect_config(area, town, rules, paper, include_standard=is_continuous_speech)
        config = config if use_synonyms else config.remove_synonyms()
        self._dialect_generator = DialectGenerator(config, morphology or get_standard_morphology())
        self._max_variants = max_variants
        self._is_continuous_speech = is_continuous_speech
        self._use_subwords = split
        self._analyses = analyses or {}
        self._reset_caches()

    def _reset_caches(self) -> None:
        max_variants, self._cached_word_count = self._max_variants, 0
        self._morph_lexicon = MorphLexicon(self._dialect_generator, allow_bare_a=self._is_continuous_speech)
        self._word_variant_generator = WordVariantGenerator(
            self._morph_lexicon,
            (lambda _: max_variants) if max_variants else _get_default_variant_limit,
            self._analyses,
        )

    @disable_garbage_collection()
    def build_entries(self, tokens: Sequence[str]) -> tuple[Lexicon, list[str]]:
        """Return the lexicon of `tokens`, which must be distinct, and the tokens with no pronunciation."""
        if self._cached_word_count >= _MAX_CACHED_WORDS:
            self._reset_caches()
        self._cached_word_count += len(tokens)
        morph_lexicon = self._morph_lexicon
        max_variants = self._max_variants
        has_endings = any(map(is_ending, tokens))
        if has_endings:
            lexicon = _build_token_lexicon(tokens, morph_lexicon, max_variants or MAX_TOKEN_VARIANTS)
            if self._is_continuous_speech:
                add_contractions(lexicon, morph_lexicon)
        elif self._use_subwords:
            lexicon, tokens = _build_subword_lexicon(
                tokens, morph_lexicon, max_variants or MAX_RARE_VARIANTS, self._analyses
            )
        else:
            lexicon = _build_word_lexicon(tokens, self._word_variant_generator, max_variants or MAX_VARIANTS)
        for variants in lexicon.values() if has_endings or self._use_subwords else ():
            variants.sort(key=lambda variant: -variant.probability)
        return lexicon, [token for token in tokens if token not in lexicon]


def build_lexicon(
    tokens: Iterable[str], area: str = WESTERN_AREA_GROUP, town: str | None = None, **options: Any
) -> Lexicon:
    """Run a `LexiconBuilder` and warn of skipped tokens. Endings in `tokens` imply continuous speech."""
    unique_tokens = list(dict.fromkeys(tokens))
    options.setdefault("is_continuous_speech", any(map(is_ending, unique_tokens)))
    lexicon, skipped_tokens = LexiconBuilder(area, town, **options).build_entries(unique_tokens)
    warn_skipped_tokens(skipped_tokens)
    return lexicon


def warn_skipped_tokens(tokens: Sequence[str]) -> None:
    words = [token[:MAX_SPELLING_LENGTH] for token in tokens if not is_ending(token)]
    warn_with_names("Cannot pronounce these words", words)
    warn_with_names("No stem takes these endings", list(filter(is_ending, tokens)))


def _get_default_variant_limit(frequency: float) -> int:
    return MAX_VARIANTS if frequency >= MIN_COMMON_LEMMA_FREQUENCY else MAX_RARE_VARIANTS


def _build_token_lexicon(tokens: Sequence[str], morph_lexicon: MorphLexicon, max_variants: int) -> Lexicon:
    morphology = morph_lexicon.generator.morphology
    get_limit = partial(get_variant_limit, max_variant_count=max_variants)
    stems_by_token = {token: get_token_stems(token, morphology) for token in tokens if not is_ending(token)}
    subword_lexicon = generate_subword_variants(
        stems_by_token, list(filter(is_ending, tokens)), morph_lexicon, get_limit
    )
    # A bound stem such as nesk is not a word by itself.
    words = [
        token
        for token in stems_by_token
        if token not in subword_lexicon
        or not morphology.get_stems_by_surface(token)
        or morphology.analyze_word(token)
    ]
    word_lexicon = _build_word_lexicon(
        words, WordVariantGenerator(morph_lexicon, get_limit, {}), max_variants
    )
    return {
        token: variants
        for token in tokens
        if (variants := word_lexicon.get(token, []) + subword_lexicon.get(token, []))
    }


def _build_subword_lexicon(
    words: Sequence[str],
    morph_lexicon: MorphLexicon,
    max_variants: int,
    declared_analyses: Mapping[str, Sequence[Analysis]],
) -> tuple[Lexicon, list[str]]:
    """Return the lexicon of the stems and endings of `words`, and the words that are not split."""
    generator = morph_lexicon.generator
    stems_by_token: dict[str, dict[tuple[str, str], Stem]] = {}
    endings: dict[str, None] = {}
    unsplit_words, participles = [], []
    for word in words:
        normalized_word = word.lower() if word.istitle() else word
        analyses = list(
            declared_analyses.get(normalized_word)
            or analyze_or_guess_word(normalized_word, generator.morphology)
        )
        best_analyses = select_citation_analyses(analyses, generator.config.use_paper_rules)[:1]
        if best_analyses and is_splittable_analysis(best_analyses[0]):
            stem, ending, _ = best_analyses[0]
            stems_by_token.setdefault(word[: len(stem.surface_form)], {}).setdefault(
                (stem.table_name, stem.kind), stem
            )
            endings[ENDING_MARKER + ending] = None
        elif (
            best_analyses
            and not best_analyses[0].ending
            and get_paper_split(best_analyses[0])
            and word == normalized_word
            and word not in generator.lexical_variants.lemma_correspondences
        ):
            participles.append(word)
        else:
            unsplit_words.append(word)
    variant_generator = WordVariantGenerator(morph_lexicon, lambda _: max_variants, declared_analyses)
    stem_lists = {token: list(stems.values()) for token, stems in stems_by_token.items()}
    lexicon: Lexicon = {}
    for partial_lexicon in (
        generate_subword_variants(
            stem_lists, list(endings), morph_lexicon, lambda _: max_variants, keep_high_vowel_in_stem=True
        ),
        split_participles(_build_word_lexicon(participles, variant_generator, max_variants)),
        _build_word_lexicon(unsplit_words, variant_generator, max_variants),
    ):
        for token, variants in partial_lexicon.items():
            lexicon.setdefault(token, []).extend(variants)
    return lexicon, unsplit_words


def _build_word_lexicon(
    tokens: Sequence[str], variant_generator: WordVariantGenerator, max_variants: int
) -> Lexicon:
    lexicon: Lexicon = {}
    for start_index in track_progress(range(0, len(tokens), _BATCH_SIZE), "Building the lexicon"):
        batch_lexicon = _generate_word_variants(
            tokens[start_index : start_index + _BATCH_SIZE], variant_generator, max_variants
        )
        lexicon |= {token: variants for token, variants in batch_lexicon.items() if variants}
    return lexicon


def _generate_word_variants(
    tokens: Sequence[str], variant_generator: WordVariantGenerator, max_variants: int
) -> Lexicon:
    morph_lexicon = variant_generator.morph_lexicon
    verbalizations_by_token = {token: _get_verbalizations(token, morph_lexicon) for token in tokens}
    last_words = {
        words[-1]
        for verbalizations in verbalizations_by_token.values()
        for words in verbalizations
        if is_analyzable_word(words[-1])
    }
    sorted_words = sorted(last_words)
    variants_by_word = dict(zip(sorted_words, variant_generator.generate_variants(sorted_words), strict=True))
    return {
        token: variants_by_word[token]
        if verbalizations == [[token]] and token in variants_by_word
        else _generate_phrase_variants(token, verbalizations, variants_by_word, morph_lexicon)[:max_variants]
        for token, verbalizations in verbalizations_by_token.items()
    }


def _get_verbalizations(token: str, morph_lexicon: MorphLexicon) -> list[list[str]]:
    """Return each spoken form of `token` as lowercase words: several for a number, acronym or compound."""
    if (
        is_analyzable_word(token)
        and not verbalize_token(token)
        and not get_phonetic_spellings(token)
        and token.strip("h")
    ):
        return [[token]]
    if len(token) > MAX_SPELLING_LENGTH:
        return []
    components = [component for component in _WORD_SEPARATOR_PATTERN.split(token) if component]
    spoken_forms = (
        verbalize_token(token)[:_MAX_SPOKEN_FORMS]
        or get_phonetic_spellings(token)
        or [
            " ".join((verbalize_token(component) or [component])[0] for component in components)
            if len(components) > 1
            else "".join(components)
        ]
    )
    verbalizations = [form.lower().split() for form in spoken_forms if len(form) <= MAX_SPELLING_LENGTH]
    return [
        words for words in verbalizations if words and all(map(morph_lexicon.pronouncer.can_pronounce, words))
    ]


def _generate_phrase_variants(
    token: str,
    verbalizations: list[list[str]],
    last_word_variants: Lexicon,
    morph_lexicon: MorphLexicon,
) -> list[Variant]:
    """Vary only each verbalization's last word, which has the ending, to avoid a combinatorial explosion."""
    variants_by_phones: dict[tuple[str, ...], Variant] = {}
    total_weight = sum(0.5**index for index in range(len(verbalizations)))
    for index, (*leading_words, last_word) in enumerate(verbalizations):
        weight = 0.5**index / total_weight
        leading_phones = tuple(
            phone
            for phones, _ in morph_lexicon.pronouncer.predict_best_pronunciations(leading_words)
            for phone in phones
        )
        variants = last_word_variants.get(last_word) or [
            Variant(
                last_word,
                phones,
                probability,
                "",
                dict.fromkeys(morph_lexicon.generator.areas, probability),
                rule_names,
            )
            for phones, probability, rule_names, _ in morph_lexicon.pronouncer.generate_pronunciations(
                [last_word]
            )[0]
        ]
        for variant in variants:
            variants_by_phones.setdefault(
                leading_phones + variant.phones,
                Variant(
                    token,
                    leading_phones + variant.phones,
                    variant.probability * weight,
                    _respell_token(token, last_word, variant.spelling),
                    {area: probability * weight for area, probability in variant.by_area.items()},
                    variant.rules,
                    None if variant.joint is None else len(leading_phones) + variant.joint,
                ),
            )
    return sorted(variants_by_phones.values(), key=lambda variant: -variant.probability)


def _respell_token(token: str, word: str, spelling: str) -> str:
    """Apply the change from `word` to `spelling` to `token`, if it spells that part: 1900ean -> 1900ien."""
    if not spelling:
        return ""
    if word != token.lower() and word in get_phonetic_spellings(token):
        return spelling.capitalize() if token.istitle() else spelling
    prefix_length = 0
    while prefix_length < min(len(word), len(spelling)) and word[prefix_length] == spelling[prefix_length]:
        prefix_length += 1
    if not token.lower().endswith(word[prefix_length:]):
        return ""
    token_prefix = token[: len(token) - len(word) + prefix_length]
    new_suffix = spelling[prefix_length:].upper() if token.isupper() else spelling[prefix_length:]
    return token_prefix + (
        new_suffix.capitalize() if not prefix_length and token[len(token_prefix) :].istitle() else new_suffix
    )
