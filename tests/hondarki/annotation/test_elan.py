import pympi
import pytest

import hondarki


def test_annotate_adds_tiers_to_elan_file(tmp_path, run_cli):
    input_document = pympi.Eaf()
    input_document.add_tier("text@Ane", part="Ane")
    input_document.add_annotation("text@Ane", 500, 2000, "Bilbon lagunagaz egon naz.")
    input_document.add_annotation("text@Ane", 2000, 3000, "Bai <b>")
    input_document.add_tier("notes")
    input_document.add_annotation("notes", 0, 100, "a door")
    input_document.to_file(input_path := tmp_path / "a.eaf")
    assert run_cli("annotate", input_path, "-o", tmp_path / "b.eaf").returncode == 0
    output_document = pympi.Eaf(tmp_path / "b.eaf")

    def get_labels(tier_name):
        return [annotation[1] for annotation in output_document.tiers[tier_name][1].values()]

    assert output_document.get_annotation_data_for_tier("notes") == [(0, 100, "a door")]
    assert get_labels("token@Ane") == ["Bilbon", "lagunagaz", "egon", "naz", ".", "Bai", "<b>"]
    assert get_labels("lemma@Ane")[:4] == ["Bilbo", "lagun", "egon", "izan"]
    assert get_labels("normalized@Ane") == ["lagunarekin", "naiz"]
    assert [sentence.text for sentence in hondarki.annotate(tmp_path / "b.eaf")] == [
        "Bilbon lagunagaz egon naz.",
        "Bai <b>",
    ]


def test_annotate_elan_rejects_plain_text(tmp_path):
    with pytest.raises(hondarki.HondarkiError, match="need times"):
        hondarki.annotate_elan(tmp_path / "a.txt", tmp_path / "a.eaf")
