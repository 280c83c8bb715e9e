"""Interpolates the Whisper decoder's hypotheses with the CTC head's frame posteriors.

Unlike the head, the decoder was trained on real Basque. It is phonetically accurate, but its spelling and
word boundaries are poor, so only its phones are used. The lexicon and language model still select the words.
"""

import re
from collections.abc import Mapping, Sequence

import torch
from rapidfuzz.distance import Levenshtein
from torch import Tensor

from hondarki_asr.ctc.loss import compute_ctc_loss
from hondarki_lexicon.phonology.g2p import pronounce_word

_MAX_NORMALIZED_EDIT_DISTANCE = 0.5
"""A hypothesis farther than this from the greedy CTC output is a hallucination or in another language."""


def decode_ctc_greedy(log_posteriors: Tensor) -> list[int]:
    return [column for column in log_posteriors.argmax(-1).unique_consecutive().tolist() if column]


def _convert_text_to_phone_indices(
    hypothesis_text: str, phone_to_index: Mapping[str, int], greedy_indices: list[int]
) -> list[int] | None:
    """Return the prefix of the hypothesis's phones closest to `greedy_indices`, or None if none is close.

    Taking a prefix discards any text that Whisper hallucinated after the end of the speech.
    """
    phone_indices = [
        phone_to_index[phone]
        for word in re.findall("[a-zñ]+", hypothesis_text.lower())
        for phone in pronounce_word(word)
    ]
    prefix_lengths = range(len(phone_indices), min(len(greedy_indices) // 2, len(phone_indices)) - 1, -1)
    distance, negated_length = min(
        (Levenshtein.distance(phone_indices[:length], greedy_indices), -length) for length in prefix_lengths
    )
    return (
        phone_indices[:-negated_length]
        if distance <= _MAX_NORMALIZED_EDIT_DISTANCE * len(greedy_indices)
        else None
    )


def apply_decoder_fusion(
    log_posteriors: Tensor,
    decoder_hypotheses: Sequence[tuple[str, float]],
    phone_to_index: Mapping[str, int],
    fusion_weight: float,
) -> Tensor:
    """Soft-align each hypothesis's phones to the frames, and interpolate them with `fusion_weight`."""
    greedy_indices = decode_ctc_greedy(log_posteriors)
    score_by_phones: dict[tuple[int, ...], float] = {}
    for hypothesis_text, score in decoder_hypotheses:
        if phone_indices := _convert_text_to_phone_indices(hypothesis_text, phone_to_index, greedy_indices):
            score_by_phones.setdefault(tuple(phone_indices), score)
    if not score_by_phones:
        return log_posteriors
    with torch.enable_grad():
        batch_scores = (
            log_posteriors.clamp(min=-12).expand(len(score_by_phones), -1, -1).clone().requires_grad_()
        )
        labels = [[(column,) for column in phone_indices] for phone_indices in score_by_phones]
        # The gradient of the log likelihood is each phone's occupancy at each frame.
        (occupancies,) = torch.autograd.grad(
            -compute_ctc_loss(batch_scores, [len(log_posteriors)] * len(score_by_phones), labels),
            batch_scores,
        )
    hypothesis_weights = occupancies.new_tensor(list(score_by_phones.values())).softmax(0)
    decoder_posteriors = (occupancies.clamp(min=0) * hypothesis_weights[:, None, None]).sum(0)
    return torch.logaddexp(
        log_posteriors + torch.tensor(1 - fusion_weight).log(), (fusion_weight * decoder_posteriors).log()
    )
