"""The recording name and channel that a transcript's times refer to, as NIST's formats identify them."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from hondarki_asr.corpus import Utterance
from hondarki_asr.corpus.directory import derive_recording_ids
from hondarki_asr.recognition.results import Transcript


def assign_recordings(transcripts: Sequence[Transcript], utterances: Sequence[Utterance]) -> None:
    """Set the `recording` and `channel` of each transcript from the utterance at the same index."""
    for transcript, utterance, name in zip(
        transcripts, utterances, _derive_recording_names(utterances), strict=True
    ):
        transcript.recording, transcript.channel = name, utterance.channel_name


def _derive_recording_names(utterances: Sequence[Utterance]) -> list[str]:
    utterance_counts = Counter(utterance.audio for utterance in utterances if utterance.audio)
    names_by_audio = dict(zip(utterance_counts, derive_recording_ids(list(utterance_counts)), strict=True))
    # Two Kaldi directories may use one recording id for different files.
    audio_by_recording = defaultdict(set)
    for utterance in utterances:
        audio_by_recording[utterance.recording].add(utterance.audio)

    def derive_name(utterance: Utterance) -> str:
        if utterance.nist_file:
            return utterance.nist_file
        if not utterance.audio or (utterance.recording and len(audio_by_recording[utterance.recording]) == 1):
            return utterance.recording or utterance.id
        is_segment = utterance.start is not None or utterance.end or utterance_counts[utterance.audio] > 1
        return names_by_audio[utterance.audio] if is_segment else utterance.id

    return list(map(derive_name, utterances))
