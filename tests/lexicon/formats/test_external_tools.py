"""Exported files loaded by external tools. benchmarks/mfa.py covers the Montreal Forced Aligner."""

import math
import random
import re
import shutil
import subprocess
from itertools import chain
from pathlib import Path

import pytest

import hondarki
from hondarki_lexicon.phonology.phones import PHONES

TRAINING_TEXT = """Etxean txakurrak daude, eta Iñaki mendira joango da.
Neska 1936an etorri zen, XVI. mendeko etxea ikustera.
Lagunak etxera joan dira.
EAJk %3,5 galdu du; D'Artagnan ez da etorri.
Neska etxean dago eta txakurra mendian.
"""
SPHINX_MODEL_DIRECTORY = Path("/usr/share/pocketsphinx/model/en-us/en-us")


def require_programs(*programs):
    return pytest.mark.skipif(not all(map(shutil.which, programs)), reason=f"needs {' and '.join(programs)}")


def run_command(command, stdin=b""):
    process = subprocess.run(command.split(), input=stdin, capture_output=True, check=False)
    assert process.returncode == 0, process.stderr
    return process


def read_rows(path):
    return [line.split(" ") for line in Path(path).read_text("utf-8").splitlines()]


@pytest.fixture(autouse=True)
def write_training_text(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("text.txt").write_text(TRAINING_TEXT, "utf-8")


@require_programs("lmplz", "query")
@pytest.mark.parametrize(
    "options", [{"order": 2}, {"order": 4, "split": True}, {"order": 3, "max_ngrams": 12}]
)
def test_kenlm_loads_arpa_and_matches_perplexity(options):
    Path("test.txt").write_text("neska etxera joan da\ntxakurrak hegan daude\n")
    evaluation = hondarki.lm("text.txt", out="m.arpa.gz", test="test.txt", **options).test
    subword_text = "nesk +a etxe +ra joan da\ntxakurr +ak hega +n daude\n"
    query_input = subword_text.encode() if options.get("split") else Path("test.txt").read_bytes()
    log_probabilities = []
    for token, word_id, log_probability in re.findall(
        r"(\S+)=(\d+) \d+ (\S+)", run_command("query m.arpa.gz", query_input).stdout.decode()
    ):
        stem_log_probability = log_probabilities.pop() if token.startswith("+") else 0.0
        log_probabilities.append(stem_log_probability + float(log_probability) if int(word_id) else math.nan)
    known_log_probabilities = [
        log_probability for log_probability in log_probabilities if not math.isnan(log_probability)
    ]
    assert (evaluation.words, evaluation.unknown_words, len(known_log_probabilities)) == (7, 1, 8)
    assert evaluation.perplexity == pytest.approx(10 ** -(sum(known_log_probabilities) / 8), rel=1e-5)


@pytest.mark.parametrize("phones", ["sampa", "ipa"])
@pytest.mark.parametrize("split", [False, True])
def test_kaldi_directory_satisfies_validate_dict_dir(split, phones):
    hondarki.write_lexicon("text.txt", "dict", "kaldi", phones, split=split)
    for path in Path("dict").iterdir():
        assert re.fullmatch(r"(\S+([ \t]+\S+)*\t*\n)+", path.read_text("utf-8")), path
    silence_phones, nonsilence_phones = (
        [*chain(*read_rows(f"dict/{prefix}silence_phones.txt"))] for prefix in ("", "non")
    )
    all_phones = silence_phones + nonsilence_phones
    assert len(set(all_phones)) == len(all_phones)
    assert not any(re.search("^#|_[BESI]$|<eps>", phone) for phone in all_phones)
    assert read_rows("dict/optional_silence.txt") == [silence_phones[:1]]
    assert set(chain(*read_rows("dict/extra_questions.txt"))) <= set(all_phones)
    unweighted_entries, weighted_entries = read_rows("dict/lexicon.txt"), read_rows("dict/lexiconp.txt")
    assert unweighted_entries == [[word, *pronunciation] for word, _, *pronunciation in weighted_entries]
    assert len(set(map(tuple, unweighted_entries))) == len(unweighted_entries)
    for word, probability, *pronunciation in weighted_entries:
        assert word not in ("<s>", "</s>", "<eps>", "#0")
        assert 0 < float(probability) <= 1
        assert pronunciation and set(pronunciation) <= set(all_phones)


@require_programs("arpa2fst", "fstcompile")
def test_kaldi_composes_dictionary_grammar_and_arpa():
    hondarki.lm("text.txt", out="m.arpa", split=True)
    hondarki.write_lexicon("m.arpa", "dict", "kaldi")
    entries = read_rows("dict/lexiconp.txt")
    symbols = {symbol for row in entries + read_rows("dict/grammar.fst.txt") for symbol in row}
    symbols |= {"<s>", "</s>"}
    Path("symbols").write_text(
        "".join(f"{symbol} {index}\n" for index, symbol in enumerate(["<eps>", *symbols])), "utf-8"
    )
    assert (
        b"WARNING"
        not in run_command("arpa2fst --read-symbol-table=symbols --disambig-symbol=<eps> m.arpa G").stderr
    )

    def compile_fst(lines):
        return run_command(
            "fstcompile --isymbols=symbols --osymbols=symbols", "\n".join([*lines, ""]).encode()
        ).stdout

    arcs, last_state = [], 0
    for word, probability, *pronunciation in entries:
        states = [0, *range(last_state + 1, last_state + len(pronunciation)), 0]
        last_state += len(pronunciation) - 1
        for index, phone in enumerate(pronunciation):
            output_label = "<eps>" if index else f"{word} {-math.log(float(probability))}"
            arcs.append(f"{states[index]} {states[index + 1]} {phone} {output_label}")
    Path("L").write_bytes(compile_fst([*arcs, "0"]))
    sentence_boundary_arcs = ["0 0 <eps> <s>", "0 0 <eps> </s>"]
    Path("J").write_bytes(
        compile_fst([*sentence_boundary_arcs, *map(" ".join, read_rows("dict/grammar.fst.txt"))])
    )

    def decode_phones(phone_string):
        phones = phone_string.split()
        graph = compile_fst(
            [
                *(f"{index} {index + 1} {phone} {phone}" for index, phone in enumerate(phones)),
                str(len(phones)),
            ]
        )
        for fst_name in "LJG":
            graph = run_command(
                f"fstcompose - {fst_name}", run_command("fstarcsort --sort_type=olabel", graph).stdout
            ).stdout
        for command in ("fstshortestpath", "fsttopsort", "fstprint --isymbols=symbols --osymbols=symbols"):
            graph = run_command(command, graph).stdout
        output_labels = [fields[3] for line in graph.decode().splitlines() if len(fields := line.split()) > 3]
        return " ".join(word for word in output_labels if word != "<eps>")

    assert decode_phones("n e s k i e e tS i e n d a w") == "<s> nesk +a etxe +an dago </s>"
    assert decode_phones("n e s k") == ""


@pytest.fixture
def sphinx_arguments():
    """Return pocketsphinx arguments for the English model with its phones renamed to `PHONES`.

    The model recognizes nothing, but it loads the same files as a Basque model would.
    """
    if not SPHINX_MODEL_DIRECTORY.is_dir():
        pytest.skip("needs pocketsphinx-en-us")
    run_command(f"pocketsphinx_mdef_convert -text {SPHINX_MODEL_DIRECTORY}/mdef english")
    lines = [line.split() for line in Path("english").read_text().splitlines()]
    english_phones = [fields[0] for fields in lines if fields[1:3] == ["-", "-"]]
    basque_phones = ["SIL", "+NSN+", "+SPN+", *PHONES]
    padding_phones = [f"z{index}" for index in range(len(english_phones) - len(basque_phones))]
    phone_map = dict(zip(english_phones, sorted(basque_phones + padding_phones), strict=True))
    renamed_rows = ([*map(phone_map.get, fields[:3], fields[:3]), *fields[3:], "\n"] for fields in lines)
    Path("mdef").write_text("".join(map(" ".join, renamed_rows)))
    Path("clip.raw").write_bytes(random.Random(0).randbytes(16_000))
    Path("clips").write_text("clip\n")
    return (
        f"-hmm {SPHINX_MODEL_DIRECTORY} -mdef mdef "
        "-ctl clips -adcin yes -cepdir . -cepext .raw -hyp hypotheses"
    )


@require_programs("pocketsphinx_batch", "pocketsphinx_mdef_convert")
def test_pocketsphinx_loads_dictionaries_arpa_and_grammar(sphinx_arguments):
    hondarki.lm("text.txt", out="m.arpa")
    hondarki.write_lexicon("m.arpa", "full_word", "sphinx")
    hondarki.write_lexicon("text.txt", "split", "sphinx", split=True)
    for dictionary_name, lm_argument in (("full_word", "-lm m.arpa"), ("split", "-fsg split.fsg")):
        stderr_text = run_command(
            f"pocketsphinx_batch {sphinx_arguments} -dict {dictionary_name} {lm_argument}"
        ).stderr.decode()
        assert f": {len(read_rows(dictionary_name))} words read" in stderr_text
        assert not re.findall("ERROR: (?!.*does not match the grammar).*", stderr_text)
        assert "(clip " in Path("hypotheses").read_text("utf-8")


@pytest.mark.parametrize("split", [False, True])
def test_htk_dictionary_conforms_to_htk_book(split):
    """Check for WORD [OUTSYM] PRONPROB P1 P2..., byte-sorted, in unquoted strings of under 256 bytes."""
    hondarki.write_lexicon("text.txt", "dict", "htk", split=split)
    string_pattern = rb"""(?:[^\s'"\\\[]|\\.)(?:[^\s\\]|\\.){0,254}"""
    entry_pattern = re.compile(
        rb"(%s)(?: \[%s\])? ([01]\.[0-9]+)(?: %s)+" % (string_pattern, string_pattern, string_pattern)
    )
    matches = [entry_pattern.fullmatch(line) for line in Path("dict").read_bytes().splitlines()]
    assert all(match and 0 < float(match[2]) <= 1 for match in matches)
    words = [match[1] for match in matches]
    assert words == sorted(words)
    if split:
        assert set(re.findall(rb"W=(\S+)", Path("dict.slf").read_bytes())) - {b"!NULL"} <= set(words)
