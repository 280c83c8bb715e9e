import random
import shutil

import pytest
from rapidfuzz.distance import Levenshtein

import hondarki
from hondarki_lexicon.text.tokenizer import tokenize_words
from tests.fixtures.sclite import run_sclite

pytestmark = pytest.mark.skipif(not shutil.which("sctk"), reason="needs sctk")
SYLLABLES = [onset + vowel + coda for onset in "bdgklmn" for vowel in "aeiou" for coda in "rst"]


def inject_errors(sentences, rng):
    def sample_edits(word):
        return [[word], [], [rng.choice(SYLLABLES)], [word, rng.choice(rng.choice(sentences))]]

    return [
        [output_word for word in words for output_word in rng.choices(sample_edits(word), [76, 8, 9, 7])[0]]
        for words in sentences
    ]


def has_alignment_tie(reference_words, hypothesis_words):
    """Return whether the minimum-edit alignments differ in their substitution counts."""
    high_cost_distance, low_cost_distance = (
        Levenshtein.distance(reference_words, hypothesis_words, weights=(1000, 1000, substitution_cost))
        for substitution_cost in (1001, 999)
    )
    return high_cost_distance % 1000 != -low_cost_distance % 1000


def assert_sclite_agreement(directory, references, hypotheses):
    for filename, sentences in {"ref.trn": references, "hyp.trn": hypotheses}.items():
        text = "".join(f"{' '.join(words)} (s-{index})\n" for index, words in enumerate(sentences))
        (directory / filename).write_text(text, encoding="utf-8")
    expected = run_sclite(directory / "ref.trn", directory / "hyp.trn")
    actual = hondarki.score(directory / "ref.trn", directory / "hyp.trn", parts=False).by_utterance
    assert {utterance_id: sum(error_counts) for utterance_id, error_counts in expected.items()} == {
        utterance_id: counts.errors for utterance_id, counts in actual.items()
    }
    unambiguous_ids = [
        f"s-{index}"
        for index, pair in enumerate(zip(references, hypotheses, strict=True))
        if not has_alignment_tie(*pair)
    ]
    assert len(unambiguous_ids) > 0.93 * len(references)
    assert [expected[utterance_id] for utterance_id in unambiguous_ids] == [
        actual[utterance_id][1:] for utterance_id in unambiguous_ids
    ]


def test_random_transcripts_match_sclite(tmp_path):
    rng = random.Random(0)
    references = [rng.choices(SYLLABLES, k=rng.randint(1, 12)) for _ in range(300)]
    assert_sclite_agreement(tmp_path, references, inject_errors(references, rng))


def test_corpus_sentences_match_sclite(tmp_path, shared_directory):
    lines = (shared_directory / "text/standard-sentences.txt").read_text("utf-8").splitlines()[::200]
    references = [words for words in map(tokenize_words, lines) if "".join(words).isalpha()]
    assert_sclite_agreement(tmp_path, references, inject_errors(references, random.Random(0)))


def test_ctm_segment_assignment_matches_sclite(tmp_path):
    rng = random.Random(1)
    references = [rng.choices(SYLLABLES, k=rng.randint(1, 8)) for _ in range(100)]
    stm_lines = (
        f"tape 1 ane {20 * index} {20 * index + 20} {' '.join(words)}\n"
        for index, words in enumerate(references)
    )
    # The time offset can move a segment's first word into the previous segment.
    ctm_lines = (
        f"tape 1 {max(20 * index + word_index - rng.choice([0, 0.4]), 0):.2f} 0.50 {word}\n"
        for index, words in enumerate(inject_errors(references, rng))
        for word_index, word in enumerate(words)
    )
    (tmp_path / "ref.stm").write_text("".join(stm_lines))
    (tmp_path / "hyp.ctm").write_text("".join(ctm_lines))
    actual = hondarki.score(tmp_path / "ref.stm", tmp_path / "hyp.ctm", parts=False).by_utterance
    expected = run_sclite(tmp_path / "ref.stm", tmp_path / "hyp.ctm")
    assert [sum(error_counts) for error_counts in expected.values()] == [
        counts.errors for counts in actual.values()
    ]


def generate_channel(rng, prefix):
    """Return the STM and CTM lines of one channel, with gaps, overlaps and ignored segments.

    Times are multiples of 0.1 s, so many midpoints equal a boundary. Segments are short, so sclite's
    costs give the minimum edit distance.
    """
    stm_lines, timed_words, start = [], [], rng.randint(0, 20)
    for _ in range(rng.randint(1, 12)):
        words, end = rng.sample(SYLLABLES, rng.randint(0, 3)), start + rng.randint(8, 30)
        text = " ".join(words) if rng.random() < 0.85 else "IGNORE_TIME_SEGMENT_IN_SCORING"
        stm_lines.append(f"{prefix} ane {start / 10} {end / 10} {text}\n")
        word_starts = sorted(rng.sample(range(max(start - 3, 0), end + 2), len(words)))
        timed_words += [
            timed_word for timed_word in zip(word_starts, words, strict=True) if rng.random() < 0.9
        ]
        start = end + rng.choice([0, 0, 5, 40, -4])
    timed_words += [(rng.randint(0, start + 30), "eh") for _ in range(rng.choice([1, 5, 30]))]
    return stm_lines, [
        f"{prefix} {word_start / 10} {rng.choice([0.2, 0.4, 0.6])} {word}\n"
        for word_start, word in sorted(timed_words)
    ]


@pytest.mark.parametrize("seed", range(3))
def test_random_stm_and_ctm_match_sclite(tmp_path, seed):
    rng = random.Random(seed)
    channels = [generate_channel(rng, f"tape{index:02} {name}") for index in range(30) for name in "AB"]
    for filename, line_lists in zip(("ref.stm", "hyp.ctm"), zip(*channels, strict=True), strict=True):
        (tmp_path / filename).write_text("".join(line for lines in line_lists for line in lines))
    actual = hondarki.score(tmp_path / "ref.stm", tmp_path / "hyp.ctm", parts=False).by_utterance
    expected = run_sclite(tmp_path / "ref.stm", tmp_path / "hyp.ctm")
    assert [(sum(counts), counts[2] - counts[1]) for counts in expected.values()] == [
        (counts.errors, counts.insertions - counts.deletions) for counts in actual.values()
    ]
