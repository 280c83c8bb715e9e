"""Looks up pronunciation variants in a dictionary, and generates the missing ones by rule."""

from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING

from hondarki_asr.fst.topology import Topology
from hondarki_asr.pronunciation.model import PronunciationModel, select_fallback_phones
from hondarki_common.errors import create_unknown_name_error, warn_with_names
from hondarki_common.files import StrPath
from hondarki_lexicon.entries import Lexicon, Variant, is_ending
from hondarki_lexicon.phonology.phones import PHONES

if TYPE_CHECKING:
    from hondarki_lexicon.text.word_lists import WordListEntry

ALL_WESTERN_AREAS = "western"
_MAX_TYPO_PHONE_COUNT = 3
"""Up to this many non-Basque phones trigger a warning, because they may be typos."""


def is_basque_dictionary(dictionary: Lexicon) -> bool:
    unknown_phones = sorted(collect_lexicon_phones(dictionary).difference(PHONES))
    if 0 < len(unknown_phones) <= _MAX_TYPO_PHONE_COUNT:
        warn_with_names(
            "The dictionary is treated as non-Basque because of phones outside Basque SAMPA", unknown_phones
        )
    return not unknown_phones


def collect_lexicon_phones(lexicon: Lexicon) -> set[str]:
    return set().union(*(variant.phones for variants in lexicon.values() for variant in variants))


def build_phone_index(topology: Topology, pronunciation_model: PronunciationModel) -> dict[str, int]:
    """Map each supported phone to its index in `topology`, or to the index of its fallback phone."""
    phone_indices = {phone: index for index, phone in enumerate(topology.phones)}
    missing_phones = set(PHONES) - phone_indices.keys() if pronunciation_model.is_basque else ()
    fallback_phones = (
        select_fallback_phones(missing_phones, topology.phones[1:], pronunciation_model.is_basque)
        | pronunciation_model.fallback_phones
    )
    return {
        phone: phone_indices[fallback_phone] for phone, fallback_phone in fallback_phones.items()
    } | phone_indices


def select_area_variants(variants: list[Variant], area: str) -> list[Variant]:
    if not any(area in variant.by_area for variant in variants):
        return variants
    return [
        variant._replace(probability=variant.by_area[area], by_area={})
        for variant in variants
        if area in variant.by_area
    ]


def _index_by_lowercase(dictionary: Lexicon) -> Mapping[str, list[Variant]]:
    lowercase_index: Lexicon = {}
    for word, variants in dictionary.items():
        lowercase_index.setdefault(word.lower(), []).extend(variants)
    return lowercase_index


def has_area(dictionary: Lexicon, area: str) -> bool:
    all_variants = (variant for variants in dictionary.values() for variant in variants)
    return area == ALL_WESTERN_AREAS or any(area in variant.by_area for variant in all_variants)


def _generate_pronunciations(
    tokens: Collection[str],
    area: str,
    town: str | None,
    is_connected_speech: bool,
    rules_path: StrPath | None,
    word_list_entries: Sequence[WordListEntry],
    use_synonyms: bool,
) -> Lexicon:
    # Imported here, so that loading a cached graph does not import the morphology.
    from hondarki_lexicon.builder import build_lexicon
    from hondarki_lexicon.text.word_lists import build_word_list_morphology

    morphology, analyses = build_word_list_morphology(word_list_entries)
    return build_lexicon(
        tokens,
        area,
        town,
        rules=rules_path,
        is_continuous_speech=is_connected_speech,
        use_synonyms=use_synonyms,
        morphology=morphology,
        analyses=analyses,
    )


def pronounce_tokens(
    tokens: Collection[str],
    dictionary: Lexicon | None,
    is_basque: bool,
    area: str,
    town: str | None = None,
    is_connected_speech: bool = False,
    rules_path: StrPath | None = None,
    word_list_entries: Sequence[WordListEntry] = (),
    use_synonyms: bool = True,
) -> Lexicon:
    """Return each token's variants. Tokens that `dictionary` lacks are listed in a warning."""
    lexicon: Lexicon = {}
    if dictionary is not None:
        areas = {
            area_name
            for variants in dictionary.values()
            for variant in variants
            for area_name in variant.by_area
        }
        if areas and area not in {*areas, ALL_WESTERN_AREAS, "standard"}:
            raise create_unknown_name_error("area of this dictionary", area, areas)
        lowercase_index = _index_by_lowercase(dictionary)
        for token in tokens:
            if variants := dictionary.get(token) or lowercase_index.get(token.lower()):
                lexicon[token] = select_area_variants(variants, area)
    missing_tokens = [token for token in tokens if token not in lexicon]
    if is_basque and missing_tokens:
        # A generated ending attaches only to generated stems, so a missing ending requires all tokens' stems.
        requested_tokens = tokens if any(map(is_ending, missing_tokens)) else missing_tokens
        for token, generated_variants in _generate_pronunciations(
            requested_tokens, area, town, is_connected_speech, rules_path, word_list_entries, use_synonyms
        ).items():
            lexicon[token] = (
                lexicon[token] + [variant for variant in generated_variants if variant.leaves]
                if token in lexicon
                else generated_variants
            )
        if dictionary is not None:
            warn_with_names(
                "Words that the dictionary lacks, pronounced by rule",
                [token for token in missing_tokens if token in lexicon],
            )
    elif missing_tokens:
        warn_with_names("Words that the dictionary lacks, and that cannot be pronounced", missing_tokens)
    return {token: variants for token, variants in lexicon.items() if variants}
