"""Constraints on written ELAN files. Set HONDARKI_EAF_SCHEMA to EAFv3.0.xsd to add XSD validation."""

import os
from itertools import pairwise
from xml.etree import ElementTree

import pytest

import hondarki
from hondarki_asr.corpus import Utterance, write_corpus
from hondarki_asr.tiers.elan_reader import find_linked_recording, read_eaf
from hondarki_asr.tiers.elan_writer import format_eaf
from hondarki_asr.tiers.textgrid import format_textgrid
from hondarki_asr.tiers.types import Interval, Tier
from tests.fixtures.tier_documents import ELAN


def validate_eaf(path):
    """Assert the constraints that the XSD cannot express, and return the tiers by name."""
    root = ElementTree.parse(path).getroot()
    time_values = [int(slot.get("TIME_VALUE")) for slot in root.iterfind("TIME_ORDER/*[@TIME_VALUE]")]
    assert time_values == sorted(time_values)
    annotation_ids = [annotation.get("ANNOTATION_ID") for annotation in root.iterfind("TIER/ANNOTATION/*")]
    assert len(annotation_ids) == len(set(annotation_ids))
    linguistic_types = {
        element.get("LINGUISTIC_TYPE_ID"): element for element in root.iter("LINGUISTIC_TYPE")
    }
    declared_constraints = {element.get("STEREOTYPE") for element in root.iter("CONSTRAINT")}
    tier_elements = {element.attrib["TIER_ID"]: element for element in root.iter("TIER")}
    tiers = {tier.name: tier for tier in read_eaf(path)}
    for tier_name, tier in tiers.items():
        assert all(interval.start < interval.end for interval in tier.intervals)
        assert all(previous.end <= current.start for previous, current in pairwise(tier.intervals))
        if not (type_id := tier_elements[tier_name].get("LINGUISTIC_TYPE_REF")).startswith("hondarki-"):
            continue
        assert (constraint := linguistic_types[type_id].get("CONSTRAINTS")) in declared_constraints
        for start, end, _ in tier.intervals:
            assert any(parent.start <= start and end <= parent.end for parent in tiers[tier.parent].intervals)
        annotation_refs = [
            annotation.get("ANNOTATION_REF") for annotation in tier_elements[tier_name].iter("REF_ANNOTATION")
        ]
        assert len(annotation_refs) == (0 if constraint == "Included_In" else len(tier.intervals))
        assert set(annotation_refs) <= {
            annotation.get("ANNOTATION_ID") for annotation in tier_elements[tier.parent].iterfind("*/*")
        }
        assert constraint != "Symbolic_Association" or len(annotation_refs) == len(set(annotation_refs))
    if schema_path := os.environ.get("HONDARKI_EAF_SCHEMA"):
        from lxml import etree

        etree.XMLSchema(file=schema_path).assertValid(etree.parse(path))
    return tiers


def test_aligned_and_annotated_eaf_is_valid(demo_model, write_interview, tmp_path):
    interview_sentences = write_interview(audio_path := tmp_path / "zinta ñ 1.wav", 3)
    texts = [
        interview_sentences[0].text,
        f"{interview_sentences[1].text}. Inork ez zuen hau esan",
        "txakurtxoekin",
        interview_sentences[0].text,
    ]
    corpus = [
        Utterance(str(index), audio_path, text, "Miren", start=sentence.start, end=sentence.end)
        for index, (text, sentence) in enumerate(
            zip(texts, [*interview_sentences, interview_sentences[0]], strict=True)
        )
    ]
    write_corpus(tmp_path / "corpus.tsv", corpus)
    hondarki.align(tmp_path / "corpus.tsv", model=demo_model, out=(path := tmp_path / "out" / "a.eaf"))
    aligned_tiers = validate_eaf(path)
    assert find_linked_recording(path).samefile(audio_path)
    for _ in range(2):
        hondarki.annotate_elan(path, path)
    annotated_tiers = validate_eaf(path)
    assert aligned_tiers.items() < annotated_tiers.items()
    assert annotated_tiers["token-2@Miren"].intervals == annotated_tiers["token@Miren"].intervals
    assert sum(tier_name.startswith("ref") for tier_name in annotated_tiers) == 4
    assert len(list(path.parent.glob("*.bak"))) == 2


def test_duplicate_empty_and_reserved_textgrid_tier_names_are_made_unique(tmp_path):
    intervals = [Interval(0.0, 1.0, "bai")]
    text = format_textgrid([Tier(tier_name, intervals) for tier_name in ("A", "B", "", "pos@A")]).replace(
        '"B"', '"A"'
    )
    (path := tmp_path / "a.TextGrid").write_text(text, "utf-8")
    (audio_path := tmp_path / "a.wav").touch()
    hondarki.annotate_elan(path, tmp_path / "b.eaf")
    assert list(validate_eaf(tmp_path / "b.eaf"))[:5] == ["A", "A-2", "-2", "pos-2@A", "ref"]
    assert find_linked_recording(tmp_path / "b.eaf") == audio_path


def test_base_document_content_is_preserved(tmp_path):
    base_document = (
        ELAN.replace("<ANNOTATION_DOCUMENT", "<!-- tape 7 -->\n<ANNOTATION_DOCUMENT")
        .replace("<TIME_ORDER>", "<TIME_ORDER><!-- checked -->")
        .replace(">two<", ">a\u0303&#13;<")
    )
    (path := tmp_path / "a.eaf").write_text(base_document, "utf-8")
    output_document = format_eaf(
        [Tier("x", [Interval(1.5, 2.5, "x")])], tmp_path / "zinta 1.wav", path, tmp_path
    )
    for fragment in (
        "<!-- tape 7 -->",
        "<!-- checked -->",
        ">a\u0303&#13;<",
        '"file:///C:/tapes/zinta%201.wav"',
    ):
        assert fragment in output_document
    path.write_text(output_document, "utf-8")
    assert validate_eaf(path)["x"].intervals == [(1.5, 2.5, "x")]


@pytest.mark.parametrize(
    ("recording_filename", "expected_start"), [("zinta 1.wav", 1.0), ("film.mp4", 7.0), ("zinta 1.flac", 1.0)]
)
def test_times_use_time_origin_of_selected_recording(recording_filename, expected_start, tmp_path):
    video_descriptor = (
        '<MEDIA_DESCRIPTOR MEDIA_URL="file:///film.mp4" MIME_TYPE="video/mp4" TIME_ORIGIN="7000"/>'
    )
    (path := tmp_path / "a.eaf").write_text(ELAN.replace("<MEDIA_D", f"{video_descriptor}<MEDIA_D"), "utf-8")
    for media_filename in ("film.mp4", "zinta 1.wav"):
        (tmp_path / media_filename).touch()
    assert find_linked_recording(path).name == "zinta 1.wav"
    assert read_eaf(path, tmp_path / recording_filename)[0].intervals[0].start == expected_start
    path.write_text(
        format_eaf([Tier("x", [Interval(8, 9, "x")])], tmp_path / recording_filename, path), "utf-8"
    )
    tiers = read_eaf(path, tmp_path / recording_filename)
    assert [tier.intervals[0].start for tier in tiers] == [expected_start] * 3 + [8]
