import shutil
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hondarki_lexicon.analyzer import Analyzer
from hondarki_lexicon.entries import join_tokens
from hondarki_lexicon.morphology import Morphology, get_standard_morphology, get_valid_endings, split_words
from hondarki_lexicon.morphology.finite_verbs import get_verb_paradigms

LEMMAS = ["etxe", "neska", "lagun", "txakur", "ur", "gau", "handi", "ikusi", "egin", "pentsatu", "utzi"]


@pytest.fixture(name="analyzer", scope="module")
def create_analyzer():
    return Analyzer()


@pytest.mark.parametrize(
    ("word", "lemma", "features"),
    [
        ("etxeetatik", "etxe", "Number=Plur Case=Abl"),
        ("lagunean", "lagun", "Number=Sing Case=Ine"),
        ("neskek", "neska", "Number=Plur Case=Erg"),
        ("neskarekin", "neska", "Number=Sing Case=Com"),
        ("txakurrok", "txakur", "Deixis=Prox"),
        ("urik", "ur", "Case=Par"),
        ("gauean", "gau", "Case=Ine"),
        ("etxekoarentzat", "etxe", "Case=Ben"),
        ("handiagoa", "handi", "Degree=Cmp"),
        ("Bilbon", "Bilbo", "Case=Ine"),
        ("Irungo", "Irun", "Case=Loc"),
        ("Bizkaiko", "Bizkaia", "Case=Loc"),
        ("uzten", "utzi", "Aspect=Imp"),
        ("egingo", "egin", "Aspect=Prosp"),
        ("etortzeko", "etorri", "VerbForm=Vnoun"),
        ("dudalako", "edun", "Person[erg]=1 Subordinate=Caus"),
        ("zizkidaten", "edun", "Number[abs]=Plur Person[dat]=1 Number[erg]=Plur"),
        ("baikara", "izan", "Prefix=bait"),
        ("badagoenean", "egon", "Prefix=ba Case=Ine"),
        ("horrekin", "hori", "Case=Com"),
        ("1936ko", "1936", "Case=Loc"),
        ("EAJren", "EAJ", "Case=Gen"),
        ("Smith-ekin", "Smith", "Case=Com"),
        ("hitz-jokoak", "hitz-joko", "Number=Plur"),
    ],
)
def test_standard_word_has_expected_analysis(analyzer, word, lemma, features):
    analyses = [
        analysis
        for analysis in analyzer.analyze_word(word)
        if analysis.tier == "standard" and analysis.lemma == lemma
    ]
    assert any(set(features.split()) <= set(analysis.features.split()) for analysis in analyses)


@pytest.mark.parametrize("word", ["txakura", "neskaa", "etxeeko", "lagunko", "ikustzen", "dutelan"])
def test_invalid_join_has_no_analysis(word):
    assert get_standard_morphology().analyze_word(word) == []


def test_analyzer_falls_back_to_variant_and_guessed_tiers(analyzer):
    best_analysis = analyzer.analyze_word("begixetatik")[0]
    assert (best_analysis.tier, best_analysis.lemma, best_analysis.standard, best_analysis.rules) == (
        "variant",
        "begi",
        "begietatik",
        ("i-takes-x",),
    )
    guessed_analyses = analyzer.analyze_word("flurtokoarekin")
    assert {analysis.tier for analysis in guessed_analyses} == {"guessed"}
    assert "flurtoko" in {analysis.lemma for analysis in guessed_analyses}
    assert len({analysis.lemma for analysis in guessed_analyses}) <= 4
    assert analyzer.analyze_word("begixetatik", use_variants=False, use_guesses=False) == []


def test_capitalized_word_keeps_name_analysis(analyzer):
    assert ("Barak", "name") in {
        (analysis.lemma, analysis.category) for analysis in analyzer.analyze_word("Barak")
    }


def test_user_lemmas_extend_only_their_morphology():
    morphology = Morphology([("flurta", "noun"), ("zapeatu", "verb/loan")])
    assert morphology.analyze_word("flurtetan")[0].stem.lemma == "flurta"
    assert morphology.analyze_word("zapeatzeko")[0].stem.lemma == "zapeatu"
    assert get_standard_morphology().analyze_word("flurtetan") == []


@pytest.mark.parametrize("lemma", LEMMAS)
def test_generated_forms_analyze_to_their_lemma(lemma):
    morphology = get_standard_morphology()
    forms = {form.word for form in morphology.generate_forms(lemma)}
    assert len(forms) > 315
    assert all(lemma in [analysis.stem.lemma for analysis in morphology.analyze_word(form)] for form in forms)


@pytest.mark.skipif(not shutil.which("hunspell"), reason="needs hunspell with hunspell-eu")
def test_hunspell_accepts_frequent_forms():
    morphology = get_standard_morphology()
    forms = {
        form.word for lemma in LEMMAS for form in morphology.generate_forms(lemma) if form.weight > 0.005
    }
    forms |= {
        verb.form
        for verb in get_verb_paradigms().standard_forms
        if "Tense" in verb.features and "Mood" not in verb.features
    }
    process = subprocess.run(
        ["hunspell", "-d", "eu", "-l"], input="\n".join(forms), capture_output=True, text=True, check=False
    )
    if process.returncode:
        pytest.skip("needs hunspell-eu")
    assert len(process.stdout.split()) < 0.02 * len(forms)


def test_split_words_separates_stems_and_endings():
    words = ["etxean", "neska", "txakurrek", "pentsatzen", "pentsatuko", "da", "duela", "nirekin", "1936ko"]
    expected = "etxe +an|nesk +a|txakurr +ek|pentsa +tzen|pentsatu +ko|da|duela|nirekin|1936ko"
    assert "|".join(map(" ".join, split_words(words))) == expected


@given(
    st.lists(st.sampled_from([*"aeioukrtznhñé+1", "etxe", "ko", "ren", "ba", "tu"]), min_size=1).map("".join)
)
def test_split_words_round_trip_with_valid_endings(word):
    [tokens] = split_words([word])
    assert join_tokens(tokens) == [word]
    assert len(tokens) == 1 or tokens[1] in get_valid_endings(tokens[0])
