"""Aggregates per-utterance errors into corpus-level scores."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from hondarki_asr.corpus import Utterance
from hondarki_asr.scoring.edit_distance import (
    ErrorCounts,
    WordPair,
    align_words,
    count_character_errors,
    validate_text_length,
)
from hondarki_asr.scoring.normalization import normalize_numbers, tokenize_for_scoring
from hondarki_asr.scoring.statistics import bootstrap_rate_interval, compute_sign_flip_p_value

StemSplitter = Callable[[list[str]], Sequence[tuple[str, str]]]
"""Returns each word's stem and ending. An unsplit word has an empty ending."""

DEFAULT_CONFUSION_COUNT = 20
MORPHEME_CATEGORIES = ("stems", "endings", "endings_on_correct_stems", "unsplit_words")


@dataclass(frozen=True)
class Comparison:
    difference: float
    """The second system's WER minus the first's, in percentage points."""
    interval: tuple[float, float]
    p_value: float
    better: int
    worse: int
    """The number of utterances on which the second system makes more errors."""
    utterances: int

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True)
class Score:
    """`wer`, `cer` and `interval` (95%, of the WER) are percentages."""

    wer: float
    words: int
    substitutions: int
    deletions: int
    insertions: int
    interval: tuple[float, float]
    cer: float
    characters: ErrorCounts = field(repr=False)
    missing: list[str] = field(repr=False)
    """Ids without a transcript. Their words count as deletions."""
    by_utterance: dict[str, ErrorCounts] = field(repr=False)
    by_area: dict[str, ErrorCounts] = field(repr=False)
    by_speaker: dict[str, ErrorCounts] = field(repr=False)
    confusions: Counter[WordPair] = field(repr=False)
    parts: dict[str, ErrorCounts] = field(repr=False)
    """Errors in stems, in endings, in endings on correct stems, and in unsplit words."""
    second: Score | None = field(default=None, repr=False)
    comparison: Comparison | None = field(default=None, repr=False)
    """With two hypotheses: the second one's score, and the paired test."""

    def top_confusions(self, count: int = DEFAULT_CONFUSION_COUNT) -> list[tuple[WordPair, int]]:
        return sorted(self.confusions.items(), key=lambda item: (-item[1], item[0]))[:count]

    def as_dict(self) -> dict[str, Any]:
        score_fields = {
            **ErrorCounts(self.words, self.substitutions, self.deletions, self.insertions).as_dict(),
            "interval": list(self.interval),
            "cer": self.cer,
            "characters": self.characters.as_dict("cer", "characters"),
            "utterances": len(self.by_utterance),
            "missing": len(self.missing),
            "by_area": {name: counts.as_dict() for name, counts in self.by_area.items()},
            "by_speaker": {name: counts.as_dict() for name, counts in self.by_speaker.items()},
            "parts": {
                name: {
                    "rate": counts.rate if counts.length else None,
                    "errors": counts.errors,
                    "words": counts.length,
                }
                for name, counts in self.parts.items()
            },
            "confusions": [
                {"reference": reference_word, "hypothesis": hypothesis_word, "count": count}
                for (reference_word, hypothesis_word), count in self.top_confusions()
            ],
        }
        if self.second and self.comparison:
            score_fields |= {"second": self.second.as_dict(), "comparison": self.comparison.as_dict()}
        return score_fields


def score_transcripts(
    references: Sequence[Utterance], transcripts: Mapping[str, str], split_words: StemSplitter | None = None
) -> Score:
    counts_by_utterance: dict[str, ErrorCounts] = {}
    character_counts: list[ErrorCounts] = []
    pair_counts: Counter[WordPair] = Counter()
    for reference in references:
        validate_text_length(reference.id, reference.text, transcript := transcripts.get(reference.id, ""))
        reference_words = tokenize_for_scoring(reference.text)
        hypothesis_words = normalize_numbers(reference_words, tokenize_for_scoring(transcript))
        counts_by_utterance[reference.id], word_pairs = align_words(reference_words, hypothesis_words)
        pair_counts.update(word_pairs)
        character_counts.append(count_character_errors(" ".join(reference_words), " ".join(hypothesis_words)))
    utterance_counts = counts_by_utterance.values()
    word_totals, character_totals = _sum_counts(utterance_counts), _sum_counts(character_counts)
    return Score(
        word_totals.rate,
        *word_totals,
        interval=bootstrap_rate_interval(
            [counts.errors for counts in utterance_counts], [counts.length for counts in utterance_counts]
        ),
        cer=character_totals.rate,
        characters=character_totals,
        missing=[utterance_id for utterance_id in counts_by_utterance if utterance_id not in transcripts],
        by_utterance=counts_by_utterance,
        by_area=_sum_counts_by_group([reference.area for reference in references], utterance_counts),
        by_speaker=_sum_counts_by_group(
            [reference.speaker if reference.speaker != reference.id else "" for reference in references],
            utterance_counts,
        ),
        confusions=Counter({pair: count for pair, count in pair_counts.items() if pair[0] != pair[1]}),
        parts=_count_morpheme_errors(pair_counts, split_words) if split_words else {},
    )


def compare_scores(first_score: Score, second_score: Score) -> Comparison:
    """Run a paired significance test on two scores against the same references."""
    differences = [
        second_score.by_utterance[utterance_id].errors - counts.errors
        for utterance_id, counts in first_score.by_utterance.items()
    ]
    return Comparison(
        second_score.wer - first_score.wer,
        bootstrap_rate_interval(differences, [counts.length for counts in first_score.by_utterance.values()]),
        compute_sign_flip_p_value(differences),
        better=sum(difference < 0 for difference in differences),
        worse=sum(difference > 0 for difference in differences),
        utterances=len(differences),
    )


def _sum_counts(counts: Iterable[ErrorCounts]) -> ErrorCounts:
    return ErrorCounts(*map(sum, zip(*counts, strict=True)))


def _sum_counts_by_group(group_names: Sequence[str], counts: Iterable[ErrorCounts]) -> dict[str, ErrorCounts]:
    counts_by_group = defaultdict(list)
    for name, utterance_counts in zip(group_names, counts, strict=True):
        counts_by_group[name or "(not given)"].append(utterance_counts)
    return (
        {name: _sum_counts(counts_by_group[name]) for name in sorted(counts_by_group)}
        if any(group_names)
        else {}
    )


def _count_morpheme_errors(
    pair_counts: Counter[WordPair], split_words: StemSplitter
) -> dict[str, ErrorCounts]:
    """Return the four error rates of table 8 in Odriozola et al. Insertions count toward none of them."""
    vocabulary = sorted({word for pair in pair_counts for word in pair if word})
    splits_by_word = dict(zip(vocabulary, split_words(vocabulary), strict=True))
    total_counts: Counter[str] = Counter()
    error_counts: Counter[str] = Counter()
    for (reference_word, hypothesis_word), count in pair_counts.items():
        if not reference_word:
            continue
        if not (reference_split := splits_by_word[reference_word])[1]:
            error_flags = {"unsplit_words": reference_word != hypothesis_word}
        else:
            stem, ending = splits_by_word.get(hypothesis_word, ("", ""))
            error_flags = {"stems": stem != reference_split[0], "endings": ending != reference_split[1]}
            if not error_flags["stems"]:
                error_flags["endings_on_correct_stems"] = error_flags["endings"]
        for category, is_error in error_flags.items():
            total_counts[category] += count
            error_counts[category] += count * is_error
    return {
        category: ErrorCounts(total_counts[category], error_counts[category])
        for category in MORPHEME_CATEGORIES
    }
