"""CoNLL-U input keeps what is not predicted. Writers and readers are inverses. The oracle is `conllu`."""

import conllu
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hondarki
from hondarki.annotation.io import storage
from hondarki.annotation.io.conllu import read_conllu
from hondarki.annotation.io.conllu_writer import format_conllu
from hondarki.annotation.types import Sentence, Word

UD_V2 = """# newdoc id = zinta-7
# sent_id = s1
# text = Nik eztot ikusi eta Mikelek bai.
# text_es = Yo no lo he visto y Mikel sí.
1	Nik	_	_	IOR	_	3	nsubj	3:nsubj	Gloss=I.ERG
2	eztot	_	_	ADL	_	3	aux	3:aux	Zzz|AlignBegin=120
3	ikusi	_	_	ADI	_	0	root	0:root	CorrectSpaceAfter=No
4	eta	_	_	LOT	_	5	cc	5.1:cc	_
5	Mikelek	_	_	IZE	_	3	conj	5.1:nsubj	_
5.1	ikusi	ikusi	VERB	ADI	_	_	_	3:conj	CopyOf=3
6	bai	_	_	PRT	_	5	orphan	5.1:advmod	SpaceAfter=No
7	.	_	_	PUNT	_	3	punct	3:punct	_

# newpar
0.1	hura	hura	PRON	_	_	_	_	2:nsubj	_
1-2	Badator	_	_	_	_	_	_	_	SpaceAfter=No
1	Ba	_	_	PRT	_	2	advmod	2:advmod	_
2	dator	_	_	ADT	_	0	root	0:root	_
3	!	_	_	PUNT	_	2	punct	2:punct	_
3.1	orain	orain	ADV	_	_	_	_	2:advmod	_

"""
UD_V1 = """# sent_id s1
1	Ez	_	_	_	_	2	neg	_	_
2	dator	_	_	_	_	0	root	_	_
3	eta	_	_	_	_	2	cc	_	_

"""
PREDICTED_KEYS = {"Lemmas", "MWE", "NER", "Standard"}


def list_unpredicted_fields(text):
    return [
        [
            *(token[name] for name in ("id", "form", "xpos", "head", "deprel", "deps")),
            [item for item in (token["misc"] or {}).items() if item[0] not in PREDICTED_KEYS],
        ]
        for sentence in conllu.parse(text)
        for token in sentence
    ]


def test_annotate_keeps_syntax_comments_ranges_and_empty_nodes(tmp_path):
    (path := tmp_path / "a.conllu").write_text(UD_V2, "utf-8")
    output = str(hondarki.annotate(path))
    assert output == str(hondarki.annotate(UD_V2)) == str(hondarki.annotate(output))
    assert list_unpredicted_fields(output) == list_unpredicted_fields(UD_V2)
    assert output.splitlines()[:4] == UD_V2.splitlines()[:4]
    assert "# newpar\n# sent_id = 2\n# text = Badator!\n0.1\thura\thura\tPRON\t" in output
    contraction, _, conjunction, name = conllu.parse(output)[0][1:5]
    assert (contraction["upos"], contraction["misc"]["Standard"]) == ("AUX", "ez dut")
    assert (conjunction["upos"], name["lemma"], name["misc"]) == ("CCONJ", "Mikel", {"NER": "B-PER"})


@pytest.mark.parametrize(
    ("text", "expected_tags"),
    [(UD_V1, ("Negative", "CONJ")), (UD_V1.replace("neg", "obl"), ("Polarity", "CCONJ"))],
    ids=["v1", "v2"],
)
def test_predicted_tags_follow_ud_version_of_input(text, expected_tags):
    annotation = hondarki.annotate(text, skip="dialect")
    ((negation, _, conjunction),) = conllu.parse(str(annotation))
    assert (*negation["feats"], conjunction["upos"]) == expected_tags
    assert (annotation[0].id, str(annotation).count("sent_id")) == ("s1", 1)


@pytest.mark.parametrize(
    ("misc", "skip", "expected_miscs"),
    [
        ("NER=B-PER", (), ["NER=B-LOC", "_"]),
        ("NER=B-LOC", ["entities"], ["_", "NER=B-LOC"]),
        ("NER=PERSON|MWE=egon_da", (), ["_", "NER=PERSON|MWE=egon_da"]),
    ],
)
def test_misc_key_is_replaced_only_if_predicted(misc, skip, expected_miscs):
    text = f"1\tBilbotik\t_\t_\t_\t_\t2\tnsubj\t_\t_\n2\tdator\t_\t_\t_\t_\t0\troot\t_\t{misc}\n"
    rows = str(hondarki.annotate(text, skip=skip)).strip().split("\n")[2:]
    assert [row.split("\t")[9] for row in rows] == expected_miscs


@pytest.mark.parametrize("filename", ["treebank-dev.conllu", "treebank-v2-dev.conllu"])
def test_treebank_syntax_is_kept(filename, shared_directory):
    full_text = (shared_directory / "text" / filename).read_text("utf-8")
    text = "\n\n".join(full_text.split("\n\n")[:100]) + "\n\n"
    output = str(hondarki.annotate(text))
    assert list_unpredicted_fields(output) == list_unpredicted_fields(text)
    assert {token["upos"] for sentence in conllu.parse(output) for token in sentence} <= {
        line.split("\t")[3] for line in full_text.splitlines() if "\t" in line
    }


FIELDS = st.text("añ#=|,*😀-", min_size=1, max_size=5)
WORDS = st.builds(
    Word,
    FIELDS,
    FIELDS,
    st.sampled_from(["", "NOUN"]),
    st.sampled_from(["", "Case=Ine|Number=Sing"]),
    st.sampled_from(["O", "B-PER"]),
    standard=st.just("") | FIELDS,
    space_after=st.booleans(),
    parts=st.just(()),
)


@given(st.lists(st.builds(Sentence, st.lists(WORDS, min_size=1, max_size=4), FIELDS), max_size=3))
def test_conllu_round_trip(tmp_path_factory, sentences):
    text = "".join(format_conllu(sentences))
    (path := tmp_path_factory.getbasetemp() / "round_trip.conllu").write_text(text, "utf-8")
    read_sentences = read_conllu(path)
    assert "".join(format_conllu(read_sentences)) == text
    assert [[token["form"] for token in sentence] for sentence in conllu.parse(text)] == [
        [word.form for word in sentence.words] for sentence in sentences
    ]
    assert read_sentences == sentences


JSON_VALUES = st.recursive(
    st.integers() | st.text(max_size=4) | st.floats(allow_nan=False) | st.lists(st.floats()).map(np.array),
    lambda values: st.lists(values, max_size=3) | st.dictionaries(st.text(max_size=4), values, max_size=3),
    max_leaves=6,
)


@given(st.dictionaries(st.text(max_size=4), JSON_VALUES, max_size=3))
def test_model_component_round_trip(tmp_path_factory, component):
    model_directory = tmp_path_factory.getbasetemp() / "round_trip_model"
    storage.save_model(model_directory, {"tagger": component}, {})
    np.testing.assert_equal(storage._read_component(model_directory / "tagger.npz"), component)
