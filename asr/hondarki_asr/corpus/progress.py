"""Progress and error reporting for jobs that process many recordings."""

from collections.abc import Callable, Iterable

from hondarki_asr.audio import read_audio_info
from hondarki_asr.corpus import Utterance
from hondarki_common.errors import logger, warn_with_names


class UtteranceProgress:
    """Reports progress in units of one utterance, with fractional updates within long utterances."""

    def __init__(self, on_progress: Callable[[float], None] | None = None) -> None:
        self._on_progress = on_progress
        self._reported_fractions: dict[str, float] = {}

    def update_position(self, utterance: Utterance, position_seconds: float) -> None:
        if self._on_progress and position_seconds > (start_seconds := utterance.start or 0.0) + 10:
            end_seconds = utterance.end or (
                utterance.audio and read_audio_info(utterance.audio).duration_seconds
            )
            self.update_fraction(
                utterance.id,
                min((position_seconds - start_seconds) / (end_seconds - start_seconds), 1)
                if end_seconds and end_seconds > start_seconds
                else 0,
            )

    def update_fraction(self, utterance_id: str, fraction: float = 1) -> None:
        if self._on_progress:
            self._on_progress(fraction - self._reported_fractions.get(utterance_id, 0))
            self._reported_fractions[utterance_id] = fraction


def report_unreadable_recordings(errors: Iterable[tuple[str, str | None]]) -> list[str]:
    """Log the errors of (utterance id, error) pairs and a summary. Return the ids that have an error."""
    error_by_id = {utterance_id: error for utterance_id, error in errors if error}
    for error in dict.fromkeys(error_by_id.values()):
        logger.warning("%s", error)
    warn_with_names("Recordings that could not be read", list(error_by_id))
    return list(error_by_id)
