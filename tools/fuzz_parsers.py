"""Coverage-guided mutation fuzzing of the parsers. A failure is a timeout, or any error but HondarkiError.

Usage: python -m tools.fuzz_parsers [--minutes 10] [--out DIR] [PARSER...]
"""

import argparse
import faulthandler
import io
import logging
import random
import resource
import signal
import sys
import tempfile
import time
import traceback
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

from hondarki_asr.audio import read_audio, read_audio_info
from hondarki_asr.corpus import Utterance
from hondarki_asr.corpus.tier_import import read_tier_utterances
from hondarki_asr.tiers.elan_writer import format_eaf
from hondarki_asr.tiers.subtitles import read_subtitle_lines
from hondarki_asr.tiers.textgrid import format_textgrid, read_textgrid
from hondarki_asr.tiers.types import Interval, Tier
from hondarki_common.errors import HondarkiError
from hondarki_lexicon.builder import build_lexicon
from hondarki_lexicon.ngram import read_arpa
from hondarki_lexicon.text.speech import tokenize_speech
from tests.fixtures.tier_documents import ELAN, SHORT
from tests.support import iter_mutations

TIMEOUT_SECONDS = 10
MAX_INPUT_BYTES = 50_000
MAX_ADDRESS_SPACE_BYTES = 8 << 30
TIERS = [
    Tier(
        "A_phrase-txt-eu",
        [Interval(1.5, 2.0, "A: I\\n~aki [barreak]"), Interval(2.0, 3.0, "%ignore%")],
        "Ane",
    ),
    Tier("words", [Interval(1.5, 1.8, "bai"), Interval(1.8, 2.0, "ez")], "Ane", "A_phrase-txt-eu"),
]
SRT = (
    "1\n00:00:00,500 --> 00:00:02,000\n[SPEAKER_00]: <i>Egia</i> esan\n\n"
    "2\n00:00:02,000 --> 00:00:04,000\n[SPEAKER_00]: <i>Egia</i> esan\n{\\an8}- Ane: ba&ntilde;a (barreak)\n"
)
VTT = (
    "WEBVTT\n\nNOTE oharra\n\nSTYLE\n::cue {color: red}\n\ncue-1\n00:01.000 --> 00:02.000 align:start\n"
    "<v Ane>bai<00:00:01.500><c> ez</c>\n\n00:02.000 --> 00:02.010\nbai ez\n\n"
    "00:02.010 --> 01:00:03.000\nbai ez\nagian"
)
ARPA = (
    "a comment\n\\data\\\nngram 1=4\nngram 2=3\nngram 3=1\n\n\\1-grams:\n-99\t<s>\t-0.3\n-0.5\t</s>\n"
    "-0.6\tbai\t-0.2\n-0.7\t+a\t-0.1\n\n\\2-grams:\n-0.2\t<s> bai\t-0.1\n-0.3\tbai +a\n-0.1\t+a </s>\n\n"
    "\\3-grams:\n-0.1\t<s> bai +a\n\n\\end\\\n"
)
RULES = """format: 1
name: Portua
base: Bermeo
classes: {Stop: p t k}
weights: {sibilants-merge: 1}
rules:
  - {name: f-as-p, applies_to: stem, change: "f -> p", probability: 0.7, examples: [kafe -> kape]}
  - name: own
    applies_to: [stem, ending]
    change: ["{a e} -> {e i} / High C* + _ !{i u} | (h) Stop _ #", "0 -> b / u _ V"]
    areas: {A: 1, other: 0.5}
    before: a-drops
contractions: [{name: joined, first: ez, probability: 0.5, joins: {z d: z t}}]
vocabulary: [{name: group, synonyms: true, words: {txalupa/noun: {batela: 0.8}}}]
forms: {agur: {adio: 0.5}}
"""


class Target(NamedTuple):
    suffix: str
    seeds: list[bytes]
    parse: Callable[[Path], object]


def encode_wav(**options) -> bytes:
    samples = np.sin(np.arange(120) / 3)[:, None] * [0.5, -0.4]
    soundfile.write(stream := io.BytesIO(), samples, 8000, **options)
    return stream.getvalue()


def parse_tier_file(path: Path) -> None:
    read_tier_utterances(path, Utterance("tape", path.with_suffix(".wav")))
    if path.suffix == ".eaf":
        format_eaf(TIERS, path.with_suffix(".wav"), path, path.parent)
    else:
        read_textgrid(path)
        format_textgrid(TIERS, 3.0, path)


def parse_wav(path: Path) -> None:
    read_audio_info(path)
    assert np.isfinite(read_audio(path, 16000)).all()
    read_audio(path, 16000, 0.001, 0.002, 0)


def create_targets() -> dict[str, Target]:
    wav_seeds = [
        encode_wav(format=container, subtype=subtype)
        for container in ("WAV", "WAVEX", "RF64")
        for subtype in ("PCM_16", "PCM_24", "FLOAT")
    ]
    return {
        "elan": Target(".eaf", [ELAN.encode(), format_eaf(TIERS).encode()], parse_tier_file),
        "textgrid": Target(".TextGrid", [SHORT.encode(), format_textgrid(TIERS).encode()], parse_tier_file),
        "subtitles": Target(
            ".srt",
            [SRT.encode(), VTT.encode()],
            lambda path: [*map(tokenize_speech, read_subtitle_lines(path))],
        ),
        "arpa": Target(
            ".arpa", [ARPA.encode()], lambda path: read_arpa(path).compute_sentence_costs(["bai", "+a"])
        ),
        "rules": Target(
            ".yaml", [RULES.encode()], lambda path: build_lexicon(["kafea", "eskua"], rules=path)
        ),
        "wav": Target(".wav", wav_seeds, parse_wav),
    }


def mutate_input(data: bytes, other_data: bytes, rng: random.Random) -> bytes:
    if rng.random() < 0.6 and not data.startswith((b"RIFF", b"RF64")):
        return next(iter_mutations(data, 1, rng.getrandbits(32)))
    # The WAV header is in the first bytes.
    offset = rng.randrange(min(len(data), rng.choice([120, MAX_INPUT_BYTES])) + 1)
    source_offset, length = rng.randrange(len(other_data) + 1), rng.choice([1, 1, 2, 4, 4, 8, 40])
    source_chunk = other_data[source_offset : source_offset + length]
    replacement = rng.choice(
        [rng.randbytes(length), b"\0" * length, b"\xff" * length, b"", source_chunk, source_chunk * 500]
    )
    return data[:offset] + replacement + data[offset + length :] * (rng.random() < 0.95)


def raise_timeout(*_) -> None:
    raise TimeoutError


def fuzz_target(name: str, target: Target, seconds: float, output_directory: Path) -> int:
    """Fuzz for `seconds` of CPU time, save one input per distinct failure, and return their count."""
    covered_lines = set()

    def record_line(code, line_number):
        if "hondarki_" in code.co_filename:
            covered_lines.add((code, line_number))
        return sys.monitoring.DISABLE

    sys.monitoring.register_callback(sys.monitoring.COVERAGE_ID, sys.monitoring.events.LINE, record_line)
    sys.monitoring.restart_events()
    rng, corpus, failures, run_count, rejection_count = random.Random(0), list(target.seeds), set(), 0, 0
    path, end_time = Path(tempfile.mkdtemp(), "tape" + target.suffix), time.process_time() + seconds
    for data in target.seeds:
        path.write_bytes(data)
        target.parse(path)
    while time.process_time() < end_time:
        data = mutate_input(rng.choice(rng.choice([corpus, target.seeds])), rng.choice(corpus), rng)
        path.write_bytes(data := data[:MAX_INPUT_BYTES])
        line_count, run_count = len(covered_lines), run_count + 1
        signal.setitimer(signal.ITIMER_PROF, TIMEOUT_SECONDS)
        try:
            target.parse(path)
        except HondarkiError:
            rejection_count += 1
        except Exception as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            if (failure := (type(error), frame.filename, frame.lineno)) not in failures:
                failures.add(failure)
                (failure_path := output_directory / f"{name}-{len(failures)}{target.suffix}").write_bytes(
                    data
                )
                print(failure_path, *traceback.format_exception(error, limit=-4), sep="\n", flush=True)
            continue
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
        if len(covered_lines) > line_count:
            corpus.append(data)
    print(
        f"{name}: {run_count} inputs, {rejection_count} rejected, {len(failures)} distinct failures",
        flush=True,
    )
    return len(failures)


def main() -> None:
    targets = create_targets()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parsers", nargs="*", choices=targets)
    parser.add_argument("--minutes", type=float, default=10, help="CPU time for each parser.")
    parser.add_argument("--out", type=Path, default=Path(), help="The directory for failing inputs.")
    options = parser.parse_args()
    faulthandler.enable()
    logging.disable()
    warnings.simplefilter("error", RuntimeWarning)
    resource.setrlimit(resource.RLIMIT_AS, (MAX_ADDRESS_SPACE_BYTES,) * 2)
    signal.signal(signal.SIGPROF, raise_timeout)
    sys.monitoring.use_tool_id(sys.monitoring.COVERAGE_ID, "fuzz_parsers")
    sys.monitoring.set_events(sys.monitoring.COVERAGE_ID, sys.monitoring.events.LINE)
    failure_counts = [
        fuzz_target(name, targets[name], 60 * options.minutes, options.out)
        for name in options.parsers or targets
    ]
    sys.exit(any(failure_counts))


if __name__ == "__main__":
    main()
