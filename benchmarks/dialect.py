"""Evaluate dialect normalization, dictionary coverage and the analyzer's lemma recall.

Usage: python benchmarks/dialect.py DATA [train]

Only aggregate metrics are printed, so that the dev sentences stay held out.
With `train`, the training splits are evaluated instead.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

from rapidfuzz.distance import Levenshtein

import hondarki
from hondarki_common.tables import read_table
from hondarki_lexicon.analyzer import Analyzer, WordAnalysis
from hondarki_lexicon.dialect.word_alignment import (
    MIN_SPELLING_SIMILARITY,
    align_words,
    compute_spelling_similarity,
)
from hondarki_lexicon.morphology import get_standard_morphology
from hondarki_lexicon.phonology.g2p import create_g2p_converter
from hondarki_lexicon.text.tokenizer import tokenize_words

SentencePairs = list[tuple[str, str]]

# Maps a treebank lemma to the equivalent analyzer lemmas.
EQUIVALENT_LEMMAS = {
    "*edun": {"edun"},
    "*ezan": {"ezan"},
    "*edin": {"edin"},
    "ukan": {"edun", "ukan", "ezan"},
}


def format_percentage(count: float, total: float) -> str:
    return f"{100 * count / total:.1f}% ({count:.0f}/{total:.0f})"


def evaluate_normalization(sentence_pairs: SentencePairs, use_synonyms: bool) -> None:
    references = [tokenize_words(standard) for _, standard in sentence_pairs]
    hypotheses = [
        tokenize_words(hondarki.normalize(western, synonyms=use_synonyms)) for western, _ in sentence_pairs
    ]
    word_count = sum(map(len, references))
    baseline_error_count = sum(
        Levenshtein.distance(tokenize_words(pair[0]), reference)
        for pair, reference in zip(sentence_pairs, references, strict=True)
    )
    error_count = sum(map(Levenshtein.distance, hypotheses, references))
    print(f"WER, copying the input: {format_percentage(baseline_error_count, word_count)}")
    print(f"WER, normalized:        {format_percentage(error_count, word_count)}")
    # A normalizer error is a misspelled reference word or a non-standard word. Other errors are paraphrase.
    normalizer_error_count = sum(
        hypothesis_word != reference_word
        and (
            compute_spelling_similarity(hypothesis_word, reference_word) >= MIN_SPELLING_SIMILARITY
            or not get_standard_morphology().analyze_word(hypothesis_word)
        )
        for hypothesis, reference in zip(hypotheses, references, strict=True)
        for hypothesis_word, reference_word in align_words(hypothesis, reference)
    )
    print(f"  of which paraphrase:  {format_percentage(error_count - normalizer_error_count, word_count)}")


def evaluate_coverage(sentence_pairs: SentencePairs) -> None:
    aligned_pairs = [
        pair
        for western, standard in sentence_pairs
        for pair in align_words(tokenize_words(western), tokenize_words(standard))
    ]
    differing_pairs = [(western, standard) for western, standard in aligned_pairs if western != standard]
    # Finite verbs count as the same word at any similarity: their western forms may have no letter in common.
    same_word_pairs = [
        (western, standard)
        for western, standard in differing_pairs
        if compute_spelling_similarity(western, standard) >= MIN_SPELLING_SIMILARITY
        or any(
            analysis.stem.word_class == "finite"
            for analysis in get_standard_morphology().analyze_word(standard)[:1]
        )
    ]
    for rules_label, use_paper_rules in (("All rules", False), ("The paper's rules", True)):
        lexicon = hondarki.lexicon([standard for _, standard in aligned_pairs], paper=use_paper_rules)
        for subset_label, word_pairs in (
            ("the same word", same_word_pairs),
            ("any aligned word", differing_pairs),
        ):
            spelling_match_count = sum(
                western in [variant.spelling for variant in lexicon.get(standard, [])]
                for western, standard in word_pairs
            )
            pronunciation_match_count = sum(
                create_g2p_converter().can_pronounce(western)
                and create_g2p_converter().predict_best_pronunciations([western])[0][0]
                in [variant.phones for variant in lexicon.get(standard, [])]
                for western, standard in word_pairs
            )
            word_types = {standard for _, standard in word_pairs}
            variants_per_type = sum(len(lexicon.get(standard, [])) for standard in word_types) / len(
                word_types
            )
            variants_per_token = sum(len(lexicon.get(standard, [])) for _, standard in word_pairs) / len(
                word_pairs
            )
            print(
                f"{rules_label}, {subset_label}: "
                f"spelling held {format_percentage(spelling_match_count, len(word_pairs))}, "
                f"pronunciation {format_percentage(pronunciation_match_count, len(word_pairs))}; "
                f"variants {variants_per_type:.1f} a word, {variants_per_token:.1f} a token"
            )


def iter_sentences(treebank_path: Path) -> Iterator[list[list[str]]]:
    for block in treebank_path.read_text("utf-8").strip().split("\n\n"):
        yield [line.split("\t") for line in block.split("\n") if line[:1].isdigit()]


def evaluate_standard_text(treebank_path: Path) -> None:
    lines = [" ".join(fields[1] for fields in sentence) for sentence in iter_sentences(treebank_path)]
    edit_count = sum(
        Levenshtein.distance(tokenize_words(hondarki.normalize(line)), tokenize_words(line)) for line in lines
    )
    word_count = sum(len(tokenize_words(line)) for line in lines)
    print(f"Standard words changed: {format_percentage(edit_count, word_count)}")


def has_lemma(analyses: list[WordAnalysis], reference_lemma: str) -> bool:
    """Return whether any of `analyses` has `reference_lemma`, ignoring case.

    Any component of a multiword lemma (behar_izan) matches. Treebank markup (jakiN+araz) is ignored.
    """
    predicted_lemmas = {analysis.lemma.lower() for analysis in analyses}
    expected_lemmas = EQUIVALENT_LEMMAS.get(reference_lemma) or {
        reference_lemma.lower().replace("+", "").replace("!", "")
    }
    expected_lemmas |= set(reference_lemma.lower().split("_")) | {
        lemma + "i" for lemma in expected_lemmas if lemma.endswith("araz")
    }
    return bool(predicted_lemmas & expected_lemmas)


def evaluate_analyzer(treebank_path: Path) -> None:
    tokens = [
        fields for sentence in iter_sentences(treebank_path) for fields in sentence if fields[3] != "PUNCT"
    ]
    analyze_word = Analyzer().analyze_word
    analyses_by_word = {word: analyze_word(word) for word in {fields[1] for fields in tokens}}
    correct_count = sum(has_lemma(analyses_by_word[fields[1]], fields[2]) for fields in tokens)
    lemma_count = sum(
        len({analysis.lemma.lower() for analysis in analyses_by_word[fields[1]]}) for fields in tokens
    )
    print(
        f"Lemma in the readings: {format_percentage(correct_count, len(tokens))}; "
        f"{lemma_count / len(tokens):.2f} lemmas a word"
    )


def main(data_directory: str, split: str = "dev") -> None:
    rows = read_table(Path(data_directory, "text", "western-standard.tsv"), ["split", "western", "standard"])
    sentence_pairs = [(row["western"], row["standard"]) for _, row in rows if row["split"] == split]
    treebank_path = Path(data_directory, "text", f"treebank-{split}.conllu")
    for use_synonyms in (False, True):
        print(f"With{'' if use_synonyms else 'out'} synonyms")
        evaluate_normalization(sentence_pairs, use_synonyms)
    evaluate_standard_text(treebank_path)
    evaluate_coverage(sentence_pairs)
    evaluate_analyzer(treebank_path)


if __name__ == "__main__":
    main(*sys.argv[1:])
