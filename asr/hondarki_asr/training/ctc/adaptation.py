"""Fine-tuning of a CTC model's head on a user's recordings, accepted only if held-out scores improve."""

import random
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from hondarki_asr.alignment.batch import align_utterances
from hondarki_asr.alignment.clips import iter_aligned_clips, iter_confident_clips
from hondarki_asr.alignment.forced_aligner import ForcedAligner
from hondarki_asr.audio import augment, write_wav
from hondarki_asr.corpus import Utterance, read_utterance_samples
from hondarki_asr.corpus.progress import report_unreadable_recordings
from hondarki_asr.ctc.loss import compute_ctc_loss
from hondarki_asr.ctc.model import CtcModel
from hondarki_asr.encoders.precision import get_device, limit_torch_threads
from hondarki_asr.encoders.whisper import SAMPLE_RATE
from hondarki_asr.models.store import METADATA_FILE, read_model_metadata, validate_model_output_directory
from hondarki_asr.pronunciation.lookup import ALL_WESTERN_AREAS
from hondarki_asr.pronunciation.supervisions import build_supervisions
from hondarki_asr.recognition.config import RecognizerConfig
from hondarki_asr.recognition.recognizer import Recognizer
from hondarki_asr.scoring import Score, score_transcripts
from hondarki_asr.training.ctc import trainer
from hondarki_asr.training.ctc.loop import TrainingExample, fit_network
from hondarki_asr.training.pronunciation_counts import PronunciationCounts
from hondarki_asr.training.results import AdaptationResult
from hondarki_asr.training.workspace import open_work_directory
from hondarki_common.errors import HondarkiError, warn_with_names
from hondarki_common.executor import Executor, create_executor
from hondarki_common.files import remove_directory, write_atomically
from hondarki_lexicon.entries import Lexicon
from hondarki_lexicon.formats import read_dictionary
from hondarki_lexicon.text.speech import tokenize_spoken_words

HELD_OUT_FRACTION, MAX_HELD_OUT_TEXT_COUNT = 0.2, 300
MIN_TEXT_COUNT = 3
LEARNING_RATE = 6e-4
EPOCH_COUNT_RANGE = (4, 20)
_TARGET_FRAME_COUNT = 400_000
_MAX_AUGMENTED_CLIP_COUNT = 600
"""With at most this many clips, each is also trained on as an augmented copy."""


class _AdaptationData(NamedTuple):
    transcribed_clips: list[Utterance]
    pseudo_labeled_clips: list[Utterance]
    held_out_clips: list[Utterance]
    is_held_out_pseudo_labeled: bool
    unreadable_ids: list[str]


def _get_normalized_text(clip: Utterance) -> str:
    return " ".join(tokenize_spoken_words(clip.text or clip.dialect_text))


def _select_held_out_clips(clips: list[Utterance]) -> list[Utterance]:
    """Split by text, so that no sentence is in both sets. Return [] below MIN_TEXT_COUNT distinct texts."""
    texts = sorted(set(map(_get_normalized_text, clips)))
    if len(texts) < MIN_TEXT_COUNT:
        return []
    held_out_count = min(max(round(HELD_OUT_FRACTION * len(texts)), 1), MAX_HELD_OUT_TEXT_COUNT)
    held_out_texts = set(random.Random(0).sample(texts, held_out_count))
    return [clip for clip in clips if _get_normalized_text(clip) in held_out_texts]


def _prepare_adaptation_data(
    recognizer: Recognizer,
    aligner: ForcedAligner,
    utterances: Sequence[Utterance],
    dictionary: Lexicon | None,
    area: str | None,
    executor: Executor,
) -> _AdaptationData:
    transcribed_utterances = [
        utterance for utterance in utterances if utterance.text or utterance.dialect_text
    ]
    untranscribed_utterances = [
        utterance for utterance in utterances if not (utterance.text or utterance.dialect_text)
    ]
    alignments = (
        align_utterances(aligner, transcribed_utterances, dictionary, executor, area)
        if transcribed_utterances
        else []
    )
    clips_per_utterance = [
        [*iter_aligned_clips(utterance, alignment)]
        for utterance, alignment in zip(transcribed_utterances, alignments, strict=True)
    ]
    unaligned_ids = [
        alignment.id
        for alignment, clips in zip(alignments, clips_per_utterance, strict=True)
        if not clips and not alignment.error
    ]
    warn_with_names("Skipped, since the transcript does not match the audio", unaligned_ids)
    transcripts = recognizer.transcribe_utterances(untranscribed_utterances, executor)
    report_unreadable_recordings((transcript.id, transcript.error) for transcript in transcripts.values())
    transcribed_clips = [clip for clips in clips_per_utterance for clip in clips]
    pseudo_labeled_clips = [
        clip
        for utterance in untranscribed_utterances
        for clip in iter_confident_clips(utterance, transcripts[utterance.id])
    ]
    transcribed_held_out_clips = _select_held_out_clips(transcribed_clips)
    held_out_clips = transcribed_held_out_clips or _select_held_out_clips(pseudo_labeled_clips)
    if not held_out_clips:
        raise HondarkiError(
            f"adaptation needs at least {MIN_TEXT_COUNT} different sentences that align to their transcripts "
            "or are recognized with high confidence, so that some can be held out; there are "
            f"{len(transcribed_clips)} aligned and {len(pseudo_labeled_clips)} high-confidence clips. "
            "Correct more with `hondarki review`."
        )
    held_out_texts = set(map(_get_normalized_text, held_out_clips))
    transcribed_clips, pseudo_labeled_clips = [
        [clip for clip in clips if _get_normalized_text(clip) not in held_out_texts]
        for clips in (transcribed_clips, pseudo_labeled_clips)
    ]
    unreadable_ids = [output.id for output in (*alignments, *transcripts.values()) if output.error]
    return _AdaptationData(
        transcribed_clips,
        pseudo_labeled_clips,
        held_out_clips,
        not transcribed_held_out_clips,
        unreadable_ids,
    )


def _build_test_clips(adaptation_data: _AdaptationData, work_directory: Path) -> list[Utterance]:
    """Return the held-out clips, plus noisy copies if pseudo-labeled: a model matches its own hypotheses."""
    test_clips = [
        replace(clip, text=clip.text or _standardize_dialect_text(clip))
        for clip in adaptation_data.held_out_clips
    ]
    work_directory.mkdir(parents=True, exist_ok=True)
    for clip_index, clip in enumerate(
        adaptation_data.held_out_clips if adaptation_data.is_held_out_pseudo_labeled else ()
    ):
        noisy_path = work_directory / f"noisy-{clip_index}.wav"
        samples = read_utterance_samples(clip, SAMPLE_RATE)
        noisy_samples = augment.augment_audio(samples, SAMPLE_RATE, np.random.default_rng(clip_index))
        write_wav(noisy_path, noisy_samples, SAMPLE_RATE)
        test_clips.append(Utterance(f"{clip.id}, noisy", noisy_path, clip.text, clip.speaker))
    return test_clips


def _standardize_dialect_text(clip: Utterance) -> str:
    from hondarki_lexicon.normalizer import load_normalizer

    return load_normalizer().normalize_line(clip.dialect_text)


def _evaluate_recognizer(
    recognizer: Recognizer, test_clips: Sequence[Utterance], executor: Executor
) -> Score:
    transcripts = recognizer.transcribe_utterances(test_clips, executor)
    hypotheses = {clip_id: transcript.text for clip_id, transcript in transcripts.items()}
    return score_transcripts(test_clips, hypotheses)


class _AdaptationTrainer:
    def __init__(
        self, model: CtcModel, dictionary: Lexicon | None, area: str | None, work_directory: Path
    ) -> None:
        self.model, self.dictionary, self.area, self.work_directory = model, dictionary, area, work_directory

    def prepare_clips(
        self, utterances: Sequence[Utterance], augmented_copy_count: int
    ) -> tuple[list[trainer.TrainingClip], dict[str, Lexicon]]:
        """Return force-aligned clips and their lexicons. Standard text allows every western variant."""
        training_utterances = [
            replace(
                utterance,
                text="" if utterance.dialect_text else utterance.text,
                area=utterance.area or ALL_WESTERN_AREAS,
            )
            for utterance in utterances
        ]
        supervision_set = build_supervisions(training_utterances, self.dictionary, self.area)
        clips = trainer.prepare_training_clips(
            self.model,
            supervision_set,
            trainer.CtcTrainingConfig(copies=augmented_copy_count),
            self.work_directory,
        )[0]
        return trainer.realign_clips(self.model, clips, supervision_set.lexicons), supervision_set.lexicons

    @torch.no_grad()
    def compute_loss(self, examples: Sequence[TrainingExample]) -> float:
        total_loss = 0.0
        for feature_path, labels in examples:
            log_posteriors = self.model.network(
                torch.from_numpy(np.load(feature_path)).to(get_device()).float()[None]
            )
            total_loss += compute_ctc_loss(log_posteriors, [log_posteriors.shape[1]], [labels]).item()
        return total_loss

    def train_head(self, adaptation_data: _AdaptationData) -> bool:
        """Fine-tune the head, and return whether the held-out loss decreased."""
        utterances = adaptation_data.transcribed_clips + adaptation_data.pseudo_labeled_clips
        clips, lexicons = self.prepare_clips(
            utterances, augmented_copy_count=int(len(utterances) <= _MAX_AUGMENTED_CLIP_COUNT)
        )
        if not clips:
            raise HondarkiError("no training clip remains. Run `hondarki check` on the corpus.")
        held_out_examples = trainer.build_aligned_examples(
            self.model, self.prepare_clips(adaptation_data.held_out_clips, augmented_copy_count=0)[0]
        )
        initial_loss, head = self.compute_loss(held_out_examples), self.model.network.head
        head.dropout = trainer.CtcTrainingConfig.dropout
        epoch_count = int(
            np.clip(_TARGET_FRAME_COUNT // sum(clip.frame_count for clip in clips), *EPOCH_COUNT_RANGE)
        )
        fit_network(
            self.model.network,
            trainer.build_aligned_examples(self.model, clips),
            epoch_count,
            LEARNING_RATE,
            checkpoint_path=self.work_directory / "checkpoint",
        )
        # Pseudo-labels are excluded: they would only reinforce the current pronunciation model.
        transcribed_ids = {clip.id for clip in adaptation_data.transcribed_clips}
        transcribed_clips = [clip for clip in clips if clip.supervision.utterance.id in transcribed_ids]
        aligned_variants = trainer.iter_aligned_variants(
            trainer.realign_clips(self.model, transcribed_clips, lexicons)
        )
        pronunciation_counts = PronunciationCounts(aligned_variants, lexicons)
        self.model.pronunciation_model = pronunciation_counts.estimate_pronunciation_model(
            self.model.pronunciation_model
        )
        return self.compute_loss(held_out_examples) < initial_loss


def adapt_ctc_model(
    model_directory: Path,
    utterances: Sequence[Utterance],
    output_directory: Path,
    dictionary_path: Path | None,
    area: str | None,
    job_count: int | None,
) -> AdaptationResult:
    """Adapt the model to `utterances`, whose transcripts may be exact, approximate or missing."""

    def create_recognizer(model_path: Path, use_confidence: bool = False) -> Recognizer:
        return Recognizer(
            RecognizerConfig(model_path, lexicon=dictionary_path, area=area, confidence=use_confidence)
        )

    model_fingerprint = [(path, path.stat().st_mtime_ns) for path in sorted(model_directory.iterdir())]
    user_dictionary = read_dictionary(dictionary_path) if dictionary_path else None
    with (
        create_executor(job_count) as executor,
        limit_torch_threads(job_count),
        open_work_directory(
            output_directory, utterances, model_fingerprint, user_dictionary, area
        ) as work_directory,
    ):
        recognizer = create_recognizer(
            model_directory,
            use_confidence=not all(utterance.text or utterance.dialect_text for utterance in utterances),
        )
        aligner, model = ForcedAligner(model_directory, recognizer.model), recognizer.model
        assert isinstance(model, CtcModel)
        dictionary = aligner.load_dictionary(dictionary_path)
        adaptation_data = _prepare_adaptation_data(
            recognizer, aligner, utterances, dictionary, area, executor
        )
        test_clips = _build_test_clips(adaptation_data, work_directory)
        original_score = _evaluate_recognizer(recognizer, test_clips, executor)
        has_lower_loss = _AdaptationTrainer(model, dictionary, area, work_directory).train_head(
            adaptation_data
        )

        clip_counts = len(adaptation_data.transcribed_clips), len(adaptation_data.pseudo_labeled_clips)
        provenance = {
            "adapted_from": read_model_metadata(model_directory)["provenance"],
            "transcribed": clip_counts[0],
            "self_labelled": clip_counts[1],
        }
        remove_directory(candidate_directory := work_directory / "candidate")
        model.save_model(candidate_directory, provenance, dictionary)
        del recognizer, aligner, model
        adapted_score = _evaluate_recognizer(create_recognizer(candidate_directory), test_clips, executor)
        has_existing_model = (output_directory / METADATA_FILE).is_file()
        baseline_scores = (
            [
                original_score,
                _evaluate_recognizer(create_recognizer(output_directory.absolute()), test_clips, executor),
            ]
            if has_existing_model
            else [original_score]
        )
        is_improved = (adapted_score.wer, not has_lower_loss) < (
            min(score.wer for score in baseline_scores),
            True,
        )
        if is_improved or not has_existing_model:
            validate_model_output_directory(output_directory)
            with write_atomically(output_directory) as temporary_directory:
                temporary_directory.mkdir()
                source_directory = candidate_directory if is_improved else model_directory
                for path in filter(Path.is_file, source_directory.iterdir()):
                    shutil.copyfile(path, temporary_directory / path.name)
    return AdaptationResult(
        output_directory,
        adaptation_data.unreadable_ids,
        original_score,
        adapted_score,
        is_improved,
        *clip_counts,
        adaptation_data.is_held_out_pseudo_labeled,
    )
