import pickle
import shlex
import unicodedata
import wave

import numpy as np
import pytest

import hondarki
from hondarki import HondarkiError
from hondarki_asr.audio import write_wav
from hondarki_asr.corpus import (
    Utterance,
    collect_utterances,
    read_corpus,
    read_utterance_samples,
    stream_utterance_samples,
    write_corpus,
)
from hondarki_asr.corpus.kaldi_io import write_archive
from hondarki_common.overwrite_guard import protect_inputs
from tests.support import INJECTION_LABELS, TEXT_FILE_VARIANTS, fuzz_file

MANIFEST_TEXT = "id\taudio\ttext\tspeaker\nb\tIñaki 1.wav\tBaña, ez!\tiñaki\na\ta.wav\tetxea\tane\n"


def write_tone(path, duration_seconds=1.0, amplitude=0.3):
    path.parent.mkdir(parents=True, exist_ok=True)
    write_wav(path, amplitude * np.sin(np.arange(int(8_000 * duration_seconds), dtype=np.float32)), 8_000)
    return path


def write_files(directory, file_contents):
    for file_name, text in file_contents.items():
        (directory / file_name).parent.mkdir(parents=True, exist_ok=True)
        (directory / file_name).write_text(text, encoding="utf-8")
    return directory


@pytest.mark.parametrize(
    "manifest_bytes",
    [
        MANIFEST_TEXT.encode(),
        MANIFEST_TEXT.encode("utf-8-sig"),
        MANIFEST_TEXT.encode("utf-16"),
        MANIFEST_TEXT.encode("cp1252"),
        MANIFEST_TEXT.replace("\n", "\r\n\r\n").encode(),
        MANIFEST_TEXT.rstrip().encode(),
        unicodedata.normalize("NFD", MANIFEST_TEXT).encode(),
        (
            "My corpus;;;\n" + MANIFEST_TEXT.replace("id\taudio", "ID\tAudio").replace("\t", ";") + ";;;\n"
        ).encode(),
        MANIFEST_TEXT.replace("Baña, ez!", '"Baña, ez!"').replace("\t", ",").encode(),
    ],
)
def test_manifest_accepts_encoding_and_delimiter_variants(tmp_path, manifest_bytes):
    (tmp_path / "corpus.tsv").write_bytes(manifest_bytes)
    assert read_corpus(tmp_path / "corpus.tsv") == [
        Utterance("b", tmp_path / "Iñaki 1.wav", "Baña, ez!", "iñaki"),
        Utterance("a", tmp_path / "a.wav", "etxea", "ane"),
    ]


def test_nfd_audio_file_name_is_resolved(tmp_path):
    write_tone(tmp_path / unicodedata.normalize("NFD", "Iñaki 1.wav"))
    utterance, _ = read_corpus(write_files(tmp_path, {"corpus.tsv": MANIFEST_TEXT}) / "corpus.tsv")
    assert len(read_utterance_samples(utterance, 8_000)) == 8_000


def test_manifest_round_trip_escapes_formulas(tmp_path):
    corpus = [Utterance("=SUM(A1)", tmp_path / "x/a.wav", '"Ez" esan', "-ane", "C", "es", 0.0, 1.5)]
    write_corpus(tmp_path / "corpus.tsv", corpus)
    assert "\n'=SUM(A1)\tx/a.wav\t" in (tmp_path / "corpus.tsv").read_text()
    assert read_corpus(tmp_path / "corpus.tsv") == corpus == pickle.loads(pickle.dumps(corpus))


def test_manifest_times_select_segments(tmp_path):
    write_tone(tmp_path / "sub/a.wav", 2)
    write_files(tmp_path, {"c.csv": "id;audio;start;end\na;sub\\a.wav;0,5;00:01.25\nb;sub/a.wav;1.5;\n"})
    corpus = read_corpus(tmp_path / "c.csv", require_text=False)
    assert [len(read_utterance_samples(utterance, 8_000)) for utterance in corpus] == [6_000, 4_000]


@pytest.mark.parametrize(
    "time_cell", ["1234.5", "1,234.5", "1.234,5", "1\xa0234,5", "20:34,5", "0:20:34.500"]
)
def test_spreadsheet_time_formats_are_parsed(tmp_path, time_cell):
    write_files(tmp_path, {"c.tsv": f"audio\ttext\tstart\na.wav\tbai\t{time_cell}\n"})
    assert read_corpus(tmp_path / "c.tsv")[0].start == 1234.5


def test_manifest_reports_all_errors_with_line_numbers(tmp_path):
    rows = [
        "id audio text start end",
        "a a.wav bai 2 1",
        "a a.wav ez 0 1",
        " b.wav ez 0 1",
        "c a.wav ez nan 1",
    ]
    write_files(tmp_path, {"c.tsv": "\n".join(rows).replace(" ", "\t")})
    with pytest.raises(HondarkiError) as exception_info:
        read_corpus(tmp_path / "c.tsv")
    for expected_fragment in [
        "2: the end, 1,",
        "3: the id 'a' is also on line 2",
        "4: this row has no id",
        "5: 'nan' is not",
    ]:
        assert f"c.tsv, line {expected_fragment}" in str(exception_info.value)


def test_common_voice_manifest_is_parsed(tmp_path):
    manifest_text = (
        'client_id\tpath\tsentence\tup_votes\nx\tcv_1.mp3\t"Bai, esan zuen.\t2\ny\tcv_2.mp3\tEz "hori".\t2\n'
    )
    write_files(tmp_path, {"validated.tsv": manifest_text, "clips/cv_1.mp3": ""})
    assert read_corpus(tmp_path / "validated.tsv") == [
        Utterance("cv_1", tmp_path / "clips/cv_1.mp3", '"Bai, esan zuen.', "x"),
        Utterance("cv_2", tmp_path / "clips/cv_2.mp3", 'Ez "hori".', "y"),
    ]


def test_unsorted_kaldi_directory_joins_segments_and_features(tmp_path, caplog):
    audio_path = write_tone(tmp_path / "wav/long one.wav", 3)
    write_files(tmp_path, {"mfcc/raw.ark": ""})
    file_contents = {
        "wav.scp": "rec wav/long one.wav\n",
        "segments": "u2 rec 1.0 -1\nu1 rec 0 1.0\nu3 rec 0 0.5\n",
        "text": "u1 bat\nu9 bederatzi\nu2  bi  hiru\n",
        "utt2spk": "u2 ane\nu1 jon\n",
        "feats.scp": "u1 mfcc/raw.ark:3[0:9]\n",
    }
    assert read_corpus(write_files(tmp_path / "data/train", file_contents)) == [
        Utterance("u2", audio_path, "bi hiru", "ane", start=1.0),
        Utterance(
            "u1", audio_path, "bat", "jon", start=0.0, end=1.0, features=f"{tmp_path}/mfcc/raw.ark:3[0:9]"
        ),
    ]
    assert "Audio without a transcript, left out (1): u3" in caplog.text
    assert "Transcripts without audio, left out (1): u9" in caplog.text


@pytest.mark.parametrize("scp_name", ["wav.scp", "feats.scp"])
def test_scp_command_is_rejected_by_default(tmp_path, run_cli, scp_name):
    write_files(tmp_path, {scp_name: f"a touch {tmp_path}/ran |\n", "text": "a bai\n", "hyp": "a\tbai\n"})
    with pytest.raises(HondarkiError, match=f"{scp_name}, line 1: .*--allow-commands"):
        read_corpus(tmp_path)
    assert run_cli("check", tmp_path).returncode == 1
    assert hondarki.score(tmp_path, tmp_path / "hyp", parts=False).wer == 0
    assert not (tmp_path / "ran").exists()


def test_scp_command_runs_with_allow_commands(tmp_path):
    quoted_path = shlex.quote(str(write_tone(tmp_path / "a.wav")))
    write_files(tmp_path, {"wav.scp": f"a cat {quoted_path} |\nb exit 3 |\n"})
    valid_utterance, failing_utterance = read_corpus(tmp_path, require_text=False, allow_commands=True)
    assert len(read_utterance_samples(valid_utterance, 8_000)) == 8_000
    with pytest.raises(HondarkiError, match="exit status 3"):
        read_utterance_samples(failing_utterance, 8_000)


def test_directory_corpus_pairs_audio_with_transcripts(tmp_path, caplog):
    for file_name in ["ane/1.wav", "jon/1.WAV", "jon/take.2.wav", "jon/mute.wav", "jon/._1.wav"]:
        write_tone(tmp_path / file_name)
    write_files(
        tmp_path,
        {"ane/1.txt": "bat\nbi\n", "jon/1.lab": "hiru", "jon/take.2.TXT": "lau", "jon/lost.lab": "bost"},
    )
    assert [(utterance.id, utterance.text, utterance.speaker) for utterance in read_corpus(tmp_path)] == [
        ("ane/1", "bat bi", "ane"),
        ("jon/1", "hiru", "jon"),
        ("take.2", "lau", "jon"),
    ]
    assert "(1): mute" in caplog.text
    assert "lost.lab" in caplog.text


def test_collect_utterances_disambiguates_duplicate_ids(tmp_path):
    write_files(tmp_path, {"corpus.tsv": MANIFEST_TEXT})
    paths = ["x/take.wav", "y/take.wav", "y/take.mp3", "z/a.wav", "corpus.tsv", "x/take.wav"]
    utterance_ids = [utterance.id for utterance in collect_utterances(tmp_path / path for path in paths)]
    assert utterance_ids == ["take", "take.wav", "take.mp3", "z/a", "b", "corpus.tsv/a"]
    assert [
        utterance.id for utterance in collect_utterances([tmp_path / "x/take.wav", tmp_path / "y/take.wav"])
    ] == [
        "x/take",
        "y/take",
    ]


def test_empty_directory_is_rejected(tmp_path):
    with pytest.raises(HondarkiError, match="no recordings with transcripts"):
        read_corpus(tmp_path)


def test_check_reports_all_faults_without_modifying_files(tmp_path, run_cli):
    for utterance_id in ["valid", "foreign", "out_of_range", "untranscribed"]:
        write_tone(tmp_path / f"{utterance_id}.wav")
    write_tone(tmp_path / "silent.wav", amplitude=0)
    write_tone(tmp_path / "short.wav", 0.1)
    (tmp_path / "truncated.wav").write_bytes((tmp_path / "valid.wav").read_bytes()[:9_000])
    texts = {"valid": "1936ko", "foreign": "bai привет", "untranscribed": ""}
    expected_faults = {
        "foreign": "'привет' cannot be pronounced",
        "out_of_range": "ends at 4.0 s",
        "untranscribed": "without a transcript",
        "silent": "silent",
        "short": "too short for the 6 phones",
        "truncated": "is truncated",
        "empty": "is empty",
        "absent": "No such file",
    }
    rows = [
        f"{utterance_id}\t{utterance_id}.wav\t{texts.get(utterance_id, 'mendia')}\t"
        f"{'4' * (utterance_id == 'out_of_range')}\n"
        for utterance_id in ["valid", *expected_faults]
    ]
    write_tone(tmp_path / "valid.wav", 2)
    write_files(tmp_path, {"empty.wav": "", "corpus.tsv": "id\taudio\ttext\tend\n" + "".join(rows)})
    original_contents = {path: path.read_bytes() for path in tmp_path.iterdir()}
    process = run_cli("check", tmp_path / "corpus.tsv")
    report_fields = dict(line.split(": ", 1) for line in process.stdout.splitlines())
    assert process.returncode == 1
    assert report_fields["Faults"] == f"{len(expected_faults)}."
    assert all(fault in report_fields[utterance_id] for utterance_id, fault in expected_faults.items())
    assert original_contents == {path: path.read_bytes() for path in tmp_path.iterdir()}


def test_check_reports_out_of_vocabulary_words(tmp_path, run_cli):
    write_tone(tmp_path / "corpus/a.wav")
    write_files(
        tmp_path,
        {"corpus/a.txt": "Yes, no.", "partial.dic": "YES Y EH S\n", "complete.dic": "YES Y EH S\nNO N OW\n"},
    )
    faults = hondarki.check(tmp_path / "corpus", lexicon=tmp_path / "partial.dic").faults
    assert faults == ["a: 'no' is not in the dictionary. Add it."]
    assert run_cli("check", tmp_path / "corpus", "--lexicon", tmp_path / "complete.dic").returncode == 0


def test_check_reports_unknown_area(tmp_path):
    write_tone(tmp_path / "a.wav")
    write_files(tmp_path, {"c.tsv": "audio\ttext\tarea\na.wav\tbai\twestrn\n"})
    (fault,) = hondarki.check(tmp_path / "c.tsv").faults
    assert "c.tsv, line 2: unknown area 'westrn'. The nearest is 'western'" in fault


def test_channel_option_applies_to_paths_and_utterances(tmp_path):
    with wave.open(str(path := tmp_path / "a.wav"), "wb") as wav_file:
        wav_file.setparams((2, 2, 8_000, 0, "NONE", ""))
        wav_file.writeframes(np.tile(np.int16([0, 16_384]), 800).tobytes())
    full_utterance, partial_utterance = collect_utterances(
        [path, Utterance("half", path, end=0.05)], channel=2
    )
    assert read_utterance_samples(full_utterance, 8_000).tolist() == [0.5] * 800
    assert np.concatenate(list(stream_utterance_samples(partial_utterance, 8_000))).tolist() == [0.5] * 400


def test_sidecar_textgrid_yields_utterances(tmp_path):
    write_tone(tmp_path / "a.wav", 2)
    header = 'File type = "ooTextFile"\nObject class = "TextGrid"\n\n0\n2\n<exists>\n1\n'
    write_files(
        tmp_path, {"a.TextGrid": header + '"IntervalTier"\n"ane"\n0\n2\n2\n0\n1\n"bai"\n1\n2\n"ez"\n'}
    )
    actual = [
        (utterance.text, utterance.speaker, utterance.start, utterance.end)
        for utterance in read_corpus(tmp_path)
    ]
    assert actual == [("bai", "ane", 0, 1), ("ez", "ane", 1, 2)]


def test_channel_column_is_one_based_and_round_trips(tmp_path):
    write_files(tmp_path, {"c.csv": "audio,text,channel\na.wav,bai,1\na.wav,ez,B\nb.wav,ez,\n"})
    corpus = read_corpus(tmp_path / "c.csv")
    assert [(utterance.id, utterance.channel) for utterance in corpus] == [
        ("a-0001", 0),
        ("a-0002", 1),
        ("b", None),
    ]
    write_corpus(tmp_path / "rewritten.tsv", corpus)
    assert read_corpus(tmp_path / "rewritten.tsv") == corpus
    with pytest.raises(HondarkiError, match="line 2: '0' is not a channel"):
        read_corpus(write_files(tmp_path, {"c.csv": "audio,text,channel\na.wav,bai,0\n"}) / "c.csv")


def test_manifest_accepts_column_aliases_and_generates_ids(tmp_path, caplog):
    manifest_text = "File name;Speaker ID;Start time;End time;Transcription\nt.wav;ane;0;1;bai\n"
    manifest_text += "t.wav;jon;1;2;ez\n;;;;galdua\n"
    assert read_corpus(write_files(tmp_path, {"c.csv": manifest_text}) / "c.csv") == [
        Utterance("t-0001", tmp_path / "t.wav", "bai", "ane", start=0, end=1),
        Utterance("t-0002", tmp_path / "t.wav", "ez", "jon", start=1, end=2),
    ]
    assert "Transcripts without audio, left out (1): c.csv line 4" in caplog.text
    with pytest.raises(HondarkiError, match="a PDF file, which cannot be read"):
        collect_utterances([write_files(tmp_path, {"c.pdf": "%PDF-1.7"}) / "c.pdf"])


KALDI_FILES = {
    "wav.scp": "rec Iñaki.wav\n",
    "segments": "u2 rec 0.5 -1\nu1 rec 0 0.5 0\n",
    "text": "u1 baña\nu2 bi\n",
    "utt2spk": "u1 iñaki\nu2 jon\n",
    "feats.scp": "u1 raw.ark:3\n",
}


@pytest.mark.parametrize("variant_name", TEXT_FILE_VARIANTS)
def test_kaldi_files_and_transcripts_accept_text_file_variants(tmp_path, variant_name):
    write_tone(tmp_path / "Iñaki.wav")
    write_tone(tmp_path / "recordings/a.wav")
    file_contents = KALDI_FILES | {"recordings/a.txt": "Baña\nez\n"}
    expected = collect_utterances([write_files(tmp_path, file_contents) / "wav.scp", tmp_path / "recordings"])
    assert [(utterance.text, utterance.channel) for utterance in expected] == [
        ("bi", None),
        ("baña", 0),
        ("Baña ez", None),
    ]
    for file_name, text in file_contents.items():
        (tmp_path / file_name).write_bytes(TEXT_FILE_VARIANTS[variant_name](text))
    assert collect_utterances([tmp_path, tmp_path / "recordings"]) == expected


@pytest.mark.parametrize("file_name", ["Iñaki.wav", "raw.ark", "text"])
def test_corpus_files_are_protected_from_overwrite(tmp_path, file_name):
    write_files(tmp_path, KALDI_FILES | {"Iñaki.wav": "", "raw.ark": ""})
    with protect_inputs(tmp_path / file_name), pytest.raises(HondarkiError, match="would overwrite"):
        read_corpus(tmp_path)


def test_check_reads_channels_and_features_and_verbalizes_text(tmp_path):
    write_tone(tmp_path / "a.wav", 0.1)
    write_files(tmp_path, {"c.tsv": "id\taudio\ttext\tchannel\na\ta.wav\t2 ETB\t1\nb\ta.wav\tbai\t2\n"})
    duration_fault, channel_fault = hondarki.check(tmp_path / "c.tsv").faults
    assert duration_fault.startswith("a: 0.10 s is too short for the 5 phones")
    assert "no channel 2" in channel_fault
    matrices = {"u1": np.ones((50, 13), np.float32), "u2": np.ones((3, 13), np.float32)}
    write_archive([(key, matrix.shape, [matrix]) for key, matrix in matrices.items()], tmp_path)
    report = hondarki.check(write_files(tmp_path, {"text": "u1 bai\nu2 bai\n"}))
    assert report.faults == ["u2: 0.03 s is too short for the 3 phones of its transcript. Check both."]


def test_check_treats_injection_labels_as_text(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    corpus = [
        Utterance(label, write_tone(tmp_path / f"{index}$(id).wav"), "bai", label)
        for index, label in enumerate(INJECTION_LABELS)
    ]
    write_corpus("c.tsv", corpus)
    assert read_corpus("c.tsv") == corpus
    assert hondarki.check("c.tsv").faults == []
    assert not (tmp_path / "pwned").exists()


def test_path_length_and_depth_limits_are_enforced(tmp_path):
    write_files(
        tmp_path, {"long.tsv": f"audio\ttext\n{'ñ' * 300}\tbai\n", "longer.tsv": f"audio\n{'a/' * 3_000}\n"}
    )
    assert "too long" in hondarki.check(tmp_path / "long.tsv").faults[0]
    with pytest.raises(HondarkiError, match="at most 4096 characters"):
        read_corpus(tmp_path / "longer.tsv")
    write_tone(tmp_path / ("d/" * 51 + "a.wav"))
    with pytest.raises(HondarkiError, match="at most 50 deep"):
        read_corpus(tmp_path)


@pytest.mark.parametrize(
    ("file_name", "min_rejected_count"),
    [
        ("wav.scp", 20),
        ("segments", 22),
        ("text", 12),
        ("utt2spk", 3),
        ("feats.scp", 10),
        ("manifests/c.tsv", 19),
        ("manifests/voice.tsv", 23),
    ],
)
def test_fuzzed_corpus_raises_only_hondarki_error(tmp_path, file_name, min_rejected_count):
    write_tone(tmp_path / "Iñaki.wav")
    write_tone(tmp_path / "manifests/clips/a.wav")
    manifests = {
        "manifests/c.tsv": "id,audio,text,area,start,end,channel\na,clips/a.wav,1936ko,C,0.1,0:00.9,1\n"
        "b,../Iñaki.wav,ez\n",
        "manifests/voice.tsv": 'client_id\tpath\tsentence\nx\ta.wav\t"Bai" XVI. EHU\n',
    }
    path = write_files(tmp_path, KALDI_FILES | manifests) / file_name
    corpus_path = path if file_name in manifests else tmp_path
    rejected_count = fuzz_file(
        path, lambda: (str(hondarki.check(corpus_path, jobs=1)), read_corpus(corpus_path)), 40
    )
    assert rejected_count >= min_rejected_count
