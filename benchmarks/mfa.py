"""Train and run the Montreal Forced Aligner with Hondarki's dictionary: python benchmarks/mfa.py [sampa|ipa]

Requires `mfa` on PATH. The demo corpus is synthetic, so this tests file compatibility, not dialect accuracy.
"""

import os
import subprocess
import sys
import tempfile
import wave
from pathlib import Path

import numpy as np

import hondarki
from hondarki_asr.corpus import read_corpus, read_utterance_samples
from hondarki_asr.tiers.textgrid import read_textgrid
from hondarki_common.files import get_bundled_path

SAMPLE_RATE = 16_000
MONOPHONE_CONFIG = "training:\n  - monophone:\n      num_iterations: 15\n      max_gaussians: 600\n"
TOKENIZATION_TEST_TEXT = (
    "Gaur, EAJk 1936ko etxea ikusi du XVI. mendean: %20 eta 3,5 kilo, 1.500 euro, 10:30ean. "
    "Hitz-joko bat: D’Artagnan eta García-ren «ETA» 2024/03/08an, 3. maila, II.a, Iñaki."
)


def write_clip(path_prefix: Path, samples: np.ndarray, text: str) -> None:
    path_prefix.parent.mkdir(parents=True, exist_ok=True)
    with wave.open(f"{path_prefix}.wav", "wb") as stream:
        stream.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        stream.writeframes((samples * (20_000 / np.abs(samples).max())).astype("<i2").tobytes())
    Path(f"{path_prefix}.lab").write_text(text, "utf-8")


def main(phone_set: str = "sampa") -> None:
    demo_directory = get_bundled_path("demo", "corpus")
    western_utterances = [
        utterance
        for utterance in read_corpus(demo_directory / "test.tsv")
        if utterance.dialect_text != utterance.text
    ][::2]
    with tempfile.TemporaryDirectory() as temporary_directory:
        os.chdir(temporary_directory)
        utterances = read_corpus(demo_directory / "train.tsv") + western_utterances
        for utterance in utterances:
            write_clip(
                Path("corpus", utterance.speaker, utterance.id),
                read_utterance_samples(utterance, SAMPLE_RATE),
                utterance.text.capitalize() + ".",
            )
        # The audio does not match the text: this clip tests only MFA's tokenization and dictionary lookup.
        placeholder_samples = np.concatenate(
            [read_utterance_samples(utterance, SAMPLE_RATE) for utterance in utterances[:12]]
        )
        write_clip(
            Path("corpus", "tokenization", "tokenization"), placeholder_samples, TOKENIZATION_TEST_TEXT
        )
        hondarki.write_lexicon("corpus", "western.dict", "mfa", phone_set)
        Path("config.yaml").write_text(MONOPHONE_CONFIG)
        command = (
            "mfa train corpus western.dict model.zip --output_directory aligned --config_path config.yaml"
        )
        options = "--num_jobs 1 --no_use_mp --beam 100 --retry_beam 1000"
        subprocess.run(f"{command} {options}".split(), check=True, env=os.environ | {"MFA_ROOT_DIR": "mfa"})
        report_alignments(western_utterances, len(utterances) + 1, phone_set)


def report_alignments(western_utterances: list, clip_count: int, phone_set: str) -> None:
    alignments = {
        path.stem: {
            tier.name: [interval.label for interval in tier.intervals if interval.label]
            for tier in read_textgrid(path)
        }
        for path in Path("aligned").rglob("*.TextGrid")
    }
    oov_count = sum(alignment["phones"].count("spn") for alignment in alignments.values())
    print(f"{len(alignments)} of {clip_count} clips aligned, with {oov_count} unknown words")
    print("Tokenization test transcript:", *alignments["tokenization"]["words"])
    dialect_words = [utterance.dialect_text for utterance in western_utterances]
    hondarki.write_lexicon(dialect_words, "reference.dict", "mfa", phone_set, area="standard")
    entries = map(str.split, Path("reference.dict").read_text("utf-8").splitlines())
    reference_pronunciations = {(word, *phones) for word, _, *phones in entries}
    correct_count = sum(
        (utterance.dialect_text, *alignments[utterance.id]["phones"]) in reference_pronunciations
        for utterance in western_utterances
        if utterance.id in alignments
    )
    print(
        f"MFA selected the reference variant for {correct_count} of {len(western_utterances)} western words"
    )
    assert len(alignments) == clip_count and not oov_count


if __name__ == "__main__":
    main(*sys.argv[1:])
