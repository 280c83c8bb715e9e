"""CTC training from a corpus: feature caching, fitting, and variant selection by forced alignment."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import numpy as np
import torch
from pydantic import Field

from hondarki_asr.audio import Samples, augment
from hondarki_asr.corpus import Utterance, stream_utterance_samples
from hondarki_asr.corpus.progress import report_unreadable_recordings
from hondarki_asr.ctc.loss import LabelSet
from hondarki_asr.ctc.model import ALLOPHONES, ArchitectureConfig, CtcModel, HiddenDim, LayerCount
from hondarki_asr.decoder.nbest import DecoderConfig, create_identity_label_table, decode_nbest
from hondarki_asr.encoders.hub import resolve_encoder_directory
from hondarki_asr.encoders.precision import get_device, limit_torch_threads
from hondarki_asr.encoders.whisper import FRAME_SECONDS, MAX_INPUT_SECONDS, SAMPLE_RATE, WhisperWeights
from hondarki_asr.fst.context_expansion import expand_states
from hondarki_asr.fst.grammars import ArcLabeler, build_transcript_grammar
from hondarki_asr.fst.prefix_tree import build_prefix_trees
from hondarki_asr.pronunciation.supervisions import (
    Supervision,
    SupervisionSet,
    build_supervisions,
    validate_dropped_fraction,
)
from hondarki_asr.segmentation.vad import trim_silence
from hondarki_asr.training.ctc.loop import TrainingExample, estimate_feature_std, fit_network
from hondarki_asr.training.pronunciation_counts import AlignedVariant, PronunciationCounts
from hondarki_asr.training.results import TrainingResult
from hondarki_asr.training.workspace import build_phone_inventory, open_work_directory
from hondarki_common.checksums import is_intact_file, read_verified_bytes, write_verified_bytes
from hondarki_common.errors import HondarkiError, warn_with_names
from hondarki_common.progress import track_progress
from hondarki_common.validation import validate_config
from hondarki_lexicon.entries import Lexicon, Variant

_ALIGNMENT_DECODER_CONFIG = DecoderConfig(lm_weight=1.0, beam=40.0)
_TARGET_FRAME_COUNT = 3_000_000
"""The default epoch count makes training on a small corpus process about this many frames."""
_MAX_READ_SECONDS = 300
"""Reading stops at this duration. Shorter clips are trimmed of silence before their length is checked."""


@dataclass(frozen=True)
class CtcTrainingConfig:
    encoder: str | None = "openai/whisper-small"
    """A Hugging Face Hub id or a directory. With "none", a small network is trained from scratch."""
    fine_tune: LayerCount = 0
    """The number of upper encoder layers to fine-tune."""
    copies: Annotated[int, Field(ge=0, le=20)] = 1
    """The number of augmented copies of each clip, in addition to the original."""
    epochs: Annotated[int, Field(ge=1, le=10_000)] | None = None
    learning_rate: Annotated[float, Field(gt=0, le=1)] = 2e-3
    masking: Annotated[float, Field(ge=0, le=0.5)] = 0.1
    dropout: Annotated[float, Field(ge=0, le=0.9)] = 0.2
    width: HiddenDim = 256
    blocks: LayerCount | None = None
    seed: Annotated[int, Field(ge=0, le=2**32)] = 0


def parse_ctc_training_config(settings: dict[str, Any]) -> CtcTrainingConfig:
    if encoder := settings.get("encoder"):
        # Store an absolute path, so that the model loads from any working directory.
        encoder_name = str(Path(str(encoder)).absolute() if Path(str(encoder)).is_dir() else encoder)
        settings = settings | {"encoder": None if encoder_name.lower() == "none" else encoder_name}
    return validate_config(CtcTrainingConfig, settings)


def _build_architecture_config(config: CtcTrainingConfig) -> ArchitectureConfig:
    block_count = (3 if config.encoder else 6) if config.blocks is None else config.blocks
    if config.encoder is None:
        if config.fine_tune:
            raise HondarkiError(
                f"fine_tune is {config.fine_tune}, but there is no encoder to fine-tune. "
                "Set encoder, or omit fine_tune."
            )
        return ArchitectureConfig(None, width=config.width, blocks=block_count)
    encoder_layer_count = WhisperWeights(resolve_encoder_directory(config.encoder)).config["encoder_layers"]
    if config.fine_tune > encoder_layer_count:
        raise HondarkiError(
            f"fine_tune is {config.fine_tune}, but the encoder has {encoder_layer_count} layers."
        )
    layer_indices = sorted(
        range(encoder_layer_count - config.fine_tune, -1, -max(round(encoder_layer_count / 8), 1))[:4]
    )
    return ArchitectureConfig(config.encoder, layer_indices, config.fine_tune, config.width, block_count)


class TrainingClip(NamedTuple):
    supervision: Supervision
    feature_paths: list[Path]
    """The features of the original clip, then those of its augmented copies."""
    frame_count: int
    variants: list[Variant]


def _select_best_variants(supervision: Supervision, lexicon: Lexicon) -> list[Variant]:
    best_variants: list[Variant] = []
    for token in supervision.tokens:
        boundary_context = best_variants[-1].leaves if best_variants else ""
        compatible_variants = [
            variant for variant in lexicon[token] if variant.follows == boundary_context
        ] or lexicon[token]
        best_variants.append(
            max(compatible_variants, key=lambda variant: (not variant.leaves, variant.probability))
        )
    return best_variants


def _get_phone_indices(model: CtcModel, variants: Sequence[Variant]) -> list[int]:
    return [model.phone_to_index[phone] for variant in variants for phone in variant.phones]


def _has_sufficient_frames(phone_indices: list[int], samples: Samples) -> bool:
    """Return whether `samples` has one frame per phone, plus a CTC blank between repeated phones."""
    required_frame_count = len(phone_indices) + sum(
        previous_phone == next_phone for previous_phone, next_phone in pairwise(phone_indices)
    )
    return max(required_frame_count, 2) <= len(samples) / SAMPLE_RATE / FRAME_SECONDS


def _read_utterance_samples(utterance: Utterance) -> Samples | None:
    blocks, sample_count = [np.zeros(0, np.float32)], 0
    for block in stream_utterance_samples(utterance, SAMPLE_RATE):
        blocks.append(block)
        if (sample_count := sample_count + len(block)) > _MAX_READ_SECONDS * SAMPLE_RATE:
            return None
    return np.concatenate(blocks)


def prepare_training_clips(
    model: CtcModel, supervision_set: SupervisionSet, config: CtcTrainingConfig, cache_directory: Path
) -> tuple[list[TrainingClip], list[str], list[str]]:
    """Cache features in `cache_directory`. Return (clips, unreadable ids, ids too short or too long)."""
    clips, read_errors, too_short_ids, too_long_ids = [], [], [], []
    for utterance_index, supervision in enumerate(
        track_progress(supervision_set.supervisions, "Computing features")
    ):
        try:
            samples = _read_utterance_samples(supervision.utterance)
        except HondarkiError as error:
            read_errors.append((supervision.utterance.id, str(error)))
            continue
        if samples is None:
            too_long_ids.append(supervision.utterance.id)
            continue
        variants = _select_best_variants(supervision, supervision_set.lexicons[supervision.area])
        phone_indices = _get_phone_indices(model, variants)
        if _has_sufficient_frames(phone_indices, trimmed_samples := trim_silence(samples).samples):
            samples = trimmed_samples
        if len(samples) > MAX_INPUT_SECONDS * SAMPLE_RATE:
            too_long_ids.append(supervision.utterance.id)
        elif not _has_sufficient_frames(phone_indices, samples):
            too_short_ids.append(supervision.utterance.id)
        else:
            if model.feature_extractor.padding is None:
                model.feature_extractor.initialize_padding(samples, cache_directory)
            rng = np.random.default_rng([config.seed, utterance_index])
            augmented_waveforms = [
                augment.augment_audio(samples, SAMPLE_RATE, rng) for _ in range(config.copies)
            ]
            valid_waveforms = [
                waveform
                for waveform in (samples, *augmented_waveforms)
                if _has_sufficient_frames(phone_indices, waveform)
                and len(waveform) <= MAX_INPUT_SECONDS * SAMPLE_RATE
            ]
            feature_paths = [
                model.feature_extractor.cache_features(waveform, cache_directory)
                for waveform in valid_waveforms
            ]
            frame_count = round(sum(map(len, valid_waveforms)) / SAMPLE_RATE / FRAME_SECONDS)
            clips.append(TrainingClip(supervision, feature_paths, frame_count, variants))
    unreadable_ids = report_unreadable_recordings(read_errors)
    warn_with_names("Too short for their transcripts", too_short_ids)
    warn_with_names(f"Longer than {MAX_INPUT_SECONDS} s; give them start and end times", too_long_ids)
    return clips, unreadable_ids, too_short_ids + too_long_ids


@torch.no_grad()
def _align_variants(model: CtcModel, clip: TrainingClip, lexicon: Lexicon) -> list[Variant] | None:
    """Return each token's variant on the Viterbi path, or None if there is no complete path."""
    if all(len(lexicon[token]) == 1 for token in clip.supervision.tokens):
        return clip.variants
    features = torch.from_numpy(np.load(clip.feature_paths[0])).to(get_device()).float()
    log_posteriors = model.network(features[None])[0].cpu().contiguous().numpy()
    labeler = ArcLabeler(model.phone_to_index, lambda _: 0.0)
    graph = expand_states(
        build_prefix_trees([build_transcript_grammar(clip.supervision.tokens, lexicon, labeler)]),
        model.topology,
    )
    paths = decode_nbest(
        graph, log_posteriors, create_identity_label_table(len(labeler.labels)), _ALIGNMENT_DECODER_CONFIG
    )
    if not paths or not paths[0].is_complete:
        return None
    return [variant for label in paths[0].labels for variant in labeler.labels[label]]


def realign_clips(
    model: CtcModel, clips: Sequence[TrainingClip], lexicons: dict[str, Lexicon]
) -> list[TrainingClip]:
    return [
        clip._replace(variants=_align_variants(model, clip, lexicons[clip.supervision.area]) or clip.variants)
        for clip in track_progress(clips, "Choosing variants")
    ]


def _realign_clips_cached(
    model: CtcModel, clips: Sequence[TrainingClip], lexicons: dict[str, Lexicon], cache_path: Path
) -> list[TrainingClip]:
    """Realign `clips` once and cache the result in `cache_path`: a resumed run lacks the network used."""
    candidates_per_clip = [
        [lexicons[clip.supervision.area][token] for token in clip.supervision.tokens] for clip in clips
    ]
    if (indices_json := read_verified_bytes(cache_path)) is None:
        realigned_pairs = zip(candidates_per_clip, realign_clips(model, clips, lexicons), strict=True)
        indices_per_clip = [
            [*map(list.index, candidates, clip.variants)] for candidates, clip in realigned_pairs
        ]
        write_verified_bytes(cache_path, indices_json := json.dumps(indices_per_clip).encode())
    return [
        clip._replace(
            variants=[variants[index] for variants, index in zip(candidates, variant_indices, strict=True)]
        )
        for clip, candidates, variant_indices in zip(
            clips, candidates_per_clip, json.loads(indices_json), strict=True
        )
    ]


def _build_ambiguous_labels(model: CtcModel, clip: TrainingClip, lexicon: Lexicon) -> list[LabelSet]:
    """Allow the phones of all equal-length variants, since the network would memorize a wrong one."""
    labels = []
    for token, best_variant in zip(clip.supervision.tokens, clip.variants, strict=True):
        phone_sequences = [
            _get_phone_indices(model, [variant])
            for variant in lexicon[token]
            if len(variant.phones) == len(best_variant.phones)
        ]
        labels += [tuple(sorted(set(phone_indices))) for phone_indices in zip(*phone_sequences, strict=True)]
    return labels


def _build_examples(
    clips: Sequence[TrainingClip], get_labels: Callable[[TrainingClip], list[LabelSet]]
) -> list[TrainingExample]:
    return [
        TrainingExample(feature_path, labels)
        for clip in clips
        for labels in [get_labels(clip)]
        for feature_path in clip.feature_paths
    ]


def build_aligned_examples(model: CtcModel, clips: Sequence[TrainingClip]) -> list[TrainingExample]:
    return _build_examples(
        clips, lambda clip: [(phone_index,) for phone_index in _get_phone_indices(model, clip.variants)]
    )


def iter_aligned_variants(clips: Sequence[TrainingClip]) -> Iterator[AlignedVariant]:
    for clip in clips:
        for token, variant in zip(clip.supervision.tokens, clip.variants, strict=True):
            yield AlignedVariant(clip.supervision, token, variant, None)


def train_ctc_model(
    utterances: Sequence[Utterance],
    output_directory: Path,
    dictionary: Lexicon | None,
    area: str | None,
    job_count: int | None,
    config: CtcTrainingConfig,
) -> TrainingResult:
    supervision_set = build_supervisions(utterances, dictionary, area)
    torch.manual_seed(config.seed)
    tied_phones = ALLOPHONES if supervision_set.is_basque and dictionary is None else {}
    model = CtcModel(
        _build_architecture_config(config),
        *build_phone_inventory(supervision_set, dictionary, tied_phones),
        dropout=config.dropout,
    )
    with (
        limit_torch_threads(job_count),
        open_work_directory(
            output_directory, utterances, dictionary, area, config, model.feature_extractor.source
        ) as work_directory,
    ):
        clips, unreadable_ids, unaligned_ids = prepare_training_clips(
            model, supervision_set, config, work_directory
        )
        validate_dropped_fraction(
            len(utterances) - len(clips), len(utterances), "Run `hondarki check` on the corpus."
        )
        frame_count = sum(clip.frame_count for clip in clips)
        target_frame_count = _TARGET_FRAME_COUNT * (1 if config.encoder else 3)
        epoch_count = config.epochs or int(np.clip(target_frame_count // frame_count, 8, 200))

        def relabel_examples(epoch: int) -> list[TrainingExample]:
            clips[:] = _realign_clips_cached(
                model, clips, supervision_set.lexicons, work_directory / f"variants-{epoch}"
            )
            return build_aligned_examples(model, clips)

        relabel_epochs = {epoch_count // 3, 2 * epoch_count // 3} - {0}
        examples = _build_examples(
            clips,
            lambda clip: _build_ambiguous_labels(
                model, clip, supervision_set.lexicons[clip.supervision.area]
            ),
        )
        checkpoint_path = work_directory / "checkpoint"
        if not all(map(is_intact_file, work_directory.glob("variants-*"))):
            # Only the network of an earlier epoch can reproduce those labels.
            checkpoint_path.unlink(missing_ok=True)
        estimate_feature_std(model.network, examples)
        fit_network(
            model.network,
            examples,
            epoch_count,
            config.learning_rate,
            config.masking,
            config.seed,
            checkpoint_path=checkpoint_path,
            relabel_examples=relabel_examples,
            relabel_epochs=relabel_epochs,
        )
        if relabel_epochs:
            relabel_examples(max(relabel_epochs))  # needed if the run resumed after its last epoch
        pronunciation_counts = PronunciationCounts(
            iter_aligned_variants(realign_clips(model, clips, supervision_set.lexicons)),
            supervision_set.lexicons,
        )
        model.pronunciation_model = pronunciation_counts.estimate_pronunciation_model(
            model.pronunciation_model
        )
        duration_hours = round(frame_count / (1 + config.copies) * FRAME_SECONDS / 3600, 3)
        provenance = {
            "settings": asdict(config) | {"epochs": epoch_count},
            "utterances": len(clips),
            "hours": duration_hours,
        }
        model.save_model(output_directory, provenance, dictionary)
        return TrainingResult(
            output_directory, unreadable_ids, unaligned_ids, pronunciation_counts.get_rule_counts()
        )
