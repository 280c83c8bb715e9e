"""Inputs, outputs and imports of the text commands: lexicon, explain, normalize, learn and lm."""

import contextlib
import gzip
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import hondarki
from hondarki_common.tables import read_table
from hondarki_lexicon.formats import DICTIONARY_FORMATS, read_dictionary
from hondarki_lexicon.text.word_lists import read_lemmas, read_word_list
from tests.support import INJECTION_LABELS, TABLE_FILE_VARIANTS, TEXT_FILE_VARIANTS

TEXT = "Iñaki etxean dago.\nBai, etorri da.\n"
EXPECTED_WORDS = ["iñaki", "etxean", "dago", "bai", "etorri", "da"]
CORPUS_TABLE = "id\taudio\ttext\nu1\ta.wav\tIñaki etxean dago.\nu2\tb.wav\tBai, etorri da.\n"
ARPA = "\\data\\\nngram 1=3\n\\1-grams:\n-99 <s>\n-0.3 </s>\n-0.3 iñaki\n\\end\\\n"
PAIRS_TABLE = "western\tstandard\nbaña, mendixa\tbaina, mendia\netxie\tetxea\n"
RULES_YAML = "name: Añua\nbase: C\nforms:\n  agur: {año: 0.9}\n"
TEXTGRID = """File type = "ooTextFile"
Object class = "TextGrid"
0 2 <exists> 1
"IntervalTier" "Miren" 0 2 2
0 1 "Iñaki etxean dago."
1 2 "Bai, etorri da."
"""


def build_lm_vocabulary(path):
    return hondarki.lm(path).ngrams.vocabulary[3:]


def build_lexicon(path):
    return hondarki.lexicon(path, "standard")


READER_CASES = {
    "word list": (TABLE_FILE_VARIANTS, "word\tlemma\niruñan\tiruña\netxea\tetxe\n", read_word_list),
    "headerless word list": (
        {
            variant_name: encode_variant
            for variant_name, encode_variant in TABLE_FILE_VARIANTS.items()
            if variant_name != "header case"
        },
        "iruñan\netxea\nura\n",
        build_lexicon,
    ),
    "lemmas": (TABLE_FILE_VARIANTS, "lemma\tclass\nñabur\tnoun\nzapeatu\tloan\n", read_lemmas),
    "corpus for lexicon": (TABLE_FILE_VARIANTS, CORPUS_TABLE, build_lexicon),
    "corpus for lm": (TABLE_FILE_VARIANTS, CORPUS_TABLE, build_lm_vocabulary),
    "text for lm": (TEXT_FILE_VARIANTS, TEXT, build_lm_vocabulary),
    "words for lm": (
        TABLE_FILE_VARIANTS,
        "word\tclass\nñabur\tnoun\n",
        lambda path: hondarki.lm("t", words=path).sizes,
    ),
    "pairs": (TABLE_FILE_VARIANTS, PAIRS_TABLE, lambda path: read_table(path, ["western", "standard"])[0][1]),
    "rules": (TEXT_FILE_VARIANTS, RULES_YAML, lambda path: hondarki.lexicon(["agur"], rules=path)),
    "arpa": (TEXT_FILE_VARIANTS, ARPA, lambda path: hondarki.perplexity("t", path)),
    "tsv dictionary": (TABLE_FILE_VARIANTS, "word\tphones\tprobability\naño\ta J o\t0.5\n", read_dictionary),
    "other dictionaries": (TEXT_FILE_VARIANTS, "año 1.0 a J o\naño(2) 0.5 a n o\n", read_dictionary),
}


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_file("t", TEXT)


def write_file(filename, text):
    Path(filename).parent.mkdir(exist_ok=True)
    Path(filename).write_text(text, "utf-8")
    return filename


@pytest.mark.parametrize("input_type", READER_CASES)
def test_file_variants_parse_identically(input_type):
    variants, text, read_file = READER_CASES[input_type]
    path = Path(write_file("zerrenda ñ", text))
    expected = read_file(path)
    for variant_name, encode_variant in variants.items():
        path.write_bytes(encode_variant(text))
        assert read_file(path) == expected, variant_name


def test_nfd_input_is_normalized_to_nfc():
    assert list(hondarki.lexicon(["in\u0303aki"])) == [hondarki.explain("in\u0303aki").word] == ["iñaki"]
    assert hondarki.normalize("Ban\u0303a etorri zan.") == "Baina etorri zen."


@pytest.mark.parametrize(
    ("corpus_path", "text_by_filename"),
    [
        ("cv.tsv", {"cv.tsv": CORPUS_TABLE.replace("id\taudio\ttext", "client_id\tpath\tsentence")}),
        ("c", {"c/a.wav": "", "c/a.lab": "Iñaki etxean dago.", "c/b.wav": "", "c/b.txt": "Bai, etorri da."}),
        ("c", {"c/a.wav": "", "c/a.TextGrid": TEXTGRID}),
        ("a.TextGrid", {"a.TextGrid": TEXTGRID}),
        *(
            (
                filename,
                {"k/wav.scp": "u1 touch ran |\nu2 b.wav", "k/text": "u1 Iñaki etxean\nu2 dago bai etorri da"},
            )
            for filename in ("k", "k/text")
        ),
    ],
)
def test_corpus_formats_yield_transcript_words(corpus_path, text_by_filename):
    for filename, text in text_by_filename.items():
        write_file(filename, text)
    assert list(build_lexicon(corpus_path)) == EXPECTED_WORDS
    assert build_lm_vocabulary(corpus_path) == sorted(EXPECTED_WORDS)
    assert not Path("ran").exists()


@pytest.mark.parametrize("read_words", [build_lexicon, build_lm_vocabulary])
def test_corpus_table_without_text_column_is_rejected(read_words):
    with pytest.raises(hondarki.HondarkiError, match="lacks the column 'text'"):
        read_words(write_file("c.tsv", "id\taudio\nu1\ta.wav\n"))


def test_lm_vocabulary_excludes_ids_and_special_tokens():
    assert build_lm_vocabulary(
        write_file("a", "u1\tIñaki etxean dago.\nu2\t\nu3\tBai, etorri da.\n")
    ) == sorted(EXPECTED_WORDS)
    tagged_path = write_file("b", "<s> iñaki etxean <UNK> dago </s>\n<s> bai etorri da </s>\n")
    assert build_lm_vocabulary(tagged_path) == sorted(EXPECTED_WORDS)
    assert hondarki.lm(tagged_path, test=tagged_path).test[1:] == (7, 1, 2)


def test_lexicon_reads_vocabulary_from_arpa():
    hondarki.lm("t", out="m.arpa.gz", split=True)
    assert {"etxe", "+an", "dago"} <= set(build_lexicon("m.arpa.gz")) <= {*EXPECTED_WORDS, "etxe", "+an"}


def test_gzipped_arpa_is_reproducible():
    hondarki.lm("t", out="a.gz")
    model = hondarki.lm("t", out="b.gz")
    assert Path("a.gz").read_bytes() == Path("b.gz").read_bytes()
    assert gzip.decompress(Path("a.gz").read_bytes()).decode() == "".join(model.iter_arpa_chunks())


def test_formulas_are_escaped_and_markup_is_preserved():
    hondarki.write_lexicon(write_file("w", "\n".join([*INJECTION_LABELS, "-etxea\tetxe"])), "d.tsv", area="C")
    cells = [cell for line in Path("d.tsv").read_text("utf-8").splitlines() for cell in line.split("\t")]
    assert "'-etxea" in cells
    assert not [cell for cell in cells if cell.startswith(tuple("=+-@"))]
    assert hondarki.normalize("\n".join(INJECTION_LABELS)) == "\n".join(INJECTION_LABELS)


@pytest.mark.parametrize(
    ("filename", "text", "run_command"),
    [
        ("x", TEXT, lambda: hondarki.lexicon("x", out="x")),
        ("x", "name: a", lambda: hondarki.write_lexicon("t", "x", rules="x")),
        ("x", "flurka", lambda: hondarki.write_lexicon("t", "./x", lemmas="x")),
        ("d/lexicon.txt", TEXT, lambda: hondarki.write_lexicon("d/lexicon.txt", "d", "kaldi")),
        ("d.slf", TEXT, lambda: hondarki.write_lexicon("d.slf", "d", "htk", split=True)),
        ("d.joins.tsv", TEXT, lambda: hondarki.write_lexicon("d.joins.tsv", "d", "mfa")),
        ("x", PAIRS_TABLE, lambda: hondarki.learn("x", out="x")),
        ("x", TEXT, lambda: hondarki.lm("t", test="x", out="x")),
        ("x", TEXT, lambda: hondarki.lm("t", words="x", out="x")),
    ],
)
def test_commands_refuse_to_overwrite_inputs(filename, text, run_command):
    write_file(filename, text)
    with pytest.raises(hondarki.HondarkiError, match="overwrite"):
        run_command()
    assert Path(filename).read_text("utf-8") == text


@pytest.mark.parametrize("dictionary_format", DICTIONARY_FORMATS)
def test_output_path_is_validated_before_reading_input(dictionary_format):
    for output_path, expected_message in ((".", "directory"), ("t/out", "is a file")):
        with pytest.raises(hondarki.HondarkiError, match=expected_message):
            hondarki.write_lexicon("missing", output_path, dictionary_format)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
@pytest.mark.parametrize("dictionary_format", ["kaldi", "sphinx"])
def test_fifo_output_creates_no_sidecar_files(dictionary_format):
    os.mkfifo("pipe")
    with os.fdopen(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        hondarki.write_lexicon(["etxean"], "pipe", dictionary_format, area="standard", split=True)
        assert pipe.read() == b"etxe e tS\n+an e a n\n"
    assert sorted(path.name for path in Path().iterdir()) == ["pipe", "t"]


@pytest.mark.skipif(os.name != "posix", reason="needs process groups")
@pytest.mark.parametrize("signal_name", ["SIGINT", "SIGKILL"])
def test_interrupted_build_leaves_no_output_or_workers(signal_name):
    script = (
        "import hondarki.cli, hondarki.api.dictionaries as api; "
        "api._BATCH_WORD_COUNT = 20; hondarki.cli.main()"
    )
    write_file("w", "\n".join(map(str, range(100_000))))
    command = [sys.executable, "-c", script, "lexicon", "w", "-o", "d", "--jobs", "2"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, start_new_session=True) as process:
        try:
            while process.poll() is None and not any(path.stat().st_size for path in Path().glob(".new-*")):
                time.sleep(0.02)
            # A terminal sends SIGINT to the entire process group.
            (os.killpg if signal_name == "SIGINT" else os.kill)(process.pid, getattr(signal, signal_name))
            # The stderr pipe reaches EOF only after the workers have also exited.
            assert b"Traceback" not in process.communicate(timeout=60)[1]
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
    assert process.returncode
    assert not Path("d").exists()
    assert signal_name == "SIGKILL" or not list(Path().glob(".new-*"))


def test_text_commands_import_no_audio_or_neural_library():
    for filename, text in {"c/a.wav": "", "c/a.TextGrid": TEXTGRID, "p": PAIRS_TABLE}.items():
        write_file(filename, text)
    script = """
import sys
from hondarki.cli import app
FORBIDDEN_MODULES = {
    "av", "soxr", "librosa", "numba", "scipy", "torch", "onnxruntime", "matplotlib", "kaldi_io"
}
for command in ("lexicon t", "explain mendia", "normalize t", "learn p", "lm t --split", "lexicon c", "lm c"):
    assert not app(command.split(), standalone_mode=False)
    assert not FORBIDDEN_MODULES & set(sys.modules), (command, FORBIDDEN_MODULES & set(sys.modules))
"""
    process = subprocess.run([sys.executable, "-c", script], capture_output=True, check=False)
    assert process.returncode == 0, process.stderr
