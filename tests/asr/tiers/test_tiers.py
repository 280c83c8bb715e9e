from xml.etree import ElementTree

import pympi
import pytest
from hypothesis import given
from hypothesis import strategies as st
from praatio import textgrid

from hondarki import HondarkiError
from hondarki_asr.corpus import Utterance
from hondarki_asr.corpus.tier_import import read_tier_utterances
from hondarki_asr.tiers.elan_reader import find_linked_recording, read_eaf
from hondarki_asr.tiers.elan_writer import format_eaf
from hondarki_asr.tiers.subtitles import read_subtitle_lines
from hondarki_asr.tiers.textgrid import format_textgrid, read_textgrid
from hondarki_asr.tiers.types import Interval, Tier, split_overlaps
from tests.fixtures.tier_documents import ELAN, SHORT
from tests.support import TEXT_FILE_VARIANTS, fuzz_file


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_textgrid_edge_cases_are_parsed_and_preserved(encoding, tmp_path):
    (path := tmp_path / "a.TextGrid").write_text(SHORT, encoding, newline="\r\n")
    original_tiers = [
        Tier("Miren", [(0.1, 2.75, '"Baña" esan\ndau xmin = 3')]),
        Tier("Miren", [(-0.5, 0.1, "bai")]),
    ]
    assert read_textgrid(path) == original_tiers
    assert [
        (utterance.id, utterance.speaker, utterance.start, utterance.text)
        for utterance in read_tier_utterances(path, Utterance("a"))
    ] == [
        ("a-0001", "Miren", 0.0, "bai"),
        ("a-0002", "Miren", 0.1, '"Baña" esan dau xmin = 3'),
    ]
    path.write_text(format_textgrid([Tier("Miren", [Interval(1, 2, "x")])], 2.5, path), "utf-8")
    assert read_textgrid(path) == [*original_tiers, Tier("Miren-2", [(1, 2, "x")])]
    assert 'mark = "H*"' in path.read_text("utf-8")


@pytest.mark.parametrize("file_format", ["short_textgrid", "long_textgrid"])
def test_textgrid_round_trip_through_praatio(file_format, tmp_path):
    tiers = [Tier("words", [Interval(0.5, 1.0, 'a "b"'), Interval(1.25, 2.0, "ñ")])]
    (path := tmp_path / "a.TextGrid").write_text(format_textgrid(tiers, 3), "utf-8")
    praatio_textgrid = textgrid.openTextgrid(str(path), includeEmptyIntervals=False)
    assert [tuple(entry) for entry in praatio_textgrid.getTier("words").entries] == tiers[0].intervals
    praatio_textgrid.save(str(path), file_format, includeBlankSpaces=True)
    assert read_textgrid(path) == tiers


def test_elan_reference_tiers_are_parsed_and_preserved(tmp_path):
    (path := tmp_path / "a.eaf").write_text(ELAN, "utf-8")
    (audio_path := tmp_path / "zinta 1.wav").touch()
    assert find_linked_recording(path) == audio_path
    assert read_eaf(path)[2].intervals == [(1.0, 2.0, "one"), (2.0, 3.0, "two")]
    assert read_tier_utterances(path, Utterance("a")) == [
        Utterance("a", None, "baña <ez>", "Ane", start=1.0, end=3.0)
    ]
    assert [utterance.text for utterance in read_tier_utterances(path, Utterance("a"), ["halves"])] == [
        "one",
        "two",
    ]

    subdivisions = [Interval(1.0, 1.5, "a"), Interval(1.5, 2.0, "b")]
    tiers = [
        Tier("tx@A", [Interval(1.0, 2.0, "a b")]),
        Tier("parts", subdivisions, parent="tx@A", relation="parts"),
    ]
    (output_path := tmp_path / "b.eaf").write_text(format_eaf(tiers, audio_path, path, tmp_path), "utf-8")
    assert read_eaf(output_path)[:3] == read_eaf(path)
    assert read_eaf(output_path)[4].intervals == subdivisions
    assert pympi.Eaf(output_path).get_annotation_data_for_tier("tx-2@A") == [(0, 1000, "a b")]
    root = ElementTree.parse(output_path).getroot()
    assert root.find(".//REF_ANNOTATION").attrib.items() > {("CVE_REF", "entry"), ("LANG_REF", "eus")}
    assert root[-1].tag == "REF_LINK_SET"
    assert root.findtext("HEADER/PROPERTY") == "8"


@given(st.text('a"<&!=1 \n[]', max_size=12).map(lambda text: f"x{text}"))
def test_label_round_trip(tmp_path_factory, label):
    path, tiers = tmp_path_factory.getbasetemp() / "label", [Tier(label, [Interval(0.25, 1.0, label)])]
    for format_tiers, read_file in ((format_textgrid, read_textgrid), (format_eaf, read_eaf)):
        path.write_text(format_tiers(tiers), "utf-8")
        assert read_file(path) == tiers


@pytest.mark.parametrize(
    ("filename", "text", "message"),
    [
        ("a.TextGrid", SHORT[:-12], "this TextGrid is truncated"),
        ("a.TextGrid", SHORT.replace("2.75", '"late"'), 'line 17: "late" appears where a number is expected'),
        ("a.eaf", ELAN[:-30], "not an ELAN file"),
        ("a.eaf", ELAN.replace('ANNOTATION_REF="a1"', 'ANNOTATION_REF="a9"'), "broken time or link"),
        ("a.eaf", ELAN.replace('PARTICIPANT="Ane"', 'PARENT_REF="tx@A"'), "broken time or link"),
        ("a.eaf", '<!DOCTYPE a [<!ENTITY b "c">]><ANNOTATION_DOCUMENT/>', "DOCTYPE"),
        ("a.eaf", ELAN.replace("milliseconds", "PAL-frames"), "in 'PAL-frames'"),
        ("a.eaf", ELAN.replace('"halves"', '"tx@A"'), "two tiers are named 'tx@A'"),
        ("a.eaf", ELAN.replace('"2000"', f'"{"9" * 400}"'), "broken time or link"),
        ("a.eaf", ELAN.replace("<TIME_ORDER>", "<a>" * 5000 + "</a>" * 5000 + "<TIME_ORDER>"), "16 deep"),
        ("a.TextGrid", SHORT + '\n0.1\n0.2\n"lost"', "line 35: 0.1 exceeds the number of tiers"),
        ("a.TextGrid", SHORT.replace("<exists>\n3", "<exists>\n" + "9" * 400), "at most 1,000 tiers"),
    ],
    ids=lambda value: value[:24],
)
def test_malformed_file_error_includes_filename(filename, text, message, tmp_path):
    (tmp_path / filename).write_text(text, "utf-8")
    with pytest.raises(HondarkiError, match=f"{filename}.*{message}"):
        read_tier_utterances(tmp_path / filename, Utterance("a"))


SRT_DOCUMENT = """1
00:00:01,000 --> 00:00:02,500
<i>Baña</i> {\\an8}ez
1936

2
00:00:03,000 --> 00:00:04,000
NOTE bai
"""
VTT_DOCUMENT = """WEBVTT - tape

NOTE checked
twice

intro
00:01.000 --> 00:02.500 align:start
<v Miren>Baña ez&nbsp;1936

00:03.000 --> 00:04.000
NOTE bai
"""


@pytest.mark.parametrize("encode_text", TEXT_FILE_VARIANTS.values(), ids=TEXT_FILE_VARIANTS)
def test_tier_files_parse_identically_in_all_encodings(encode_text, tmp_path):
    path = tmp_path / "a"
    for text, read_file in (
        (SHORT, read_textgrid),
        (ELAN, read_eaf),
        (SRT_DOCUMENT, read_subtitle_lines),
        (VTT_DOCUMENT, read_subtitle_lines),
    ):
        path.write_text(text, "utf-8")
        expected = read_file(path)
        path.write_bytes(encode_text(text))
        assert read_file(path) == expected
        assert read_file is not read_subtitle_lines or expected == ["Baña ez 1936", "NOTE bai"]


def test_split_overlaps_enforces_overlap_limit():
    assert len(split_overlaps([Interval(0, 1, "")] * 100, "Ane", False)) == 100
    with pytest.raises(HondarkiError, match="over 100 utterances of 'Ane' overlap at 0 s"):
        split_overlaps([Interval(0, 1, "")] * 101, "Ane", False)


def test_zero_duration_interval_is_skipped_with_warning(tmp_path, caplog):
    (path := tmp_path / "a.TextGrid").write_text(SHORT.replace("2.75", "0.1"), "utf-8")
    assert [utterance.text for utterance in read_tier_utterances(path, Utterance("a"))] == ["bai"]
    assert "Baña" in caplog.text


@pytest.mark.parametrize(
    ("filename", "text", "format_tiers"),
    [("a.TextGrid", SHORT, format_textgrid), ("a.eaf", ELAN, format_eaf)],
    ids=["textgrid", "eaf"],
)
def test_fuzzed_tier_file_raises_only_hondarki_error(filename, text, format_tiers, tmp_path):
    (path := tmp_path / filename).write_text(text, "utf-8")

    def read_and_format():
        read_tier_utterances(
            path, Utterance("a", find_linked_recording(path) if filename == "a.eaf" else None)
        )
        format_tiers([Tier("words", [Interval(1, 2, "x")])], base_document_path=path)

    assert 300 < fuzz_file(path, read_and_format, 400) < 400


@pytest.mark.parametrize("text", [SRT_DOCUMENT, VTT_DOCUMENT], ids=["srt", "vtt"])
def test_fuzzed_subtitles_raise_only_hondarki_error(text, tmp_path):
    (path := tmp_path / "a.srt").write_text(text, "utf-8")
    assert fuzz_file(path, lambda: read_subtitle_lines(path)) > 23
