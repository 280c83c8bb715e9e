"""Build data/demo/corpus: the `paper` recipe's synthetic corpora, downsized, as one Opus file per speaker.

Usage: python tools/build_demo_corpus.py
"""

import shutil
import tempfile
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import av
import numpy as np

from hondarki.experiments.synthetic import RecordingConfig, write_dialect_corpora, write_standard_corpus
from hondarki_asr.corpus import Utterance, read_corpus, read_utterance_samples, write_corpus
from hondarki_common.files import write_atomically

SAMPLE_RATE = RecordingConfig().sample_rate
BIT_RATE = 10_000


def concatenate_utterances(utterances: list[Utterance], output_path: Path) -> list[Utterance]:
    # Truncating to a multiple of 10 ms keeps the table's timestamps short and exact.
    clips = [
        clip[: len(clip) // 80 * 80]
        for clip in (read_utterance_samples(utterance, SAMPLE_RATE) for utterance in utterances)
    ]
    output_path.parent.mkdir(exist_ok=True)
    with av.open(str(output_path), "w", options={"fflags": "+bitexact"}) as container:
        stream = container.add_stream(
            "libopus", SAMPLE_RATE, {"application": "voip"}, layout="mono", bit_rate=BIT_RATE
        )
        frame = av.AudioFrame.from_ndarray(np.concatenate(clips)[None], "flt", "mono")
        frame.sample_rate, frame.pts = SAMPLE_RATE, 0
        container.mux([*stream.encode(frame), *stream.encode(None)])
    timestamps = (np.cumsum([0, *map(len, clips)]) / SAMPLE_RATE).tolist()
    return [
        replace(utterance, audio=output_path, start=start_seconds, end=end_seconds)
        for utterance, start_seconds, end_seconds in zip(utterances, timestamps, timestamps[1:], strict=False)
    ]


def main() -> None:
    with (
        tempfile.TemporaryDirectory() as temporary_directory,
        write_atomically(Path(__file__).parents[1] / "data/demo/corpus") as output_directory,
    ):
        write_standard_corpus(Path(temporary_directory), duration_minutes=22, voice_count=40)
        write_dialect_corpora(
            Path(temporary_directory),
            vocabulary_size=1_500,
            test_count=560,
            adaptation_count=960,
            dev_count=0,
        )
        output_directory.mkdir()
        shutil.copy(Path(temporary_directory, "words.txt"), output_directory)
        for table_path in Path(temporary_directory).glob("*.tsv"):
            speaker_groups = groupby(read_corpus(table_path), key=lambda utterance: utterance.speaker)
            concatenated_groups = [
                concatenate_utterances(
                    list(utterances), output_directory / table_path.stem / f"{speaker}.opus"
                )
                for speaker, utterances in speaker_groups
            ]
            write_corpus(
                output_directory / table_path.name,
                [utterance for group in concatenated_groups for utterance in group],
            )


if __name__ == "__main__":
    main()
