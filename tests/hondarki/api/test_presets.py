"""The bundled `fast` preset, through the API and the CLI. Its encoder is downloaded on first use."""

import ctypes.util
import json

import numpy as np
import pytest

import hondarki
from hondarki_asr.audio import augment, tts, write_wav
from hondarki_lexicon.phonology.g2p import pronounce_word
from tests.support import require_encoder

SENTENCES = ["gaur mendia ederra da", "etxea handia da", "laguna gaur etorri da"]


@pytest.fixture(scope="module")
def input_directory(tmp_path_factory):
    """Return a directory with synthetic speech in a held-out voice, and a small LM that compiles quickly."""
    if not ctypes.util.find_library("espeak-ng"):
        pytest.skip("needs espeak-ng")
    require_encoder("openai/whisper-small")
    directory = tmp_path_factory.mktemp("presets")
    (directory / "text.txt").write_text(
        "\n".join([*SENTENCES, "bai ez bihar zure nire liburua mahaia sorgina kalea"])
    )
    hondarki.lm(directory / "text.txt", out=directory / "lm.arpa")
    for recording_id, text in {"west": "gaur mendidxe ederra da", "name": "gaur olatzegi etorri da"}.items():
        samples = tts.synthesize_speech(
            [pronounce_word(word) for word in text.split()], tts.Voice("unseen", "m2")
        )
        write_wav(directory / f"{recording_id}.wav", np.pad(samples, (32000, 8000)), 16000)
    write_wav(directory / "noise.wav", 0.1 * augment.generate_noise(80_000, np.random.default_rng(0)), 16000)
    return directory


def test_dialect_speech_yields_standard_and_dialect_forms(input_directory, run_cli):
    (input_directory / "empty.wav").touch()
    audio_paths = [input_directory / f"{recording_id}.wav" for recording_id in ("west", "empty", "noise")]
    process = run_cli(
        "transcribe",
        *audio_paths,
        "--model",
        "fast",
        "--lm",
        input_directory / "lm.arpa",
        "--nbest",
        2,
        "-o",
        input_directory / "out.json",
    )
    western_transcript, empty_transcript, noise_transcript = json.loads(
        (input_directory / "out.json").read_bytes()
    )["transcripts"]
    assert process.returncode == 1
    assert (western_transcript["text"], noise_transcript["text"]) == (SENTENCES[0], "")
    assert "empty" in empty_transcript["error"]
    assert western_transcript["words"][1]["dialect"] == "mendidxe"
    assert western_transcript["words"][0]["start"] == pytest.approx(2.0, abs=0.15)
    assert all(0.95 < word["confidence"] <= 1 for word in western_transcript["words"])
    assert western_transcript["alternatives"][0][0]["text"] == SENTENCES[0]


def test_extra_word_is_recognized_without_retraining(input_directory):
    (input_directory / "names.txt").write_text("Olatzegi\n")
    (hypothesis,) = hondarki.transcribe(
        input_directory / "name.wav",
        model="fast",
        lm=input_directory / "lm.arpa",
        extra_words=input_directory / "names.txt",
    )
    assert hypothesis.text == "gaur Olatzegi etorri da"


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [
        ({"format": "srt"}, "subtitles are for one recording"),
        ({"format": "str"}, "nearest is 'srt'"),
        ({"channel": 0}, "first channel is 1"),
        ({"out": ".", "format": "text"}, "this is a directory"),
    ],
)
def test_invalid_options_are_rejected_before_decoding(input_directory, options, expected_message):
    with pytest.raises(hondarki.HondarkiError, match=expected_message):
        hondarki.transcribe(input_directory / "west.wav", input_directory / "name.wav", **options)
