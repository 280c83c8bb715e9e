from dataclasses import replace

import hondarki
from hondarki_asr.corpus import read_corpus, write_corpus
from hondarki_common.files import get_bundled_path
from hondarki_common.tables import read_table
from hondarki_lexicon.formats import read_dictionary


def test_profile_identifies_areas_and_locates_attested_forms(demo_model, tmp_path):
    area_by_speaker = {"test01": "A", "test06": "F", "test07": "G", "test08": "H"}
    utterances = [
        utterance
        for utterance in read_corpus(get_bundled_path("demo", "corpus", "adaptation.tsv"))
        if utterance.speaker in area_by_speaker
    ]
    utterances[:2] = [replace(utterance, speaker="=brief $x$") for utterance in utterances[:2]]
    write_corpus(
        tmp_path / "c.tsv", [replace(utterance, dialect_text="", area="B") for utterance in utterances]
    )
    profile = hondarki.profile(tmp_path / "c.tsv", model=demo_model, out=tmp_path / "out")

    assert {speaker.speaker: speaker.area for speaker in profile.speakers} == area_by_speaker | {
        "=brief $x$": "too little evidence"
    }
    o_raising_by_speaker = {speaker.speaker: speaker.rules.get("o-raises") for speaker in profile.speakers}
    assert o_raising_by_speaker["test07"][0] > o_raising_by_speaker["test07"][1]
    assert o_raising_by_speaker["test01"][0] < o_raising_by_speaker["test01"][1]

    rows = [
        row
        for _, row in read_table(
            tmp_path / "out/attested.tsv", ("word", "spelling", "count", "audio", "start")
        )
    ]
    assert sum(int(row["count"]) for row in rows) == len(profile.tokens) > 0.975 * len(utterances)
    for row in rows:
        assert any(
            utterance.text == row["word"]
            and str(utterance.audio) == row["audio"]
            and utterance.start <= float(row["start"]) < utterance.end
            for utterance in utterances
        )
    assert read_dictionary(tmp_path / "out/attested.tsv").keys() == {row["word"] for row in rows}
    assert (tmp_path / "out/profile.png").read_bytes().startswith(b"\x89PNG")
