"""Export of corrections as a training corpus."""

from collections import Counter
from pathlib import Path

from hondarki.corrections.store import CorrectionStore
from hondarki_asr.corpus import Utterance, write_corpus
from hondarki_common.errors import HondarkiError
from hondarki_common.overwrite_guard import protect_inputs, register_input


def export_corrected_segments(store: CorrectionStore, output_path: Path) -> int:
    """Write the edited or checked segments to `output_path`, and return their count."""
    utterances = []
    segment_counts: Counter[str] = Counter()
    segments = store.list_segments()
    with protect_inputs(output_path):
        for input_path in {store.path, *(segment.audio for segment in segments)}:
            register_input(input_path)
    for segment in segments:
        segment_counts[segment.utterance] += 1
        standard_text, dialect_text = (
            " ".join(" ".join(getattr(word, field_name) for word in segment.texts or ()).split())
            for field_name in ("standard", "dialect")
        )
        if segment.status in ("edited", "checked") and (standard_text or dialect_text):
            segment_id = f"{segment.utterance}-{segment_counts[segment.utterance]:04}"
            utterances.append(
                Utterance(
                    segment_id,
                    segment.audio,
                    standard_text,
                    segment.speaker,
                    "",
                    dialect_text,
                    segment.start,
                    segment.end,
                    channel=segment.channel,
                )
            )
    if not utterances:
        raise HondarkiError("no segment has been edited or checked yet, so there is nothing to export.")
    write_corpus(output_path, utterances)
    return len(utterances)
