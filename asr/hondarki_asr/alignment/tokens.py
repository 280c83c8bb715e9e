"""Conversion of standard or dialect transcripts to alignment tokens and their pronunciation variants."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache, partial
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from hondarki_asr.alignment.garbage_model import GARBAGE_PHONE
from hondarki_asr.alignment.normalization import normalize_utterance
from hondarki_asr.alignment.punctuation import iter_separators
from hondarki_asr.corpus import Utterance
from hondarki_asr.pronunciation.lookup import ALL_WESTERN_AREAS, pronounce_tokens
from hondarki_asr.pronunciation.model import PronunciationModel
from hondarki_asr.pronunciation.supervisions import STANDARD_AREA
from hondarki_common.files import StrPath
from hondarki_lexicon.entries import Lexicon, Variant
from hondarki_lexicon.text.escapes import decode_word

if TYPE_CHECKING:
    from hondarki_lexicon.normalizer import Normalizer


class AlignmentToken(NamedTuple):
    lexicon_key: str
    """The key of the token's variants in the lexicon."""
    standard_form: str
    surface_form: str
    leading_punctuation: str
    trailing_punctuation: str
    """Includes any whitespace after the token."""
    is_sentence_start: bool


class _PronunciationQuery(NamedTuple):
    area: str
    standard_form: str
    surface_form: str
    is_verbatim: bool
    """The transcript gives the spoken form, so variants with other spellings are excluded."""

    @property
    def lexicon_key(self) -> str:
        return "\t".join(map(str, self))


def match_case(word: str, template: str) -> str:
    if word.lower() == template.lower():
        return template
    return word[:1].upper() + word[1:] if template[:1].isupper() else word


def _load_normalizer(rules_path: StrPath | None) -> Normalizer:
    from hondarki_lexicon.normalizer import load_normalizer

    return load_normalizer(rules_path=rules_path)


def build_alignment_tokens(
    utterances: Sequence[Utterance],
    dictionary: Lexicon | None,
    pronunciation_model: PronunciationModel,
    area: str | None = None,
    town: str | None = None,
    rules_path: StrPath | None = None,
) -> tuple[list[list[AlignmentToken]], Lexicon]:
    """Return each utterance's tokens and their lexicon. `dialect_text` is verbatim; `text` has variants."""
    known_words = {word.lower() for word in dictionary or ()}
    get_normalizer = cache(partial(_load_normalizer, rules_path))
    keys_by_query: dict[_PronunciationQuery, str] = {}
    utterance_tokens = []
    for utterance in utterances:
        utterance_area = (
            area or (pronunciation_model.is_basque and not town and utterance.area) or ALL_WESTERN_AREAS
        )
        text = utterance.dialect_text or utterance.text
        is_western = pronunciation_model.is_basque and utterance_area != STANDARD_AREA
        normalizer = get_normalizer() if is_western else None
        normalized_spans = normalize_utterance(utterance, known_words, normalizer)
        spanish_offsets = normalizer.find_spanish_offsets(text) if normalizer else set()
        separators = list(iter_separators(text, [span[:2] for span in normalized_spans]))
        tokens = []
        for (start, end, standard_form, surface_form), (previous_separator, next_separator) in zip(
            normalized_spans, pairwise(separators), strict=True
        ):
            query = _PronunciationQuery(
                # A Spanish word has no dialect variants.
                STANDARD_AREA if start in spanish_offsets else utterance_area,
                standard_form,
                surface_form,
                bool(utterance.dialect_text),
            )
            lexicon_key = keys_by_query.get(query) or keys_by_query.setdefault(query, query.lexicon_key)
            original_text = decode_word(text[start:end])
            tokens.append(
                AlignmentToken(
                    lexicon_key,
                    match_case(standard_form, original_text),
                    original_text,
                    previous_separator.leading_text,
                    next_separator.trailing_text,
                    previous_separator.is_sentence_boundary,
                )
            )
        utterance_tokens.append(tokens)
    is_continuous_speech = any(len(tokens) > 1 for tokens in utterance_tokens)
    return utterance_tokens, _build_token_lexicon(
        list(keys_by_query), dictionary, pronunciation_model, town, rules_path, is_continuous_speech
    )


def _build_token_lexicon(
    queries: list[_PronunciationQuery],
    dictionary: Lexicon | None,
    pronunciation_model: PronunciationModel,
    town: str | None,
    rules_path: StrPath | None,
    is_continuous_speech: bool,
) -> Lexicon:
    words_by_area: dict[str, dict[str, None]] = defaultdict(dict)
    for query in queries:
        words_by_area[query.area][query.standard_form] = None
    lexicon_by_area = {
        area: pronunciation_model.reweight_lexicon(
            pronounce_tokens(
                words,
                dictionary,
                pronunciation_model.is_basque,
                area,
                None if area == STANDARD_AREA else town,
                is_continuous_speech,
                rules_path,
            )
        )
        for area, words in words_by_area.items()
    }
    lexicon: Lexicon = {}
    unmatched_queries = []
    for query in queries:
        variants = lexicon_by_area[query.area].get(query.standard_form, ())
        full_word_variants = [
            variant
            for variant in variants
            if variant.phones and variant.probability and not (variant.follows or variant.leaves)
        ]
        lexicon[query.lexicon_key] = full_word_variants
        if query.is_verbatim or query.surface_form != query.standard_form:
            matching_variants = [
                variant
                for variant in full_word_variants
                if (variant.spelling or variant.word).lower() == query.surface_form.lower()
            ]
            if query.is_verbatim:
                lexicon[query.lexicon_key] = matching_variants
            if not matching_variants:
                unmatched_queries.append(query)
    surface_lexicon = pronounce_tokens(
        {query.surface_form: None for query in unmatched_queries},
        dictionary,
        pronunciation_model.is_basque,
        STANDARD_AREA,
        rules_path=rules_path,
    )
    for query in unmatched_queries:
        lexicon[query.lexicon_key] += [
            Variant(query.standard_form, variant.phones, variant.probability, query.surface_form)
            for variant in surface_lexicon.get(query.surface_form, ())
            if variant.phones and not (variant.follows or variant.leaves)
        ]
    return {
        lexicon_key: variants or [Variant(lexicon_key, (GARBAGE_PHONE,))]
        for lexicon_key, variants in lexicon.items()
    }
