"""Groups utterances by speaker."""

from collections.abc import Iterable
from itertools import groupby
from operator import attrgetter

from hondarki_asr.corpus import Utterance

MAX_UTTERANCES_PER_GROUP = 200


def group_by_speaker(
    utterances: Iterable[Utterance], max_group_size: int = MAX_UTTERANCES_PER_GROUP
) -> list[list[Utterance]]:
    """Split each speaker's utterances into groups of near-equal size, at most `max_group_size` each."""
    groups = []
    for _, utterance_iterator in groupby(
        sorted(utterances, key=attrgetter("speaker")), key=attrgetter("speaker")
    ):
        speaker_utterances = list(utterance_iterator)
        utterance_count = len(speaker_utterances)
        group_count = -(-utterance_count // max_group_size)
        groups += [
            speaker_utterances[
                index * utterance_count // group_count : (index + 1) * utterance_count // group_count
            ]
            for index in range(group_count)
        ]
    return groups
