"""Scoring of the transcript formats that other recognizers write."""

import json
from pathlib import Path

import pytest

import hondarki
from hondarki import HondarkiError
from hondarki_asr.scoring import format_transcript_lines
from tests.support import INJECTION_LABELS, TABLE_FILE_VARIANTS, TEXT_FILE_VARIANTS, fuzz_file

CLIP_MANIFEST = "id\taudio\ttext\nu_1\tane/a.wav\tBaña etxea da.\nu_2\tjon/b.mp3\tEz dakit\n"
RECORDING_MANIFEST = (
    "id\taudio\ttext\tstart\tend\nt2\ttape.wav\tez dakit\t5\t7\nt1\ttape.wav\tbaña etxea da\t1\t3\n"
)
SEGMENTS = [(1, 2, " Baña, etxie"), (2, 7, " da. Ez.")]
"""(start, end, text) tuples. Every hypothesis below has these words: one substitution and one deletion."""


def format_whisper_json(timed_texts):
    segments = [
        {"id": index, "start": start, "end": end, "text": text}
        for index, (start, end, text) in enumerate(timed_texts)
    ]
    return json.dumps(
        {"text": "".join(timed_text[2] for timed_text in timed_texts), "segments": segments, "language": "eu"}
    )


def format_ctm(first_id, second_id):
    words = [
        (first_id, 1.1, "baña"),
        (first_id, 1.6, "etxie(2)"),
        (first_id, 2.5, "da"),
        (second_id, 5.1, "ez"),
    ]
    return ";; a comment\n" + "".join(
        f"{source_id} 1 {start} 0.30 {word} 0.9\n" for source_id, start, word in words[::-1]
    )


CLIP_HYPOTHESES = {
    "text": "u_1 baña etxie da\nu_2 [noise] ez \n",
    "hyp.trn": "baña etxie da (u_1)\nez (u_2)\n",
    "sphinx.hyp": "<s> baña etxie da </s> (u_1 -19681)\nez (u_2 -32)\n",
    "hyp.ctm": format_ctm("u_1", "u_2"),
    "ctm": format_ctm("a", "b"),
    "files.csv": 'File,Transcription\nC:\\clips\\a.wav,"Baña, etxie da."\n/data/b.wav,Ez\n',
    "other.tsv": "file\tprediction\na.wav\tbaña etxie da\nb.mp3\tez\n",
    "hondarki.json": json.dumps(
        {"transcripts": [{"id": "u_1", "text": "baña etxie da"}, {"id": "u_2", "text": "ez"}]}
    ),
}
RECORDING_HYPOTHESES = {
    "tape.json": format_whisper_json(SEGMENTS),
    "tape.wav.json": json.dumps(
        {
            "transcription": [
                {"offsets": {"from": start * 1000, "to": end * 1000}, "text": text}
                for start, end, text in SEGMENTS
            ]
        }
    ),
    "tape.txt": "Baña, etxie\nda. Ez. [BLANK_AUDIO]\n",
    "tape.tsv": "start\tend\ttext\n1000\t2000\tBaña, etxie\n2000\t7000\tda. Ez.\n",
    "tape.srt": "1\n00:00:01,000 --> 00:00:02,000\nBaña, etxie\n\n"
    "2\n00:00:02,000 --> 00:00:07,000\nda. Ez.\n\n",
    "tape.vtt": "WEBVTT\n\n00:01.000 --> 00:02.000\nBaña, etxie\n\n00:02.000 --> 00:07.000\nda. Ez.\n\n",
    "tape.ctm": format_ctm("tape", "tape"),
    "hondarki.txt": "tape\tbaña etxie da ez\n",
}
RECORDING_REFERENCES = {
    "ref.stm": ";; x\ntape 1 ane 1 3 <o,f0,female> baña etxea da\n"
    "tape 1 x 3 5 IGNORE_TIME_SEGMENT_IN_SCORING\n"
    "tape 1 jon 5 7 ez dakit\n",
    "truth.txt": "Baña etxea da.\nEz dakit.\n",
    "no-ids.csv": "Audio;Start;End;Transcript\ntape.wav;1;3;baña etxea da\ntape.wav;5;7;ez dakit\n",
}


@pytest.fixture
def write_file(tmp_path):
    def write_content(filename, content):
        (tmp_path / filename).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / filename).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / filename

    return write_content


def compute_error_counts(*transcripts):
    score = hondarki.score(*transcripts, parts=False)
    return score.words, score.substitutions, score.deletions, score.insertions


@pytest.mark.parametrize("filename", [*CLIP_HYPOTHESES, *RECORDING_HYPOTHESES])
def test_hypothesis_formats_score_identically_in_all_encodings(write_file, filename):
    reference = write_file("corpus.tsv", CLIP_MANIFEST if filename in CLIP_HYPOTHESES else RECORDING_MANIFEST)
    text = (CLIP_HYPOTHESES | RECORDING_HYPOTHESES)[filename]
    assert compute_error_counts(reference, write_file(filename, text)) == (5, 1, 1, 0)
    for variant_name, encode_text in TEXT_FILE_VARIANTS.items():
        assert compute_error_counts(reference, write_file(filename, encode_text(text))) == (5, 1, 1, 0), (
            variant_name
        )


@pytest.mark.parametrize("variant_name", TABLE_FILE_VARIANTS)
def test_table_variants_parse_as_reference_and_hypothesis(write_file, variant_name):
    reference = write_file("corpus.csv", TABLE_FILE_VARIANTS[variant_name](CLIP_MANIFEST))
    hypothesis = write_file(
        "hypothesis.csv", TABLE_FILE_VARIANTS[variant_name]("id\ttext\nu_1\tbaña, etxie da\nu_2\tez\n")
    )
    assert compute_error_counts(reference, hypothesis) == (5, 1, 1, 0)


@pytest.mark.parametrize("reference_filename", RECORDING_REFERENCES)
@pytest.mark.parametrize("hypothesis_filename", RECORDING_HYPOTHESES)
def test_recording_level_reference_formats_score_identically(
    write_file, reference_filename, hypothesis_filename
):
    reference = write_file(reference_filename, RECORDING_REFERENCES[reference_filename])
    hypothesis = write_file(hypothesis_filename, RECORDING_HYPOTHESES[hypothesis_filename])
    assert compute_error_counts(reference, hypothesis) == (5, 1, 1, 0)


def test_words_outside_segments_are_scored_and_logged(write_file, caplog):
    hypothesis = write_file(
        "tape.json", format_whisper_json([(0, 0.9, "Kaixo denoi."), *SEGMENTS, (8, 9, "Agur")])
    )
    score = hondarki.score(write_file("corpus.tsv", RECORDING_MANIFEST), hypothesis, parts=False)
    assert score.by_utterance == {"t1": (3, 1, 0, 2), "t2": (2, 1, 0, 0)}
    assert "3 in tape" in caplog.text


def test_whisper_output_directory_is_scored(write_file, tmp_path):
    reference = write_file("corpus.tsv", CLIP_MANIFEST)
    write_file("out/a.json", format_whisper_json([(0, 1, " Baña etxie da")]))
    write_file("out/a.txt", "Baña etxie\nda\n")
    write_file("out/b.mp3.txt", " ez\n")
    assert compute_error_counts(reference, tmp_path / "out") == (5, 1, 1, 0)
    write_file("out/b.mp3.txt", "")
    assert hondarki.score(reference, tmp_path / "out").missing == []
    write_file("out/a.txt", "Baña etxea da\n")
    with pytest.raises(HondarkiError, match=r"a\.txt: its words are not those of a\.json"):
        compute_error_counts(reference, tmp_path / "out")


def test_duplicate_filenames_are_resolved_by_directory(write_file, tmp_path):
    for path_stem, text in {
        "ref/ane/1": "bat",
        "ref/jon/1": "bi",
        "out/ane/1": "bat",
        "out/jon/1": "hiru",
    }.items():
        write_file(f"{path_stem}.txt", text)
    assert compute_error_counts(tmp_path / "ref", tmp_path / "out") == (2, 1, 0, 0)
    manifest_path = write_file("c.tsv", "id\taudio\ttext\na\tx/ane/1.wav\tbat\nb\tx/jon/1.wav\tbi\n")
    assert compute_error_counts(manifest_path, tmp_path / "out") == (2, 1, 0, 0)
    with pytest.raises(HondarkiError, match="unknown id '1'"):
        compute_error_counts(manifest_path, tmp_path / "out/ane")


def test_kaldi_recordings_match_by_id_and_channel(write_file, tmp_path):
    write_file("data/wav.scp", "rec7 sph2pipe -f wav x.sph |\n")
    write_file("data/segments", "u1 rec7 0 2 0\nu2 rec7 0 2 1\n")
    write_file("data/text", "u1 bat\nu2 bi\n")
    assert compute_error_counts(
        tmp_path / "data", write_file("ctm", "rec7 A 0.5 0.3 bat\nrec7 B 0.4 0.3 bi\n")
    ) == (2, 0, 0, 0)
    with pytest.raises(HondarkiError, match="several channels"):
        compute_error_counts(tmp_path / "data", write_file("rec7.txt", "Bat bi"))


def test_untranscribed_audio_is_excluded_from_scoring(write_file, tmp_path, caplog):
    write_file("data/wav.scp", "u1 a.wav\nu2 b.wav\nu3 c.wav\n")
    write_file("data/text", "u1 bat\nu3\nu4 lau\n")
    for filename, text in {"u1.wav": "", "u1.txt": "bat", "u2.wav": "", "u3.wav": "", "u3.txt": ""}.items():
        write_file(f"clips/{filename}", text)
    hypothesis = {"u1": "bat", "u2": "bi bi bi", "u3": "hiru"}
    assert compute_error_counts(tmp_path / "data", hypothesis) == (2, 0, 1, 1)
    assert compute_error_counts(tmp_path / "clips", hypothesis) == (1, 0, 0, 1)
    assert caplog.text.count("not scored (1): u2") == 2


@pytest.mark.parametrize(
    ("reference", "hypothesis", "expected"),
    [
        ("1936ko gerra", "mila bederatziehun eta hogeita hamaseiko gerra", (2, 0, 0, 0)),
        ("mila bederatziehun eta hogeita hamaseiko gerra", "1936ko gerra", (6, 0, 0, 0)),
        ("ni eta 21 lagun", "ni eta hogeita bat lagun", (4, 0, 0, 0)),
        ("XVI. mendea", "hamaseigarren mendea", (2, 0, 0, 0)),
        ("%20 igo da", "ehuneko hogei igo da", (3, 0, 0, 0)),
        ("1.500 lagun", "1500 lagun", (2, 0, 0, 0)),
        ("2 lagun", "hiru lagun", (2, 1, 0, 0)),
        ("2 lagun eta bi", "2 lagun eta bi ere", (4, 0, 0, 1)),
        ("bai", "<unk>", (1, 1, 0, 0)),
    ],
)
def test_numbers_match_in_digit_or_verbalized_form(reference, hypothesis, expected):
    assert compute_error_counts({"a": reference}, {"a": hypothesis}) == expected


def test_verbalized_number_at_segment_start_is_assigned_to_that_segment(write_file):
    reference = write_file("ref.stm", "tape 1 x 0 1 bai\ntape 1 x 1 2 21 lagun\n")
    assert compute_error_counts(reference, write_file("tape.txt", "Bai, hogeita bat lagun")) == (3, 0, 0, 0)


def test_injection_ids_are_escaped_and_round_trip(write_file):
    texts = dict.fromkeys([*INJECTION_LABELS, '-x"y', "a b"], "=bai")
    tsv_text = format_transcript_lines(texts)
    assert not any(cell[0] in "=+-@" for line in tsv_text.splitlines() for cell in line.split("\t"))
    assert (
        compute_error_counts(texts, write_file("hondarki.tsv", tsv_text))
        == compute_error_counts(write_file("hondarki.tsv", tsv_text), texts)
        == (5, 0, 0, 0)
    )


@pytest.mark.parametrize(
    ("filename", "text", "message"),
    [
        ("h.trn", "bai (u_1)\nez\n", "line 2: 'ez' has no id"),
        ("h.trn", "{ bai / ez } (u_1)\n", "line 1: sclite's alternatives"),
        ("h.ctm", "u_1 1 0.1 x bai\n", "line 1: .* is not a CTM line"),
        ("h.json", "[1]", "no transcript in this JSON"),
        ("h.json", "[" * 100_000, "damaged"),
        ("h.jsonl", '{"text": "bai"}', "this is JSON"),
        ("h.txt", "u_1\tbai\na.wav\tez\n", "line 2: the id 'u_1' is also on line 1"),
        ("h.txt", "Bai eta ez.\nEz dakit.\n", "unknown id 'h'"),
        ("h.txt", "other/a\tbai\n", "unknown id 'other/a'"),
        ("h.txt", "u_1\t" + "a " * 300_000, "over 500,000 characters"),
        ("h.tsv", "id\taudio\nu_1\ta.wav\n", "line 1: this table has no words"),
        ("h.csv", "start,end,text\n0.5,1,bai\n,2,ez\n", "line 3: this row has no start time"),
        ("h.xlsx", "PK\x03\x04", "damaged"),
    ],
    ids=lambda value: value[:20],
)
def test_invalid_hypothesis_file_is_rejected(write_file, filename, text, message):
    with pytest.raises(HondarkiError, match=message):
        compute_error_counts(write_file("corpus.tsv", CLIP_MANIFEST), write_file(filename, text))


def test_output_path_cannot_overwrite_inputs(write_file, tmp_path, run_cli):
    reference = write_file("corpus.tsv", CLIP_MANIFEST)
    input_paths = [write_file("ane/a.wav", "sound"), write_file("out/a.txt", "sound")]
    for path in input_paths:
        assert "would overwrite" in run_cli("score", reference, tmp_path / "out", "-o", path).stderr
        assert Path(path).read_text() == "sound"


FUZZ_REJECTION_COUNTS = {
    "text": 20,
    "hyp.trn": 22,
    "sphinx.hyp": 18,
    "hyp.ctm": 15,
    "ctm": 21,
    "files.csv": 14,
    "other.tsv": 24,
    "hondarki.json": 36,
    "tape.json": 36,
    "tape.wav.json": 36,
    "tape.txt": 20,
    "tape.tsv": 28,
    "tape.srt": 12,
    "tape.vtt": 4,
    "tape.ctm": 15,
    "hondarki.txt": 15,
    "ref.stm": 17,
    "truth.txt": 20,
    "no-ids.csv": 17,
}
"""The measured number of rejected files among 40 seeded mutations."""


@pytest.mark.parametrize("filename", [*CLIP_HYPOTHESES, *RECORDING_HYPOTHESES, *RECORDING_REFERENCES])
def test_fuzzed_transcript_raises_only_hondarki_error(write_file, filename):
    path = write_file(filename, (CLIP_HYPOTHESES | RECORDING_HYPOTHESES | RECORDING_REFERENCES)[filename])
    if filename in RECORDING_REFERENCES:
        score_inputs = path, write_file("tape.ctm", RECORDING_HYPOTHESES["tape.ctm"])
    else:
        score_inputs = (
            write_file("corpus.tsv", CLIP_MANIFEST if filename in CLIP_HYPOTHESES else RECORDING_MANIFEST),
            path,
        )
    rejection_count = fuzz_file(path, lambda: compute_error_counts(*score_inputs), 40)
    assert rejection_count == pytest.approx(FUZZ_REJECTION_COUNTS[filename], rel=0.2)
