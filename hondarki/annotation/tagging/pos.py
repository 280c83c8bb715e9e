"""Part-of-speech tagging: the CRF features, and the constraint rules applied before decoding."""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from hondarki.annotation.crf import FORBIDDEN_SCORE, FeatureColumn, ScoreArray
from hondarki.annotation.tagging.analyses import UPOS_BY_CATEGORY, is_punctuation, summarize_inflection
from hondarki.annotation.tagging.batches import Batch, join_columns
from hondarki.annotation.tagging.lexeme import Lexeme, compute_log_bucket, summarize_tag_counts

_MIN_TAG_DICTIONARY_COUNT = 50
_PUNCTUATION_TAGS = frozenset(["PUNCT", "SYM"])


def build_pos_columns(batch: Batch) -> dict[str, FeatureColumn]:
    lexemes, shift_values = batch.lexemes, batch.shift_values
    forms = [lexeme.lowercase_form for lexeme in lexemes]
    lemmas = [lexeme.lemma for lexeme in lexemes]
    prior_tags = [lexeme.prior_tag for lexeme in lexemes]
    tag_summaries = [lexeme.tag_summary for lexeme in lexemes]
    tags_with_inflection = join_columns(prior_tags, (lexeme.inflection for lexeme in lexemes))
    previous_summaries, next_summaries = shift_values(tag_summaries, -1), shift_values(tag_summaries, 1)
    shapes = [
        lexeme.shape + "^" * is_sentence_start
        for lexeme, is_sentence_start in zip(lexemes, batch.is_sentence_start, strict=True)
    ]
    clause_features = [
        feature
        for sentence in batch.split_by_sentence(lexemes)
        for feature in _iter_clause_features(sentence)
    ]
    return {
        "word": FeatureColumn(lexemes, _extract_word_features),
        "neighbour": FeatureColumn(lexemes, _extract_neighbor_features, (-1, 1)),
        "distant": FeatureColumn(tag_summaries, None, (-2, 2)),
        "shape": FeatureColumn(join_columns(shapes, (lexeme.ambiguity_class for lexeme in lexemes))),
        "shape guess": FeatureColumn(join_columns(shapes, prior_tags)),
        "shapes": FeatureColumn(join_columns(shift_values(shapes, -1), shapes, shift_values(shapes, 1))),
        "own before": FeatureColumn(join_columns(tags_with_inflection, previous_summaries)),
        "own after": FeatureColumn(join_columns(tags_with_inflection, next_summaries)),
        "around": FeatureColumn(join_columns(prior_tags, previous_summaries, next_summaries)),
        "word before": FeatureColumn(join_columns(forms, previous_summaries)),
        "word after": FeatureColumn(join_columns(forms, next_summaries)),
        "lemma before": FeatureColumn(join_columns(lemmas, previous_summaries)),
        "lemma after": FeatureColumn(join_columns(lemmas, next_summaries)),
        "guess lemma before": FeatureColumn(join_columns(prior_tags, shift_values(lemmas, -1))),
        "guess lemma after": FeatureColumn(join_columns(prior_tags, shift_values(lemmas, 1))),
        "lemmas": FeatureColumn(join_columns(shift_values(lemmas, -1), lemmas)),
        "words": FeatureColumn(join_columns(forms, shift_values(forms, 1))),
        "clause": FeatureColumn(clause_features),
        "clause before": FeatureColumn(join_columns(clause_features, previous_summaries)),
    }


def _extract_word_features(lexeme: Lexeme) -> list[str]:
    lowercase_form = lexeme.lowercase_form
    analyses = lexeme.analyses
    form_count = sum(lexeme.tag_counts.values())
    lemma_tag_summary = summarize_tag_counts(lexeme.lemma_tag_counts)
    features = [
        "bias",
        f"w {lowercase_form}",
        f"l {lexeme.lemma}",
        f"x {lexeme.shape}",
        f"c {lexeme.ambiguity_class}",
        f"g {lexeme.prior_tag} {compute_log_bucket(form_count)}",
        f"gc {lexeme.prior_tag} {lexeme.ambiguity_class}",
        f"lt {lemma_tag_summary} {compute_log_bucket(sum(lexeme.lemma_tag_counts.values()))}",
        f"ltc {lemma_tag_summary} {lexeme.ambiguity_class} {bool(form_count)}",
        f"lti {lemma_tag_summary} {lexeme.inflection}",
        f"li {lexeme.lemma} {lexeme.inflection}",
        f"n {analyses.name_log_odds} {lexeme.shape}",
        f"f {round(math.log10(analyses.in_vocabulary_weight + 1e-6))} {lexeme.shape}",
        f"p3 {lowercase_form[:3]}",
        f"s1 {lowercase_form[-1:]}",
        f"s2 {lowercase_form[-2:]}",
        f"s3 {lowercase_form[-3:]}",
        f"s4 {lowercase_form[-4:]}",
        f"s5 {lowercase_form[-5:]}",
        f"e2 {lexeme.lemma[-2:]}",
        f"e3 {lexeme.lemma[-3:]}",
        f"e4 {lexeme.lemma[-4:]}",
    ]
    features += [f"t {tag} {4 * count // form_count}" for tag, count in lexeme.tag_counts.items()]
    for rank, analysis in enumerate(analyses.candidates[:4]):
        analysis_type = f"{min(rank, 1)} {analysis.tier[0]} {analysis.category}"
        tag_counts = lexeme.lookups.lemma_tags.get(analysis.lemma.lower(), {})
        features += [
            f"r {analysis_type} {summarize_inflection(analysis.features)}",
            f"rt {analysis_type} {summarize_tag_counts(tag_counts)}",
        ]
    return list(dict.fromkeys(features))


def _extract_neighbor_features(lexeme: Lexeme) -> list[str]:
    return [
        f"w {lexeme.lowercase_form}",
        f"l {lexeme.lemma}",
        f"m {lexeme.tag_summary}",
        f"c {lexeme.ambiguity_class}",
        f"s {lexeme.lowercase_form[-2:]}",
    ]


def _iter_clause_features(sentence: Sequence[Lexeme]) -> Iterator[str]:
    """Yield a feature per token: for a finite verb, the following main verb that it may be auxiliary to.

    The main verb follows its auxiliary after the negation ez.
    """
    for index, lexeme in enumerate(sentence):
        if not lexeme.tag_summary.startswith("FINITE"):
            yield ""
            continue
        is_negated = any(
            previous_lexeme.lowercase_form == "ez" for previous_lexeme in sentence[max(index - 2, 0) : index]
        )
        main_verb_feature = ""
        for next_index, candidate in enumerate(sentence[index + 1 : index + 12], index + 2):
            if candidate.tag_summary.startswith("FINITE") or candidate.lowercase_form in (
                ",",
                ".",
                ":",
                ";",
                "baina",
            ):
                break
            if candidate.tag_summary in ("VERB Part", "VERB Part.Prosp", "VERB Inf.Imp", "VERB Inf"):
                has_auxiliary = any(
                    next_lexeme.tag_summary.startswith("FINITE")
                    for next_lexeme in sentence[next_index : next_index + 1]
                )
                main_verb_feature = f"{candidate.inflection} {has_auxiliary}"
                break
        yield f"{is_negated} {main_verb_feature} {lexeme.prior_tag.partition('>')[0].partition('=')[0]}"


def apply_tag_constraints(
    scores: ScoreArray, lexemes: Sequence[Lexeme], labels: list[str], user_lexicon: Mapping[str, str]
) -> None:
    """Add `FORBIDDEN_SCORE` to the `scores` of disallowed tags. `user_lexicon` maps lemma to category."""
    lexeme_to_row = {lexeme: row_index for row_index, lexeme in enumerate(dict.fromkeys(lexemes))}
    tag_set_to_index: dict[frozenset[str], int] = {}
    all_tags = frozenset(labels)
    mask_indices = [
        tag_set_to_index.setdefault(
            _get_allowed_tags(lexeme, all_tags, user_lexicon) & all_tags or all_tags, len(tag_set_to_index)
        )
        for lexeme in lexeme_to_row
    ]
    mask_matrix = np.array(
        [
            [FORBIDDEN_SCORE * (label not in allowed_tags) for label in labels]
            for allowed_tags in tag_set_to_index
        ],
        np.float32,
    )
    scores += mask_matrix[mask_indices][list(map(lexeme_to_row.__getitem__, lexemes))]


def _get_allowed_tags(
    lexeme: Lexeme, labels: frozenset[str], user_lexicon: Mapping[str, str]
) -> frozenset[str]:
    """Return the tags that the constraints allow. The caller ignores a constraint that allows no label."""
    if not lexeme.analyses.candidates:
        return (_PUNCTUATION_TAGS if is_punctuation(lexeme.form) else frozenset("X")).union(lexeme.tag_counts)
    if lexeme.lemma in user_lexicon:
        return frozenset([UPOS_BY_CATEGORY.get(user_lexicon[lexeme.lemma], "X")])
    if sum(lexeme.tag_counts.values()) >= _MIN_TAG_DICTIONARY_COUNT and lexeme.shape == "x":
        return frozenset(
            [
                *lexeme.tag_counts,
                *(UPOS_BY_CATEGORY.get(analysis.category, "X") for analysis in lexeme.analyses.in_vocabulary),
            ]
        )
    if lexeme.form[0].isdigit():
        return labels - {"PUNCT", "VERB", "AUX", "PRON", "PART"}
    if (
        lexeme.analyses.in_vocabulary_weight > 1
        and "AUX" not in lexeme.tag_counts
        and "finite" not in lexeme.ambiguity_class
    ):
        return labels - {"PUNCT", "AUX"}
    return labels - {"PUNCT"}
