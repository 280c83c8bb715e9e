"""Infers what a tier holds, and its speaker, from its name."""

import re
from typing import NamedTuple

from hondarki_asr.tiers.types import Tier

_TIER_NAMES_BY_TYPE = {
    "standard": "standard batua estandarra estándar",
    "dialect": "dialect euskalkia dialecto",
    "text": "text tx transcript transcription trs orth orthography ort utterance utterances "
    "sentence sentences phrase phrases testua transkripzioa texto transcripción",
    "words": "word words wd hitzak palabras",
    "other": "phone phones phoneme phonemes segments syllable syllables ipa variants confidence flags id "
    "note notes nt comment comments oharrak notas translation translations ft fte itzulpena traducción "
    "english spanish gaztelania castellano gloss glosses ge mb morph morpheme morphemes ps gesture gestures "
    "noise tones title paragraph segnum interlinear",
}
_TIER_TYPE_BY_NAME = {
    name: tier_type for tier_type, names in _TIER_NAMES_BY_TYPE.items() for name in names.split()
}
_KEYWORD_PATTERN = re.compile(r"[^\W\d_]{4,}")
"""Shorter words in a compound name may be a speaker's initials."""
_ANNOTATION_TIER_PATTERN = re.compile(r"(?:ref|token|normalized|lemma|pos|entity|unit)(?:-[0-9]+)?")
"""Matches the names of the tiers that `annotate` adds."""
_FLEX_NAME_PATTERN = re.compile(
    r"(?:(?P<speaker>.*)_)?(?P<level>[^_]+?)-"
    r"(?P<item>txt|gls|lit|note|segnum|punct|cf|hn|msa|pos|type|variantTypes|glsAppend|glsPrepend|title)"
    r"(?:-(?P<language>.*))?",
    re.DOTALL,
)
"""ELAN names the tiers of a FLEx text SPEAKER_LEVEL-ITEM-LANGUAGE, as in A_phrase-txt-eu."""


class TierDescription(NamedTuple):
    type: str
    """A key of `_TIER_NAMES_BY_TYPE`, or empty if the name is not a known one."""
    speaker: str
    language: str | None = None
    """The writing system of a FLEx tier. None for any other tier."""


def _get_tier_type(type_name: str) -> str:
    type_name = type_name.strip().lower()
    if type_name in _TIER_TYPE_BY_NAME:
        return _TIER_TYPE_BY_NAME[type_name]
    keyword_types = map(_TIER_TYPE_BY_NAME.get, _KEYWORD_PATTERN.findall(type_name))
    return "other" if _ANNOTATION_TIER_PATTERN.fullmatch(type_name) or "other" in keyword_types else ""


def parse_tier_name(tier: Tier) -> TierDescription:
    """Parse `text@Miren` (ELAN), `Miren - text` (Montreal Forced Aligner) or `Miren_phrase-txt-eu` (FLEx)."""
    type_name, separator, speaker = tier.name.partition("@")
    if flex_match := _FLEX_NAME_PATTERN.fullmatch(type_name):
        tier_type = _get_tier_type(flex_match["level"]) if flex_match["item"] == "txt" else "other"
        speaker = tier.speaker or speaker.strip() or flex_match["speaker"] or ""
        language = (flex_match["language"] or "").lower()
        return TierDescription(tier_type, speaker or ("" if tier_type else flex_match["level"]), language)
    if not separator:
        speaker, _, type_name = tier.name.rpartition(" - ")
    tier_type = _get_tier_type(type_name)
    return TierDescription(tier_type, tier.speaker or speaker.strip() or ("" if tier_type else tier.name))
