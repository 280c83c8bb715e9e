import numpy as np
import pytest

from hondarki_asr.corpus import Utterance
from hondarki_asr.pronunciation.area_id import compute_area_costs, estimate_area_probabilities
from hondarki_asr.pronunciation.model import PronunciationModel, RuleCount, select_fallback_phones
from hondarki_asr.pronunciation.supervisions import Supervision, build_supervisions
from hondarki_asr.training.pronunciation_counts import AlignedVariant, PronunciationCounts
from hondarki_lexicon.entries import Variant


def create_variant_pair(word, area="C"):
    return [
        Variant(word, ("a",), 0.5, by_area={area: 0.5, "G": 0.5}),
        Variant(word, ("e",), 0.5, by_area={area: 0.5, "G": 0.5}, rules=("a-to-e",)),
    ]


def create_counts(area, variants, variant_indices, has_following_silence=None):
    supervision = Supervision(Utterance("1", speaker="ane"), ["x"], area)
    return PronunciationCounts(
        (
            AlignedVariant(supervision, "x", variants[variant_index], has_following_silence)
            for variant_index in variant_indices
        ),
        {area: {"x": variants}},
    )


def test_rule_probability_is_estimated_per_area_and_generalizes_to_unseen_words():
    counts = create_counts("C", create_variant_pair("x"), [1] * 180 + [0] * 20)
    assert counts.get_rule_counts() == [
        RuleCount("area", "C", "a-to-e", 180, 200),
        RuleCount("speaker", "ane", "a-to-e", 180, 200),
    ]
    pronunciation_model = counts.estimate_pronunciation_model(PronunciationModel())
    _, rule_variant = pronunciation_model.reweight_lexicon({"y": create_variant_pair("y")})["y"]
    assert rule_variant.by_area == pytest.approx({"C": 0.9, "G": 0.5}, abs=0.01)
    assert rule_variant.probability == pytest.approx(0.7, abs=0.01)


def test_standard_speech_counts_do_not_penalize_dialect_only_variants():
    standard_variants = [Variant("x", ("a",), 0.5), Variant("x", ("o",), 0.5)]
    pronunciation_model = create_counts("standard", standard_variants, [0] * 96).estimate_pronunciation_model(
        PronunciationModel()
    )
    western_variants = [Variant("x", ("a",), 0.2), Variant("x", ("o",), 0.2), Variant("x", ("e",), 0.6)]
    reweighted_variants = pronunciation_model.reweight_lexicon({"x": western_variants})["x"]
    assert [variant.probability for variant in reweighted_variants] == pytest.approx([0.392, 0.008, 0.6])


def test_silence_probability_is_estimated_from_counts():
    counts = create_counts("standard", [Variant("x", ("a",))], [0] * 100, has_following_silence=False)
    assert counts.estimate_pronunciation_model(PronunciationModel()).silence_probability == 0.05


def test_fallback_phones_use_neighbor_order_then_symbol_similarity():
    assert select_fallback_phones(["Z"], ["a", "S", "jj"], is_basque=True) == {"Z": "jj"}
    assert select_fallback_phones(["Z"], ["a", "S"], is_basque=True) == {"Z": "S"}
    assert select_fallback_phones(["AH0"], ["AH1", "S"], is_basque=False) == {"AH0": "AH1"}


def test_area_estimation_requires_minimum_token_count_and_biases_costs():
    area_odds = np.array([[2, 0], [0, 2], [1, 1]], np.float32)
    assert estimate_area_probabilities(area_odds[[0] * 3]) is None
    probabilities = estimate_area_probabilities(area_odds[[0] * 15 + [1, 2]])
    assert probabilities[0] > 0.999
    assert compute_area_costs(area_odds, probabilities) == pytest.approx(-np.log([1.9, 0.1, 1]), abs=0.05)
    assert estimate_area_probabilities(area_odds[[0, 1] * 10]).sum() < 1e-6


def test_supervisions_preserve_dictionary_spellings():
    dictionary = {word: [Variant(word, ("EH",))] for word in ("X-RAY", "YES")}
    utterances = [Utterance("1", text="X-RAY YES"), Utterance("2", text="Yes, yes!")]
    supervisions = build_supervisions(utterances, dictionary, None).supervisions
    assert [supervision.tokens for supervision in supervisions] == [["x-ray", "yes"], ["yes", "yes"]]
