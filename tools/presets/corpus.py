"""Write the presets' training clips and phone labels as a corpus."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import speech

from hondarki_asr.audio import augment, write_wav
from hondarki_asr.segmentation.vad import VAD_SAMPLE_RATE
from hondarki_common.files import write_text


def _iter_source_clips(source: str, data_directory: Path, rng: np.random.Generator) -> Iterator[speech.Clip]:
    source_type, _, language = source.partition(":")
    return {
        "common_voice": lambda: speech.iter_common_voice_clips(data_directory, language),
        "asterisk": lambda: speech.iter_asterisk_clips(language, rng),
        "espeak": lambda: speech.iter_espeak_clips(data_directory, rng),
        "festival": lambda: speech.iter_festival_clips(data_directory, rng),
        "no_speech": lambda: speech.iter_non_speech_clips(rng),
    }[source_type]()


def write_subset(subset_name: str, subset_config: dict, data_directory: Path, output_directory: Path) -> Path:
    """Write one entry of the recipe's `speech` section unless its table exists. Return the table's path."""
    table_path = output_directory / subset_name / "corpus.tsv"
    if table_path.exists():
        return table_path
    table_path.parent.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(list(subset_name.encode()))
    background_tracks = speech.load_music()
    rows = ["id\taudio\ttext\tspeaker"]
    for source in subset_config["sources"]:
        total_seconds = 0.0
        for speaker, labels, samples in _iter_source_clips(source, data_directory, rng):
            if rng.random() < subset_config.get("spoiled", 0):
                samples = augment.augment_audio(samples, VAD_SAMPLE_RATE, rng, background_tracks)
            write_wav(table_path.with_name(f"{len(rows)}.wav"), samples, VAD_SAMPLE_RATE)
            rows.append(f"{subset_name}-{len(rows)}\t{len(rows)}.wav\t{' '.join(labels)}\t{speaker}")
            total_seconds += len(samples) / VAD_SAMPLE_RATE
            if total_seconds > 60 * subset_config.get("minutes_each", 60):
                break
        print(f"{subset_name}, {source}: {total_seconds / 60:.1f} min", flush=True)
    write_text(table_path, "\n".join(rows) + "\n")
    return table_path
