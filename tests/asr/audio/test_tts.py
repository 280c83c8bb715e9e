import ctypes.util
from itertools import combinations

import numpy as np
import pytest

from hondarki import HondarkiError
from hondarki_asr.audio import tts
from hondarki_asr.audio.tts import Voice, generate_voices, synthesize_speech
from hondarki_lexicon.phonology.phones import PHONES

requires_espeak = pytest.mark.skipif(not ctypes.util.find_library("espeak-ng"), reason="needs espeak-ng")
VOICE = Voice("plain", "m3")


def synthesize_phones(phones, voice=VOICE, seed=0):
    tts.reset_synthesizer()
    return synthesize_speech([phones.split()], voice, 16_000, seed)


def test_espeak_mapping_covers_phone_set():
    assert set(tts.ESPEAK_PHONES) == set(PHONES)
    with pytest.raises(HondarkiError, match="unknown phone 'q'"):
        synthesize_speech([["q"]], VOICE)


def test_voice_variants_are_disjoint_across_splits():
    variants_by_split = [
        {voice.variant for voice in generate_voices(split, 200, seed)}
        for seed, split in enumerate(tts.VOICE_VARIANTS_BY_SPLIT)
    ]
    assert all(
        first_variants.isdisjoint(second_variants)
        for first_variants, second_variants in combinations(variants_by_split, 2)
    )


@requires_espeak
def test_synthesis_is_deterministic_per_seed():
    for voice in generate_voices("test", 4):
        assert np.array_equal(
            synthesize_phones("m e n d i a", voice), synthesize_phones("m e n d i a", voice)
        )
    assert not np.array_equal(synthesize_phones("m e n d i a"), synthesize_phones("m e n d i a", seed=1))


@requires_espeak
def test_phones_have_distinct_waveforms():
    assert len({synthesize_phones(f"{phone} a").tobytes() for phone in PHONES}) == len(PHONES)


@requires_espeak
@pytest.mark.parametrize(("alveolar_phone", "palatal_phone"), [("n", "J"), ("l", "L")])
def test_consonant_after_i_is_not_implicitly_palatalized(alveolar_phone, palatal_phone):
    assert (
        abs(
            len(synthesize_phones(f"m i {alveolar_phone} a"))
            - len(synthesize_phones(f"m i {palatal_phone} a"))
        )
        > 100
    )


@requires_espeak
def test_sibilants_differ_in_articulation_and_voicing():
    def compute_frication_spectrum(phone):
        samples = synthesize_phones(f"a {phone} a")
        frames = np.lib.stride_tricks.sliding_window_view(samples, 512)[::64] * np.hanning(512)
        power_spectra = np.abs(np.fft.rfft(frames)) ** 2
        frication_spectrum = power_spectra[np.argmax(power_spectra[:, 140:].sum(axis=1))]
        return frication_spectrum / frication_spectrum.sum()

    spectra = {phone: compute_frication_spectrum(phone) for phone in ("s", "s`", "S", "Z")}
    frequencies_hz = np.fft.rfftfreq(512, 1 / 16_000)
    assert spectra["S"] @ frequencies_hz < spectra["s"] @ frequencies_hz - 1_000
    assert spectra["Z"][frequencies_hz < 500].sum() > 10 * spectra["S"][frequencies_hz < 500].sum()
    band_energies = {phone: spectrum[:256].reshape(16, -1).sum(axis=1) for phone, spectrum in spectra.items()}
    assert all(
        np.abs(band_energies[first_phone] - band_energies[second_phone]).sum() > 0.3
        for first_phone, second_phone in combinations(band_energies, 2)
    )
