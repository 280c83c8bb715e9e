"""Code that replaces a library, compared with that library. docs/architecture.md gives the reasons."""

import kaldi_io
import librosa
import numpy as np
import pytest
import soundfile
import torch
import torchaudio

from hondarki_asr.audio import augment, read_audio, write_wav
from hondarki_asr.corpus.kaldi_io import ArchiveEntry, read_matrix, write_archive
from hondarki_asr.encoders.whisper import compute_log_mel

SAMPLE_RATE = 16000


def generate_uniform(shape, seed=0):
    return np.random.default_rng(seed).uniform(-0.5, 0.5, shape).astype(np.float32)


def test_kaldi_io_reads_written_archive(tmp_path):
    matrices = {"first": generate_uniform((7, 13)), "second": generate_uniform((300, 39))}
    write_archive(
        (ArchiveEntry(key, matrix.shape, np.array_split(matrix, 3)) for key, matrix in matrices.items()),
        tmp_path,
    )
    np.testing.assert_equal(dict(kaldi_io.read_mat_scp(str(tmp_path / "feats.scp"))), matrices)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_archive_from_kaldi_io_is_read(tmp_path, dtype):
    matrix = generate_uniform((20, 13))
    kaldi_io.write_mat(str(tmp_path / "feats.ark"), matrix.astype(dtype), key="key")
    np.testing.assert_array_equal(read_matrix(f"{tmp_path}/feats.ark:{len('key ')}"), matrix)


@pytest.mark.parametrize("mel_bin_count", [80, 128])
def test_log_mel_matches_librosa(mel_bin_count):
    samples = generate_uniform(SAMPLE_RATE)
    power = librosa.feature.melspectrogram(
        y=samples, sr=SAMPLE_RATE, n_fft=400, hop_length=160, n_mels=mel_bin_count, pad_mode="reflect"
    )
    # Whisper drops the last frame, limits the range to 80 dB and rescales.
    expected = librosa.power_to_db(power[:, :-1], top_db=80) / 40 + 1
    np.testing.assert_allclose(compute_log_mel(samples, mel_bin_count), expected, atol=1e-3)


@pytest.mark.parametrize("container", ["WAV", "WAVEX"])
@pytest.mark.parametrize("channel_count", [1, 2, 3])
def test_wav_reader_matches_libsndfile(tmp_path, container, channel_count):
    path = tmp_path / "audio.wav"
    with soundfile.SoundFile(path, "w", SAMPLE_RATE, channel_count, "PCM_16", format=container) as stream:
        stream.title = "A metadata chunk"
        stream.write(generate_uniform((4001, channel_count)))
    expected, _ = soundfile.read(path, dtype="float32", always_2d=True)
    np.testing.assert_allclose(
        read_audio(path, SAMPLE_RATE, channel=channel_count - 1), expected[:, -1], atol=1e-7
    )


def test_libsndfile_reads_written_wav(tmp_path):
    samples = generate_uniform(4001)
    write_wav(tmp_path / "audio.wav", samples, SAMPLE_RATE)
    decoded_samples, sample_rate = soundfile.read(tmp_path / "audio.wav")
    assert sample_rate == SAMPLE_RATE
    np.testing.assert_allclose(decoded_samples, samples, atol=0.5 / 32768)


@pytest.mark.parametrize("snr_db", [-5.0, 10.0, 30.0])
def test_add_noise_matches_torchaudio(snr_db):
    samples = generate_uniform(SAMPLE_RATE)
    noise = augment.generate_noise(len(samples), np.random.default_rng(1))
    expected = torchaudio.functional.add_noise(
        torch.tensor(samples), torch.tensor(noise), torch.tensor(snr_db)
    )
    np.testing.assert_allclose(
        augment.add_noise(samples, snr_db, np.random.default_rng(1)), expected, atol=1e-5
    )


@pytest.mark.parametrize("factor", [0.9, 1.1])
def test_change_speed_matches_torchaudio(factor):
    # Well below the Nyquist frequency, where the two resampling filters agree.
    samples = librosa.chirp(fmin=100, fmax=3000, sr=SAMPLE_RATE, duration=1).astype(np.float32)
    expected, _ = torchaudio.functional.speed(torch.tensor(samples), SAMPLE_RATE, factor)
    actual = augment.change_speed(samples, factor, SAMPLE_RATE)
    assert len(actual) == pytest.approx(len(expected), abs=1)
    np.testing.assert_allclose(actual[100:14000], expected[100:14000], atol=0.01)
