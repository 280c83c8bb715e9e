"""Whisper's autoregressive decoder, which generates text hypotheses from the encoder states."""

import re
from typing import cast

import torch
from torch import Tensor, nn

from hondarki_asr.encoders.precision import FrozenLinear
from hondarki_asr.encoders.whisper import TransformerBlock, WhisperWeights, compute_attention
from hondarki_common.files import read_json

_PROMPT_TOKENS = ("<|startoftranscript|>", "<|eu|>", "<|transcribe|>", "<|notimestamps|>")
_END_TOKEN = "<|endoftext|>"
_SPACE_MARKER = "Ġ"
# In the tokenizer's byte-level notation, where Ã± is ñ. Excluding digits forces numbers to be spelled out.
_ALLOWED_TOKEN_PATTERN = re.compile(f"{_SPACE_MARKER}?(?:(?:[A-Za-z]|Ã±)+|[,.?!])")


class _DecoderBlock(TransformerBlock):
    def __init__(self, weights: WhisperWeights, layer_name: str, precision: str):
        super().__init__(weights, layer_name, weights.config["decoder_attention_heads"], precision)
        self.cross_attention_norm = weights.load_module(
            nn.LayerNorm(weights.config["d_model"]), f"{layer_name}.encoder_attn_layer_norm"
        )
        self.cross_attention_query = weights.load_linear([f"{layer_name}.encoder_attn.q_proj"], precision)
        self.cross_attention_keys_values = weights.load_linear(
            [f"{layer_name}.encoder_attn.{prefix}_proj" for prefix in "kv"], precision
        )
        self.cross_attention_output = weights.load_linear([f"{layer_name}.encoder_attn.out_proj"], precision)

    def decode_step(
        self, hidden: Tensor, kv_cache: Tensor, encoder_keys_values: Tensor, attention_bias: Tensor
    ) -> Tensor:
        """Process `hidden`, [hypotheses, 1, model_dim], writing its keys and values to `kv_cache[:, -1]`."""
        queries, kv_cache[:, -1:] = self.qkv(self.attention_norm(hidden)).tensor_split(
            [hidden.shape[-1]], dim=-1
        )
        keys, values = kv_cache.chunk(2, dim=-1)
        hidden = hidden + self.attention_output(compute_attention(queries, keys, values, self.head_count))
        keys, values = encoder_keys_values.chunk(2, dim=-1)
        context_vectors = compute_attention(
            self.cross_attention_query(self.cross_attention_norm(hidden)).transpose(0, 1),
            keys,
            values,
            self.head_count,
            attention_bias,
        )
        return self.apply_feed_forward(hidden + self.cross_attention_output(context_vectors.transpose(0, 1)))


class WhisperDecoder(nn.Module):
    embeddings: Tensor
    position_embeddings: Tensor

    def __init__(self, weights: WhisperWeights, precision: str):
        super().__init__()
        config = weights.config
        tokenizer = read_json(weights.directory / "tokenizer.json")
        special_token_ids = {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
        allowed_token_ids = {
            text: token_id
            for text, token_id in tokenizer["model"]["vocab"].items()
            if _ALLOWED_TOKEN_PATTERN.fullmatch(text)
        }
        self.token_texts = [
            "",
            *(text.replace(_SPACE_MARKER, " ").replace("Ã±", "ñ") for text in allowed_token_ids),
        ]
        """The output vocabulary. Index 0 is the end token; the prompt tokens' indices follow the last."""
        embedding_rows = [
            special_token_ids[_END_TOKEN],
            *allowed_token_ids.values(),
            *(special_token_ids[token] for token in _PROMPT_TOKENS),
        ]
        self.register_buffer("embeddings", weights["decoder.embed_tokens.weight"][embedding_rows])
        self.register_buffer("position_embeddings", weights["decoder.embed_positions.weight"].float())
        self.output_projection = FrozenLinear(self.embeddings[: len(self.token_texts)], None, precision)
        self.encoder_norm = weights.load_module(nn.LayerNorm(config["d_model"]), "encoder.layer_norm")
        self.decoder_norm = weights.load_module(nn.LayerNorm(config["d_model"]), "decoder.layer_norm")
        self.blocks = nn.ModuleList(
            _DecoderBlock(weights, f"decoder.layers.{index}", precision)
            for index in range(config["decoder_layers"])
        )
        if precision == "float32":
            self.float()  # upcasting the weights for every token would cost more than the multiplication

    @torch.inference_mode()
    def forward(
        self, encoder_states: Tensor, attention_bias: Tensor, max_letter_count: int, beam_size: int
    ) -> list[tuple[str, float]]:
        """Return the n-best (text, log probability) pairs for the last encoder layer, [frames, model_dim].

        On input shorter than 30 s, Whisper often repeats itself instead of emitting the end token, so a
        hypothesis is terminated once it exceeds `max_letter_count`.
        """
        normalized_states = self.encoder_norm(encoder_states)[None]
        blocks = cast(list[_DecoderBlock], list(self.blocks))
        encoder_keys_values = [block.cross_attention_keys_values(normalized_states) for block in blocks]
        step_count = min(len(_PROMPT_TOKENS) + max_letter_count + 8, len(self.position_embeddings))
        kv_cache = encoder_states.new_zeros(
            len(self.blocks), beam_size, step_count, 2 * encoder_states.shape[-1]
        )
        token_ids, texts, scores = [len(self.token_texts)], [""], encoder_states.new_zeros(1)
        finished_hypotheses: list[tuple[str, float]] = []
        for step in range(step_count):
            hidden = self.embeddings[token_ids, None].float() + self.position_embeddings[step]
            for block, block_cache, block_keys_values in zip(
                blocks, kv_cache, encoder_keys_values, strict=True
            ):
                hidden = block.decode_step(
                    hidden, block_cache[: len(token_ids), : step + 1], block_keys_values, attention_bias
                )
            if step + 1 < len(_PROMPT_TOKENS):
                token_ids = [token_ids[0] + 1]
                continue
            candidate_scores = (
                self.output_projection(self.decoder_norm(hidden[:, 0])).log_softmax(-1) + scores[:, None]
            )
            top_scores, top_indices = candidate_scores.flatten().topk(beam_size - len(finished_hypotheses))
            active_hypotheses = []
            for score, flat_index in zip(top_scores.tolist(), top_indices.tolist(), strict=True):
                parent_index, token_id = divmod(flat_index, len(self.token_texts))
                text = texts[parent_index] + self.token_texts[token_id]
                if token_id == 0 or step == step_count - 1 or sum(map(str.isalpha, text)) > max_letter_count:
                    finished_hypotheses.append((text, score))
                else:
                    active_hypotheses.append((parent_index, token_id, text, score))
            if not active_hypotheses:
                break
            parent_indices, token_ids, texts, active_scores = map(list, zip(*active_hypotheses, strict=True))
            scores = scores.new_tensor(active_scores)
            if parent_indices != list(range(len(parent_indices))):
                kv_cache[:, : len(parent_indices), : step + 1] = kv_cache[:, parent_indices, : step + 1]
        return sorted(finished_hypotheses, key=lambda hypothesis: -hypothesis[1])
