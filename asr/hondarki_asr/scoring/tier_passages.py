"""Reads an ELAN or Praat file as references, or as passages with the times of its word tier."""

from bisect import bisect_left
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from hondarki_asr.corpus import Utterance
from hondarki_asr.corpus.pairing import get_pairing_stem
from hondarki_asr.scoring.normalization import tokenize_for_scoring
from hondarki_asr.scoring.types import IGNORE_SEGMENT_MARKER, Passage, TimedWord


def _read_timed_utterances(path: Path) -> list[Utterance]:
    from hondarki_asr.corpus.tier_import import read_tier_utterances

    stem = get_pairing_stem(path)
    return read_tier_utterances(path, Utterance(stem, speaker=stem, recording=stem))


def read_tier_references(path: Path) -> list[Utterance]:
    """Return the segments. If each speaker of an ELAN file has a recording, they name it, as a CTM does."""
    if path.suffix.lower() == ".eaf":
        from hondarki_asr.corpus.tier_import import read_tier_utterances
        from hondarki_asr.tiers.elan_reader import read_linked_recordings

        audio_paths = [recording.path for recording in read_linked_recordings(path) if recording.path]
        if len(audio_paths) > 1:
            name = audio_paths[0].stem
            utterances = read_tier_utterances(
                path, Utterance(name, audio_paths[0], speaker=name, recording=path.stem)
            )
            if len({utterance.audio for utterance in utterances}) > 1:
                return utterances
    return _add_ignored_segments(_read_timed_utterances(path), path)


def _add_ignored_segments(utterances: list[Utterance], path: Path) -> list[Utterance]:
    """Mark the segments that SayMore ignores as an STM file does, so that their words are not scored."""
    from hondarki_asr.corpus.tier_import import read_ignored_intervals

    ignored_segments = [
        replace(utterances[0], id=f"ignored-{number}", text=IGNORE_SEGMENT_MARKER, start=start, end=end)
        for number, (start, end, _) in enumerate(read_ignored_intervals(path), 1)
        if utterances[0].end is not None and 0 <= start < end
    ]
    return sorted(utterances + ignored_segments, key=lambda utterance: utterance.start or 0.0)


def read_tier_passages(path: Path, use_dialect_tiers: bool = False) -> list[Passage]:
    @cache
    def read_labels_by_tier() -> list[list[TimedWord]]:
        from hondarki_asr.corpus.tier_import import read_tiers

        return [
            sorted(
                (TimedWord(label, start, end) for start, end, label in tier.intervals if label.strip()),
                key=_get_midpoint,
            )
            for tier in read_tiers(path)
        ]

    def find_words(utterance: Utterance, text: str) -> list[TimedWord] | None:
        """Return the intervals of the tier that has the words of `text` one by one, if there is one."""
        expected_words = tokenize_for_scoring(text)
        for labels in read_labels_by_tier():
            start_index, end_index = (
                bisect_left(labels, time or 0, key=_get_midpoint) for time in (utterance.start, utterance.end)
            )
            words = labels[start_index:end_index]
            # A few intervals may have two words, such as the standard form of a contraction.
            if 2 * len(words) > len(expected_words) and (
                tokenize_for_scoring(" ".join(word.text for word in words)) == expected_words
            ):
                return words
        return None

    passages = []
    for utterance in _read_timed_utterances(path):
        text = (use_dialect_tiers and utterance.dialect_text) or utterance.text or utterance.dialect_text
        load_words = partial(find_words, utterance, text)
        passages.append(
            Passage(None, text, path, None, utterance.start, utterance.end, load_words=load_words)
        )
    return passages


def _get_midpoint(word: TimedWord) -> float:
    return (word.start + word.end) / 2
