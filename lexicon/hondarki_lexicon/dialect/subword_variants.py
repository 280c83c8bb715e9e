"""Pronunciation variants of subword tokens, with boundary classes that allow only valid concatenations."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cache

from hondarki_lexicon.dialect.boundaries import BoundaryClass, get_participle_ending
from hondarki_lexicon.dialect.g2p import MorphLexicon
from hondarki_lexicon.dialect.lexical_variants import MIN_COMMON_LEMMA_FREQUENCY
from hondarki_lexicon.dialect.pruning import prune_variants
from hondarki_lexicon.entries import ENDING_MARKER, Lexicon, Variant
from hondarki_lexicon.morphology.endings import STEM_KIND_CLOSED, get_surface_endings
from hondarki_lexicon.morphology.stems import Stem


def get_variant_limit(frequency: float, max_variant_count: int) -> int:
    """Return a token's variant limit. A rare token's variants enlarge the graph and cause false matches."""
    return (
        max_variant_count
        if frequency >= MIN_COMMON_LEMMA_FREQUENCY
        else min(max_variant_count, 4 if frequency >= 1 else 2)
    )


def generate_subword_variants(
    stems: Mapping[str, Sequence[Stem]],
    endings: Sequence[str],
    morph_lexicon: MorphLexicon,
    get_limit: Callable[[float], int],
    keep_high_vowel_in_stem: bool = False,
) -> Lexicon:
    """Return the variants with which `stems` take `endings`. `get_limit` maps a frequency to a variant limit.

    A stem's final vowel is pronounced with the ending, so that no variant has zero phones. With
    `keep_high_vowel_in_stem`, i and u stay in the stem, as in the paper, except the u of au, which may
    become b.
    """
    config = morph_lexicon.generator.config
    surface_endings = {ending.removeprefix(ENDING_MARKER) for ending in endings}
    get_valid_endings = cache(
        lambda table_name, stem_kind: sorted(
            surface_endings.intersection(get_surface_endings(table_name, stem_kind))
        )
    )
    inflectable_stems = [
        (token, stem)
        for token, token_stems in stems.items()
        for stem in token_stems
        if get_valid_endings(*stem[1:3])
    ]
    morph_lexicon.add_stems((stem, False) for _, stem in inflectable_stems)

    def get_retained_vowel(boundary_class: BoundaryClass) -> tuple[str, tuple[str, ...]]:
        if (
            not keep_high_vowel_in_stem
            or boundary_class.stem_tail not in ("i", "u")
            or boundary_class.left_context + boundary_class.stem_tail == "vau"
        ):
            return "", ()
        return boundary_class.stem_tail, morph_lexicon.pronouncer.predict_best_pronunciations(
            [boundary_class.left_context + boundary_class.stem_tail]
        )[0][0][-1:]

    get_retained_vowel_cached = cache(get_retained_vowel)
    prune_variants_cached = cache(
        lambda variant_weights, variant_limit: prune_variants(variant_weights, config, variant_limit)
    )
    lexicon: Lexicon = {}
    classes_by_name: dict[str, tuple[BoundaryClass, Stem]] = {}
    for token, stem in inflectable_stems:
        # A noun's consonant-initial endings are few and infrequent.
        variant_limit = get_limit(
            morph_lexicon.generator.lexical_variants.get_effective_frequency(stem)
            / (100 if stem[1:3] == ("noun", STEM_KIND_CLOSED) else 1)
        )
        # A western stem of a different kind needs an additional class, so only common words get one.
        stem_morphs = [
            morph
            for morph in morph_lexicon.stem_pronunciations[stem, False]
            if morph.boundary_class
            and morph.phones
            and (variant_limit == get_limit(math.inf) or morph.boundary_class[:2] == stem[1:3])
        ]
        for index, probability, area_probabilities in prune_variants_cached(
            tuple([morph.area_weights for morph in stem_morphs]), variant_limit
        ):
            spelling, phones, _, rule_names, boundary_class = stem_morphs[index]
            assert boundary_class
            classes_by_name.setdefault(class_name := boundary_class.format_name(stem), (boundary_class, stem))
            vowel_letter, vowel_phones = get_retained_vowel_cached(boundary_class)
            variant_spelling = "" if spelling + vowel_letter == token else spelling + vowel_letter
            variant = Variant(
                token,
                phones + vowel_phones,
                probability,
                variant_spelling,
                area_probabilities,
                rule_names,
                None,
                "",
                class_name,
            )
            lexicon.setdefault(token, []).append(variant)

    ending_keys = [
        (class_name, (boundary_class, stem.table_name, stem.kind, ending))
        for class_name, (boundary_class, stem) in classes_by_name.items()
        for ending in get_valid_endings(*stem[1:3])
    ]
    morph_lexicon.add_endings(key for _, key in ending_keys)
    for class_name, key in ending_keys:
        token, (vowel_letter, vowel_phones) = ENDING_MARKER + key[3], get_retained_vowel_cached(key[0])
        ending_morphs = [
            morph
            for morph in morph_lexicon.ending_pronunciations[key]
            if morph.phones and morph.spelling.startswith(vowel_letter)
        ]
        for index, probability, area_probabilities in prune_variants_cached(
            tuple([morph.area_weights for morph in ending_morphs]), get_limit(math.inf)
        ):
            spelling, phones, _, rule_names, _ = ending_morphs[index]
            variant_spelling = ENDING_MARKER + spelling.removeprefix(vowel_letter)
            variant = Variant(
                token,
                phones[len(vowel_phones) :],
                probability,
                "" if variant_spelling == token else variant_spelling,
                area_probabilities,
                rule_names,
                None,
                class_name,
            )
            lexicon.setdefault(token, []).append(variant)
    return lexicon


def split_participles(participles: Lexicon) -> Lexicon:
    """Split loan participles into a stem and +atu or +itu. Each ending's variants are its first word's."""
    lexicon: Lexicon = {}
    for word, variants in participles.items():
        stem, ending, class_name = word[:-3], ENDING_MARKER + word[-3:], f"loan:{word[-3:]}"
        splits = [
            (variant, variant.spelling or word, get_participle_ending(variant.spelling or word))
            for variant in variants
        ]
        stem_variants = [
            variant._replace(
                word=stem,
                phones=variant.phones[: variant.joint],
                spelling=spelling[: -len(ending_spelling)],
                leaves=class_name,
            )
            for variant, spelling, ending_spelling in splits
        ]
        lexicon.setdefault(stem, []).extend(_merge_homophone_variants(stem_variants))
        if ending not in lexicon:
            lexicon[ending] = _merge_homophone_variants(
                [
                    variant._replace(
                        word=ending,
                        phones=variant.phones[variant.joint :],
                        spelling=ENDING_MARKER + ending_spelling,
                        follows=class_name,
                    )
                    for variant, _, ending_spelling in splits
                ]
            )
    return lexicon


def _merge_homophone_variants(variants: Sequence[Variant]) -> list[Variant]:
    """Merge variants with equal phones, keeping the intersection of their rule names."""
    variants_by_phones: dict[tuple[str, ...], list[Variant]] = {}
    for variant in variants:
        variants_by_phones.setdefault(variant.phones, []).append(variant)
    return [
        homophones[0]._replace(
            probability=sum(variant.probability for variant in homophones),
            spelling="" if homophones[0].spelling == homophones[0].word else homophones[0].spelling,
            by_area={
                area: sum(variant.by_area.get(area, 0.0) for variant in homophones)
                for homophone in homophones
                for area in homophone.by_area
            },
            rules=tuple(
                rule_name
                for rule_name in homophones[0].rules
                if all(rule_name in variant.rules for variant in homophones)
            ),
            joint=None,
        )
        for homophones in variants_by_phones.values()
    ]


def add_contractions(lexicon: Lexicon, morph_lexicon: MorphLexicon) -> None:
    """Add the variants for two-word contractions to `lexicon`: ez da -> ezta.

    The first word's `leaves` is a dedicated class, which only the contracted forms of finite verbs follow.
    """
    config = morph_lexicon.generator.config
    contraction_rewrites = [
        (contraction, rewrite)
        for contraction in config.contractions
        if contraction.first_word in lexicon and contraction.probability and not contraction.is_reading_only
        for rewrite in contraction.boundary_rewrites
        if contraction.first_word.endswith(rewrite[0])
    ]
    if not contraction_rewrites:
        return
    matches = []
    for token, variants in lexicon.items():
        if variants[0].follows or not _is_finite_verb(token, morph_lexicon):
            continue
        for variant in variants:
            spelling = variant.spelling or token
            for contraction, rewrite in contraction_rewrites:
                first_suffix, second_prefix, surface_suffix, surface_prefix = rewrite
                if spelling.startswith(second_prefix) and spelling != second_prefix:
                    first_spelling = contraction.first_word.removesuffix(first_suffix) + surface_suffix
                    second_spelling = surface_prefix + spelling.removeprefix(second_prefix)
                    matches.append((contraction, first_spelling, second_spelling, spelling, variant))
    # A stem body's last consonant depends on the absent tail, so only the changed initial phones are used.
    contracted_pronunciations = morph_lexicon.pronouncer.predict_best_pronunciations(
        [f"{first_spelling}+{second_spelling}a" for _, first_spelling, second_spelling, _, _ in matches]
    )
    original_pronunciations = morph_lexicon.pronouncer.predict_best_pronunciations(
        [f"{spelling}a" for _, _, _, spelling, _ in matches]
    )
    first_word_variants = {}
    for match, (phones, boundary_index), (original_phones, _) in zip(
        matches, contracted_pronunciations, original_pronunciations, strict=True
    ):
        contraction, first_spelling, second_spelling, _, variant = match
        assert boundary_index is not None
        class_name = f"{contraction.first_word}:{first_spelling}"
        first_word_variants[class_name] = Variant(
            contraction.first_word,
            phones[:boundary_index],
            contraction.probability,
            first_spelling,
            {},
            (contraction.name,),
            None,
            "",
            class_name,
        )
        changed_phone_count = len(phones) - boundary_index - len(original_phones) + 1
        lexicon[variant.word].append(
            variant._replace(
                phones=phones[boundary_index : boundary_index + changed_phone_count] + variant.phones[1:],
                spelling=ENDING_MARKER + second_spelling,
                rules=(*variant.rules, contraction.name),
                joint=None,
                follows=class_name,
            )
        )
    for variant in first_word_variants.values():
        area_probabilities = dict.fromkeys(config.areas, variant.probability)
        lexicon[variant.word].append(
            variant._replace(
                by_area=area_probabilities,
                spelling="" if variant.spelling == variant.word else variant.spelling,
            )
        )


def _is_finite_verb(token: str, morph_lexicon: MorphLexicon) -> bool:
    morphology = morph_lexicon.generator.morphology
    return any(
        stem.word_class == "finite" and stem.features and "Prefix" not in stem.features
        for text in {token, token.removesuffix("n"), token.removesuffix("la")}
        for stem in morphology.get_stems_by_text(text)
    )
