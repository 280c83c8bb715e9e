"""Derive the western spellings of every ending from the bundled rules.

Usage: python tools/build_endings.py
"""

import json
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from hondarki_common.files import write_atomically
from hondarki_lexicon.dialect.analyzer import DialectAnalyzer
from hondarki_lexicon.dialect.boundaries import get_boundary_class, get_stem_tail
from hondarki_lexicon.dialect.config import load_dialect_config
from hondarki_lexicon.dialect.ending_index import BUNDLED_ENDING_TABLES_PATH, format_table_filename
from hondarki_lexicon.morphology import get_standard_morphology

# One stem body for each left context that the ending rules distinguish.
STEM_BODIES = ("at", "it", "a", "i", "u")


def main():
    morphology = get_standard_morphology()
    ending_index = DialectAnalyzer(load_dialect_config(), morphology).ending_index
    stem_classes = {
        (stem.table_name, stem.kind, get_stem_tail(stem.text, stem.kind)) for stem in morphology.iter_stems()
    }
    boundary_classes = {
        get_boundary_class(table_name, stem_kind, stem_body, stem_tail)
        for table_name, stem_kind, stem_tail in stem_classes
        for stem_body in STEM_BODIES
    }
    with (
        write_atomically(BUNDLED_ENDING_TABLES_PATH) as temporary_path,
        ZipFile(temporary_path, "w") as archive,
    ):
        archive.comment = ending_index.fingerprint
        for boundary_class in sorted(boundary_classes):
            for use_common_endings in (True, False):
                table_json = json.dumps(
                    ending_index.derive_table(boundary_class, use_common_endings), separators=(",", ":")
                )
                archive.writestr(
                    ZipInfo(format_table_filename(boundary_class, use_common_endings)),
                    table_json,
                    ZIP_DEFLATED,
                    9,
                )


if __name__ == "__main__":
    main()
