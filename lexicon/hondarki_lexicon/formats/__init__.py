"""Pronunciation dictionary I/O in the TSV, Kaldi, HTK, MFA and Sphinx formats."""

from hondarki_lexicon.formats.reader import read_dictionary
from hondarki_lexicon.formats.serializers import DICTIONARY_FORMATS
from hondarki_lexicon.formats.writer import write_dictionary

__all__ = ["DICTIONARY_FORMATS", "read_dictionary", "write_dictionary"]
