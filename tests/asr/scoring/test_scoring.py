import json
import unicodedata

import jiwer
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import hondarki
from hondarki import HondarkiError
from hondarki_asr.scoring.statistics import bootstrap_rate_interval, compute_sign_flip_p_value

SENTENCE_STRATEGY = st.lists(st.sampled_from(["a", "b", "etxea", "etxe", "baña", "ez"]), max_size=9).map(
    " ".join
)


def assign_ids(texts):
    return {f"s-{index}": text for index, text in enumerate(texts)}


def get_error_counts(score):
    return score.substitutions, score.deletions, score.insertions


@given(st.lists(st.tuples(SENTENCE_STRATEGY, SENTENCE_STRATEGY), min_size=1, max_size=6))
def test_scores_match_jiwer(pairs):
    references, hypotheses = map(list, zip(*pairs, strict=True))
    actual = hondarki.score(
        assign_ids(references), dict(reversed(assign_ids(hypotheses).items())), parts=False
    )
    expected_words, expected_characters = (
        jiwer.process_words(references, hypotheses),
        jiwer.process_characters(references, hypotheses),
    )
    assert (get_error_counts(actual), get_error_counts(actual.characters)) == (
        get_error_counts(expected_words),
        get_error_counts(expected_characters),
    )
    assert (actual.wer, actual.cer) == pytest.approx(
        (100 * expected_words.wer, 100 * expected_characters.cer)
    )
    assert actual.confusions.total() == sum(get_error_counts(actual))


def test_confidence_interval_and_p_value_match_scipy():
    rng = np.random.default_rng(1)
    lengths = rng.integers(1, 15, 200)
    error_counts = rng.binomial(lengths, 0.2)
    expected = stats.bootstrap(
        (error_counts, lengths),
        lambda sampled_errors, sampled_lengths, axis: (
            100 * sampled_errors.sum(axis) / sampled_lengths.sum(axis)
        ),
        paired=True,
        method="percentile",
        random_state=rng,
    )
    assert bootstrap_rate_interval(error_counts, lengths) == pytest.approx(
        expected.confidence_interval, abs=0.15
    )
    assert compute_sign_flip_p_value([1] * 20 + [-1] * 10 + [0] * 70) == pytest.approx(
        stats.binomtest(20, 30).pvalue, abs=0.01
    )
    assert compute_sign_flip_p_value([0, 0]) == 1


@pytest.mark.parametrize(
    "file_bytes",
    [
        "b 2\tBaña ez\na\tetxea\nc\t\n".encode("utf-16"),
        "b 2\t¡Baña, ez!\r\n\r\na\tETXEA.\r\nc".encode("cp1252"),
        unicodedata.normalize("NFD", "\ufeffa etxea\nc\nb 2\tbaña  ez\t\n").encode(),
        '"a"\t"etxea"\n"b 2"\t"baña ez"\n"c"\t""\n'.encode(),
        'a,etxea\n,\n"b 2","baña, ez"\nc,\n'.encode(),
        "ID;Text\na;etxea\nb 2;baña ez\nc;\n".encode(),
    ],
)
def test_transcript_encodings_and_delimiters_parse_identically(tmp_path, file_bytes):
    (tmp_path / "texts.txt").write_bytes(file_bytes)
    expected_texts = {"a": "etxea", "b 2": "baña ez", "c": ""}
    for score in (
        hondarki.score(expected_texts, tmp_path / "texts.txt"),
        hondarki.score(tmp_path / "texts.txt", expected_texts),
    ):
        assert (score.wer, score.words, score.missing) == (0, 3, [])


def test_empty_reference_counts_insertions_and_missing_hypothesis_counts_deletions(caplog):
    score = hondarki.score({"a": "", "b": "bat bi", "c": "baña"}, {"a": "ez", "c": "bana"})
    assert (get_error_counts(score), score.missing) == ((1, 2, 1), ["b"])
    assert "scored as deletions (1): b" in caplog.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("one\tbai\ntwo2\tez\n", "line 2: unknown id 'two2'. The nearest is 'two'"),
        ("one\tbai\n\none\tez\n", "line 3: the id 'one' is also on line 1"),
        ("one\tane\tbai\n", "line 1: this line has more than an id and its words"),
    ],
)
def test_invalid_hypothesis_line_is_rejected(tmp_path, text, message):
    (tmp_path / "hyp").write_text(text)
    with pytest.raises(HondarkiError, match=message):
        hondarki.score({"one": "bai", "two": "ez"}, tmp_path / "hyp")


def test_part_error_counts_follow_table_8():
    pairs = [
        ("neska", "neska"),
        ("etxea", "mendia"),  # Stem and ending errors.
        ("astoa", "besoa"),  # Stem error only.
        ("laguna", "lagun"),  # Ending error only.
        ("gizona", ""),
        ("gaur", "gaur"),
        ("bihar", "hemen"),
    ]
    references, hypotheses = map(assign_ids, zip(*pairs, strict=True))
    part_counts = hondarki.score(references, hypotheses).parts
    assert {part_name: (counts.errors, counts.length) for part_name, counts in part_counts.items()} == {
        "stems": (3, 5),
        "endings": (3, 5),
        "endings_on_correct_stems": (1, 2),
        "unsplit_words": (1, 2),
    }


def test_score_command_compares_two_hypotheses(tmp_path, run_cli):
    header = "id\taudio\ttext\tspeaker\tarea\tdialect_text\n"
    rows = "a\ta.wav\tetxea da\tane\tC\tetxie da\nb\tb.wav\tmendia\tjon\tG\tmendidxa\n"
    file_contents = {
        "ref.tsv": header + rows,
        "one": "a\tetxie da\nb\tmendidxa\n",
        "two": "a\tetxea da\nb\tmendia\n",
    }
    for filename, text in file_contents.items():
        (tmp_path / filename).write_text(text)
    paths = [tmp_path / filename for filename in file_contents]
    score = json.loads(run_cli("score", *paths, "--json").stdout)
    assert (score["words"], score["substitutions"], score["interval"]) == (3, 2, [50, 100])
    assert {area: area_score["wer"] for area, area_score in score["by_area"].items()} == {"C": 50, "G": 100}
    assert score["by_speaker"]["jon"]["words"] == 1
    assert score["confusions"][0] == {"reference": "etxea", "hypothesis": "etxie", "count": 1}
    assert (score["second"]["wer"], score["comparison"]["better"]) == (0, 2)
    assert score["comparison"]["p_value"] == pytest.approx(0.5, abs=0.02)
    assert run_cli("score", *paths[:2], "--dialect").stdout.startswith("WER 0.00% [0 / 3:")
    assert run_cli("score", *paths[:2], "-o", paths[1]).returncode == 2
