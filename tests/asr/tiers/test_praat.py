"""TextGrid interoperability with the Praat executable, in both directions."""

import shutil
import subprocess

import pytest

import hondarki
from hondarki_asr.alignment.results import Alignment, Flag, Sentence
from hondarki_asr.corpus import Utterance, write_corpus
from hondarki_asr.recognition.results import Phone, Transcript, Word
from hondarki_asr.tiers.textgrid import read_textgrid
from hondarki_asr.tiers.types import Tier
from tests.support import INJECTION_LABELS

PRAAT_EXECUTABLE = shutil.which("praat_nogui") or shutil.which("praat")
pytestmark = pytest.mark.skipif(not PRAAT_EXECUTABLE, reason="needs Praat on PATH")

LIST_TIERS_SCRIPT = """
Read from file: "grid.TextGrid"
tierCount = Get number of tiers
for tier to tierCount
    name$ = Get tier name: tier
    appendInfoLine: name$
    isInterval = Is interval tier: tier
    if isInterval
        intervalCount = Get number of intervals: tier
        for intervalIndex to intervalCount
            start = Get start time of interval: tier, intervalIndex
            end = Get end time of interval: tier, intervalIndex
            label$ = Get label of interval: tier, intervalIndex
            appendInfoLine: tab$, start, tab$, end, tab$, replace$(label$, newline$, "¶", 0)
        endfor
    else
        time = Get time of point: tier, 1
        label$ = Get label of point: tier, 1
        appendInfoLine: tab$, time, tab$, time, tab$, label$
    endif
endfor
"""
CREATE_TEXTGRID_SCRIPT = """
Text writing preferences: "{encoding}"
Create TextGrid: 0, 2.5, "Miren tones Miren", "tones"
Insert boundary: 1, 0.00001
Insert boundary: 1, 1.5
Set interval text: 1, 2, "baña ""x"" ! 3" + newline$ + "bi"
Insert point: 2, 1.0, "H*"
Set interval text: 3, 1, "{label}"
Save as {file_format} file: "grid.TextGrid"
"""


def run_praat(directory, script):
    (directory / "script.praat").write_text(script, "utf-8")
    command = [PRAAT_EXECUTABLE, "--no-pref-files", "--utf8", "--run", directory / "script.praat"]
    process = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
    assert (process.returncode, process.stderr) == (0, "")
    return process.stdout


def read_tiers_with_praat(directory):
    """Return each tier's name and labeled intervals, asserting that its intervals are contiguous."""
    tiers = []
    for line in run_praat(directory, LIST_TIERS_SCRIPT).rstrip("\n").split("\n"):
        if not line.startswith("\t"):
            tiers.append((line, []))
            previous_end = None
            continue
        _, start, end, label = line.split("\t")
        assert previous_end in (None, start)
        previous_end = end
        tiers[-1][1].extend([(float(start), float(end), label.replace("¶", "\n"))] * bool(label))
    return tiers


@pytest.mark.parametrize("file_format", ["text", "short text", "chronological text"])
@pytest.mark.parametrize("encoding", ["UTF-8", "UTF-16", "try ISO Latin-1, then UTF-16"])
def test_praat_textgrid_formats_are_read_and_preserved(file_format, encoding, tmp_path):
    label = "bai" if "Latin" in encoding else "ʒa\u0303"
    run_praat(
        tmp_path, CREATE_TEXTGRID_SCRIPT.format(file_format=file_format, encoding=encoding, label=label)
    )
    assert read_textgrid(tmp_path / "grid.TextGrid") == [
        Tier("Miren", [(0.00001, 1.5, 'baña "x" ! 3\nbi')]),
        Tier("Miren", [(0, 2.5, label.replace("a\u0303", "ã"))]),
    ]
    original_tiers = read_tiers_with_praat(tmp_path)
    word = Word("bai", "bai", 2.0, 3.0, (), ())
    alignment = Alignment(
        "a", sentences=[Sentence("Bai.", "Bai.", [word])], source=tmp_path / "grid.TextGrid"
    )
    hondarki.write_tiers([alignment], tmp_path / "grid.TextGrid")
    updated_tiers = read_tiers_with_praat(tmp_path)
    assert updated_tiers[:4] == [*original_tiers, ("standard", [(2.0, 3.0, "Bai.")])]


def test_binary_textgrid_error_suggests_text_format(tmp_path):
    run_praat(tmp_path, CREATE_TEXTGRID_SCRIPT.format(file_format="binary", encoding="UTF-8", label="bai"))
    with pytest.raises(hondarki.HondarkiError, match=r"is binary.*Save as text file"):
        read_textgrid(tmp_path / "grid.TextGrid")


def test_praat_reads_alignment_with_overlapping_speakers(demo_model, write_interview, tmp_path):
    interview_sentences = write_interview(tmp_path / "tape.wav", 4)
    texts = [
        interview_sentences[0].text,
        f"{interview_sentences[1].text}. Inork ez zuen esaldi hau esan",
        "txakurtxoekin",
        interview_sentences[0].text,
    ]
    rows = zip(
        texts,
        ["Miren", "Iñaki", "Miren", "Miren"],
        [*interview_sentences[:3], interview_sentences[0]],
        strict=True,
    )
    corpus = [
        Utterance(str(index), tmp_path / "tape.wav", text, speaker, start=sentence.start, end=sentence.end)
        for index, (text, speaker, sentence) in enumerate(rows)
    ]
    write_corpus(tmp_path / "corpus.tsv", corpus)
    alignments = hondarki.align(tmp_path / "corpus.tsv", model=demo_model, out=tmp_path / "grid.TextGrid")
    praat_tiers = dict(read_tiers_with_praat(tmp_path))
    assert list(praat_tiers.items()) == [tier[:2] for tier in read_textgrid(tmp_path / "grid.TextGrid")]
    assert praat_tiers["words@Iñaki"] == [
        (word.start, word.end, word.standard) for word in alignments[1].words
    ]
    assert praat_tiers["phones@Miren 2"] == [
        (*phone[1:], phone.name) for word in alignments[3].words for phone in word.phones
    ]
    assert "Inork ez zuen" in praat_tiers["flags@Iñaki"][-1][2]


@pytest.mark.parametrize("label", ['"ñ" ʒ', *INJECTION_LABELS])
def test_praat_reads_transcript_and_empty_alignment(label, tmp_path):
    word = Word(label, "x", 0.5, 1.0, (Phone("s`", 0.5, 1.0),), (), 0.5)
    hondarki.write_tiers([Transcript("a", words=[word])], tmp_path / "grid.TextGrid")
    assert read_tiers_with_praat(tmp_path) == [
        (tier_name, [(0.5, 1.0, text)])
        for tier_name, text in zip(
            ["standard", "dialect", "words", "variants", "phones", "confidence"],
            [label, "x", label, "x", "s`", "0.50"],
            strict=True,
        )
    ]
    flags = [Flag("unspoken", 0.0, 0.0, label)]
    hondarki.write_tiers([Alignment("a", flags=flags)], tmp_path / "grid.TextGrid")
    assert read_tiers_with_praat(tmp_path)[-2:] == [
        ("confidence", []),
        ("flags", [(0, 0.02, f"unspoken: {label}")]),
    ]
