"""Compare the grapheme-to-phoneme rules with WikiPron, and measure their speed.

Usage: python benchmarks/g2p.py DATA
"""

import sys
import time
from collections import defaultdict
from pathlib import Path

from hondarki_lexicon.phonology.g2p import create_g2p_converter
from hondarki_lexicon.phonology.phones import to_ipa


def find_disagreements(data_directory):
    """Return the word count, and (word, hypothesis, references) where the 1-best IPA is not in WikiPron."""
    references = defaultdict(set)
    for line in (data_directory / "text" / "wikipron.tsv").read_text(encoding="utf-8").splitlines():
        word, ipa = line.split("\t")
        references[word].add(ipa.replace("\u032f", ""))
    pronunciations = create_g2p_converter().predict_best_pronunciations(list(references))
    hypotheses = {
        word: " ".join(to_ipa(phones)).replace("\u032f", "")
        for word, (phones, _) in zip(references, pronunciations, strict=True)
    }
    return len(references), [
        (word, ipa, sorted(references[word]))
        for word, ipa in hypotheses.items()
        if ipa not in references[word]
    ]


def main(data_directory):
    word_count, disagreements = find_disagreements(data_directory)
    for word, hypothesis, references in disagreements:
        print(word, hypothesis, " | ".join(references), sep="\t")
    accuracy = 100 - 100 * len(disagreements) / word_count
    print(f"WikiPron: {word_count - len(disagreements)} of {word_count} words, {accuracy:.2f}%")

    converter = create_g2p_converter()
    lines = (data_directory / "text" / "word-frequencies.txt").read_text(encoding="utf-8").splitlines()
    words = [word for line in lines if converter.can_pronounce(word := line.split()[0])][:100_000]
    start_time = time.process_time()
    converter.predict_best_pronunciations(words)
    western_start_time = time.process_time()
    pronunciation_count = sum(map(len, converter.generate_pronunciations(words, "western")))
    print(f"{len(words):,} words, 1-best: {western_start_time - start_time:.2f} s of CPU")
    print(
        f"{len(words):,} words, {pronunciation_count:,} western pronunciations: "
        f"{time.process_time() - western_start_time:.2f} s of CPU"
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
