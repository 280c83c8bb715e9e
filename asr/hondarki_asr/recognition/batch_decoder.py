"""Multi-pass decoding of one speaker's segments: a first pass, then passes adapted to the speaker."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from hondarki_asr.decoder.decodable import FrameScores
from hondarki_asr.decoder.nbest import DecodedPath, DecoderConfig, LabelTable, decode_nbest
from hondarki_asr.hclg.cache import load_decoding_graph
from hondarki_asr.hclg.decoding_graph import GraphConfig
from hondarki_asr.models.interface import Segment
from hondarki_asr.models.store import load_model
from hondarki_asr.pronunciation.area_id import compute_area_costs, estimate_area_probabilities
from hondarki_asr.pronunciation.dialect_prior import is_dialect_speaker
from hondarki_asr.pronunciation.lookup import ALL_WESTERN_AREAS
from hondarki_asr.pronunciation.model import DICTIONARY_FILE, PronunciationModel
from hondarki_asr.recognition.confidence import CONFIDENCE_NBEST_SIZE, FrameScoreGaps, assign_confidences
from hondarki_asr.recognition.config import RecognizerConfig
from hondarki_asr.recognition.results import Hypothesis, Transcript, extract_words
from hondarki_common.validation import dump_config, validate_config

ADAPTATION_PASS_COUNT = 2

type MapFunction = Callable[..., Iterator[Any]]


def _build_graph_config(config: RecognizerConfig) -> GraphConfig:
    # The rules replace a Basque model's dictionary if a variety is named or the bundled n-gram is used.
    use_rules = PronunciationModel.from_directory(config.model_directory).is_basque and (
        config.area or config.town or config.rules or not (config.words or config.lm)
    )
    area = config.area or ALL_WESTERN_AREAS
    if use_rules and (config.area or config.town) and not config.lexicon:
        from hondarki_lexicon.dialect.config import load_dialect_config

        load_dialect_config(area, config.town)  # reports a misspelled name before the encoder is downloaded
    dictionary_path = config.model_directory / DICTIONARY_FILE
    return GraphConfig(
        word_list_path=config.get_path("words"),
        lm_path=config.get_path("lm"),
        dictionary_path=config.get_path("lexicon"),
        model_dictionary_path=dictionary_path if dictionary_path.is_file() and not use_rules else None,
        area=area,
        town=config.town,
        rules_path=config.get_path("rules"),
        extra_words_path=config.get_path("extra_words"),
        use_boundary_context=config.joint_context,
    )


class BatchDecoder:
    """Holds the model and the decoding graph. It is not modified after construction, so threads share it."""

    def __init__(self, config: RecognizerConfig) -> None:
        self.config = config
        graph_config = _build_graph_config(config)
        self.model = load_model(config.model)
        overrides = {
            name: value
            for name in ("lm_weight", "word_penalty", "beam")
            if (value := getattr(config, name)) is not None
        }
        self.decoder_config = validate_config(
            DecoderConfig, dump_config(self.model.decoder_config) | overrides
        )
        self.graph = load_decoding_graph(graph_config, self.model.topology, self.model.pronunciation_model)
        self.nbest_size = max(config.nbest, CONFIDENCE_NBEST_SIZE if config.confidence else 1)

        penalties = self.decoder_config.word_penalty * self.graph.is_word_start
        penalties = penalties + self.decoder_config.unknown_penalty * self.graph.is_unknown
        self.label_table = self.graph.label_table._replace(label_costs=penalties.astype(np.float32))
        self.first_pass_label_table = self.label_table
        has_named_variety = graph_config.area != ALL_WESTERN_AREAS or config.town or config.rules
        if self.decoder_config.dialect_penalty and config.adapt and not (has_named_variety or config.words):
            penalties = penalties + self.decoder_config.dialect_penalty * self.graph.is_dialect
            self.first_pass_label_table = self.label_table._replace(label_costs=penalties.astype(np.float32))

    def decode_batch(self, batch: list[tuple[Transcript, Segment]], map_segments: MapFunction) -> None:
        """Append each segment's words to its transcript. `map_segments` is `map` or a parallel equivalent."""
        transcripts, segments = zip(*batch, strict=True)
        nbest_lists, area_probabilities = self._run_decoding_passes(segments, map_segments)
        if area_probabilities is not None:
            for transcript in transcripts:
                transcript.areas = dict(
                    zip(self.graph.areas.tolist(), area_probabilities.tolist(), strict=True)
                )
        for transcript, segment, paths in zip(transcripts, segments, nbest_lists, strict=True):
            transcript.complete &= bool(paths) and paths[0].is_complete
            if hypotheses := [self._build_hypothesis(path, segment) for path in paths]:
                transcript.words += (
                    assign_confidences(hypotheses, self._compute_score_gaps(paths[0], segment))
                    if self.config.confidence
                    else hypotheses[0].words
                )
                if self.config.nbest:
                    transcript.alternatives.append(hypotheses[: self.config.nbest])

    def _run_decoding_passes(
        self, segments: Sequence[Segment], map_segments: MapFunction
    ) -> tuple[list[list[DecodedPath]], np.ndarray | None]:
        """Return each segment's n-best list and the speaker's area probabilities."""
        graph = self.graph

        def run_pass(
            segment_scores: Iterable[FrameScores], label_table: LabelTable
        ) -> list[list[DecodedPath]]:
            def decode_segment(scores: FrameScores) -> list[DecodedPath]:
                return decode_nbest(
                    graph.state_graph, scores, label_table, self.decoder_config, self.nbest_size
                )

            return list(map_segments(decode_segment, segment_scores))

        scores, area_probabilities = self.model.compute_scores(segments), None
        nbest_lists = run_pass(scores, self.first_pass_label_table)
        if self.first_pass_label_table is not self.label_table:
            best_labels = [label for paths in nbest_lists if paths for label in paths[0].labels.tolist()]
            if not is_dialect_speaker(best_labels, graph.is_dialect, graph.is_word_start):
                return nbest_lists, None
            nbest_lists = run_pass(scores, self.label_table)
        for pass_index in range(ADAPTATION_PASS_COUNT if self.config.adapt else 0):
            best_paths = [paths[0] if paths else None for paths in nbest_lists]
            adapted_scores = self.model.compute_adapted_scores(segments, best_paths)
            best_labels = [label for path in best_paths if path for label in path.labels]
            area_probabilities = estimate_area_probabilities(graph.area_odds[best_labels])
            label_table = self.label_table
            if area_probabilities is not None and area_probabilities.sum() > 0.5:
                area_costs = compute_area_costs(graph.area_odds, area_probabilities)
                label_table = label_table._replace(label_costs=label_table.label_costs + area_costs)
            if adapted_scores is None and (pass_index or label_table is self.label_table):
                break
            nbest_lists = run_pass(scores if adapted_scores is None else adapted_scores, label_table)
        return nbest_lists, area_probabilities

    def _compute_score_gaps(self, path: DecodedPath, segment: Segment) -> FrameScoreGaps | None:
        if not self.model.topology.is_ctc:
            return None
        path_scores = segment.frames[np.arange(len(path.columns)), path.columns]
        score_gaps = segment.frames.max(axis=1) - path_scores
        return FrameScoreGaps(segment.start_seconds, self.model.frame_seconds, score_gaps)

    def _build_hypothesis(self, path: DecodedPath, segment: Segment) -> Hypothesis:
        tokens = [token for label in path.labels.tolist() for token in self.graph.get_output_tokens(label)]
        words = extract_words(path, tokens, segment.start_seconds, self.model.frame_seconds)
        return Hypothesis(words, path.cost)
