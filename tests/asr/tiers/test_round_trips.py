"""Seeded properties of the ELAN and TextGrid writers and readers, with pympi and praatio as oracles."""

from itertools import batched, pairwise

import pympi
import pytest
from hypothesis import given
from hypothesis import strategies as st
from praatio import textgrid

from hondarki import HondarkiError
from hondarki_asr.tiers.elan_reader import read_eaf
from hondarki_asr.tiers.elan_writer import format_eaf
from hondarki_asr.tiers.textgrid import format_textgrid, read_textgrid
from hondarki_asr.tiers.types import Interval, Tier
from tests.fixtures.elan_builder import add_aligned_tier, add_reference_tier, create_document, write_document

LABELS = st.text("añ\"'<>&\\ %😀", max_size=6).map(lambda text: f"x{text}y")


@st.composite
def draw_intervals(draw):
    times_ms = sorted(draw(st.sets(st.integers(0, 20_000_000), min_size=2, max_size=8)))
    return [
        Interval(start_ms / 1000, end_ms / 1000, draw(LABELS))
        for start_ms, end_ms in batched(times_ms[: len(times_ms) // 2 * 2], 2, strict=True)
    ]


@st.composite
def draw_tier_hierarchy(draw):
    """Return an independent tier, and a dependent tier of each relation."""
    intervals, speaker = draw(draw_intervals()), draw(st.just("") | LABELS)
    subdivisions = []
    for start, end, _ in intervals:
        labels = draw(st.lists(LABELS, min_size=1, max_size=4))
        start_times = [start + (end - start) * index / len(labels) for index in range(len(labels))]
        spans = pairwise([*start_times, end])
        subdivisions += [Interval(*span, label) for span, label in zip(spans, labels, strict=True)]
    return [
        Tier("root", intervals, speaker),
        Tier("within", intervals[1:], speaker, "root"),
        Tier("parts", subdivisions, speaker, "root", "parts"),
        Tier(
            "same",
            [part._replace(label=draw(LABELS)) for part in subdivisions[::2]],
            speaker,
            "parts",
            "same",
        ),
    ]


@pytest.fixture(name="directory", scope="module")
def create_directory(tmp_path_factory):
    return tmp_path_factory.mktemp("round_trips")


@given(draw_tier_hierarchy())
def test_eaf_round_trip(directory, tiers):
    (path := directory / "a.eaf").write_text(format_eaf(tiers), "utf-8")
    assert read_eaf(path) == tiers
    assert pympi.Eaf(path).get_annotation_data_for_tier("root") == [
        (round(start * 1000), round(end * 1000), label) for start, end, label in tiers[0].intervals
    ]
    path.write_text(format_eaf(tiers, base_document_path=path), "utf-8")
    assert [tier.intervals for tier in read_eaf(path)] == [tier.intervals for tier in tiers] * 2


@given(draw_intervals(), st.lists(st.integers(-5000, 20_000_000), min_size=2, max_size=2), st.integers(0, 1))
def test_eaf_round_trip_with_time_origin(directory, intervals, origins_ms, media_index):
    filenames = ["a/tape.wav", "b/tape.wav"]
    path = write_document(create_document(*zip(filenames, origins_ms, strict=True)), directory / "a.eaf")
    audio_path, origin_seconds = directory / filenames[media_index], origins_ms[media_index] / 1000
    path.write_text(format_eaf([Tier("x", intervals)], audio_path, path, directory), "utf-8")
    assert read_eaf(path, audio_path)[0].intervals == [
        (max(start, origin_seconds), end, label) for start, end, label in intervals if end > origin_seconds
    ]
    assert all(0 <= start < end for start, end, _ in pympi.Eaf(path).get_annotation_data_for_tier("x"))


@given(st.lists(draw_intervals(), min_size=1, max_size=3))
def test_textgrid_round_trip(directory, tier_intervals):
    tiers = [Tier(f"tier {index}", intervals) for index, intervals in enumerate(tier_intervals)]
    (path := directory / "a.TextGrid").write_text(format_textgrid(tiers), "utf-8")
    assert read_textgrid(path) == tiers
    oracle_tiers = textgrid.openTextgrid(str(path), includeEmptyIntervals=False).tiers
    assert [list(map(tuple, tier.entries)) for tier in oracle_tiers] == tier_intervals
    path.write_text(format_textgrid(tiers, base_document_path=path), "utf-8")
    assert [tier.intervals for tier in read_textgrid(path)] == tier_intervals * 2


def write_subdivisions(path, previous_ids, order):
    """Write the words a2, a3..., each with its own id as its label, in `order`."""
    add_aligned_tier(document := create_document(), "text", ["x"])
    add_reference_tier(document, "words", "text", [], is_subdivision=True)
    (parent_id,) = document.tiers["text"][0]
    for word_id in order:
        document.tiers["words"][1][word_id] = parent_id, word_id, previous_ids.get(word_id), None
    return write_document(document, path)


WORD_IDS = ["w9", "w10", "w2", "w7", "w1"]


@given(st.permutations(WORD_IDS), st.sets(st.sampled_from(WORD_IDS)), st.sampled_from([None, "deleted"]))
def test_subdivisions_follow_links_and_otherwise_file_order(directory, order, unlinked_ids, absent_id):
    previous_ids = {word_id: previous_id for previous_id, word_id in pairwise(WORD_IDS)}
    for links, file_order in (
        (previous_ids, order),
        (previous_ids | dict.fromkeys(unlinked_ids, absent_id), WORD_IDS),
    ):
        word_tier = read_eaf(write_subdivisions(directory / "a.eaf", links, file_order))[1]
        assert [interval.label for interval in word_tier.intervals] == WORD_IDS


def test_cyclic_subdivision_links_are_rejected(tmp_path):
    path = write_subdivisions(tmp_path / "a.eaf", {"w1": "w2", "w2": "w1"}, WORD_IDS)
    with pytest.raises(HondarkiError, match="PREVIOUS_ANNOTATION of 'w1' leads to a cycle"):
        read_eaf(path)
