import numpy as np
import pytest
from scipy import stats

import hondarki
from hondarki.annotation.mwe.association import compute_association_measures


@pytest.mark.parametrize("counts", [(8, 20, 30, 500), (1, 50, 90, 400), (3, 3, 7, 60)])
def test_association_measures_match_scipy(counts):
    pair_count, noun_count, verb_count, total_count = counts
    contingency_table = [
        [pair_count, noun_count - pair_count],
        [verb_count - pair_count, total_count - noun_count - verb_count + pair_count],
    ]
    measures = compute_association_measures(
        *np.array([[pair_count], [noun_count], [verb_count]], float), total_count
    )
    assert abs(measures["chi2"][0]) == pytest.approx(
        stats.chi2_contingency(contingency_table, False).statistic
    )
    assert abs(measures["llr"][0]) == pytest.approx(
        stats.chi2_contingency(contingency_table, False, "log-likelihood").statistic
    )
    assert 10 ** -measures["fisher"][0] == pytest.approx(
        stats.fisher_exact(contingency_table, "greater").pvalue
    )
    assert measures["t"][0] == pytest.approx(
        (pair_count - noun_count * verb_count / total_count) / pair_count**0.5
    )


def test_units_are_lemmatized_and_ranked_by_rigidity(tmp_path):
    lines = ["Hori kontuan hartu dut.", "Hori kontuan hartzen dugu.", "Ez dut hartu kontuan."] * 4
    lines += ["Liburua erosi dut.", "Ez dut libururik erosi.", "Nire liburuak erosi ditu."] * 4
    lines += [
        "Liburu berria erosi dut.",
        "Erositako liburua hemen dago.",
        "Ogi ona jan dut.",
        "Ogia jan dut.",
    ]
    (corpus_path := tmp_path / "a.txt").write_text("\n".join(lines))
    unit_by_key = {unit[1:4]: unit for unit in hondarki.units(corpus_path, by="rigidity")}
    assert list(unit_by_key) == [("kontu", "Ine", "hartu"), ("liburu", "Abs", "erosi")]
    assert [(unit.form, unit.frequency) for unit in unit_by_key.values()] == [
        ("kontuan", 12),
        ("liburua", 13),
    ]


def test_user_units_table_selects_marked_units(tmp_path):
    (table_path := tmp_path / "units.csv").write_text("Form;Verb;Safe\nadarra;jo;yes\nlan;egin;no\n")
    (sentence,) = hondarki.annotate("Adarra jotzen eta lan egiten du.", units=table_path)
    assert [word.unit for word in sentence.words[:5]] == ["B-adarra_jo", "I-adarra_jo", "", "", ""]
