"""Build data/spanish/words.tsv, the word costs for Spanish detection.

Usage: python tools/build_spanish_words.py DATA
"""

import math
import re
import sys
from collections import Counter
from pathlib import Path

from hondarki_common.files import read_lines, write_chunks
from hondarki_lexicon.text.spanish import SPANISH_WORDS_PATH, remove_accents

# Transcribers also write Spanish in Basque orthography: porke, kuarto, mutxo.
RESPELLINGS = (("ch", "tx"), ("qu(?=[ei])", "k"), ("c(?=[ei])", "z"), ("c", "k"), ("v", "b"))
RESPELLING_PROBABILITY = 0.02


def main(data_directory: str) -> None:
    counts: Counter[str] = Counter()
    for _, line in read_lines(Path(data_directory, "text", "spanish-frequencies.txt")):
        word, count = line.split()
        if re.fullmatch("[a-zñ]+", word := remove_accents(word)):
            counts[word] += int(count)
    total_count = counts.total()
    for word, count in list(counts.items()):
        respelled_word = word
        for pattern, replacement in RESPELLINGS:
            respelled_word = re.sub(pattern, replacement, respelled_word)
        if respelled_word != word:
            counts[respelled_word] += math.ceil(count * RESPELLING_PROBABILITY)
    write_chunks(
        SPANISH_WORDS_PATH,
        (
            f"{word}\t{math.log(total_count / count):.0f}\n"
            for word, count in sorted(counts.items())
            if count >= 100
        ),
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
