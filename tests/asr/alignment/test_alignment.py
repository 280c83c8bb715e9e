import json
from contextlib import nullcontext
from itertools import combinations, pairwise

import numpy as np
import pympi
import pytest
from hypothesis import given
from hypothesis import strategies as st
from praatio import textgrid

import hondarki
from hondarki_asr.alignment.anchors import match_trigrams
from hondarki_asr.alignment.clips import iter_aligned_clips
from hondarki_asr.alignment.tokens import build_alignment_tokens
from hondarki_asr.alignment.word_timing import allocate_speech_spans
from hondarki_asr.audio import write_wav
from hondarki_asr.corpus import Utterance, read_corpus, write_corpus
from hondarki_asr.pronunciation.model import PronunciationModel
from hondarki_asr.tiers.subtitles import read_subtitle_lines
from hondarki_common.files import get_bundled_path
from hondarki_common.tables import parse_table


def align_sentences(directory, model, sentences):
    transcript = " ".join(f"{text.capitalize()}." for text in sentences)
    (directory / "recording.txt").write_text(transcript, "utf-8")
    return hondarki.align(directory / "recording.wav", model=model)[0]


def test_exact_transcript_aligns_sentences_within_clips(demo_model, write_interview, tmp_path):
    references = write_interview(tmp_path / "recording.wav", 24)
    alignment = align_sentences(tmp_path, demo_model, [reference.text for reference in references])
    assert alignment.text.lower() == " ".join(reference.text for reference in references)
    for sentence, (text, start, end) in zip(alignment.sentences, references, strict=True):
        assert sentence.standard == f"{text.capitalize()}."
        # Each clip has 0.1 to 0.3 s of noise at either end.
        assert start - 0.05 <= sentence.start < start + 0.4
        assert end - 0.5 < sentence.end <= end + 0.05
    phones = [phone for word in alignment.words for phone in word.phones]
    assert all(phone.start < phone.end <= next_phone.start for phone, next_phone in pairwise(phones))


def test_transcript_errors_are_flagged_without_shifting_sentences(demo_model, write_interview, tmp_path):
    references = write_interview(tmp_path / "recording.wav", 24)
    texts = [reference.text for reference in references]
    exact_alignment = align_sentences(tmp_path, demo_model, texts)
    first_word, _, *remaining_words = texts[3].split()
    texts[3] = " ".join([first_word, "txakurtxoekin", *remaining_words])
    texts[15] += ". inork ez zuen esaldi luze hau sekula esan"
    del texts[9]
    approximate_alignment = align_sentences(tmp_path, demo_model, texts)

    flags = {(flag.kind, flag.text): flag for flag in approximate_alignment.flags}
    assert flags["mismatch", "txakurtxoekin"].start == pytest.approx(
        exact_alignment.sentences[3].words[1].start, abs=0.1
    )
    untranscribed_flag = next(flag for flag in approximate_alignment.flags if flag.kind == "untranscribed")
    assert untranscribed_flag.start == pytest.approx(exact_alignment.sentences[9].start, abs=0.2)
    assert (
        exact_alignment.sentences[9].words[-1].start
        < untranscribed_flag.end
        < exact_alignment.sentences[10].start
    )
    assert ("unspoken", "inork ez zuen esaldi luze hau sekula esan.") in flags
    expected_starts = [
        sentence.start for index, sentence in enumerate(exact_alignment.sentences) if index != 9
    ]
    assert [sentence.start for sentence in approximate_alignment.sentences] == pytest.approx(
        expected_starts, abs=0.1
    )

    clips = list(iter_aligned_clips(Utterance("recording", text=" ".join(texts)), approximate_alignment))
    assert len(clips) >= 21
    assert not any(
        "txakurtxoekin" in clip.text or clip.start < untranscribed_flag.start + 0.5 < clip.end
        for clip in clips
    )


@pytest.mark.parametrize("deleted_index", [10, 11, 16])
def test_sentences_after_deletion_are_not_skipped(deleted_index, demo_model, write_interview, tmp_path):
    references = write_interview(tmp_path / "recording.wav", 24)
    del references[deleted_index]
    alignment = align_sentences(tmp_path, demo_model, [reference.text for reference in references])
    for sentence, (text, start, _) in zip(alignment.sentences, references, strict=True):
        assert sentence.standard == f"{text.capitalize()}."
        assert start - 0.05 <= sentence.start < start + 0.4


def test_partial_transcript_aligns_to_recording_end(demo_model, write_interview, tmp_path):
    references = write_interview(tmp_path / "recording.wav", 40)
    alignment = align_sentences(tmp_path, demo_model, [reference.text for reference in references[-4:]])
    assert references[-4].start > 100
    assert [sentence.start for sentence in alignment.sentences[-3:]] == pytest.approx(
        [reference.start + 0.2 for reference in references[-3:]], abs=0.2
    )
    assert alignment.flags[0].kind == "untranscribed"
    flagged_seconds = sum(flag.end - flag.start for flag in alignment.flags if flag.kind == "untranscribed")
    assert flagged_seconds == pytest.approx(references[-4].start, abs=3)


def test_silent_and_corrupt_audio_yield_no_words(demo_model, run_cli, tmp_path):
    write_wav(tmp_path / "silent.wav", np.zeros(8000, np.float32), 8000)
    (tmp_path / "corrupt.wav").write_text("no audio")
    for stem in ("silent", "corrupt"):
        (tmp_path / f"{stem}.txt").write_text("=etxea mendian")
    process = run_cli("align", tmp_path, "--model", demo_model)
    assert process.returncode == 1
    assert "corrupt.wav" in process.stderr
    assert process.stdout.splitlines()[1].split("\t")[4] == "'=etxea mendian"
    assert [(row["id"], row["flag"]) for _, row in parse_table(process.stdout, "", ("id", "flag"))] == [
        ("silent", "unspoken")
    ]


def test_alignment_selects_reference_dialect_variant(demo_model, tmp_path):
    references = [
        utterance
        for utterance in read_corpus(get_bundled_path("demo", "corpus", "test.tsv"))
        if utterance.text != utterance.dialect_text
    ][:80]
    write_corpus(
        tmp_path / "c.tsv",
        [
            Utterance(
                reference.id,
                reference.audio,
                reference.text,
                reference.speaker,
                start=reference.start,
                end=reference.end,
            )
            for reference in references
        ],
    )
    alignments = hondarki.align(tmp_path / "c.tsv", model=demo_model)
    correct_count = sum(
        alignment.words[0].dialect == reference.dialect_text
        for alignment, reference in zip(alignments, references, strict=True)
    )
    assert correct_count >= 62


def test_dialect_tokens_have_standard_forms():
    text = "«Ez dot ikusi», esan eban; etxien dago."
    (approximate_tokens, verbatim_tokens), lexicon = build_alignment_tokens(
        [Utterance("a", text=text), Utterance("b", dialect_text=text)], None, PronunciationModel()
    )
    assert (
        "".join(
            token.leading_punctuation + token.standard_form + token.trailing_punctuation
            for token in verbatim_tokens
        )
        == "«Ez dut ikusi», esan zuen; etxean dago."
    )
    assert {variant.spelling for variant in lexicon[verbatim_tokens[5].lexicon_key]} == {"etxien"}
    assert {"", "etxien"} < {variant.spelling for variant in lexicon[approximate_tokens[5].lexicon_key]}


def test_subtitles_preserve_sentences_and_punctuation(demo_model, write_interview, tmp_path):
    first_words, second_words = (
        reference.text.split() for reference in write_interview(tmp_path / "recording.wav", 2)
    )
    expected_lines = ["«{}-{}», {}!".format(*first_words), "¿{} - {} {}?".format(*second_words)]
    (tmp_path / "recording.txt").write_text(" ".join(expected_lines), "utf-8")
    hondarki.align(tmp_path / "recording.wav", model=demo_model, out=tmp_path / "recording.vtt")
    assert read_subtitle_lines(tmp_path / "recording.vtt") == expected_lines


def test_progress_bar_advances_within_recording(demo_model, write_interview, tmp_path, monkeypatch):
    increments = []
    monkeypatch.setattr(
        "hondarki_asr.alignment.batch.create_progress_bar", lambda *_: nullcontext(increments.append)
    )
    align_sentences(
        tmp_path,
        demo_model,
        [reference.text for reference in write_interview(tmp_path / "recording.wav", 24)],
    )
    assert sum(increments) == pytest.approx(1)
    assert sum(increment > 0 for increment in increments) > 5


def test_skipped_tokens_stay_adjacent_to_their_sentences():
    (tokens,), _ = build_alignment_tokens(
        [Utterance("a", text="hasi zen. Gero joan")], None, PronunciationModel(), "standard"
    )
    words, unused_spans = allocate_speech_spans([(1.0, 1.25), (2.0, 5.0), (6.0, 6.3)], tokens[1:3])
    assert [(word.standard, word.start, word.end) for word in words] == [
        ("zen", 1.0, 1.25),
        ("Gero", 6.0, 6.3),
    ]
    assert unused_spans == [(2.0, 5.0)]


@given(st.text("ab", max_size=8), st.text("ab", max_size=8))
def test_match_trigrams_returns_longest_increasing_chain(hypothesis, reference):
    index_pairs = [
        (hypothesis_index, reference_index)
        for hypothesis_index in range(len(hypothesis) - 2)
        for reference_index in range(len(reference) - 2)
        if hypothesis[hypothesis_index : hypothesis_index + 3]
        == reference[reference_index : reference_index + 3]
    ]

    def is_increasing(chain):
        return all(
            hypothesis_index < next_hypothesis_index and reference_index < next_reference_index
            for (hypothesis_index, reference_index), (
                next_hypothesis_index,
                next_reference_index,
            ) in pairwise(chain)
        )

    chain = match_trigrams(hypothesis, reference)
    assert is_increasing(chain) and set(chain) <= set(index_pairs)
    assert len(chain) > 4 or not any(map(is_increasing, combinations(index_pairs, len(chain) + 1)))


def test_tier_export_preserves_user_tiers_and_corpus(demo_model, write_interview, run_cli, tmp_path):
    references = write_interview(tmp_path / "recording.wav", 4)
    eaf_path = tmp_path / "recording.eaf"
    original_eaf = pympi.Eaf()
    for index, (text, start, end) in enumerate(references):
        speaker = ("Miren", "Jon")[index % 2]
        if speaker not in original_eaf.tiers:
            original_eaf.add_tier(speaker, part=speaker)
        original_eaf.add_annotation(speaker, round(start * 1000), round(end * 1000), text)
    original_eaf.to_file(eaf_path)
    original_bytes = eaf_path.read_bytes()

    assert run_cli("align", eaf_path, "--model", demo_model, "-o", eaf_path).returncode == 0
    assert (tmp_path / "recording.eaf.1.bak").read_bytes() == original_bytes
    updated_eaf = pympi.Eaf(eaf_path)
    assert updated_eaf.get_annotation_data_for_tier("Jon") == original_eaf.get_annotation_data_for_tier("Jon")
    assert [
        word for _, _, word in updated_eaf.get_annotation_data_for_tier("words@Jon")
    ] == f"{references[1].text} {references[3].text}".split()
    assert [(utterance.speaker, utterance.text) for utterance in read_corpus(tmp_path)] == list(
        zip(["Miren", "Jon"] * 2, [reference.text for reference in references], strict=True)
    )

    alignments = hondarki.align(tmp_path, model=demo_model)
    (textgrid_path,) = hondarki.write_tiers(alignments, tmp_path / "out", "textgrid")
    parsed_textgrid = textgrid.openTextgrid(str(textgrid_path), includeEmptyIntervals=False)
    assert parsed_textgrid.maxTimestamp == pytest.approx(references[-1].end)
    assert tuple(parsed_textgrid.getTier("phones@Miren").entries[0]) == (
        *alignments[0].words[0].phones[0][1:],
        references[0].text[0],
    )
    json_record = json.loads(hondarki.format_alignments(alignments, "json"))["transcripts"][0]
    assert json_record["sentences"][0]["standard"] == references[0].text


@pytest.mark.parametrize(
    ("standard_text", "dialect_text", "expected_pairs"),
    [
        ("ez dut hitz egin", "eztot berba ein", [("ez dut", "eztot"), ("hitz", "berba"), ("egin", "ein")]),
        (
            "ez dut neskatila ikusi",
            "eztot neskie ikusi",
            [("ez dut", "eztot"), ("neskatila", "neskie"), ("ikusi", "ikusi")],
        ),
        ("etxea", "ba etxie", [("etxea", "ba etxie")]),
    ],
)
def test_tokens_preserve_standard_text_when_word_counts_differ(standard_text, dialect_text, expected_pairs):
    (tokens,), lexicon = build_alignment_tokens(
        [Utterance("a", text=standard_text, dialect_text=dialect_text)], None, PronunciationModel()
    )
    assert [(token.standard_form, token.surface_form) for token in tokens] == expected_pairs
    assert all(len(variant.phones) > 1 for token in tokens for variant in lexicon[token.lexicon_key])


def build_tokens(text, **options):
    (tokens,), lexicon = build_alignment_tokens(
        [Utterance("a", text=text)], None, PronunciationModel(), **options
    )
    return tokens, lexicon


def test_labels_notes_and_markup_are_not_aligned():
    tokens, _ = build_tokens("00:00:01 A: <i>Eztot</i> uste [barreak]\nAne: «I\\n~aki» etorri zan.")
    assert [
        (token.leading_punctuation, token.standard_form, token.trailing_punctuation, token.is_sentence_start)
        for token in tokens
    ] == [
        ("00:00:01 A: <i>", "Ez dut", "</i> ", True),
        ("", "uste", " [barreak] ", False),
        ("Ane: «", "Iñaki", "» ", True),
        ("", "etorri", " ", False),
        ("", "zen", ".", False),
    ]


def test_spanish_keeps_its_spelling_and_has_no_dialect_variants():
    tokens, lexicon = build_tokens("Esan eustan: mira, no es una mentira, ta juen zan.")
    assert (
        " ".join(token.standard_form for token in tokens) == "Esan zidan mira no es una mentira eta joan zen"
    )
    assert {
        variant.spelling or variant.word for token in tokens[2:7] for variant in lexicon[token.lexicon_key]
    } == {*("mira", "no", "es", "una", "mentira")}


def test_rule_file_applies_to_normalization_and_variants(tmp_path):
    rules_path = tmp_path / "rules.yaml"
    rules_path.write_text('rules: [{name: f-as-p, applies_to: stem, change: "f -> p", probability: 0.7}]')
    tokens, lexicon = build_tokens("Kapie hartu dot, kafea.", rules_path=rules_path)
    assert tokens[0].standard_form == "Kafea"
    assert any("f-as-p" in variant.rules for variant in lexicon[tokens[3].lexicon_key])
