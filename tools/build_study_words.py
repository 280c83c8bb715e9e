"""Build data/demo/words.tsv, the vocabulary of the synthetic corpora.

Usage: python tools/build_study_words.py /usr/share/hunspell/eu.dic SENTENCES.txt
"""

import re
import sys
import zlib
from collections import Counter, defaultdict
from pathlib import Path

from hondarki_common.files import read_lines, read_text
from hondarki_common.tables import write_table
from hondarki_lexicon.text.tokenizer import tokenize_words

# Xuxen's affix flags for common nouns and adjectives. The last two double a final r.
NOMINAL_FLAGS = {"9", "10", "11", "18", "19", "21", "68", "69", "79", "105", "108", "14", "35"}
DOUBLE_R_FLAGS = {"14", "35"}
NATIVE_SPELLING_PATTERN = re.compile(r"[abd-pr-uxz]{3,14}")
PARTICIPLE_PATTERN = re.compile(r".{3,}[td]u")
MAX_WORDS_BY_KIND = {"article": 4400, "whole": 1200, "other": 6000, "spare": 2800}


def main(dictionary_path: str, sentences_path: str) -> None:
    word_counts = Counter(
        word for word in tokenize_words(read_text(sentences_path)) if NATIVE_SPELLING_PATTERN.fullmatch(word)
    )
    flags_by_entry = defaultdict(set)
    for _, line in read_lines(dictionary_path):
        entry, _, flag_field = line.partition("/")
        flags_by_entry[entry].add(flag_field.split(",")[0])
    lemmas_by_form = defaultdict(list)
    for lemma, flags in flags_by_entry.items():
        if flags & NOMINAL_FLAGS and NATIVE_SPELLING_PATTERN.fullmatch(lemma):
            article = "" if lemma.endswith("a") else "ra" if flags & DOUBLE_R_FLAGS else "a"
            lemmas_by_form[lemma + article].append(lemma)

    # Table 1 covers neither participles nor forms with more than one lemma.
    unambiguous_lemmas = {word: lemmas[0] for word, lemmas in lemmas_by_form.items() if len(lemmas) == 1}
    noun_lemmas = {
        word: lemma for word, lemma in unambiguous_lemmas.items() if not PARTICIPLE_PATTERN.fullmatch(lemma)
    }
    noun_counts = {
        word: word_counts[word] + word_counts[lemma] * (lemma != word) for word, lemma in noun_lemmas.items()
    }
    words_by_kind = {
        "article": sorted(
            (word for word in noun_lemmas if noun_counts[word]), key=lambda word: (-noun_counts[word], word)
        )
    }
    words_by_frequency = sorted(word_counts, key=lambda word: (-word_counts[word], word))
    words_by_kind["whole"] = [
        word
        for word in words_by_frequency
        if word in flags_by_entry and not flags_by_entry[word] & NOMINAL_FLAGS and not word.endswith("a")
    ]
    selected_words = {
        word for kind, words in words_by_kind.items() for word in words[: MAX_WORDS_BY_KIND[kind]]
    }
    words_by_kind["other"] = [word for word in words_by_frequency if word not in selected_words]
    selected_words.update(words_by_kind["other"][: MAX_WORDS_BY_KIND["other"]])
    # Most of these have a count of zero, so break ties by checksum to avoid an alphabetical bias.
    words_by_kind["spare"] = sorted(
        noun_lemmas.keys() - selected_words,
        key=lambda word: (-noun_counts[word], zlib.crc32(word.encode()), word),
    )
    rows = [
        (word, kind, noun_lemmas[word] if kind in ("article", "spare") else "")
        for kind, words in words_by_kind.items()
        for word in words[: MAX_WORDS_BY_KIND[kind]]
    ]
    write_table(Path(__file__).parents[1] / "data/demo/words.tsv", ("word", "kind", "lemma"), rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
