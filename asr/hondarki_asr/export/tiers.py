"""Exports transcripts and alignments as ELAN or Praat tiers."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from hondarki_asr.alignment.results import Alignment, Flag, Sentence, split_into_sentences
from hondarki_asr.recognition.results import Transcript
from hondarki_asr.tiers.types import Interval, Tier, split_overlaps

_MIN_FLAG_SECONDS = 0.02


def _build_flag_intervals(flags: list[Flag]) -> list[Interval]:
    intervals: list[Interval] = []
    for flag_kind, start_seconds, end_seconds, text in sorted(flags, key=lambda flag: flag[1:3]):
        end_seconds = max(end_seconds, start_seconds + _MIN_FLAG_SECONDS)
        label = f"{flag_kind}: {text}" if text else flag_kind
        if intervals and start_seconds < intervals[-1].end:
            previous_interval = intervals.pop()
            start_seconds, end_seconds = previous_interval.start, max(end_seconds, previous_interval.end)
            label = f"{previous_interval.label}; {label}"
        intervals.append(Interval(start_seconds, end_seconds, label))
    return intervals


def _iter_speech_tiers(sentences: list[Sentence], name_suffix: str, speaker: str) -> Iterator[Tier]:
    words = [word for sentence in sentences for word in sentence.words]
    standard_tier_name, word_tier_name = f"standard{name_suffix}", f"words{name_suffix}"
    yield Tier(
        standard_tier_name,
        [Interval(sentence.start, sentence.end, sentence.standard) for sentence in sentences],
        speaker,
    )
    dialect_intervals = [Interval(sentence.start, sentence.end, sentence.dialect) for sentence in sentences]
    yield Tier(f"dialect{name_suffix}", dialect_intervals, speaker, standard_tier_name, "same")
    word_intervals = [Interval(word.start, word.end, word.standard) for word in words]
    yield Tier(word_tier_name, word_intervals, speaker, standard_tier_name)
    variant_intervals = [Interval(word.start, word.end, word.dialect) for word in words]
    yield Tier(f"variants{name_suffix}", variant_intervals, speaker, word_tier_name, "same")
    phone_intervals = [
        Interval(phone.start, phone.end, phone.name) for word in words for phone in word.phones
    ]
    yield Tier(f"phones{name_suffix}", phone_intervals, speaker, word_tier_name)
    confidence_intervals = [
        Interval(word.start, word.end, f"{word.confidence:.2f}")
        for word in words
        if word.confidence is not None
    ]
    yield Tier(f"confidence{name_suffix}", confidence_intervals, speaker, word_tier_name, "same")


def _split_sentence(sentence: Sentence, boundary_seconds: float) -> list[Sentence]:
    """Separate the words that end by `boundary_seconds` from the others."""
    word_count = sum(round(word.end - boundary_seconds, 3) <= 0 for word in sentence.words)
    if word_count in (0, len(sentence.words)):
        return [sentence]
    return split_into_sentences(sentence.words[:word_count]) + split_into_sentences(
        sentence.words[word_count:]
    )


def _shift_tier(tier: Tier, offset_seconds: float) -> Tier:
    if not offset_seconds:
        return tier
    return tier._replace(
        intervals=[
            Interval(round(start + offset_seconds, 6), round(end + offset_seconds, 6), label)
            for start, end, label in tier.intervals
        ]
    )


def build_transcript_tiers(
    transcripts: Sequence[Transcript],
    time_origins: Mapping[Path | None, float],
    split_at_origin: bool = False,
) -> list[Tier]:
    """Return the tiers of one file. With several speakers, tier names have the form `words@Miren`.

    `time_origins` gives the same instant in each recording, in seconds. The tiers' times are relative to the
    first transcript's recording. With `split_at_origin`, no sentence has words on both sides of that instant.
    """
    offset_by_speaker: dict[str, float] = {}
    sentences_by_speaker: dict[str, list[Sentence]] = defaultdict(list)
    flags_by_speaker: dict[str, list[Flag]] = defaultdict(list)
    for transcript in transcripts:
        # If an utterance has no speaker, the field holds the utterance id.
        speaker = "" if transcript.speaker == transcript.id else transcript.speaker
        speaker_sentences = sentences_by_speaker[speaker]
        origin_seconds = time_origins[transcript.audio]
        offset_by_speaker[speaker] = time_origins[transcripts[0].audio] - origin_seconds
        for sentence in (
            transcript.sentences
            if isinstance(transcript, Alignment)
            else split_into_sentences(transcript.words)
        ):
            speaker_sentences += _split_sentence(sentence, origin_seconds) if split_at_origin else [sentence]
        if isinstance(transcript, Alignment):
            flags_by_speaker[speaker] += transcript.flags
    tiers: list[Tier] = []
    for speaker, speaker_sentences in sentences_by_speaker.items():
        sentence_groups = split_overlaps(
            speaker_sentences, speaker, len(sentences_by_speaker) > 1 and bool(speaker)
        )
        for name_suffix, sentences in sentence_groups:
            tiers += _iter_speech_tiers(sentences, name_suffix, speaker)
        if speaker in flags_by_speaker:
            flag_intervals = _build_flag_intervals(flags_by_speaker[speaker])
            tiers.append(Tier(f"flags{sentence_groups[0][0]}", flag_intervals, speaker))
    return [_shift_tier(tier, offset_by_speaker[tier.speaker]) for tier in tiers]
