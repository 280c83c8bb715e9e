"""Selects the transcript tiers of an ELAN or Praat file."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from hondarki_asr.corpus.tier_names import parse_tier_name
from hondarki_asr.tiers.provenance import GeneratedTierSet, find_generated_tier_sets
from hondarki_asr.tiers.types import Tier
from hondarki_common.errors import warn_with_names
from hondarki_lexicon.text.speech import tokenize_spoken_words

_MIN_WORD_OVERLAP_FRACTION = 0.3
_SEGMENT_ID_PATTERN = re.compile(r"\s*(?:\S*[0-9]\s*)?")
_BASQUE_LANGUAGE_PATTERN = re.compile(r"(?:eus?|baq)(?:-|$)")
_PHONETIC_LANGUAGE_PATTERN = re.compile(r"-(?:fonipa|fonxsamp|etic|emic|audio)(?:-|$)")


def _filter_nonempty_tiers(tiers: Iterable[Tier]) -> list[Tier]:
    return [tier for tier in tiers if any(interval.label.strip() for interval in tier.intervals)]


def _collect_vocabulary(tiers: Iterable[Tier]) -> set[str]:
    return {
        word
        for tier in tiers
        for interval in tier.intervals
        for word in tokenize_spoken_words(interval.label)
    }


def _rank_flex_tier(tier: Tier) -> tuple[bool, bool, bool]:
    """Return a sort key: Basque first, then orthography before phonetics, then phrases before words."""
    tier_type, _, language = parse_tier_name(tier)
    return (
        not _BASQUE_LANGUAGE_PATTERN.match(language or ""),
        bool(_PHONETIC_LANGUAGE_PATTERN.search(language or "")),
        tier_type == "words",
    )


def _select_text_tiers(tiers: Sequence[Tier]) -> list[Tier]:
    """Return the tiers of type `text`. FLEx has a tier per level and writing system: one is selected."""
    text_tiers, flex_tiers_by_speaker = [], defaultdict(list)
    for tier in tiers:
        tier_type, speaker, language = parse_tier_name(tier)
        if language is not None and tier_type in ("text", "words"):
            flex_tiers_by_speaker[speaker].append(tier)
        elif tier_type == "text":
            text_tiers.append(tier)
    text_speakers = {parse_tier_name(tier).speaker for tier in text_tiers}
    for speaker, flex_tiers in flex_tiers_by_speaker.items():
        if not text_speakers & {speaker, ""}:
            best_rank = min(map(_rank_flex_tier, flex_tiers))
            best_tiers = [tier for tier in flex_tiers if _rank_flex_tier(tier) == best_rank]
            language = parse_tier_name(best_tiers[0]).language
            text_tiers += [tier for tier in best_tiers if parse_tier_name(tier).language == language]
    return text_tiers


def _select_untyped_tiers(
    tiers: Sequence[Tier], generated_tier_sets: Sequence[GeneratedTierSet]
) -> list[Tier]:
    """Return the tiers whose names have no known type: the independent ones, if there are any."""
    parent_names = {tier.parent for tier in tiers}
    untyped_tiers = [
        tier
        for tier in tiers
        if not parse_tier_name(tier).type
        and not (
            tier.name in parent_names
            and all(_SEGMENT_ID_PATTERN.fullmatch(interval.label) for interval in tier.intervals)
        )
    ]
    untyped_names = {tier.name for tier in untyped_tiers}
    untyped_tiers = [tier for tier in untyped_tiers if not tier.parent] or [
        tier for tier in untyped_tiers if tier.parent not in untyped_names
    ]
    # If generated tiers exist, these are either their source transcript or notes added later.
    if generated_tier_sets:
        vocabulary = _collect_vocabulary(untyped_tiers)
        common_words = vocabulary & _collect_vocabulary(generated_tier_sets[0].transcript_tiers)
        if len(common_words) < _MIN_WORD_OVERLAP_FRACTION * len(vocabulary):
            return []
    return untyped_tiers


def _select_manual_tiers(
    tiers: Sequence[Tier], generated_tier_sets: Sequence[GeneratedTierSet]
) -> list[Tier]:
    """Return the tiers named as transcripts, else independent tiers (one per speaker), else word tiers."""
    generated_names = set().union(*(tier_set.tier_names for tier_set in generated_tier_sets))
    manual_tiers = _filter_nonempty_tiers(tier for tier in tiers if tier.name not in generated_names)
    return (
        [tier for tier in manual_tiers if parse_tier_name(tier).type in ("standard", "dialect")]
        or _select_text_tiers(manual_tiers)
        or _select_untyped_tiers(manual_tiers, generated_tier_sets)
        or [tier for tier in manual_tiers if parse_tier_name(tier).type == "words"]
    )


def select_transcript_tiers(tiers: Sequence[Tier], path: Path) -> list[Tier]:
    """Return the last corrected generated tiers, else the manual tiers, else the first generated tiers."""
    tier_sets = find_generated_tier_sets(tiers)
    corrected_sets = [tier_set for tier_set in tier_sets if tier_set.is_corrected]
    manual_tiers = [] if corrected_sets else _select_manual_tiers(tiers, tier_sets)
    manual_tier_ids = set(map(id, manual_tiers))
    suppressed_names = set().union(
        *(
            tier_set.tier_names
            for tier_set in tier_sets
            if not tier_set.is_corrected or tier_set is corrected_sets[-1]
        )
    )
    unused_names = [
        tier.name
        for tier in _filter_nonempty_tiers(tiers)
        if id(tier) not in manual_tier_ids and tier.name not in suppressed_names
    ]
    warn_with_names(f"{path}: tiers that are not read as transcripts", unused_names)
    return manual_tiers or (
        corrected_sets[-1].transcript_tiers
        if corrected_sets
        else tier_sets[0].transcript_tiers
        if tier_sets
        else []
    )


def is_uncorrected_output(tiers: Sequence[Tier]) -> bool:
    """Return whether the only transcript in `tiers` is one that Hondarki generated and nobody edited."""
    tier_sets = find_generated_tier_sets(tiers)
    return (
        bool(tier_sets)
        and not any(tier_set.is_corrected for tier_set in tier_sets)
        and not _select_manual_tiers(tiers, tier_sets)
    )
