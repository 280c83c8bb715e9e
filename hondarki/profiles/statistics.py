"""Per-speaker rule counts and area probabilities, estimated from recognized words."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hondarki_asr.corpus import Utterance
from hondarki_asr.pronunciation.area_id import MIN_TOKEN_COUNT, estimate_area_probabilities
from hondarki_asr.pronunciation.lookup import ALL_WESTERN_AREAS
from hondarki_asr.pronunciation.supervisions import Supervision
from hondarki_asr.recognition.results import Word
from hondarki_asr.training.pronunciation_counts import AlignedVariant, PronunciationCounts
from hondarki_common.files import StrPath
from hondarki_lexicon.builder import build_lexicon
from hondarki_lexicon.entries import Variant

INSUFFICIENT_EVIDENCE_LABEL = "too little evidence"
NO_AREA_LABEL = "none"
_MIN_DISCRIMINATIVE_RANGE = 0.3
"""A word is discriminative if its variant's probability differs between areas by at least this much."""
_MAX_REPEAT_COUNT = 3
"""The limit on tokens counted per variant: repeats indicate a word-specific preference, not an area."""


class ProfileToken(NamedTuple):
    utterance: Utterance
    word: Word


class SpeakerProfile(NamedTuple):
    speaker: str
    words: int
    discriminative_word_count: int
    """The number of words whose form differs between areas."""
    areas: dict[str, float]
    """Area probabilities in descending order. Empty if there is too little evidence."""
    rules: dict[str, tuple[int, int]]
    """How often each rule applied, and how often it could have but did not."""

    @property
    def area(self) -> str:
        return next(iter(self.areas), INSUFFICIENT_EVIDENCE_LABEL)


def _match_variant(word: Word, variants: Sequence[Variant]) -> Variant | None:
    phones = tuple(phone.name for phone in word.phones)
    spelling_matches = (
        variant for variant in variants if (variant.spelling or variant.word) == word.dialect.lower()
    )
    return next((variant for variant in variants if variant.phones == phones), None) or next(
        spelling_matches, None
    )


def _estimate_area_probabilities(
    observed_variants: list[Variant], area_names: list[str]
) -> tuple[int, dict[str, float]]:
    repeat_counts: Counter[object] = Counter()
    area_odds = []
    for variant in observed_variants:
        variant_probabilities = np.array([variant.by_area.get(name, 0.0) for name in area_names])
        repeat_counts[variant[:2]] += 1
        if (
            np.ptp(variant_probabilities) >= _MIN_DISCRIMINATIVE_RANGE
            and repeat_counts[variant[:2]] <= _MAX_REPEAT_COUNT
        ):
            area_odds.append(variant_probabilities / variant.probability)
    probabilities = (
        estimate_area_probabilities(np.array(area_odds)) if len(area_odds) >= MIN_TOKEN_COUNT else None
    )
    if probabilities is None:
        return len(area_odds), {}
    area_probabilities = [
        *zip(area_names, probabilities.tolist(), strict=True),
        (NO_AREA_LABEL, max(1 - float(probabilities.sum()), 0)),
    ]
    return len(area_odds), dict(sorted(area_probabilities, key=lambda item: -item[1]))


def compute_speaker_profiles(
    speakers: Sequence[str],
    tokens: Sequence[ProfileToken],
    is_continuous_speech: bool,
    rules_path: StrPath | None = None,
) -> list[SpeakerProfile]:
    lexicon = build_lexicon(
        (token.word.standard.lower() for token in tokens),
        rules=rules_path,
        is_continuous_speech=is_continuous_speech,
    )
    area_names = sorted(
        {area for variants in lexicon.values() for variant in variants for area in variant.by_area}
    )
    aligned_variants = [
        AlignedVariant(Supervision(utterance, [], ALL_WESTERN_AREAS), variant.word, variant, None)
        for utterance, word in tokens
        if (variant := _match_variant(word, lexicon.get(word.standard.lower(), ())))
    ]
    rule_counts_by_speaker: dict[str, dict[str, tuple[int, int]]] = defaultdict(dict)
    for rule_count in PronunciationCounts(aligned_variants, {ALL_WESTERN_AREAS: lexicon}).get_rule_counts():
        if rule_count.group == "speaker":
            rule_counts_by_speaker[rule_count.name][rule_count.rule] = (
                rule_count.applied,
                rule_count.possible - rule_count.applied,
            )
    variants_by_speaker = defaultdict(list)
    for aligned_variant in aligned_variants:
        variants_by_speaker[aligned_variant.supervision.utterance.speaker].append(aligned_variant.variant)
    token_counts = Counter(token.utterance.speaker for token in tokens)
    return [
        SpeakerProfile(
            speaker,
            token_counts[speaker],
            *_estimate_area_probabilities(variants_by_speaker[speaker], area_names),
            rule_counts_by_speaker[speaker],
        )
        for speaker in speakers
    ]
