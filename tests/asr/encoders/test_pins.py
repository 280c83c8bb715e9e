"""Encoder pinning, against a mock hub."""

import json
import shutil
from types import SimpleNamespace

import numpy as np
import pytest

from hondarki import HondarkiError
from hondarki_asr.ctc.model import ArchitectureConfig, CtcModel
from hondarki_asr.encoders import pins
from hondarki_asr.encoders.hub import resolve_encoder
from hondarki_asr.models.store import PRESETS, load_model, resolve_model_directory
from hondarki_asr.pronunciation.model import PronunciationModel
from hondarki_common.validation import dump_config
from tests.fixtures.cache import configure_unwritable_cache
from tests.fixtures.damage import DAMAGE_KINDS, damage_file

ENCODER_NAME, OLD_COMMIT, NEW_COMMIT = "mock/whisper", "1" * 40, "2" * 40


@pytest.fixture(name="hub")
def create_mock_hub(random_whisper, tmp_path, monkeypatch):
    """Return the state of a mock hub. Its two commits have different weights."""
    hub = SimpleNamespace(main=OLD_COMMIT, is_online=True, cache_directory=tmp_path / "hub")

    def snapshot_download(name, revision, cache_dir, allow_patterns, force_download):
        if not hub.is_online:
            raise ConnectionError("offline")
        repository = cache_dir / f"models--{name.replace('/', '--')}"
        snapshot = repository / "snapshots" / (revision or hub.main)
        snapshot.mkdir(parents=True, exist_ok=True)
        for path in random_whisper[1].iterdir():
            if force_download or not (snapshot / path.name).exists():
                shutil.copy(path, snapshot)
        if snapshot.name == NEW_COMMIT:
            damage_file(snapshot / "model.safetensors", "flipped")
        if revision is None:
            (repository / "refs").mkdir(exist_ok=True)
            (repository / "refs" / "main").write_text(hub.main)
        return snapshot

    monkeypatch.setattr("huggingface_hub.snapshot_download", snapshot_download)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(hub.cache_directory))
    monkeypatch.setattr("huggingface_hub.constants.HF_XET_CACHE", str(tmp_path / "xet"))
    return hub


def test_model_keeps_its_revision_when_main_moves(hub, tmp_path):
    model = CtcModel(ArchitectureConfig(ENCODER_NAME, [1], width=8, blocks=1), "aei", PronunciationModel())
    model.feature_extractor.initialize_padding(np.ones(1600, np.float32), tmp_path)
    model.save_model(tmp_path / "model", {})
    shutil.rmtree(hub.cache_directory)
    hub.main = NEW_COMMIT
    assert resolve_encoder(ENCODER_NAME).pin.revision == NEW_COMMIT
    hub.is_online = False
    with pytest.raises(HondarkiError, match=f"{OLD_COMMIT}.*{NEW_COMMIT}"):
        load_model(tmp_path / "model")
    for hub.is_online in (True, False):
        model = load_model(tmp_path / "model")
        assert model.feature_extractor.weights.directory.name == OLD_COMMIT
    model.save_model(tmp_path / "adapted", {})
    assert load_model(tmp_path / "adapted").feature_extractor.source.pin.revision == OLD_COMMIT


@pytest.mark.parametrize("preset", PRESETS)
def test_preset_with_or_without_pin_requires_the_released_revision(hub, preset, tmp_path):
    metadata_path = shutil.copytree(resolve_model_directory(preset), tmp_path / "model") / "model.json"
    metadata = json.loads(metadata_path.read_bytes())
    encoder_name, stored_pin = metadata["design"]["encoder"], metadata.pop("encoder_pin")
    assert stored_pin == dump_config(pins.get_default_pin(encoder_name))
    metadata_path.write_text(json.dumps(metadata))
    (hub.cache_directory / f"models--{encoder_name.replace('/', '--')}/snapshots/{NEW_COMMIT}").mkdir(
        parents=True
    )
    hub.is_online = False
    for model in (preset, tmp_path / "model"):
        with pytest.raises(HondarkiError, match=f"{stored_pin['revision']}.*{NEW_COMMIT}"):
            load_model(model)


@pytest.mark.parametrize("damage_kind", [*DAMAGE_KINDS, "deleted"])
@pytest.mark.parametrize("filename", ["model.safetensors", "tokenizer.json"])
def test_damaged_snapshot_is_downloaded_again(hub, monkeypatch, filename, damage_kind):
    monkeypatch.setattr(pins, "_MIN_MEMOIZED_FILE_BYTES", 10_000)
    directory, pin = resolve_encoder(ENCODER_NAME)
    path = directory / filename
    original_bytes = path.read_bytes()
    path.unlink() if damage_kind == "deleted" else damage_file(path, damage_kind)
    hub.is_online = False
    with pytest.raises(HondarkiError, match=filename):
        resolve_encoder(ENCODER_NAME, pin)
    hub.is_online = True
    assert (resolve_encoder(ENCODER_NAME, pin).directory, path.read_bytes()) == (directory, original_bytes)


def test_unwritable_hub_cache_downloads_once_to_the_fallback(hub, monkeypatch, tmp_path):
    temporary_directory, unwritable_directory = configure_unwritable_cache(monkeypatch, tmp_path)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(unwritable_directory))
    encoder = resolve_encoder(ENCODER_NAME)
    assert encoder.directory.is_relative_to(temporary_directory)
    hub.is_online = False
    assert resolve_encoder(ENCODER_NAME, encoder.pin) == encoder
