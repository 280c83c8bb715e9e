"""Annotation inputs: encoding and delimiter variants, corrupt files, and size limits."""

import io
import json
import random
import shutil
import subprocess
import sys
import zipfile

import numpy as np
import pytest

import hondarki
from hondarki.annotation import pipeline
from hondarki.annotation.io import reader, storage
from hondarki.annotation.io.reader import read_annotated_sentences
from hondarki.annotation.mwe.matcher import read_safe_units
from tests.support import INJECTION_LABELS, TABLE_FILE_VARIANTS, TEXT_FILE_VARIANTS, fuzz_file, iter_mutations

CONLLU = """# sent_id = a
1\tIñaki\tIñaki\tPROPN\t_\tCase=Abs\t_\t_\t_\tNER=B-PER
2-3\teztator\t_\t_\t_\t_\t_\t_\t_\t_
2\tez\tez\tPART\t_\t_\t_\t_\t_\t_
3\tdator\tetorri\tVERB\t_\t_\t_\t_\t_\tSpaceAfter=No

1\tBai\tbai\tINTJ\t_\t_\t_\t_\t_\t_
"""
ENTITY_JSONL = '{"tokens": ["Iñaki", "dator"], "tags": ["B-PER", "O"]}\n{"tokens": ["Bai"], "tags": ["O"]}\n'
UNITS_TABLE = "form\tverb\tsafe\nmiña\tegin\tyes\nlan\tegin\tno\n"
CORPUS_TABLE = "id\taudio\ttext\na1\ta.wav\tIñaki, etorri!\n"
TEXT_BY_FILENAME = {
    "a.conllu": CONLLU,
    "a.jsonl": ENTITY_JSONL,
    "a.txt": "Iñaki dator.\nBai\n",
    "ids.txt": "a\tIñaki\nb\tbai\n",
}


def write_file(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


@pytest.mark.parametrize("encode_variant", TEXT_FILE_VARIANTS.values(), ids=TEXT_FILE_VARIANTS)
@pytest.mark.parametrize("filename", TEXT_BY_FILENAME)
def test_text_file_variants_parse_identically(filename, encode_variant, tmp_path):
    for read_sentences in [hondarki.annotate, *[read_annotated_sentences] * (not filename.endswith(".txt"))]:
        expected = read_sentences(write_file(tmp_path / filename, TEXT_BY_FILENAME[filename]))
        assert (
            read_sentences(write_file(tmp_path / filename, encode_variant(TEXT_BY_FILENAME[filename])))
            == expected
        )
        assert (len(expected), expected[0].words[0].form) == (2, "Iñaki")


@pytest.mark.parametrize("encode_variant", TABLE_FILE_VARIANTS.values(), ids=TABLE_FILE_VARIANTS)
def test_table_file_variants_parse_identically(encode_variant, tmp_path):
    assert read_safe_units(write_file(tmp_path / "a.csv", encode_variant(UNITS_TABLE))) == {"miña": {"egin"}}
    sentences = hondarki.annotate(write_file(tmp_path / "b.csv", encode_variant(CORPUS_TABLE)))
    assert [(sentence.id, sentence.text) for sentence in sentences] == [("a1", "Iñaki, etorri!")]


@pytest.mark.parametrize(
    ("filename", "text"),
    [
        ("a.tsv", "audio\tdialect_text\na.wav\tIñaki\n"),
        ("a.SRT", "1\n00:00:01,000 --> 00:00:02,000\n<i>Iñaki</i>\n"),
        ("a.jsonl", '{"tokens": ["In\\u0303aki\\t"], "tags": ["O"]}'),
    ],
)
def test_annotate_extracts_only_text_from_structured_files(filename, text, tmp_path):
    assert [sentence.text for sentence in hondarki.annotate(write_file(tmp_path / filename, text))] == [
        "Iñaki"
    ]


def test_malformed_first_conllu_row_is_rejected(tmp_path):
    with pytest.raises(hondarki.HondarkiError, match="line 2"):
        hondarki.annotate(write_file(tmp_path / "a.conllu", CONLLU.replace("\tPROPN", " PROPN")))


@pytest.mark.parametrize("label", INJECTION_LABELS)
def test_special_characters_round_trip_through_conllu(label):
    assert hondarki.annotate(str(hondarki.annotate(label, True)))[0].text == label


@pytest.mark.parametrize(
    ("filename", "expected_rejected_count"),
    [("a.conllu", 65), ("a.jsonl", 76), ("a.txt", 16), ("ids.txt", 18), ("a.tsv", 12)],
)
def test_fuzzed_text_raises_only_hondarki_error(filename, expected_rejected_count, tmp_path):
    path = write_file(tmp_path / filename, (TEXT_BY_FILENAME | {"a.tsv": CORPUS_TABLE})[filename])
    rejected_count = fuzz_file(path, lambda: str(hondarki.annotate(path, skip="dialect")).encode(), 100)
    assert rejected_count == pytest.approx(expected_rejected_count, rel=0.2)


def test_unit_with_multiword_form_is_rejected(tmp_path):
    with pytest.raises(hondarki.HondarkiError, match="line 2: the form is 'lan egin'"):
        read_safe_units(write_file(tmp_path / "a.tsv", "form\tverb\nlan egin\tegin\n"))


def test_fuzzed_units_table_raises_only_hondarki_error(tmp_path):
    path = write_file(tmp_path / "a.tsv", UNITS_TABLE)
    assert 100 < fuzz_file(path, lambda: read_safe_units(path)) < 145


def test_model_trained_on_fuzzed_data_loads(tmp_path):
    path = write_file(tmp_path / "a.conllu", CONLLU)

    def train_and_annotate():
        model_directory = hondarki.train_annotator(path, out=tmp_path / "model")
        assert hondarki.annotate("Iñaki ez dator. bai", model=model_directory, skip="dialect")

    assert 12 < fuzz_file(path, train_and_annotate, 25) < 20


@pytest.fixture(scope="module")
def trained_model_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("annotator")
    return hondarki.train_annotator(
        write_file(directory / "a.conllu", f"{CONLLU}\n" * 12), out=directory / "model"
    )


@pytest.fixture
def model_directory(trained_model_directory, tmp_path):
    return shutil.copytree(trained_model_directory, tmp_path / "model")


def is_model_rejected(model_directory):
    try:
        str(
            hondarki.annotate("Iñaki ez dator Bilbotik.\nbai iñaki", model=model_directory, skip="dialect")
        ).encode()
    except hondarki.HondarkiError:
        return True
    return False


def test_fuzzed_model_raises_only_hondarki_error(model_directory):
    assert not is_model_rejected(model_directory)
    for path in model_directory.iterdir():
        original_bytes = path.read_bytes()
        rejections = [
            is_model_rejected(write_file(path, mutated_bytes).parent)
            for mutated_bytes in iter_mutations(original_bytes, 15)
        ]
        assert sum(rejections) > 10
        write_file(path, original_bytes)


@pytest.mark.parametrize("filename", ["tagger.npz", "entities.npz"])
def test_valid_archive_with_fuzzed_json_raises_only_hondarki_error(model_directory, filename):
    with np.load(model_directory / filename) as npz_file:
        arrays = dict(npz_file)
    rng, rejected_count = random.Random(0), 0
    for _ in range(60):
        container = metadata = json.loads(arrays["json"].tobytes())
        key = rng.choice(list(container))
        while isinstance(child := container[key], dict | list) and child and rng.random() < 0.85:
            container, key = child, rng.choice(list(child) if isinstance(child, dict) else range(len(child)))
        container[key] = rng.choice([None, "", "a\tb", -1, 0, 1e999, [], {}, {"": 0}, "0", "\ud800"])
        np.savez(
            model_directory / filename,
            **arrays | {"json": np.frombuffer(json.dumps(metadata).encode(), np.uint8)},
        )
        rejected_count += is_model_rejected(model_directory)
    assert rejected_count > 44


def test_model_with_pickle_or_oversized_array_is_rejected(model_directory, monkeypatch):
    np.savez(model_directory / "tagger.npz", json=np.array([print], object))
    assert is_model_rejected(model_directory)
    header = {"descr": "<f8", "fortran_order": False, "shape": (1 << 50,)}
    np.lib.format.write_array_header_1_0(stream := io.BytesIO(), header)
    with zipfile.ZipFile(model_directory / "tagger.npz", "w") as archive:
        archive.writestr("json.npy", stream.getvalue())
    assert is_model_rejected(model_directory)
    monkeypatch.setattr(storage, "MAX_UNPACKED_BYTES", 10)
    with pytest.raises(hondarki.HondarkiError, match="may hold at most"):
        hondarki.annotate("bai", model=model_directory)


def test_limit_errors_report_limit(monkeypatch, tmp_path):
    monkeypatch.setattr(reader, "MAX_LINE_CHARACTERS", 20)
    monkeypatch.setattr(pipeline, "MAX_SENTENCE_WORDS", 4)
    for text, expected_message in (("bai " * 6, "at most 20 characters"), ("bai " * 5, "at most 4 tokens")):
        with pytest.raises(hondarki.HondarkiError, match=expected_message):
            hondarki.annotate(text)
    rows = "".join(f"1\ta\ta\tX\t_\tCase={index}\t_\t_\t_\t_\n" for index in range(101))
    with pytest.raises(hondarki.HondarkiError, match="101 case and verb labels"):
        hondarki.train_annotator(write_file(tmp_path / "a.conllu", rows), out=tmp_path / "m")


def test_annotate_refuses_to_overwrite_inputs(run_cli, model_directory, tmp_path):
    text_path, units_path = (
        write_file(tmp_path / "a.txt", "Bai."),
        write_file(tmp_path / "units.tsv", UNITS_TABLE),
    )
    for output_path in (text_path, units_path, model_directory / "entities.npz"):
        original_bytes = output_path.read_bytes()
        process = run_cli(
            "annotate", text_path, "--units", units_path, "--model", model_directory, "-o", output_path
        )
        assert (process.returncode, output_path.read_bytes()) == (2, original_bytes)
        assert "would overwrite" in process.stderr


def test_crfsuite_write_failure_raises_hondarki_error(tmp_path):
    pytest.importorskip("resource")
    script = """
import resource, signal
from hondarki import HondarkiError
from hondarki.annotation.crf import FeatureColumn, train_crf

signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
def train_weights():
    words = [str(index) for index in range(300)]
    crf = train_crf({"a": FeatureColumn(words)}, [3] * 100, list("ABC" * 100), algorithm="lbfgs")
    return crf.weights["a"].tolist()
expected = train_weights()
for max_file_bytes in range(0, 80_000, 1000):
    resource.setrlimit(resource.RLIMIT_FSIZE, (max_file_bytes, -1))
    try:
        print(train_weights() == expected)
    except HondarkiError:
        print("refused")
"""
    process = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False)
    assert (process.returncode, set(process.stdout.split())) == (0, {"refused", "True"}), process.stderr
