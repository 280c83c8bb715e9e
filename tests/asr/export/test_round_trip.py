"""What a transcript writer writes, the scorer's reader reads back."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import hondarki
from hondarki_asr.recognition.results import Transcript, Word
from hondarki_asr.scoring.matching import group_by_name
from hondarki_asr.scoring.passages import read_passages
from hondarki_asr.scoring.types import join_passages

SPELLINGS = ["bai", "ez", "Iñaki", "1936ko", "%20", "d'Artagnan", "a&b", "euskal-herria", "<unk>", "x" * 50]
ID_STRATEGY = st.from_regex(r"[a-zñ=]{1,5}[_-][0-9]{1,2}", fullmatch=True)


@st.composite
def draw_transcript(draw, transcript_id, spellings=SPELLINGS):
    words, frame = [], 0
    for spelling in draw(st.lists(st.sampled_from(spellings), min_size=1, max_size=25)):
        start_frame = frame + draw(st.sampled_from([0, 0, 0, 5, 50, 200_000]))
        frame = start_frame + draw(st.integers(1, 40))
        words.append(Word(spelling, spelling, start_frame / 50, frame / 50, (), (), 0.5))
    return Transcript(transcript_id, words=words, channel=draw(st.sampled_from(["1", "2"])))


TRANSCRIPTS_STRATEGY = st.lists(ID_STRATEGY, min_size=1, max_size=3, unique=True).flatmap(
    lambda ids: st.tuples(*map(draw_transcript, ids))
)


@pytest.fixture(scope="module")
def write_and_read(tmp_path_factory):
    directory = tmp_path_factory.mktemp("transcripts")

    def read_written_passages(transcripts, output_format):
        # Hondarki writes no trn, so this follows sclite's definition.
        text = (
            "".join(f"{transcript.text} ({transcript.id})\n" for transcript in transcripts)
            if output_format == "trn"
            else hondarki.format_transcripts(transcripts, output_format)
        )
        (path := directory / f"out.{output_format}").write_text(text, "utf-8")
        return group_by_name(read_passages(path))

    return read_written_passages


@pytest.mark.parametrize("output_format", ["text", "json", "ctm", "trn"])
@given(TRANSCRIPTS_STRATEGY)
def test_ids_and_words_round_trip(write_and_read, output_format, transcripts):
    passages_by_id = write_and_read(transcripts, output_format)
    assert {name: join_passages(passages).strip() for name, passages in passages_by_id.items()} == {
        transcript.id: transcript.text for transcript in transcripts
    }


@pytest.mark.parametrize("output_format", ["json", "ctm"])
@given(draw_transcript("tape"))
def test_word_times_and_channel_round_trip(write_and_read, output_format, transcript):
    passages = write_and_read([transcript], output_format)["tape"]
    words = passages[0].load_words() if output_format == "json" else passages
    assert {passage.channel for passage in passages} == {int(transcript.channel) - 1}
    assert [(word.start, round(word.end, 2)) for word in words] == [word[2:4] for word in transcript.words]


@pytest.mark.parametrize("output_format", ["srt", "vtt"])
@given(draw_transcript("tape", [spelling for spelling in SPELLINGS if spelling != "<unk>"]))
def test_subtitle_words_and_start_times_round_trip(write_and_read, output_format, transcript):
    word_index = 0
    for passage in write_and_read([transcript], output_format)["out"]:
        words = transcript.words[word_index : (word_index := word_index + len(passage.text.split()))]
        assert passage.text == " ".join(word.standard for word in words)
        assert passage.start == pytest.approx(words[0].start)
        assert -0.001 < passage.end - words[-1].end < 0.401
    assert word_index == len(transcript.words)
