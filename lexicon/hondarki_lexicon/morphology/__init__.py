"""Standard Basque morphology. The data in data/morphology/ drives both generation and analysis."""

from hondarki_lexicon.morphology.analysis import Analysis, Morphology, get_standard_morphology
from hondarki_lexicon.morphology.segmentation import (
    compute_paper_splits,
    get_stem_token_frequencies,
    get_valid_endings,
    split_words,
)

__all__ = [
    "Analysis",
    "Morphology",
    "compute_paper_splits",
    "get_standard_morphology",
    "get_stem_token_frequencies",
    "get_valid_endings",
    "split_words",
]
