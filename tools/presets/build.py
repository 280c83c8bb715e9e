"""Train the presets that recipe.yaml defines.

Usage: python tools/presets/build.py DATA WORK_DIRECTORY [PRESET...]
"""

import hashlib
import logging
import sys
from pathlib import Path

import torch
from corpus import write_subset

from hondarki_asr.corpus import read_corpus, read_utterance_samples
from hondarki_asr.ctc.calibration import CalibrationConfig
from hondarki_asr.ctc.model import ALLOPHONES, ArchitectureConfig, CtcModel
from hondarki_asr.decoder.nbest import DecoderConfig
from hondarki_asr.pronunciation.model import PronunciationModel
from hondarki_asr.segmentation.vad import VAD_SAMPLE_RATE
from hondarki_asr.training.ctc.loop import TrainingExample, estimate_feature_std, fit_network
from hondarki_common.files import get_bundled_path
from hondarki_common.progress import track_progress
from hondarki_common.validation import validate_config
from hondarki_common.yaml_loader import read_yaml
from hondarki_lexicon.phonology.phones import PHONES


def train_preset(preset_name: str, recipe: dict, data_directory: Path, work_directory: Path) -> None:
    preset = recipe["presets"][preset_name]
    table_paths = [
        write_subset(subset_name, recipe["speech"][subset_name], data_directory, work_directory / "corpus")
        for subset_name in preset["speech"]
    ]
    utterances = [
        utterance for table_path in table_paths for utterance in read_corpus(table_path, require_text=False)
    ]

    torch.manual_seed(0)
    phones = [phone for phone in PHONES if phone not in ALLOPHONES]
    pronunciation_model = PronunciationModel(fallback_phones=ALLOPHONES)
    decoder_config = validate_config(DecoderConfig, preset["search"])
    model = CtcModel(
        ArchitectureConfig(**preset["design"]),
        phones,
        pronunciation_model,
        decoder_config,
        preset["dropout"],
        validate_config(CalibrationConfig, preset["tuning"]),
    )
    model.feature_extractor.initialize_padding(
        read_utterance_samples(utterances[1], VAD_SAMPLE_RATE), work_directory / "features"
    )
    examples, total_seconds = [], 0.0
    for utterance in track_progress(utterances, "Computing features"):
        samples = read_utterance_samples(utterance, VAD_SAMPLE_RATE)
        total_seconds += len(samples) / VAD_SAMPLE_RATE
        labels = [
            tuple(sorted({model.phone_to_index[phone] for phone in label.split("|")}))
            for label in utterance.text.split()
        ]
        examples.append(
            TrainingExample(
                model.feature_extractor.cache_features(samples, work_directory / "features"), labels
            )
        )

    estimate_feature_std(model.network, examples)
    fingerprint = hashlib.sha256(
        repr((examples, preset["design"], preset["dropout"], preset["fitting"])).encode()
    ).hexdigest()
    fit_options = dict(preset["fitting"])
    epoch_count = fit_options.pop("epochs")
    checkpoint_path = work_directory / f"{preset_name}-{fingerprint[:12]}.checkpoint"
    fit_network(model.network, examples, epoch_count, **fit_options, checkpoint_path=checkpoint_path)
    provenance = {
        "recipe": "tools/presets/recipe.yaml",
        "clips": len(utterances),
        "hours": round(total_seconds / 3600, 2),
    }
    model.save_model(get_bundled_path("models", preset_name), provenance)


if __name__ == "__main__":
    logging.basicConfig(format="%(message)s")
    logging.getLogger("hondarki").setLevel(logging.INFO)
    recipe = read_yaml(Path(__file__).with_name("recipe.yaml"))
    for preset_name in sys.argv[3:] or recipe["presets"]:
        train_preset(preset_name, recipe, Path(sys.argv[1]), Path(sys.argv[2]))
