"""Converts the intervals of an ELAN or Praat file's transcript tiers to utterances."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from hondarki_asr.corpus.plain_transcripts import normalize_transcript_whitespace
from hondarki_asr.corpus.tier_names import parse_tier_name
from hondarki_asr.corpus.tier_selection import is_uncorrected_output, select_transcript_tiers
from hondarki_asr.corpus.utterances import Utterance
from hondarki_asr.tiers.files import TIER_FILE_SUFFIXES
from hondarki_asr.tiers.types import Interval, Tier
from hondarki_common.errors import create_unknown_name_error, warn_with_names
from hondarki_lexicon.text.speech import tokenize_spoken_words

_IGNORED_SEGMENT_LABELS = ("%ignore%", "%junk%")
"""SayMore's current and former labels of a segment that is not to be transcribed."""
_PUNCTUATION_SPACE_PATTERN = re.compile(r" (?=[.,;:!?…»”)\]]+(?: |$))|(?<=[¿¡«“(\[]) ")


def read_tiers(path: Path, audio_path: Path | None = None) -> list[Tier]:
    if path.suffix.lower() == ".eaf":
        from hondarki_asr.tiers.elan_reader import read_eaf

        return read_eaf(path, audio_path)
    from hondarki_asr.tiers.textgrid import read_textgrid

    return read_textgrid(path)


def select_manual_transcripts(transcript_paths: list[Path]) -> list[Path]:
    """Filter out a recording's transcripts that are only uncorrected Hondarki output, unless all are."""
    if len(transcript_paths) < 2:
        return transcript_paths
    return [
        path
        for path in transcript_paths
        if path.suffix.lower() not in TIER_FILE_SUFFIXES or not is_uncorrected_output(read_tiers(path))
    ] or transcript_paths


def read_ignored_intervals(path: Path) -> list[Interval]:
    """Return the segments that SayMore marks as ignored. They may hold speech."""
    return [
        interval
        for tier in read_tiers(path)
        for interval in tier.intervals
        if interval.label.strip() in _IGNORED_SEGMENT_LABELS
    ]


def _is_subdivision(tier: Tier) -> bool:
    return tier.relation == "parts" or parse_tier_name(tier).type == "words"


def _find_sentence_tier(tier: Tier, tiers_by_name: Mapping[str, Tier]) -> Tier | None:
    """Return the ancestor whose intervals `tier` subdivides, or else `tier`. None for independent words."""
    ancestor = tier
    while ancestor.relation == "same" and ancestor.parent:
        ancestor = tiers_by_name[ancestor.parent]
    if not _is_subdivision(ancestor):
        return tier
    return tiers_by_name[ancestor.parent] if ancestor.parent else None


def _iter_sentence_intervals(tier: Tier, tiers_by_name: Mapping[str, Tier]) -> Iterator[Interval]:
    """Yield the labeled intervals. Words and untimed subdivisions are joined into their parent interval."""
    intervals = [interval for interval in tier.intervals if interval.label.strip()]
    sentence_tier = _find_sentence_tier(tier, tiers_by_name)
    if sentence_tier is tier or not intervals:
        yield from intervals
    elif sentence_tier is None:
        yield Interval(intervals[0].start, intervals[-1].end, "\n".join(word.label for word in intervals))
    else:
        sentence_starts = [sentence.start for sentence in sentence_tier.intervals]
        for _, group in groupby(
            intervals, lambda word: bisect_right(sentence_starts, (word.start + word.end) / 2)
        ):
            words = list(group)
            label = _PUNCTUATION_SPACE_PATTERN.sub("", " ".join(word.label.strip() for word in words))
            yield Interval(words[0].start, words[-1].end, label)


def _read_spoken_tiers(path: Path, audio_path: Path | None, tier_names: Collection[str]) -> list[Tier]:
    """Return the tiers to read, with their speakers and with only the intervals that have a spoken word."""
    all_tiers = read_tiers(path, audio_path)
    tiers_by_name = {tier.name: tier for tier in all_tiers}
    tier_names = [tier_names] if isinstance(tier_names, str) else tier_names
    for unknown_name in set(tier_names) - tiers_by_name.keys():
        raise create_unknown_name_error("tier", unknown_name, list(tiers_by_name), path)
    spoken_tiers, unspoken_labels = [], []
    for tier in (
        [tier for tier in all_tiers if tier.name in tier_names]
        if tier_names
        else select_transcript_tiers(all_tiers, path)
    ):
        intervals = []
        for start, end, raw_label in _iter_sentence_intervals(tier, tiers_by_name):
            # A label has no id column, so the word before a tab is speech.
            label = normalize_transcript_whitespace(raw_label.replace("\t", " "))
            if label not in _IGNORED_SEGMENT_LABELS and tokenize_spoken_words(label):
                intervals.append(Interval(start, end, label))
            else:
                unspoken_labels.append(f"'{label[:40]}' at {start} s")
        spoken_tiers.append(tier._replace(intervals=intervals, speaker=parse_tier_name(tier).speaker))
    warn_with_names(f"{path}: labels with no spoken word, skipped", unspoken_labels)
    return spoken_tiers


def _assign_recordings(
    path: Path, audio_path: Path, tiers: Sequence[Tier]
) -> Mapping[str, tuple[Path, float]]:
    from hondarki_asr.corpus.microphones import assign_recordings

    intervals_by_speaker: dict[str, list[Interval]] = defaultdict(list)
    for tier in tiers:
        intervals_by_speaker[tier.speaker] += tier.intervals
    return assign_recordings(path, audio_path, intervals_by_speaker)


def read_tier_utterances(
    path: Path, recording_utterance: Utterance, tier_names: Collection[str] = (), select_audio: bool = True
) -> list[Utterance]:
    """Return one utterance per spoken interval of `tier_names`, by default of the transcript tiers.

    With `select_audio`, a speaker whom another linked recording holds gets that recording, its times, and
    ids that start with its stem.
    """
    default_path = recording_utterance.audio
    tiers = _read_spoken_tiers(path, default_path, tier_names)
    recordings = (
        _assign_recordings(path, default_path, tiers)
        if select_audio and default_path and path.suffix.lower() == ".eaf"
        else {}
    )
    texts_by_segment: dict[tuple[float, float, str], dict[str, list[str]]] = defaultdict(
        lambda: defaultdict(list)
    )
    recording_by_speaker, skipped_labels = {}, []
    for tier in tiers:
        audio_path, offset_seconds = recordings.get(tier.speaker, (default_path, 0.0))
        field_name = "dialect_text" if parse_tier_name(tier).type == "dialect" else "text"
        for start, end, label in tier.intervals:
            if end + offset_seconds <= max(start + offset_seconds, 0):
                skipped_labels.append(f"'{label[:40]}' at {start} s")
                continue
            start_seconds = max(start, 0.0 - offset_seconds)
            speaker = tier.speaker or recording_utterance.speaker
            # Another tier of this speaker may have the same interval.
            if field_name in texts_by_segment[start_seconds, end, speaker]:
                speaker = f"{speaker} ({tier.name.partition('@')[2] or tier.name})"
            texts_by_segment[start_seconds, end, speaker][field_name].append(label)
            recording_by_speaker[speaker] = audio_path, offset_seconds
    warn_with_names(f"{path}: labels that cover none of the recording, skipped", skipped_labels)
    utterances = []
    for segment_number, ((start, end, speaker), texts) in enumerate(sorted(texts_by_segment.items()), 1):
        audio_path, offset_seconds = recording_by_speaker[speaker]
        utterance_id = recording_utterance.id
        if audio_path and audio_path != default_path:
            utterance_id = f"{audio_path.stem}-{segment_number:04}"
        elif len(texts_by_segment) > 1:
            utterance_id += f"-{segment_number:04}"
        if offset_seconds:
            start, end = round(start + offset_seconds, 6), round(end + offset_seconds, 6)
        utterances.append(
            replace(
                recording_utterance,
                id=utterance_id,
                audio=audio_path,
                text="\n".join(texts["text"]),
                dialect_text="\n".join(texts["dialect_text"]),
                speaker=speaker,
                start=start,
                end=end,
            )
        )
    return utterances or [recording_utterance]
