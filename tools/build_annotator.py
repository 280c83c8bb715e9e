"""Train the bundled annotation models and extract the `safe` noun + verb units into data/annotation/.

Usage: python tools/build_annotator.py DATA [models|units]
"""

import gc
import sys
from pathlib import Path

import hondarki
from hondarki.annotation.io import storage
from hondarki.annotation.training import read_corpora, train_components
from hondarki.annotation.types import Word
from hondarki_common.files import get_bundled_path
from hondarki_common.tables import write_table


def normalize_lemma(word: Word) -> str:
    """Return the lemma without treebank markup: giltza+-+sorta is hyphenated, and bi+garren! is dropped."""
    lemma = word.lemma.replace("+-+", "-")
    return "" if "+" in lemma and word.upos not in ("PUNCT", "SYM") else lemma


def main(data_directory: str, *steps: str) -> None:
    gc.set_threshold(200_000)
    text_directory = Path(data_directory, "text")
    corpus_paths = [text_directory / "treebank-train.conllu", text_directory / "entities-train.jsonl"]
    if not steps or "models" in steps:
        tagged_sentences, entity_sentences = read_corpora(corpus_paths)
        for sentence in tagged_sentences:
            for word in sentence.words:
                word.lemma = normalize_lemma(word)
        provenance = {
            "corpora": [path.name for path in corpus_paths],
            "licence": "CC BY-NC-SA: see ../NOTICE.md",
        }
        storage.save_model(
            get_bundled_path("annotation", "model"),
            train_components(tagged_sentences, entity_sentences),
            provenance,
        )
    if not steps or "units" in steps:
        units = hondarki.units(text_directory / "standard-sentences.txt", corpus_paths[0], area="standard")
        rows = sorted((unit.form, unit.verb, unit.frequency) for unit in units if unit.safe)
        write_table(get_bundled_path("annotation", "units.tsv"), ["form", "verb", "frequency"], rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
