import kaldi_native_fbank as knf
import numpy as np
import pytest

import hondarki
from hondarki import HondarkiError
from hondarki_asr.audio import resample_audio, write_wav
from hondarki_asr.corpus import Utterance
from hondarki_asr.corpus.kaldi_io import read_matrix
from hondarki_asr.features.frontend import MAX_SEGMENT_FRAMES, FeatureConfig, select_feature_config
from hondarki_asr.features.mfcc import build_delta_matrix, compute_mfcc, splice_frames, stream_mfcc
from tests.asr.audio.test_reader import encode_audio
from tests.support import fuzz_file


def generate_noise(duration_seconds, sample_rate, amplitude=0.1):
    return (amplitude * np.random.default_rng(0).standard_normal(int(duration_seconds * sample_rate))).astype(
        np.float32
    )


@pytest.mark.parametrize("sample_rate", [8000, 16000, 22050])
def test_mfcc_matches_kaldi(sample_rate):
    samples = generate_noise(0.5, sample_rate) + 0.05
    options = knf.MfccOptions()
    options.frame_opts.samp_freq, options.frame_opts.dither, options.use_energy = sample_rate, 0, False
    kaldi_extractor = knf.OnlineMfcc(options)
    kaldi_extractor.accept_waveform(sample_rate, (samples * 32768).tolist())
    kaldi_extractor.input_finished()
    expected = [kaldi_extractor.get_frame(index) for index in range(kaldi_extractor.num_frames_ready)]
    np.testing.assert_allclose(compute_mfcc(samples, sample_rate), expected, atol=0.01)


def test_streamed_mfcc_matches_batch_mfcc():
    samples = generate_noise(1, 8000)
    streamed_mfcc = np.concatenate(list(stream_mfcc(np.split(samples, [7, 150, 1234, 1240, 5000]), 8000)))
    np.testing.assert_allclose(streamed_mfcc, compute_mfcc(samples, 8000), atol=1e-3)


def test_deltas_match_parabola_derivatives():
    times = np.arange(20, dtype=np.float32)[:, None]
    np.testing.assert_allclose((splice_frames(times**2) @ build_delta_matrix(1))[10], [100, 20, 2], atol=1e-4)


def test_segmentation_splits_at_pauses_and_drops_stationary_noise(tmp_path):
    samples = generate_noise(100, 8000) * (1.1 + np.sin(np.arange(800_000) / 300)).astype(np.float32)
    for pause_start_seconds in (20, 45):
        samples[pause_start_seconds * 8000 : pause_start_seconds * 8000 + 2400] = 0
    samples[60 * 8000 :] = generate_noise(40, 8000, 0.001)
    write_wav(tmp_path / "long.wav", samples, 8000)
    segments = list(FeatureConfig(8000).iter_speech_segments(Utterance("long", tmp_path / "long.wav")))
    assert [start_frame for start_frame, _ in segments] == pytest.approx([0, 2014, 4514], abs=5)
    assert max(len(cepstra) for _, cepstra in segments) <= MAX_SEGMENT_FRAMES


@pytest.mark.parametrize(
    ("extension", "codec"), [("wav", "pcm_s16le"), ("opus", "libopus"), ("flac", "flac")]
)
@pytest.mark.parametrize(
    ("source_rates", "expected_rate"), [((8000, 8000, 16000), 8000), ((8000, 16000, 16000), 16000)]
)
def test_sample_rate_matches_majority_bandwidth(extension, codec, source_rates, expected_rate, tmp_path):
    paths = [
        encode_audio(
            tmp_path / f"{index}.{extension}",
            codec,
            48000,
            [resample_audio(generate_noise(1, source_rate), source_rate, 48000)],
        )
        for index, source_rate in enumerate(source_rates)
    ]
    assert select_feature_config([Utterance(path.stem, path) for path in paths]).rate == expected_rate


@pytest.mark.parametrize("stored_rate", [8000, 16000])
@pytest.mark.parametrize(
    ("narrowband_seconds", "wideband_seconds", "expected_rate"),
    [([1], [1] * 4, 16000), ([0.3] * 6, [2] * 2, 16000), ([1] * 3, [1] * 2, 8000), ([6], [1] * 3, 8000)],
)
def test_sample_rate_follows_most_of_the_duration(
    stored_rate, narrowband_seconds, wideband_seconds, expected_rate, tmp_path
):
    recordings = [
        *(
            (resample_audio(generate_noise(seconds, 8000), 8000, stored_rate), stored_rate)
            for seconds in narrowband_seconds
        ),
        *((generate_noise(seconds, 16000), 16000) for seconds in wideband_seconds),
    ]
    utterances = [Utterance("missing", tmp_path / "missing.wav")]
    for index, (samples, sample_rate) in enumerate(recordings):
        write_wav(path := tmp_path / f"{index}.wav", samples, sample_rate)
        utterances.append(Utterance(path.stem, path, speaker=path.stem))
    assert select_feature_config(utterances).rate == expected_rate


def test_archive_stores_normalized_features_under_non_ascii_key(tmp_path):
    write_wav(tmp_path / "iñaki.wav", generate_noise(1, 16000), 16000)
    (tmp_path / "corrupt.wav").write_bytes(b"no audio")
    assert hondarki.features(tmp_path / "iñaki.wav", tmp_path / "corrupt.wav", out=tmp_path / "out") == [
        "corrupt"
    ]
    key, location = (tmp_path / "out/feats.scp").read_text(encoding="utf-8").split()
    features = read_matrix(location)
    assert (key, features.shape) == ("iñaki", (98, 39))
    np.testing.assert_allclose(features[:, :13].mean(axis=0), 0, atol=1e-3)


@pytest.mark.parametrize(
    "archive_bytes", [b"", b"key \0BFM \4\xff\xff\xff\x7f\4\xff\xff\xff\x7f", b"key text"]
)
def test_corrupt_archive_raises_hondarki_error(tmp_path, archive_bytes):
    (tmp_path / "feats.ark").write_bytes(archive_bytes)
    with pytest.raises(HondarkiError, match="no readable matrix"):
        read_matrix(f"{tmp_path}/feats.ark:4")


# Kaldi's `copy-feats --compress` output for the integers -2 to 6 and their squares, per compression method.
COMPRESSED_MATRICES_HEX = [
    "0042434d20000000c00000184209000000020000000000790d6c28e535790d36144379ffff0020406080a0c0dfff5a40"
    "00405a84c0dcff",
    "0042434d3220000000c000001842090000000200000000006c28bd063614790d790d36143614f21a6c28af211b4a6c28"
    "4379282fe4b5e535ffff",
    "0042434d3320000000c0000018420900000002000000002807140d0d14141b28224a28792fb536ff",
]


@pytest.mark.parametrize("matrix_hex", COMPRESSED_MATRICES_HEX)
def test_compressed_matrices_are_decoded_and_validated(tmp_path, matrix_hex):
    (path := tmp_path / "feats.ark").write_bytes(bytes.fromhex(matrix_hex))
    np.testing.assert_allclose(
        read_matrix(str(path)), [(value, value * value) for value in range(-2, 7)], atol=0.2
    )
    assert fuzz_file(path, lambda: read_matrix(str(path))) >= 118
