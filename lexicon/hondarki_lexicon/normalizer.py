"""Western-to-standard Basque text normalization: reverse lexicon lookup, ranked by a language model."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import accumulate, compress, pairwise

from rapidfuzz.distance import Prefix

from hondarki_common.errors import HondarkiError
from hondarki_common.files import StrPath
from hondarki_lexicon.dialect.analyzer import DialectAnalyzer
from hondarki_lexicon.dialect.candidates import (
    INVARIANT_CANDIDATE,
    MAX_PHRASE_WORD_COUNT,
    CandidateGenerator,
    NormalizationCandidate,
)
from hondarki_lexicon.dialect.config import STANDARD_AREA, WESTERN_AREA_GROUP, load_dialect_config
from hondarki_lexicon.dialect.negative_contractions import filter_contractions
from hondarki_lexicon.dialect.search import find_best_path
from hondarki_lexicon.ngram import NgramModel, load_bundled_language_model, read_arpa
from hondarki_lexicon.text.spanish import SpanishDetector
from hondarki_lexicon.text.spans import SENTENCE_END_PATTERN, SwitchCosts, label_spans
from hondarki_lexicon.text.speech import mask_non_speech, tokenize_speech_with_separators
from hondarki_lexicon.text.tokenizer import Token
from hondarki_lexicon.text.word_lists import load_morphology

_WESTERN_SWITCH_COSTS = SwitchCosts(sentence=1.5, punctuation=4.0, word=6.0)
"""A sentence changes only if it is e^3, about 20, times more probable as western than as standard."""
_UNCHANGED_WORD_COST = 0.1
# The parts of these resemble Basque words, but are not inflected.
_VERBATIM_PATTERN = re.compile(
    r"(?<!\S)(?=\S{0,500}?(?:://|@|\bwww\.|\w\.(?:com|eus|org|net|es|wav|mp[34]|eaf|txt)\b"  # addresses
    r"|\w_\w|[^\W\d]-?[0-9]|(?<!\S)#\w))\S+"  # identifiers and hashtags
    r"|(?<![\w-])\w++-(?![\w-]| (?:eta|edo)\b)"  # the fragment of a word that was cut off
)


class Normalizer:
    def __init__(self, analyzer: DialectAnalyzer, language_model: NgramModel | None = None):
        """Without `language_model`, the bundled one is loaded when it is first needed."""
        self._get_language_model = (
            (lambda: language_model) if language_model else cache(load_bundled_language_model)
        )
        self._candidate_generator = CandidateGenerator(analyzer, self._get_language_model)
        self.analyzer = analyzer
        self.spanish_detector = SpanishDetector(self._candidate_generator.compute_basque_cost)

    def normalize_line(self, line: str) -> str:
        """Return `line` with its western words replaced and all other characters unchanged."""
        chunks, offset = [], 0
        for first_token, last_token, standard_text in self.find_replacements(line):
            chunks += [line[offset : first_token.start], restore_case(standard_text, first_token.text)]
            offset = last_token.end
        return "".join(chunks) + line[offset:]

    def find_replacements(self, line: str) -> list[tuple[Token, Token, str]]:
        """Return (first token, last token, standard text) for each span to replace."""
        tokens, separators = tokenize_speech_with_separators(line)
        sentence_start_flags = [
            separator != " " and bool(SENTENCE_END_PATTERN.search(separator)) for separator in separators
        ]
        is_uppercase = len(tokens) > 1 and all(token.text == token.text.upper() for token in tokens)
        word_arguments = [
            (token.word if is_uppercase else token.text, token.word, is_sentence_start)
            for token, is_sentence_start in zip(tokens, sentence_start_flags, strict=True)
        ]
        if not any(self._candidate_generator.is_likely_western(*arguments) for arguments in word_arguments):
            return []
        invariant_mask = self._find_invariant_tokens(line, tokens, separators)
        lattice = [
            [INVARIANT_CANDIDATE]
            if is_invariant
            else self._candidate_generator.generate_word_candidates(*arguments)
            for arguments, is_invariant in zip(word_arguments, invariant_mask, strict=True)
        ]
        for index, token in enumerate(tokens):
            if token.word.startswith("e") and self._candidate_generator.is_standard_word(token.word):
                lattice[index] = filter_contractions(
                    lattice[index], tokens, separators, index, self._candidate_generator.get_category
                )
            if self._candidate_generator.is_phrase_start(token.word) and not invariant_mask[index]:
                end_index = index + 1
                while (
                    end_index < min(index + MAX_PHRASE_WORD_COUNT, len(tokens))
                    and not invariant_mask[end_index]
                    and line[tokens[end_index - 1].end : tokens[end_index].start].isspace()
                    and not sentence_start_flags[end_index]
                ):
                    end_index += 1
                lattice[index] = lattice[index] + self._candidate_generator.generate_phrase_candidates(
                    [phrase_token.word for phrase_token in tokens[index:end_index]]
                )
        return [
            (tokens[index], tokens[index + candidate.span_length - 1], candidate.standard_text)
            for index, candidate in self._select_replacements(lattice, separators, sentence_start_flags)
        ]

    def find_spanish_offsets(self, text: str) -> set[int]:
        """Return the start offset of each Spanish word in `text`."""
        tokens, separators = tokenize_speech_with_separators(text)
        spanish_mask = self.spanish_detector.find_spanish_tokens(tokens, separators)
        return {token.start for token in compress(tokens, spanish_mask)}

    def _find_invariant_tokens(
        self, line: str, tokens: Sequence[Token], separators: Sequence[str]
    ) -> list[bool]:
        masked_line = _VERBATIM_PATTERN.sub(lambda match: "\0" * len(match[0]), mask_non_speech(line))
        spanish_mask = self.spanish_detector.find_spanish_tokens(tokens, separators)
        return [
            is_spanish or masked_line[token.start] == "\0"
            for token, is_spanish in zip(tokens, spanish_mask, strict=True)
        ]

    def _select_replacements(
        self,
        lattice: Sequence[Sequence[NormalizationCandidate]],
        separators: Sequence[str],
        sentence_start_flags: Sequence[bool],
    ) -> list[tuple[int, NormalizationCandidate]]:
        """Return (token index, candidate) for the best path's replacements that are in western spans."""
        steps = find_best_path(lattice, sentence_start_flags, self._get_language_model())
        if not any(candidate.standard_text for candidate, _ in steps):
            return []
        identity_lattice = [[candidates[0]._replace(channel_cost=0.0)] for candidates in lattice]
        identity_costs = [
            cost
            for _, cost in find_best_path(identity_lattice, sentence_start_flags, self._get_language_model())
        ]
        indices = list(accumulate((candidate.span_length for candidate, _ in steps), initial=0))
        log_likelihood_ratios = [
            min(sum(identity_costs[start:end]) - cost, candidate.max_evidence)
            - _UNCHANGED_WORD_COST * (not candidate.standard_text)
            for (start, end), (candidate, cost) in zip(pairwise(indices), steps, strict=True)
        ]
        western_mask = label_spans(
            log_likelihood_ratios, [separators[index] for index in indices[:-1]], _WESTERN_SWITCH_COSTS
        )
        return [
            (index, candidate)
            for index, (candidate, _), is_western in zip(indices, steps, western_mask, strict=False)
            if is_western and candidate.standard_text
        ]


def restore_case(standard_text: str, original_text: str) -> str:
    """Return `standard_text` with the capitalization of `original_text`."""
    if original_text.isupper() and len(original_text) > 1:
        return standard_text.upper()
    common_prefix_length = Prefix.similarity(standard_text, original_text.lower())
    return (
        original_text[:common_prefix_length] + standard_text[common_prefix_length:]
        if common_prefix_length or original_text.islower()
        else standard_text.capitalize()
    )


def load_normalizer(
    area: str = WESTERN_AREA_GROUP,
    town: str | None = None,
    rules_path: StrPath | None = None,
    lemmas_path: StrPath | None = None,
    lm_path: StrPath | None = None,
    use_synonyms: bool = False,
) -> Normalizer:
    """Return a normalizer. It is shared, with its per-word caches, unless an argument names a user's file."""
    if rules_path or lemmas_path or lm_path:
        return _create_normalizer(area, town, rules_path, lemmas_path, lm_path, use_synonyms)
    return _get_shared_normalizer(area, town, None, None, None, use_synonyms)


def _create_normalizer(
    area: str,
    town: str | None,
    rules_path: StrPath | None,
    lemmas_path: StrPath | None,
    lm_path: StrPath | None,
    use_synonyms: bool,
) -> Normalizer:
    config = load_dialect_config(area, town, rules_path)
    if config.areas == (STANDARD_AREA,):
        raise HondarkiError("'standard' is not a western variety. Choose another area, or omit it.")
    return Normalizer(
        DialectAnalyzer(config if use_synonyms else config.remove_synonyms(), load_morphology(lemmas_path)),
        read_arpa(lm_path) if lm_path else None,
    )


_get_shared_normalizer = lru_cache(maxsize=4)(_create_normalizer)
