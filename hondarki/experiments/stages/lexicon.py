"""Stages that build dictionaries and language models."""

import math
from collections import Counter
from pathlib import Path

from pydantic import Field

from hondarki.experiments.stages.base import DialectStage, InputPathField, Stage, StageContext
from hondarki_common.errors import HondarkiError
from hondarki_common.files import read_lines, write_text
from hondarki_lexicon.text.tokenizer import tokenize_words


class DictionaryStage(DialectStage):
    """Writes `dictionary.tsv`, passing these options to `hondarki.lexicon`."""

    words: InputPathField
    area: str = "western"
    town: str | None = None
    rules: InputPathField | None = None
    lemmas: InputPathField | None = None
    paper: bool = False

    def run(self, output_directory: Path, context: StageContext) -> None:
        from hondarki.api.dictionaries import lexicon

        lexicon(**dict(self), out=output_directory / "dictionary.tsv")


class WordLoopStage(Stage):
    """Writes `loop.arpa`, a maximum-likelihood unigram model of the `size` most frequent words in `text`."""

    text: InputPathField
    size: int = Field(ge=1)

    def run(self, output_directory: Path, context: StageContext) -> None:
        sentences = [tokenize_words(line) for _, line in read_lines(self.text)]
        word_counts = dict(
            Counter(word for sentence in sentences for word in sentence).most_common(self.size)
        )
        if not word_counts:
            raise HondarkiError("there are no words here. Give a text, one sentence per line.", self.text)
        word_counts["</s>"] = len(sentences)
        total_count = sum(word_counts.values())
        unigram_lines = "".join(
            f"{math.log10(count / total_count):.5f}\t{word}\n" for word, count in word_counts.items()
        )
        header = f"\\data\\\nngram 1={len(word_counts) + 1}\n\n\\1-grams:\n-99\t<s>\n"
        write_text(output_directory / "loop.arpa", f"{header}{unigram_lines}\n\\end\\\n")
