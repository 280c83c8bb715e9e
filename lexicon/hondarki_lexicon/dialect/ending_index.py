"""An index from western spellings to standard endings, per boundary class.

Deriving the tables takes a second, so tools/build_endings.py precomputes them for the bundled rules.
"""

import hashlib
import io
import json
from functools import cache, cached_property
from zipfile import ZipFile

from hondarki_common.files import get_bundled_path
from hondarki_lexicon.dialect.boundaries import BoundaryClass
from hondarki_lexicon.dialect.generator import DialectGenerator
from hondarki_lexicon.morphology.endings import get_ending_table, get_table_names, join_morphemes

RARE_ENDING_THRESHOLD = 3e-4
BUNDLED_ENDING_TABLES_PATH = get_bundled_path("dialect", "endings.zip")
_MAX_ENDING_LENGTH_INCREASE = 3
"""The maximum length increase over the standard ending, including the stem tail: mendi+a -> mend-idxe."""

EndingSpellingTable = dict[str, list[tuple[str, float, str]]]
"""Maps a western stem tail + ending to (standard morphemes, probability, space-separated rule names)."""


class EndingIndex:
    def __init__(self, generator: DialectGenerator):
        """Create the index for a `generator` that has exactly one area."""
        self._generator = generator
        self._get_morpheme_probability = generator.morphology.get_morpheme_probability
        self.get_table = cache(self._load_table)
        self.get_max_ending_probability = cache(self._compute_max_ending_probability)

    def derive_table(self, boundary_class: BoundaryClass, use_common_endings: bool) -> EndingSpellingTable:
        """Derive the table of common or of rare endings. Common endings use a lower pruning threshold."""
        endings = dict.fromkeys(ending.morphemes for ending in get_ending_table(boundary_class.table_name))
        selected_endings = [
            morphemes
            for morphemes in endings
            if (self._get_morpheme_probability(boundary_class.table_name, morphemes) >= RARE_ENDING_THRESHOLD)
            == use_common_endings
        ]
        min_probability = (
            0.001 if use_common_endings else 0.02 if boundary_class.table_name == "noun" else 0.004
        )
        spelling_table: EndingSpellingTable = {}
        for morphemes, derivations in self._generator.generate_endings(
            boundary_class, selected_endings, min_probability
        ).items():
            for form, weights, rule_names in derivations:
                spelling_table.setdefault(form, []).append(
                    (morphemes, float(f"{weights[0]:.4g}"), " ".join(rule_names))
                )
        return spelling_table

    @cached_property
    def fingerprint(self) -> bytes:
        """Hash the rules that the tables depend on, which a rule file or a town may override."""
        rewrite_fields = [
            (
                rule.name,
                round(rule.get_area_probability(self._generator.areas[0]), 9),
                rewrite.replacements,
                rewrite.contexts,
            )
            for rule in self._generator.config.select_stage_rules("ending", include_reading_only=True)
            for rewrite in rule.rewrites
        ]
        return hashlib.sha256(repr(rewrite_fields).encode()).hexdigest().encode()

    def _load_table(self, boundary_class: BoundaryClass, use_common_endings: bool) -> EndingSpellingTable:
        archive = _load_bundled_tables()
        if (
            archive.comment == self.fingerprint
            and (filename := format_table_filename(boundary_class, use_common_endings)) in archive.namelist()
        ):
            return json.loads(archive.read(filename))
        return self.derive_table(boundary_class, use_common_endings)

    def _compute_max_ending_probability(self, table_name: str, ending_length: int) -> float:
        """Bound the probability of endings that can reach `ending_length`, in one table or ("") in all."""
        if not table_name:
            return (
                max(self.get_max_ending_probability(name, ending_length) for name in get_table_names())
                if ending_length
                else 1.0
            )
        candidate_endings = [
            morphemes
            for morphemes, _ in get_ending_table(table_name)
            if morphemes and len(join_morphemes(morphemes)) + _MAX_ENDING_LENGTH_INCREASE >= ending_length
        ]
        return max(
            (self._get_morpheme_probability(table_name, morphemes) for morphemes in candidate_endings),
            default=0.0,
        )


def format_table_filename(boundary_class: BoundaryClass, use_common_endings: bool) -> str:
    return f"{'_'.join(boundary_class)}_{'common' if use_common_endings else 'rare'}.json"


@cache
def _load_bundled_tables() -> ZipFile:
    # Read into memory, because forked processes would share an open file's offset.
    return ZipFile(io.BytesIO(BUNDLED_ENDING_TABLES_PATH.read_bytes()))
