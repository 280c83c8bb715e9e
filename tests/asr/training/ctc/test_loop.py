import itertools

import numpy as np
import pytest
import torch

from hondarki_asr.ctc.decoder_fusion import apply_decoder_fusion, decode_ctc_greedy
from hondarki_asr.ctc.head import CtcHead, CtcNetwork
from hondarki_asr.ctc.loss import compute_ctc_loss
from hondarki_asr.training.ctc import loop
from hondarki_asr.training.ctc.loop import TrainingExample, fit_network


def test_ctc_loss_sums_paths_over_label_alternatives():
    torch.manual_seed(0)
    logits = torch.randn(5, 4, requires_grad=True)
    posteriors = logits.softmax(-1)
    total_probability = 0
    for path in itertools.product(range(4), repeat=4):
        merged_path = [{2: 1}.get(column, column) for column in path]
        if [column for column, _ in itertools.groupby(merged_path) if column] == [1, 3]:
            total_probability += posteriors[range(4), path].prod()
    loss = compute_ctc_loss(logits.log_softmax(-1)[None], [4], [[(1, 2), (3,)]])
    torch.testing.assert_close(loss, -total_probability.log())
    torch.testing.assert_close(
        torch.autograd.grad(loss, logits), torch.autograd.grad(-total_probability.log(), logits)
    )


def test_network_output_is_invariant_to_padding():
    network = CtcNetwork(CtcHead(2, 8, 16, 2, 7, 5), [], use_layer_norm=True).eval()
    features = torch.randn(1, 20, 2, 8)
    valid_mask = (torch.arange(20) < 12).float()[None, :, None]
    torch.testing.assert_close(network(features, valid_mask)[:, :12], network(features[:, :12]))


def test_resumed_training_matches_uninterrupted_weights(tmp_path, monkeypatch):
    rng = np.random.default_rng(0)
    examples = [TrainingExample(tmp_path / f"{index}.npy", [(1,), (2, 3)]) for index in range(6)]
    for example in examples:
        np.save(example.feature_path, rng.normal(size=(15, 1, 8)).astype(np.float16))

    def train_weights(checkpoint_path):
        torch.manual_seed(0)
        network = CtcNetwork(CtcHead(1, 8, 16, 1, 3, 4, dropout=0.2), [], use_layer_norm=False)
        fit_network(network, examples, 4, checkpoint_path=checkpoint_path)
        return network.state_dict()

    def save_and_interrupt(*arguments, save_checkpoint=loop._save_checkpoint):
        save_checkpoint(*arguments)
        if arguments[-1] == 2:
            raise KeyboardInterrupt

    expected_weights = train_weights(None)
    monkeypatch.setattr(loop, "_save_checkpoint", save_and_interrupt)
    with pytest.raises(KeyboardInterrupt):
        train_weights(tmp_path / "checkpoint")
    torch.testing.assert_close(train_weights(tmp_path / "checkpoint"), expected_weights)


PHONE_COLUMNS = {phone: column for column, phone in enumerate("katuepo", 1)}


def create_log_posteriors(phones):
    """Return a phone frame and a blank frame per item of `phones`. A pair has posteriors 0.63 and 0.31."""
    posteriors = torch.full((2 * len(phones), 8), 0.01)
    posteriors[1::2, 0] = 0.93
    for phone_index, candidates in enumerate(phones):
        for phone, probability in zip(
            candidates, [0.63, 0.31] if len(candidates) == 2 else [0.93], strict=True
        ):
            posteriors[2 * phone_index, PHONE_COLUMNS[phone]] = probability
    return posteriors.log()


@pytest.mark.parametrize("decoder_text", [" Katua.", " Katua. Katu", "kat ua"])
def test_decoder_fusion_resolves_ambiguous_phone_despite_splits_and_repeats(decoder_text):
    fused_log_posteriors = apply_decoder_fusion(
        create_log_posteriors(["k", "a", "pt", "u", "a"]), [(decoder_text, -1.0)], PHONE_COLUMNS, 0.5
    )
    assert decode_ctc_greedy(fused_log_posteriors) == [PHONE_COLUMNS[phone] for phone in "katua"]
    torch.testing.assert_close(fused_log_posteriors.exp().sum(-1), torch.ones(10), atol=0.02, rtol=0)


@pytest.mark.parametrize("decoder_text", ["", ", .", " Epe pepe"])
def test_decoder_fusion_ignores_mismatched_text(decoder_text):
    log_posteriors = create_log_posteriors("katua")
    assert torch.equal(
        apply_decoder_fusion(log_posteriors, [(decoder_text, -1.0)], PHONE_COLUMNS, 0.5), log_posteriors
    )
