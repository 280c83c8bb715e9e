"""Training an HMM-GMM model from a corpus, with a checkpoint after each stage."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

import numpy as np
from pydantic import Field

from hondarki_asr.corpus import Utterance
from hondarki_asr.corpus.progress import report_unreadable_recordings
from hondarki_asr.features.frontend import FeatureConfig, SampleRate, select_feature_config
from hondarki_asr.fst.topology import SILENCE_NAME
from hondarki_asr.gmm.model import GmmModel
from hondarki_asr.models.store import load_model
from hondarki_asr.pronunciation.supervisions import (
    SupervisionSet,
    build_supervisions,
    validate_dropped_fraction,
)
from hondarki_asr.training.gmm.passes import ShardedCorpus
from hondarki_asr.training.gmm.stages import STATES_PER_PHONE, GmmSizeConfig, GmmTrainer
from hondarki_asr.training.pronunciation_counts import PronunciationCounts
from hondarki_asr.training.results import TrainingResult
from hondarki_asr.training.workspace import build_phone_inventory, open_work_directory
from hondarki_common.checksums import is_intact_directory, write_checksum_manifest
from hondarki_common.errors import logger, warn_with_names
from hondarki_common.executor import Executor
from hondarki_common.files import remove_directory
from hondarki_lexicon.entries import Lexicon

GmmTrainingStage = Literal["mono", "tri", "lda", "sat"]
GMM_TRAINING_STAGES = get_args(GmmTrainingStage)


@dataclass(frozen=True)
class GmmTrainingConfig:
    stage: GmmTrainingStage = "sat"
    """The last stage to run."""
    leaves: Annotated[int, Field(ge=1, le=30_000)] | None = None
    gaussians: Annotated[int, Field(ge=1, le=10**6)] | None = None
    """The total over all states. `leaves` and `gaussians` default to values scaled by the corpus size."""
    gaussians_per_state: Annotated[int, Field(ge=1, le=1024)] = 64
    sample_rate: SampleRate | None = None
    seed: Annotated[int, Field(ge=0, le=2**32)] = 0

    def compute_size_config(self, frame_count: int) -> GmmSizeConfig:
        """Return 430 states and 3,800 Gaussians for 40 minutes of speech; 3,000 and 37,000 for 17 hours."""
        relative_size = frame_count / 240_000
        leaf_count = self.leaves or min(round(430 * relative_size**0.6), 6000)
        gaussian_count = self.gaussians or min(round(3800 * relative_size**0.7), 150_000)
        return GmmSizeConfig(leaf_count, gaussian_count, self.gaussians_per_state)


def read_recordings(
    supervision_set: SupervisionSet,
    feature_config: FeatureConfig,
    work_directory: Path,
    executor: Executor,
    utterance_count: int,
) -> ShardedCorpus:
    corpus = ShardedCorpus(supervision_set, feature_config, work_directory, executor)
    report_unreadable_recordings(corpus.read_errors.items())
    check_dropped_utterances(corpus, [], utterance_count)
    return corpus


def check_dropped_utterances(corpus: ShardedCorpus, unaligned_ids: list[str], utterance_count: int) -> None:
    dropped_count = (
        utterance_count
        - sum(map(len, corpus.shard_supervisions))
        + len(corpus.read_errors)
        + len(unaligned_ids)
    )
    validate_dropped_fraction(dropped_count, utterance_count, "Run `hondarki check` on the corpus.")


def train_gmm_model(
    utterances: Sequence[Utterance],
    output_directory: Path,
    dictionary: Lexicon | None,
    area: str | None,
    executor: Executor,
    config: GmmTrainingConfig,
) -> TrainingResult:
    supervision_set = build_supervisions(utterances, dictionary, area)
    feature_config = select_feature_config(utterances, config.sample_rate)
    phones, pronunciation_model = build_phone_inventory(supervision_set, dictionary)
    with open_work_directory(
        output_directory, utterances, dictionary, area, replace(config, stage="mono")
    ) as work_directory:
        corpus = read_recordings(supervision_set, feature_config, work_directory, executor, len(utterances))
        unaligned_ids = corpus.find_short_utterances(STATES_PER_PHONE)
        if unaligned_ids:
            warn_with_names("Too short for their transcripts", unaligned_ids)
            check_dropped_utterances(corpus, unaligned_ids, len(utterances))
        model: GmmModel | None = None
        for stage_index, stage in enumerate(
            GMM_TRAINING_STAGES[: GMM_TRAINING_STAGES.index(config.stage) + 1]
        ):
            if is_intact_directory(work_directory / stage):
                logger.info("Resuming after the stage '%s'.", stage)
                model = load_model(work_directory / stage)  # type: ignore[assignment]
                continue
            trainer = GmmTrainer(
                corpus,
                config.compute_size_config(corpus.frame_count),
                np.random.default_rng([config.seed, stage_index]),
            )
            if model is None:
                model = trainer.train_monophones(feature_config, (SILENCE_NAME, *phones), pronunciation_model)
            else:
                corpus.restore_from_model(model)
                model = {
                    "tri": trainer.train_triphones,
                    "lda": trainer.train_lda_mllt,
                    "sat": trainer.train_sat,
                }[stage](model)
            remove_directory(work_directory / stage)
            model.save_model(work_directory / stage, {})
            write_checksum_manifest(work_directory / stage)
        assert model is not None
        return finalize_model(
            model,
            corpus,
            output_directory,
            dictionary,
            {"settings": asdict(config)},
            len(utterances),
            unaligned_ids,
        )


def finalize_model(
    model: GmmModel,
    corpus: ShardedCorpus,
    output_directory: Path,
    dictionary: Lexicon | None,
    provenance: dict[str, Any],
    utterance_count: int,
    reported_ids: list[str],
) -> TrainingResult:
    """Estimate the pronunciation model from a final alignment, and save the model."""
    unaligned_ids = corpus.restore_from_model(model)
    warn_with_names(
        "Could not be aligned to their transcripts", sorted(set(unaligned_ids) - set(reported_ids))
    )
    check_dropped_utterances(corpus, unaligned_ids, utterance_count)
    pronunciation_counts = PronunciationCounts(corpus.iter_aligned_tokens(model), corpus.lexicons)
    duration_hours = round(corpus.frame_count * model.frame_seconds / 3600, 3)
    provenance = {**provenance, "utterances": utterance_count, "hours": duration_hours}
    replace(
        model,
        pronunciation_model=pronunciation_counts.estimate_pronunciation_model(model.pronunciation_model),
    ).save_model(output_directory, provenance, dictionary, pronunciation_counts.get_rule_counts())
    return TrainingResult(
        output_directory, list(corpus.read_errors), unaligned_ids, pronunciation_counts.get_rule_counts()
    )
