"""Compare `hondarki lm` with KenLM's lmplz: python benchmarks/lm_against_kenlm.py DATA PATH/TO/lmplz"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from hondarki_lexicon.ngram.arpa import read_ngrams
from hondarki_lexicon.text.sentences import read_sentences


def read_ngram_costs(arpa_path):
    """Return each n-gram's cost and backoff cost."""
    model, ngrams, ngram_costs = read_ngrams(arpa_path), [()], {}
    for table in model.tables:
        ngrams = [
            (*ngrams[prefix_row], model.vocabulary[word_id])
            for prefix_row, word_id in zip(table.prefix_rows, table.word_ids, strict=True)
        ]
        ngram_costs |= zip(ngrams, zip(table.costs, table.backoff_costs, strict=True), strict=True)
    # The tools write different placeholders for the probability of <s>, which is never used.
    ngram_costs["<s>",] = 0, ngram_costs["<s>",][1]
    return ngram_costs


def time_command(*command):
    start_time = time.perf_counter()
    subprocess.run(list(map(str, command)), check=True, capture_output=True)
    return time.perf_counter() - start_time


def main(data_directory, lmplz_path):
    with tempfile.TemporaryDirectory() as temporary_directory:
        text_path, hondarki_arpa_path, kenlm_arpa_path = (
            Path(temporary_directory, file_name) for file_name in ("text", "hondarki", "kenlm")
        )
        sentences = read_sentences(data_directory / "text" / "standard-sentences.txt")
        text_path.write_text("".join(" ".join(sentence) + "\n" for sentence in sentences), encoding="utf-8")
        for order in (2, 3, 5):
            hondarki_seconds = time_command(
                sys.executable, "-m", "hondarki", "lm", text_path, "--order", order, "-o", hondarki_arpa_path
            )
            kenlm_seconds = time_command(
                lmplz_path, "-o", order, "-S", "500M", "--text", text_path, "--arpa", kenlm_arpa_path
            )
            actual_costs = read_ngram_costs(hondarki_arpa_path)
            expected_costs = read_ngram_costs(kenlm_arpa_path)
            assert actual_costs.keys() == expected_costs.keys()
            max_difference = np.abs(
                np.array(list(actual_costs.values()))
                - np.array([expected_costs[ngram] for ngram in actual_costs])
            ).max()
            print(
                f"order {order}: {len(actual_costs):,} n-grams, max difference {max_difference:.1e} nats; "
                f"{hondarki_seconds:.2f} s, lmplz {kenlm_seconds:.2f} s"
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
