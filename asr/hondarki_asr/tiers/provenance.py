"""Detection of the tiers that Hondarki generated in a file, and of later manual corrections to them."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from hondarki_asr.tiers.types import Interval, Tier
from hondarki_lexicon.text.speech import mask_non_speech

_GENERATED_TIER_NAME_PATTERN = re.compile(
    r"(standard|dialect|words|variants|phones|confidence|flags)(-[0-9]+|)(@.*|)", re.DOTALL
)
_NON_ALPHANUMERIC_PATTERN = re.compile(r"[\W_]+")


class GeneratedTierSet(NamedTuple):
    """The tiers added by one run of `align` or `transcribe`."""

    tier_names: set[str]
    transcript_tiers: list[Tier]
    """The standard and dialect tiers. A sentence corrected in only one of them is omitted from the other."""
    is_corrected: bool


def _normalize_label(text: str) -> str:
    return _NON_ALPHANUMERIC_PATTERN.sub("", text).lower()


def _find_corrected_spans(sentence_tier: Tier | None, word_tier: Tier | None) -> set[tuple[float, float]]:
    """Return the (start, end) of each sentence whose label no longer matches its words in `word_tier`."""
    if sentence_tier is None or word_tier is None:
        return set()
    word_midpoints = [(word.start + word.end) / 2 for word in word_tier.intervals]

    def join_word_labels(sentence: Interval) -> str:
        start_index = bisect_left(word_midpoints, sentence.start)
        end_index = bisect_left(word_midpoints, sentence.end)
        return "".join(word.label for word in word_tier.intervals[start_index:end_index])

    return {
        sentence[:2]
        for sentence in sentence_tier.intervals
        if _normalize_label(join_word_labels(sentence))
        not in map(_normalize_label, (sentence.label, mask_non_speech(sentence.label)))
    }


def find_generated_tier_sets(tiers: Sequence[Tier]) -> list[GeneratedTierSet]:
    """Return the generated sets, oldest first. Such a set has `standard`, `words` and `variants` tiers."""
    tiers_by_run: dict[str, dict[str, dict[str, Tier]]] = defaultdict(lambda: defaultdict(dict))
    for tier in tiers:
        if name_match := _GENERATED_TIER_NAME_PATTERN.fullmatch(tier.name):
            tiers_by_run[name_match[2]][name_match[3]][name_match[1]] = tier
    tier_sets = []
    for tiers_by_speaker in tiers_by_run.values():
        tier_names, transcript_tiers, is_corrected = set(), [], False
        for speaker_suffix, tiers_by_kind in tiers_by_speaker.items():
            if not tiers_by_kind.keys() >= {"standard", "words", "variants"}:
                continue
            tier_names |= {tier.name for tier in tiers_by_kind.values()}
            standard_corrections = _find_corrected_spans(tiers_by_kind["standard"], tiers_by_kind["words"])
            dialect_corrections = _find_corrected_spans(
                tiers_by_kind.get("dialect"), tiers_by_kind["variants"]
            )
            is_corrected |= bool(standard_corrections or dialect_corrections)
            for tier_kind, outdated_spans in (
                ("standard", dialect_corrections - standard_corrections),
                ("dialect", standard_corrections - dialect_corrections),
            ):
                if tier_kind in tiers_by_kind:
                    current_intervals = [
                        interval
                        for interval in tiers_by_kind[tier_kind].intervals
                        if interval[:2] not in outdated_spans
                    ]
                    transcript_tiers.append(
                        tiers_by_kind[tier_kind]._replace(
                            name=tier_kind + speaker_suffix, intervals=current_intervals
                        )
                    )
        if tier_names:
            tier_sets.append(GeneratedTierSet(tier_names, transcript_tiers, is_corrected))
    return tier_sets
