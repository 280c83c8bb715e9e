"""CTC loss over labels that are sets of alternative outputs."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

LabelSet = tuple[int, ...]
"""Alternative output indices, any of which is correct. Most labels have only one."""


def compute_ctc_loss(
    log_posteriors: Tensor, frame_counts: Sequence[int], labels: Sequence[Sequence[LabelSet]]
) -> Tensor:
    """Return -ln p(labels), summed over a batch of shape [clips, frames, outputs]. Output 0 is the blank."""
    column_by_label: dict[LabelSet, int] = {(0,): 0}
    targets = [
        column_by_label.setdefault(label, len(column_by_label))
        for clip_labels in labels
        for label in clip_labels
    ]
    membership_matrix = torch.zeros(log_posteriors.shape[-1], len(column_by_label))
    for label, column in column_by_label.items():
        membership_matrix[list(label), column] = 1
    scores = (log_posteriors.exp() @ membership_matrix.to(log_posteriors.device)).clamp(min=1e-30).log()
    loss = functional.ctc_loss(
        scores.transpose(0, 1),
        torch.tensor(targets, dtype=torch.long),
        torch.tensor(frame_counts),
        torch.tensor([len(clip_labels) for clip_labels in labels]),
        reduction="none",
        zero_infinity=True,
    )
    # PyTorch adds exp(scores) to the gradient, for a preceding softmax to cancel. There is none here.
    valid_mask = torch.arange(scores.shape[1]) < torch.tensor(frame_counts)[:, None]
    gradient_correction = ((scores.exp().sum(-1) * valid_mask.to(scores.device)).sum(-1) * (loss > 0)).sum()
    return loss.sum() - (gradient_correction - gradient_correction.detach())
