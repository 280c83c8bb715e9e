"""The trainable network, which maps features to log posteriors of the CTC blank and each phone class."""

import torch
from torch import Tensor, nn
from torch.nn import functional


class ConvolutionBlock(nn.Module):
    """A residual block: a depthwise convolution over time, then a pointwise feed-forward network."""

    def __init__(self, hidden_dim: int, kernel_size: int, dropout: float):
        super().__init__()
        self.depthwise_convolution = nn.Conv2d(
            hidden_dim, hidden_dim, (1, kernel_size), padding=(0, kernel_size // 2), groups=hidden_dim
        )
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(hidden_dim),
            nn.Linear(hidden_dim, 2 * hidden_dim),
            nn.GELU(),
            nn.Linear(2 * hidden_dim, hidden_dim),
        )
        self.dropout = dropout

    def forward(self, hidden: Tensor, valid_mask: Tensor) -> Tensor:
        # The channels-last layout of a 2D convolution with height 1 is the fastest.
        convolution_output = self.depthwise_convolution(
            (hidden * valid_mask)[:, None].permute(0, 3, 1, 2)
        ).permute(0, 2, 3, 1)[:, 0]
        return hidden + _drop_channels(self.feed_forward(convolution_output), self.dropout * self.training)


def _drop_channels(hidden: Tensor, dropout_rate: float) -> Tensor:
    """Apply dropout with one mask per clip. Sampling a mask per frame costs more than the layer itself."""
    return (
        hidden * functional.dropout(torch.ones_like(hidden[:, :1]), dropout_rate) if dropout_rate else hidden
    )


class CtcHead(nn.Module):
    """A weighted sum of the feature layers, then a few convolutions."""

    feature_std: Tensor

    def __init__(
        self,
        layer_count: int,
        input_dim: int,
        hidden_dim: int,
        block_count: int,
        kernel_size: int,
        output_dim: int,
        dropout: float = 0,
    ):
        super().__init__()
        self.register_buffer("feature_std", torch.ones(layer_count, input_dim))
        self.layer_weights = nn.Parameter(torch.full((layer_count, input_dim), layer_count**-0.5))
        self.input_projection = nn.Linear(input_dim, hidden_dim)
        self.blocks = nn.ModuleList(
            ConvolutionBlock(hidden_dim, kernel_size, dropout / 2) for _ in range(block_count)
        )
        self.classifier = nn.Sequential(nn.LayerNorm(hidden_dim), nn.Linear(hidden_dim, output_dim))
        self.dropout = dropout

    def forward(self, features: Tensor, valid_mask: Tensor, time_mask: Tensor | None = None) -> Tensor:
        """Return log posteriors for `features` of shape [clips, frames, layers, input_dim].

        `valid_mask` has shape [clips, frames, 1] and is 0 on padding.
        """
        scaled_weights = (self.layer_weights / self.feature_std).to(features.dtype)
        weighted_sum = sum(
            layer * weight for layer, weight in zip(features.unbind(2), scaled_weights, strict=True)
        )
        hidden = self.input_projection(
            _drop_channels(torch.as_tensor(weighted_sum), self.dropout * self.training)
        ).float()
        # Mean normalization: a clip's mean encodes the speaker, the room acoustics and the language.
        hidden = hidden - (hidden * valid_mask).sum(1, keepdim=True) / valid_mask.sum(1, keepdim=True)
        if time_mask is not None:
            hidden = hidden * ~time_mask
        for block in self.blocks:
            hidden = block(hidden, valid_mask)
        return self.classifier(hidden).float().log_softmax(-1)


def normalize_frames(features: Tensor) -> Tensor:
    """Apply layer normalization. A few frames of Whisper's upper layers have 100 times the usual norm."""
    return functional.layer_norm(features, features.shape[-1:])


class CtcNetwork(nn.Module):
    """The encoder's fine-tuned upper layers, if any, followed by the head."""

    def __init__(self, head: CtcHead, trainable_layers: list[nn.Module], use_layer_norm: bool):
        super().__init__()
        self.head, self.encoder_layers, self.use_layer_norm = (
            head,
            nn.ModuleList(trainable_layers),
            use_layer_norm,
        )

    def compute_head_input(self, features: Tensor, valid_mask: Tensor) -> Tensor:
        """Apply the fine-tuned layers and the layer normalization, where configured."""
        if self.encoder_layers:
            states = list(features.float().unbind(2))
            for block in self.encoder_layers:
                states.append(block(states[-1], valid_mask.bool().transpose(1, 2)[:, None]))
            features = torch.stack(states[-features.shape[2] :], dim=2)
        return normalize_frames(features) if self.use_layer_norm else features

    def forward(
        self, features: Tensor, valid_mask: Tensor | None = None, time_mask: Tensor | None = None
    ) -> Tensor:
        valid_mask = (
            torch.ones(*features.shape[:2], 1, device=features.device) if valid_mask is None else valid_mask
        )
        return self.head(self.compute_head_input(features, valid_mask), valid_mask, time_mask)
