from itertools import product

import numpy as np
import pytest

import hondarki
from hondarki.annotation.crf import FeatureColumn, LinearChainCrf, train_crf

SENTENCES = [
    [("Txakurra", "TXAKUR", "IZE", "NER=B-ANIMAL"), ("dator", "ETORRI", "ADT", "_")],
    [("Katua", "KATU", "IZE", "NER=B-ANIMAL"), ("etxean", "ETXE", "IZE", "_"), ("dago", "EGON", "ADT", "_")],
]


def write_treebank(path, has_entities=True):
    sentence_blocks = (
        "".join(
            f"{token_id}\t{form}\t{lemma}\t{tag}\t_\t_\t_\t_\t_\t{misc if has_entities else '_'}\r\n"
            for token_id, (form, lemma, tag, misc) in enumerate(sentence, 1)
        )
        for sentence in SENTENCES * 12
    )
    path.write_text("\r\n".join(sentence_blocks), "utf-8-sig")
    return path


def test_train_annotator_learns_custom_tags_lemmas_and_entities(tmp_path, run_cli):
    treebank_path = write_treebank(tmp_path / "a.conllu")
    assert run_cli("train-annotator", treebank_path, "--out", tmp_path / "model").returncode == 0
    (sentence,) = hondarki.annotate("Txakurra etxean dago", model=tmp_path / "model")
    assert [(word.lemma, word.upos) for word in sentence.words] == [
        ("TXAKUR", "IZE"),
        ("ETXE", "IZE"),
        ("EGON", "ADT"),
    ]
    assert sentence.entities == [("ANIMAL", 0, 1)]


def test_untrained_component_falls_back_to_bundled_model(tmp_path):
    (jsonl_path := tmp_path / "a.jsonl").write_text(
        '{"tokens": ["Katua", "dator"], "tags": ["B-ANIMAL", "O"]}\n' * 20
    )
    (sentence,) = hondarki.annotate(
        "Katua dator", model=hondarki.train_annotator(jsonl_path, out=tmp_path / "m")
    )
    assert (sentence.words[1].lemma, sentence.entities) == ("etorri", [("ANIMAL", 0, 1)])


def test_train_annotator_rejects_invalid_input_and_existing_output(tmp_path):
    treebank_path = write_treebank(tmp_path / "a.conllu")
    with pytest.raises(hondarki.HondarkiError, match="Choose another name"):
        hondarki.train_annotator(treebank_path, out=tmp_path)
    for filename, text, expected_message in (
        ("b.conllu", "# a\n1 Katua katu NOUN\n", "line 2"),
        ("b.conllu", "1\tKatua" + "\t_" * 8, "nothing to learn"),
        ("b.jsonl", '{"tokens": ["a"], "tags": []}', "line 1"),
        ("b.jsonl", '{"tokens": ["a"], "tags": ["PER"]}', "not an entity label"),
    ):
        (tmp_path / filename).write_text(text)
        with pytest.raises(hondarki.HondarkiError, match=expected_message):
            hondarki.train_annotator(tmp_path / filename, out=tmp_path / "m")


def test_batched_viterbi_matches_brute_force():
    rng = np.random.default_rng(0)
    sentence_lengths = [3, 1, 5, 2, 5, 4]
    transitions, emission_scores = (
        rng.normal(size=(row_count, 3)).astype(np.float32) for row_count in (3, sum(sentence_lengths))
    )
    expected = []
    for sentence_scores in np.split(emission_scores, np.cumsum(sentence_lengths)[:-1]):
        paths = np.array(list(product(range(3), repeat=len(sentence_scores))))
        path_scores = sentence_scores[np.arange(len(sentence_scores)), paths].sum(1) + transitions[
            paths[:, :-1], paths[:, 1:]
        ].sum(1)
        expected += ["abc"[index] for index in paths[path_scores.argmax()]]
    assert (
        LinearChainCrf(list("abc"), transitions, {}, {}).decode_labels(emission_scores, sentence_lengths)
        == expected
    )


def test_crf_learns_offset_feature_within_sentence_boundaries():
    columns = {
        "next": FeatureColumn(list("xaxb" * 9), None, (1,)),
        "current": FeatureColumn(list("xaxb" * 9)),
    }
    crf = train_crf(columns, [2] * 18, list("A-B-" * 9), algorithm="lbfgs")
    emission_scores = crf.compute_emission_scores(columns, [2] * 18)
    assert crf.decode_labels(emission_scores, [2] * 18) == list("A-B-" * 9)
    assert not crf.compute_emission_scores({"next": columns["next"]}, [1] * 36).any()
