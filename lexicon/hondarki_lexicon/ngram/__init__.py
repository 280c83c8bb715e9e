"""N-gram language models: estimated as tables, stored as ARPA, queried as a back-off automaton."""

from hondarki_lexicon.ngram.arpa import read_arpa
from hondarki_lexicon.ngram.binary import load_bundled_language_model
from hondarki_lexicon.ngram.model import BOS_TOKEN, EOS_TOKEN, UNK_TOKEN, NgramModel

__all__ = ["BOS_TOKEN", "EOS_TOKEN", "UNK_TOKEN", "NgramModel", "load_bundled_language_model", "read_arpa"]
