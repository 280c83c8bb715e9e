"""Corrupt or untrusted model directories and Kaldi archives either load or raise `HondarkiError`."""

import json
import shutil
import zipfile
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pytest

import hondarki
from hondarki import HondarkiError
from hondarki_asr.corpus import read_corpus
from hondarki_asr.corpus.kaldi_io import read_matrix
from hondarki_asr.models.store import load_model
from tests.support import fuzz_file

pytestmark = [
    pytest.mark.usefixtures("empty_working_directory"),
    pytest.mark.filterwarnings("error::RuntimeWarning"),
]

EDGE_CASE_VALUES = [None, True, -1, 0, 10**30, 1e-30, float("nan"), "", "x", [], [[]], {}, {"x": None}]


@pytest.fixture(params=["gmm", "neural"])
def transcribe_utterance(request, speech_directory, hmm_model):
    """Return a function that transcribes one utterance with the model in the directory "model"."""
    utterance = read_corpus(speech_directory / "control.tsv")[1]
    Path("words.txt").write_text(f"{utterance.text}\nzuhaitza\n")
    if request.param == "gmm":
        shutil.copytree(hmm_model, "model")
    else:
        from hondarki_asr.ctc.model import ArchitectureConfig, CtcModel
        from hondarki_asr.pronunciation.model import PronunciationModel

        architecture_config = ArchitectureConfig(None, width=8, blocks=1)
        CtcModel(architecture_config, "aeioubdgklmnprst", PronunciationModel()).save_model("model", {})
    return lambda: hondarki.transcribe(utterance.audio, model="model", words="words.txt", nbest=2, jobs=1)


def iter_key_paths(value, parent_keys=()):
    """Yield the key paths in a JSON `value`, visiting only the first item of a list or of a large dict."""
    yield parent_keys
    if isinstance(value, dict | list):
        keys = list(value) if isinstance(value, dict) else range(len(value))
        for key in keys if isinstance(value, dict) and len(keys) < 12 else keys[:1]:
            yield from iter_key_paths(value[key], (*parent_keys, key))


@pytest.mark.parametrize(
    ("transcribe_utterance", "file_name", "min_rejection_count"),
    [
        ("gmm", "model.json", 205),
        ("gmm", "pronunciation.json", 175),
        ("neural", "model.json", 305),
        ("neural", "pronunciation.json", 74),
    ],
    indirect=["transcribe_utterance"],
)
def test_edge_case_json_values_load_or_raise_hondarki_error(
    transcribe_utterance, file_name, min_rejection_count
):
    path, rejection_count = Path("model", file_name), 0
    original_json = path.read_text("utf-8")
    for key_path in iter_key_paths(json.loads(original_json)):
        for value in EDGE_CASE_VALUES if "provenance" not in key_path[:-1] else ():
            parent = root_container = [json.loads(original_json)]
            for key in (0, *key_path)[:-1]:
                parent = parent[key]
            parent[(0, *key_path)[-1]] = value
            path.write_text(json.dumps(root_container[0]))
            try:
                transcribe_utterance()
            except HondarkiError:
                rejection_count += 1
            except Exception as error:
                raise AssertionError(f"{value!r} at {key_path}") from error
    assert rejection_count >= min_rejection_count


@pytest.mark.parametrize(
    ("transcribe_utterance", "min_rejections_by_file"),
    [
        ("gmm", {"arrays.npz": 5, "model.json": 29, "pronunciation.json": 21}),
        ("neural", {"weights.safetensors": 5, "model.json": 31, "pronunciation.json": 29}),
    ],
    indirect=["transcribe_utterance"],
    ids=["gmm", "neural"],
)
def test_fuzzed_model_files_load_or_raise_hondarki_error(transcribe_utterance, min_rejections_by_file):
    for path in sorted(Path("model").iterdir()):
        if path.name != "rules.tsv":
            mutation_count = 40 if path.suffix == ".json" else 6
            rejection_count = fuzz_file(path, transcribe_utterance, mutation_count=mutation_count)
            assert rejection_count >= min_rejections_by_file[path.name], path.name


@pytest.mark.parametrize("transcribe_utterance", ["gmm"], indirect=True)
def test_mutated_arrays_load_or_raise_hondarki_error(transcribe_utterance):
    original_arrays, rejection_count = dict(np.load("model/arrays.npz")), 0
    mutations = [
        lambda array: array.astype(np.float64),
        lambda array: array.astype(np.uint8),
        lambda array: array.astype(np.complex64),
        lambda array: array.astype("S1"),
        lambda array: array[..., None],
        lambda array: array[..., :0],
        lambda array: array[1:],
        lambda array: array.flat[0],
        lambda array: -array,
        lambda array: array * 0,
        lambda array: array * np.float32("nan"),
    ]
    for array_name, array in original_arrays.items():
        for mutation_index, mutate_array in enumerate(mutations):
            with np.errstate(all="ignore"):
                np.savez("model/arrays.npz", **original_arrays | {array_name: mutate_array(array)})
            try:
                transcribe_utterance()
            except HondarkiError:
                rejection_count += 1
            except Exception as error:
                raise AssertionError(f"mutation {mutation_index} of array {array_name}") from error
    assert rejection_count > 9 * len(original_arrays)


class _PicklePayload:
    def __reduce__(self):
        return Path("executed").touch, ()


def test_load_model_does_not_unpickle_arrays(hmm_model):
    shutil.copytree(hmm_model, "model")
    np.savez(
        "model/arrays.npz",
        **dict(np.load(hmm_model / "arrays.npz")) | {"means": np.array([_PicklePayload()])},
    )
    with pytest.raises(HondarkiError, match="damaged"):
        load_model("model")
    assert not Path("executed").exists()


def test_oversized_arrays_and_deep_json_are_rejected(hmm_model, monkeypatch):
    shutil.copytree(hmm_model, "model")
    with zipfile.ZipFile("model/arrays.npz", "w") as archive, archive.open("means.npy", "w") as member:
        np.lib.format.write_array_header_1_0(
            member, {"descr": "<f8", "fortran_order": False, "shape": (10**15,)}
        )
    with pytest.raises(HondarkiError, match="damaged"):
        load_model("model")
    Path("model/model.json").write_text("[" * 10**6)
    with pytest.raises(HondarkiError, match=r"model\.json: this file is damaged"):
        load_model("model")
    monkeypatch.setattr("hondarki_asr.gmm.model.MAX_ARRAY_BYTES", 1000)
    with pytest.raises(HondarkiError, match="its arrays take over"):
        load_model(hmm_model)


def test_word_with_too_many_phones_is_rejected(speech_directory, hmm_model):
    audio_path = read_corpus(speech_directory / "control.tsv")[1].audio
    for phone_count in (498, 2000):
        Path("custom.dic").write_text(
            "".join(f"w{final_phone} {'a ' * phone_count}{final_phone}\n" for final_phone in "ae")
            + "bai b a i\n"
        )
        with nullcontext() if phone_count < 500 else pytest.raises(HondarkiError, match="phones"):
            hondarki.transcribe(audio_path, model=hmm_model, lexicon="custom.dic")


def test_fuzzed_kaldi_archive_loads_or_raises_hondarki_error(speech_directory):
    hondarki.features(read_corpus(speech_directory / "control.tsv")[1].audio, out="feats")
    location = Path("feats/feats.scp").read_text().split()[1]
    assert fuzz_file(Path("feats/feats.ark"), lambda: read_matrix(location)) > 135
