"""Time writing and reading each dictionary format: python benchmarks/dictionary_formats.py DATA"""

import sys
import tempfile
import time
from pathlib import Path

from hondarki_lexicon.builder import build_lexicon
from hondarki_lexicon.formats import DICTIONARY_FORMATS, read_dictionary, write_dictionary
from hondarki_lexicon.morphology.segmentation import is_analyzable_word


def main(data_directory):
    words = (data_directory / "text" / "word-frequencies.txt").read_text(encoding="utf-8").split()[::2]
    lexicon = build_lexicon(list(filter(is_analyzable_word, words))[:100_000])
    print(f"{len(lexicon):,} words, {sum(map(len, lexicon.values())):,} variants; seconds of CPU")
    with tempfile.TemporaryDirectory() as temporary_directory:
        for format_name in DICTIONARY_FORMATS:
            output_path, start_time = Path(temporary_directory, format_name), time.process_time()
            write_dictionary(lexicon, format_name, output_path)
            write_end_time = time.process_time()
            assert read_dictionary(output_path).keys() == lexicon.keys()
            read_end_time = time.process_time()
            with (output_path / "lexicon.txt" if output_path.is_dir() else output_path).open("rb") as stream:
                line_count = sum(1 for _ in stream)
            print(
                f"{format_name}: {line_count:,} lines, write {write_end_time - start_time:.1f}, "
                f"read {read_end_time - write_end_time:.1f}"
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
