"""One transcript gets one score, in every hypothesis format with times and against every timed reference."""

import json
import random
from itertools import pairwise
from pathlib import Path

import pytest

import hondarki
from hondarki import HondarkiError
from hondarki_asr.alignment.results import Alignment, split_into_sentences
from hondarki_asr.recognition.results import Transcript, Word
from hondarki_asr.tiers.elan_writer import format_eaf
from hondarki_asr.tiers.textgrid import format_textgrid
from hondarki_asr.tiers.types import Interval, Tier
from tests.fixtures.sclite import run_sclite

VOCABULARY = [onset + vowel + coda for onset in "bdgklmn" for vowel in "aeiou" for coda in "rst"]
IGNORE_MARKER = "IGNORE_TIME_SEGMENT_IN_SCORING"


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def create_words(text, start):
    return [
        Word(word, word, start + index / 2, start + index / 2 + 0.4, (), ())
        for index, word in enumerate(text.split())
    ]


def write_files(directory, texts_by_name):
    for name, text in texts_by_name.items():
        Path(directory, name).parent.mkdir(exist_ok=True, parents=True)
        Path(directory, name).write_text(text, "utf-8")
    return [Path(directory, name) for name in texts_by_name]


def write_references(segments):
    """Write the (start, end, text) tuples in every timed format. The first path is the STM file."""

    def format_lines(template):
        return "".join(template.format(index, *segment) + "\n" for index, segment in enumerate(segments))

    tiers = [Tier("text", [Interval(*segment) for segment in segments])]
    write_files("kaldi", {"segments": format_lines("u{0} tape {1} {2}"), "text": format_lines("u{0} {3}")})
    texts_by_name = {
        "tape.stm": format_lines("tape 1 ane {1} {2} {3}"),
        "corpus.tsv": "id\taudio\tstart\tend\ttext\n" + format_lines("u{0}\ttape.wav\t{1}\t{2}\t{3}"),
        "ids.tsv": "id\tstart\tend\ttext\n" + format_lines("u{0}\t{1}\t{2}\t{3}"),
        "tape.tsv": "start\tend\ttext\n" + format_lines("{1:.2f}\t{2:.2f}\t{3}"),
        "tape.eaf": format_eaf(tiers, None),
        "tape.TextGrid": format_textgrid(tiers),
    }
    write_files("elan", {"tape.eaf": texts_by_name["tape.eaf"]})
    return [*write_files("references", texts_by_name), Path("kaldi"), Path("elan")]


def write_hypotheses(words):
    """Return the formats that time each word, starting with CTM, and those that time only sentences."""
    transcript, sentences = Transcript("tape", words=words), split_into_sentences(words)
    segments = [
        {"start": sentence.start, "end": sentence.end, "text": f" {sentence.standard}"}
        for sentence in sentences
    ]
    timed_words = [
        [{"word": f" {word.standard}", "start": word.start, "end": word.end} for word in sentence.words]
        for sentence in sentences
    ]
    # The ids are those of another segmentation, so they coincide with the reference's.
    parts = [
        Transcript(f"tape-{number:04}", words=sentence.words, recording="tape")
        for number, sentence in enumerate(sentences, 1)
    ]
    stored_document = json.loads(hondarki.format_transcripts(parts, "json"))
    for record in stored_document["transcripts"]:
        del record["recording"], record["channel"]
    word_level_texts = {
        "tape.ctm": hondarki.format_transcripts([transcript], "ctm"),
        "tape.json": hondarki.format_transcripts([transcript], "json"),
        "parts.json": hondarki.format_transcripts(parts, "json"),
        "stored.json": json.dumps(stored_document),
        "aligned.json": hondarki.format_alignments([Alignment("tape", words=words)], "json"),
        "whisperx/tape.json": json.dumps(
            {
                "segments": [
                    segment | {"words": words} for segment, words in zip(segments, timed_words, strict=True)
                ]
            }
        ),
        "api/tape.json": json.dumps(
            {"text": transcript.text, "words": [word for words in timed_words for word in words]}
        ),
    }
    offsets = [
        {"from": round(sentence.start * 1000), "to": round(sentence.end * 1000)} for sentence in sentences
    ]
    sentence_level_texts = {
        "tape.srt": hondarki.format_transcripts([transcript], "srt"),
        "tape.vtt": hondarki.format_transcripts([transcript], "vtt"),
        "whisper/tape.json": json.dumps({"segments": segments}),
        "cpp/tape.json": json.dumps(
            {
                "transcription": [
                    {"offsets": times, "text": segment["text"]}
                    for times, segment in zip(offsets, segments, strict=True)
                ]
            }
        ),
    }
    word_level_paths = write_files("hypotheses", word_level_texts)
    for tier_format in ("eaf", "textgrid"):
        word_level_paths += hondarki.write_tiers([transcript], "hypotheses", tier_format)
    return [*word_level_paths, [transcript]], write_files("hypotheses", sentence_level_texts)


def count_errors(reference, hypothesis):
    score = hondarki.score(reference, hypothesis, parts=False)
    return score.words, score.substitutions + score.deletions + score.insertions


def assert_all_formats_score(expected, references, hypotheses):
    actual = {
        (str(reference), str(hypothesis)[:40]): count_errors(reference, hypothesis)
        for reference in references
        for hypothesis in hypotheses
    }
    assert {pair: counts for pair, counts in actual.items() if counts != expected} == {}


@pytest.mark.parametrize("seed", range(3))
def test_random_transcript_has_sclite_score_in_every_format(seed):
    rng = random.Random(seed)
    segments, words = [], create_words("kaixo", 0.2)
    for start in range(2, 80, 10):
        reference_words = rng.sample(VOCABULARY, rng.randint(2, 6))
        segments.append((start, start + len(reference_words) / 2, " ".join(reference_words)))
        for word in create_words(segments[-1][2], start):
            words += rng.choices([[word], [word._replace(standard="oker", dialect="oker")], []], [8, 1, 1])[0]
        words += create_words(rng.choice(["", "eh", "eskerrik asko"]), start + 6)
    references, (word_level, sentence_level) = write_references(segments), write_hypotheses(words)
    error_count = sum(map(sum, run_sclite(references[0], word_level[0]).values()))
    expected = sum(len(text.split()) for *_, text in segments), error_count
    assert_all_formats_score(expected, references, word_level + sentence_level)


def test_word_times_decide_segment_at_boundary():
    references = write_references([(0, 1, "bat bi hiru"), (1, 3, "lau bost")])
    word_level, _ = write_hypotheses(create_words("bat bi hiru lau bost", 0))
    assert_all_formats_score((5, 2), references, word_level)


@pytest.mark.parametrize("is_marked", [False, True])
def test_untranscribed_part_is_not_scored(is_marked, caplog):
    text = " ".join(VOCABULARY[:25])
    words = create_words(f"{text} bat bi oker lau {text}", 0)
    segments = [(0, 12.5, IGNORE_MARKER), (12.5, 14.5, "bat bi hiru lau"), (14.5, 30, IGNORE_MARKER)]
    references = write_references(segments if is_marked else segments[1:2])
    word_level, sentence_level = write_hypotheses(words)
    assert_all_formats_score((4, 1), references[not is_marked :], word_level + sentence_level)
    assert ("not scored (1): 50 in tape" in caplog.text) != is_marked
    # sclite scores every gap of an STM file.
    error_count = sum(map(sum, run_sclite(references[0], word_level[0]).values()))
    assert error_count == (1 if is_marked else 51)
    assert_all_formats_score((4, error_count), references[:1], word_level + sentence_level)


@pytest.mark.parametrize("seed", range(5))
def test_word_repeated_in_untranscribed_speech_does_not_stretch_segment(seed):
    rng = random.Random(seed)
    before, after = (" ".join(rng.choices(["eta", "da", *VOCABULARY[30:40]], k=22)) for _ in range(2))
    words = create_words(f"{before} oker bat bi hiru da {after}", 0)
    reference = write_references([(11, 13.5, "eta bat bi hiru da")])[1]
    word_level, sentence_level = write_hypotheses(words)
    assert_all_formats_score((5, 1), [reference], word_level[:1] + sentence_level)


def test_overlapping_speakers_keep_their_words():
    (reference,) = write_files(
        ".", {"ref.tsv": "audio\tstart\tend\ttext\ntape.wav\t0\t5\tbat bi hiru\ntape.wav\t1\t3\tbai bai\n"}
    )
    words = create_words("bat bi", 0.2) + create_words("bai bai", 1.5) + create_words("hiru", 4)
    assert_all_formats_score((5, 0), [reference], write_hypotheses(words)[0])


@pytest.mark.parametrize("offsets", [(1, 9), (0, 0)], ids=["recording times", "utterance times"])
@pytest.mark.parametrize("prefix", ["ane-", "tape-000"])
def test_ctm_with_utterance_ids_is_scored_by_id(offsets, prefix):
    segments = f"{prefix}1 tape 1 12\n{prefix}2 tape 9 14\n"
    write_files("kaldi", {"segments": segments, "text": f"{prefix}1 bat bi\n{prefix}2 hiru ez dut\n"})
    lines = [f"{prefix}1 1 {offsets[0]}.1 0.4 bat", f"{prefix}1 1 {offsets[0]}.5 0.4 bi"]
    lines += [f"{prefix}2 1 {offsets[1]}.1 0.4 hiru", f"{prefix}2 1 {offsets[1]}.5 0.4 ez_dut"]
    assert count_errors("kaldi", *write_files(".", {"hyp.ctm": "\n".join(lines)})) == (5, 0)


def test_channel_without_hypothesis_is_missing_and_extra_channel_is_logged(caplog):
    files = {"ref.stm": "call 1 a 0 2 bat\ncall 2 b 0 2 bi\n", "hyp.ctm": "call 2 0 1 bi\ncall 3 0 1 hiru\n"}
    score = hondarki.score(*write_files(".", files), parts=False)
    assert (score.missing, score.deletions, score.insertions) == (["call-0001"], 1, 0)
    assert "not scored (1): 1 in call" in caplog.text


def test_repeated_id_in_json_is_rejected():
    transcripts = [Transcript("a", words=create_words("bat", start)) for start in (0, 5)]
    (path,) = write_files(".", {"hyp.json": hondarki.format_transcripts(transcripts, "json")})
    with pytest.raises(HondarkiError, match="the id 'a' occurs twice"):
        hondarki.score({"a": "bat"}, path)


def test_edited_text_overrides_json_words():
    text = hondarki.format_transcripts([Transcript("tape", words=create_words("bat oker", 0))], "json")
    (path,) = write_files(".", {"hyp.json": text.replace("bat oker", "bat bi")})
    assert count_errors(write_references([(0, 0.5, "bat"), (0.5, 1, "bi")])[0], path) == (2, 0)


def test_whisperx_number_without_times_and_whisper_cpp_subwords_are_scored():
    reference = write_references([(0, 2, "bai"), (2, 5, "hogeita bat etxe")])[0]
    words = [{"word": "Bai,", "start": 1, "end": 2.1}, {"word": "21"}, {"word": "etxe", "start": 3, "end": 4}]
    pieces = zip(pairwise([0, 2000, 3000, 4000, 5000]), [" Bai,", " 21", " et", "xe"], strict=True)
    documents = {
        "a.json": {"segments": [{"start": 1, "end": 4, "text": "Bai, 21 etxe", "words": words}]},
        "b.json": {
            "transcription": [
                {"offsets": {"from": start, "to": end}, "text": text} for (start, end), text in pieces
            ]
        },
    }
    paths = write_files(".", {name: json.dumps(document) for name, document in documents.items()})
    assert_all_formats_score((4, 0), [reference], paths)


def test_dialect_output_is_scored_in_every_format_and_as_stored():
    rows = "audio\tstart\tend\tdialect_text\ntape.wav\t0\t1\teztot\ntape.wav\t1\t2\tgure\n"
    (reference,) = write_files(".", {"ref.tsv": rows})
    for forms in (["eztot", "", "gure"], ["ez", "+tot", "gure"]):
        words = [
            word._replace(dialect=form)
            for word, form in zip(create_words("ez dut nahi", 0), forms, strict=True)
        ]
        transcripts = [Transcript("tape", output="dialect", words=words)]
        texts = {
            f"tape.{name}": hondarki.format_transcripts(transcripts, name) for name in ("json", "ctm", "srt")
        }
        for path in [*write_files(".", texts), *hondarki.write_tiers(transcripts, forms[0], "eaf")]:
            assert hondarki.score(reference, path, dialect=True).wer == 0, path
