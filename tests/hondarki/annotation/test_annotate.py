import json
import shutil

import conllu
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hondarki
from hondarki.annotation import pipeline
from hondarki.annotation.tokenizer import split_sentences, split_tokens
from hondarki.annotation.truecasing import capitalize_names
from hondarki_asr.recognition.results import Transcript, Word
from hondarki_common.files import get_bundled_path

TEXT = "Miren Etxeberriak Bilbon lan egiten du. Iñaki etxera joan da."


def annotate_words(text, **options):
    return [word for sentence in hondarki.annotate(text, **options) for word in sentence.words]


def test_cli_output_parses_as_conllu(run_cli):
    first_sentence, second_sentence = conllu.parse(run_cli("annotate", stdin=TEXT).stdout)
    assert first_sentence.metadata["text"] == "Miren Etxeberriak Bilbon lan egiten du."
    assert [token["lemma"] for token in first_sentence] == [
        "Miren",
        "Etxeberria",
        "Bilbo",
        "lan",
        "egin",
        "*edun",
        ".",
    ]
    assert [token["upos"] for token in second_sentence] == ["PROPN", "NOUN", "VERB", "AUX", "PUNCT"]
    assert [(token["misc"] or {}).get("NER") for token in first_sentence[:4]] == [
        "B-PER",
        "I-PER",
        "B-LOC",
        None,
    ]
    assert [token["misc"]["MWE"] for token in first_sentence[3:5]] == ["B-lan_egin", "I-lan_egin"]
    assert second_sentence[1]["feats"]["Case"] == "All"


def test_context_disambiguates_ergative_and_plural():
    cases = [
        annotate_words(text)[0].get_feature("Case")
        for text in ("Gizonak ogia jan du.", "Gizonak etorri dira.")
    ]
    assert cases == ["Erg", "Abs"]


def test_western_words_get_standard_form_and_lemma():
    words = annotate_words("Gaur lagunagaz etorri naz eta eztot ezer ikusi.")
    assert (words[1].standard, words[1].lemma, words[1].get_feature("Case")) == (
        "lagunarekin",
        "lagun",
        "Com",
    )
    assert (words[3].standard, words[3].lemma) == ("naiz", "izan")
    assert (words[5].standard, [part.lemma for part in words[5].parts]) == ("ez dut", ["ez", "*edun"])
    assert not any(word.standard for word in annotate_words("Gaur lagunagaz etorri naz.", skip=["dialect"]))


@pytest.mark.parametrize(
    ("detail_level", "expected_tag"),
    [(1, "VERB"), (2, "VERB.Part"), (3, "VERB.Perf.Part"), (4, "VERB.Perf.Part")],
)
def test_detail_level_selects_tag_and_features(detail_level, expected_tag):
    words = annotate_words("Etxera joan da.", detail=detail_level)
    assert words[1].tag == expected_tag
    assert (words[0].get_feature("Case"), words[0].get_feature("Number")) == (
        "All" * (detail_level > 2),
        "Sing" * (detail_level > 3),
    )


def test_skip_statistics_loads_no_model(monkeypatch):
    monkeypatch.delattr(pipeline.storage, "load_component")
    words = annotate_words("Atzo Miren Agirrek Bilbon hitz egin zuen.", skip="statistics")
    assert [word.lemma for word in words[3:6]] == ["Bilbo", "hitz", "egin"]
    assert [word.entity for word in words[:4]] == ["O", "B-PER", "I-PER", "B-LOC"]


def test_single_western_word_is_normalized_in_standard_text():
    context = "Gaur goizean etxetik atera naiz eta lanera joan naiz.\n" * 10
    assert [
        word.standard for word in annotate_words(f"{context}Ogia erosi dot.\n{context}") if word.standard
    ] == ["dut"]


def test_non_words_are_tagged_x():
    assert [word.upos for word in annotate_words(f"bai <unk> {'a-' * 5000}a")][1:] == ["X", "X"]


def test_user_lexicon_sets_lemma_and_upos(tmp_path):
    (lemmas_path := tmp_path / "lemmas.txt").write_text("zirrimurka\tadjective\n")
    word = annotate_words("Etxe zirrimurkak ikusi ditut.", lemmas=lemmas_path)[1]
    assert (word.lemma, word.upos) == ("zirrimurka", "ADJ")


def test_capitalize_names_truecases_transcript():
    forms = ["atzo", "miren", "etxeberria", "bilbora", "joan", "zen"]
    transcript = Transcript(
        "a", words=[Word(form, form, index, index + 1, (), ()) for index, form in enumerate(forms)]
    )
    capitalize_names([Transcript("empty"), transcript])
    assert transcript.text == "atzo Miren Etxeberria Bilbora joan zen"


def test_names_returns_lemmas_and_forms(tmp_path):
    (document_path := tmp_path / "a.txt").write_text("Gaur Ane Zubizarretak hitz egin du Ondarroan.")
    assert set(hondarki.names(document_path)) == {
        "Ane",
        "Zubizarreta",
        "Zubizarretak",
        "Ondarroa",
        "Ondarroan",
    }


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("«Bai», esan du. Ez!", ["« Bai » , esan du .", "Ez !"]),
        ("J. M. Barandiaranek 1936ko XX. mendea...", ["J. M. Barandiaranek 1936ko XX. mendea ..."]),
        ("PSE-EEk %3,5 (www.ehu.eus) - bai", ["PSE-EEk %3,5 ( www.ehu.eus ) - bai"]),
        ('"Zer?" galdetu du. "Ezer ez." Joan da', ['" Zer ? " galdetu du .', '" Ezer ez . "', "Joan da"]),
    ],
)
def test_split_sentences_finds_sentence_and_token_boundaries(line, expected):
    assert [" ".join(word.form for word in sentence.words) for sentence in split_sentences(line)] == expected


@given(st.text("aAñX19 .,-%'|_#\t«=\u00a0\u0301ßİ😀", max_size=30))
def test_tokenization_is_lossless_and_conllu_rows_are_complete(line):
    assert "".join(word.form for word in split_tokens(line)) == "".join(line.split())
    for is_tokenized in (False, True):
        rows = [row for row in str(hondarki.annotate(line, is_tokenized)).split("\n") if row[:1].isdigit()]
        assert all(len(cells := row.split("\t")) == 10 and all(cells) for row in rows)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_annotate_reads_windows_encodings(tmp_path, encoding):
    (path := tmp_path / "a.txt").write_bytes(f"\r\n{TEXT}\r\n\r\n".encode(encoding))
    assert hondarki.annotate(path) == hondarki.annotate(TEXT)


def test_annotate_preserves_input_ids():
    for text in ("a1\tetxera noa\na2\t\na3\tbai\n", "id;text\na1;etxera noa\na3;bai\n"):
        sentences = hondarki.annotate(text)
        assert [(sentence.id, sentence.text) for sentence in sentences] == [
            ("a1", "etxera noa"),
            ("a3", "bai"),
        ]
        assert hondarki.annotate(str(sentences)) == sentences


def test_parallel_annotation_matches_serial(monkeypatch):
    monkeypatch.setattr(pipeline, "_BATCH_SIZE_WORDS", 10)
    assert hondarki.annotate(f"{TEXT}\n" * 6, jobs=2) == hondarki.annotate(f"{TEXT}\n" * 6)


def test_invalid_options_and_models_report_cause(tmp_path):
    shutil.copytree(get_bundled_path("annotation", "model"), model_directory := tmp_path / "model")
    (model_directory / "tagger.npz").write_bytes(b"PK")
    for options, expected_message in (
        ({"skip": ["entity"]}, "nearest is 'entities'"),
        ({"detail": 5}, "from 1 to 4"),
        ({"model": tmp_path}, "Name a directory that train-annotator made"),
        ({"model": model_directory}, "tagger.npz"),
    ):
        with pytest.raises(hondarki.HondarkiError, match=expected_message):
            hondarki.annotate("bai", **options)
    (model_directory / "annotator.json").write_text(json.dumps({"format": 2, "parts": []}))
    with pytest.raises(hondarki.HondarkiError, match="Upgrade"):
        hondarki.annotate("bai", model=model_directory)


@pytest.mark.parametrize("tokenized", [False, True])
def test_labels_notes_and_markup_are_kept_but_not_analyzed(tokenized):
    text = "Ane: Eztot uste [barreak] <i> Bermeon </i> dauenik"
    (sentence,) = hondarki.annotate(text, tokenized=tokenized)
    assert sentence.text == text
    assert [word.form for word in sentence.words if word.upos == "X"] == ["Ane:", "[barreak]", "<i>", "</i>"]
    assert [sentence.words[entity.start].form for entity in sentence.entities] == ["Bermeon"]
    assert sentence.words[1].standard == "Ez dut"


def test_lemma_of_a_western_word_is_not_its_synonym():
    (sentence,) = hondarki.annotate("Umiek domekan berba ein eben.")
    assert [word.lemma for word in sentence.words[:3]] == ["ume", "domeka", "berba"]
