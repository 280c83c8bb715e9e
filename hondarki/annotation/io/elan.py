"""Export of annotations as ELAN tiers, appended after the transcript tiers of the input file."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from hondarki.annotation.types import OUTSIDE_LABEL, Sentence, Word
from hondarki_asr.corpus.inputs import find_transcript_recording
from hondarki_asr.corpus.pairing import get_pairing_stem
from hondarki_asr.corpus.tier_import import read_tier_utterances
from hondarki_asr.corpus.utterances import Utterance
from hondarki_asr.tiers.elan_writer import format_eaf
from hondarki_asr.tiers.types import Interval, Tier, allocate_tier_names, split_overlaps
from hondarki_common.errors import HondarkiError, warn_with_names

_TIER_FORMATTERS: dict[str, Callable[[Word], str]] = {
    "normalized": lambda word: word.standard,
    "lemma": lambda word: " ".join(part.lemma for part in word.parts or [word]),
    "pos": lambda word: " ".join(part.tag for part in word.parts or [word]),
    "entity": lambda word: "" if word.entity == OUTSIDE_LABEL else word.entity,
    "unit": lambda word: word.unit,
}


class _TimedSentence(NamedTuple):
    start: float
    end: float
    sentence: Sentence


def read_transcribed_utterances(path: Path, tier_names: Collection[str]) -> list[Utterance]:
    recording_utterance = Utterance(get_pairing_stem(path), find_transcript_recording(path))
    utterances = read_tier_utterances(path, recording_utterance, tier_names, select_audio=False)
    if transcribed_utterances := [
        utterance for utterance in utterances if utterance.text or utterance.dialect_text
    ]:
        return transcribed_utterances
    raise HondarkiError("no tier contains a transcript. Select one with --tier.", path)


def format_annotated_eaf(
    path: Path, utterances: Sequence[Utterance], sentences: Sequence[Sentence], output_directory: Path | None
) -> str:
    """Return the file at `path` as EAF with annotation tiers added. There is one sentence per utterance."""
    sentences_by_speaker = defaultdict(list)
    for utterance, sentence in zip(utterances, sentences, strict=True):
        sentences_by_speaker[utterance.speaker].append(
            _TimedSentence(utterance.start or 0.0, utterance.end or 0.0, sentence)
        )
    tiers = [
        tier
        for speaker, speaker_sentences in sentences_by_speaker.items()
        for tier_suffix, tier_sentences in split_overlaps(speaker_sentences, speaker, bool(speaker))
        for tier in _build_speaker_tiers(speaker, tier_suffix, tier_sentences)
    ]
    if path.suffix.lower() == ".eaf":
        return format_eaf(tiers, utterances[0].audio, path, output_directory)
    return format_eaf(
        [*_convert_textgrid_tiers(path, tiers), *tiers], utterances[0].audio, None, output_directory
    )


def _convert_textgrid_tiers(path: Path, added_tiers: Sequence[Tier]) -> Iterator[Tier]:
    """Yield the TextGrid's interval tiers under unique, non-empty names, as ELAN requires."""
    from hondarki_asr.tiers.textgrid import read_point_tier_names, read_textgrid

    warn_with_names(f"{path}: point tiers, which ELAN does not support, omitted", read_point_tier_names(path))
    used_names = {"", *(tier.name for tier in added_tiers)}
    for tier in read_textgrid(path):
        used_names.add(unique_name := allocate_tier_names([tier.name], used_names)[tier.name])
        yield tier._replace(name=unique_name)


def _build_speaker_tiers(
    speaker: str, tier_suffix: str, timed_sentences: Sequence[_TimedSentence]
) -> Iterator[Tier]:
    yield Tier(
        f"ref{tier_suffix}",
        [Interval(start, end, sentence.id) for start, end, sentence in timed_sentences],
        speaker,
    )
    # Tokens are untimed. Equal subdivisions only let the writer find each token's parent interval.
    timed_words = [
        (
            start + (end - start) * index / len(sentence.words),
            start + (end - start) * (index + 1) / len(sentence.words),
            word,
        )
        for start, end, sentence in timed_sentences
        for index, word in enumerate(sentence.words)
    ]
    yield Tier(
        f"token{tier_suffix}",
        [Interval(start, end, word.form) for start, end, word in timed_words],
        speaker,
        f"ref{tier_suffix}",
        "parts",
    )
    for tier_name, format_label in _TIER_FORMATTERS.items():
        if intervals := [
            Interval(start, end, label) for start, end, word in timed_words if (label := format_label(word))
        ]:
            yield Tier(tier_name + tier_suffix, intervals, speaker, f"token{tier_suffix}", "same")
