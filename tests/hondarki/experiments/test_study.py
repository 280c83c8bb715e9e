import ctypes.util
import json
from dataclasses import replace

import pytest

import hondarki
from hondarki import HondarkiError
from hondarki.experiments.article_table import AREAS, get_dialect_spelling
from hondarki.experiments.stages.base import StageContext
from hondarki.experiments.stages.lexicon import WordLoopStage
from hondarki.experiments.stages.study import PrepareStudyStage
from hondarki.experiments.synthetic import write_dialect_corpora, write_standard_corpus
from hondarki_asr.corpus import Utterance, read_corpus, write_corpus
from hondarki_common.files import get_bundled_path
from hondarki_lexicon.formats import read_dictionary

requires_espeak = pytest.mark.skipif(not ctypes.util.find_library("espeak-ng"), reason="needs espeak-ng")


@pytest.mark.parametrize(
    ("word", "lemma", "expected_spellings"),
    [
        ("neska", "neska", "neskea neskia neskie neskia neskie neski neskia neske"),
        ("etxea", "etxe", "etxea etxia etxie etxia etxie etxi etxia etxe"),
        ("mendia", "mendi", "mendie mendie mendidxe mendidxe mendidxe mendidxe mendidxa mendi"),
        ("astoa", "asto", "astoa astoa astoa astoa astue astu astua asto"),
        ("eskua", "esku", "eskue eskue eskue eskue eskue esku eskua esku"),
        ("txakurra", "txakur", "txakurre " * 6 + "txakurra txakurre"),
        ("gizona", "gizon", "gizona " * 8),
        ("gaur", "", "gaur " * 8),
    ],
)
def test_dialect_spellings_match_table_1(word, lemma, expected_spellings):
    assert [get_dialect_spelling(word, lemma, area) for area in AREAS] == expected_spellings.split()


def test_demo_test_set_has_unseen_speakers_and_words():
    train_set, test_set, control_set, adaptation_set = (
        read_corpus(get_bundled_path("demo", "corpus", f"{name}.tsv"))
        for name in ("train", "test", "control", "adaptation")
    )
    assert {utterance.speaker for utterance in train_set}.isdisjoint(
        utterance.speaker for utterance in test_set
    )
    assert {word for utterance in train_set + adaptation_set for word in utterance.text.split()}.isdisjoint(
        utterance.text for utterance in test_set
    )
    assert not any(utterance.area or utterance.dialect_text for utterance in train_set + control_set)
    assert [(utterance.id, utterance.text) for utterance in control_set] == [
        (utterance.id, utterance.text) for utterance in test_set
    ]
    assert sorted(
        area for _, area in {(utterance.speaker, utterance.area) for utterance in test_set}
    ) == sorted(2 * AREAS)


@requires_espeak
def test_synthetic_corpora_are_deterministic(tmp_path):
    def synthesize_corpora(output_directory):
        write_standard_corpus(output_directory, duration_minutes=0.2, voice_count=3)
        write_dialect_corpora(
            output_directory, vocabulary_size=8, test_count=16, adaptation_count=2, dev_count=0
        )
        return {
            path.relative_to(output_directory): path.read_bytes() for path in output_directory.rglob("*.*")
        }

    assert synthesize_corpora(tmp_path / "first") == synthesize_corpora(tmp_path / "second")
    assert hondarki.check(tmp_path / "first/test.tsv").faults == []


@pytest.fixture
def corpus_paths(tmp_path):
    standard_utterances = [
        Utterance(
            f"s{index}", tmp_path / f"s{index}.wav", "bai" if index % 2 else "ez dakit", f"x{index // 2}"
        )
        for index in range(20)
    ]
    dialect_forms = ["etxie", "etxia"] * 5
    dialect_utterances = [
        Utterance(f"d{index}", tmp_path / f"d{index}.wav", "Etxea", "y", "C", dialect_form)
        for index, dialect_form in enumerate(dialect_forms)
    ]
    write_corpus(tmp_path / "standard.tsv", standard_utterances)
    write_corpus(
        tmp_path / "dialect.tsv", [*dialect_utterances, replace(dialect_utterances[0], id="loan", text="")]
    )
    return {"standard": tmp_path / "standard.tsv", "dialect": tmp_path / "dialect.tsv"}


def test_prepare_study_splits_user_corpora(tmp_path, corpus_paths, caplog):
    output_directory = tmp_path / "out"
    PrepareStudyStage(**corpus_paths).run(output_directory, StageContext(tmp_path))
    train_set, control_set, test_set, adaptation_set = (
        read_corpus(output_directory / f"{name}.tsv") for name in ("train", "control", "test", "adaptation")
    )
    assert [len(corpus) for corpus in (train_set, control_set, test_set, adaptation_set)] == [18, 1, 8, 2]
    assert control_set[0].speaker not in {utterance.speaker for utterance in train_set}
    assert {utterance.audio for utterance in test_set}.isdisjoint(
        utterance.audio for utterance in adaptation_set
    )
    assert (output_directory / "control-words.txt").read_text() == "bai\netxea\n"
    assert {
        variant.spelling for variant in read_dictionary(output_directory / "dialect-words.tsv")["etxea"]
    } == {
        "etxie",
        "etxia",
    }
    assert "(1): loan" in caplog.text


def test_prepare_study_rejects_adaptation_on_test_audio(tmp_path, corpus_paths):
    with pytest.raises(HondarkiError, match="both trained on and tested"):
        PrepareStudyStage(**corpus_paths, adaptation=corpus_paths["dialect"]).run(
            tmp_path / "out", StageContext(tmp_path)
        )


def test_word_loop_weights_top_words_by_frequency(tmp_path):
    (tmp_path / "text").write_text("Bai, bai, ez.\nBai, ez, agian, bai.\n")
    WordLoopStage(text=tmp_path / "text", size=2).run(tmp_path, StageContext(tmp_path))
    entries = [line.split("\t") for line in (tmp_path / "loop.arpa").read_text().splitlines() if "\t" in line]
    probabilities = {word: round(10 ** float(log_probability), 4) for log_probability, word in entries}
    assert probabilities == {"<s>": 0, "bai": 0.5, "ez": 0.25, "</s>": 0.25}


def test_demo_reproduces_paper_system_ranking(tmp_path, run_cli):
    process = run_cli("demo", "--out", tmp_path)
    assert process.returncode == 0, process.stderr
    assert "synthetic" in process.stdout
    wer_by_system = {
        name: score["wer"]
        for name, score in json.loads((tmp_path / "results.json").read_text())["systems"].items()
    }
    for name, wer in wer_by_system.items():
        assert hondarki.score(tmp_path / "reference.txt", tmp_path / f"{name}.txt", parts=False).wer == wer
    dialect_words_wer_reduction = wer_by_system["standard"] - wer_by_system["dialect_words"]
    assert dialect_words_wer_reduction > 22
    assert wer_by_system["standard"] - wer_by_system["stems_endings"] >= 0.75 * dialect_words_wer_reduction
    assert wer_by_system["stems_endings"] < wer_by_system["stems_endings_no_context"]
    assert max(wer_by_system["control"], wer_by_system["adapted"]) < 8.5 < wer_by_system["standard"]
