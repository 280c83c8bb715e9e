"""Maps the network's state_dict names to and from the keys in format 1 weight files."""

_STORED_KEY_BY_ATTRIBUTE = {
    "depthwise_convolution": "over_time",
    "feed_forward": "over_channels",
    "feature_std": "spread",
    "layer_weights": "mix",
    "input_projection": "project",
    "classifier": "classify",
    "encoder_layers": "upper",
    "attention_output": "out",
    "feed_forward_norm": "feed_norm",
    "up_projection": "widen",
    "down_projection": "narrow",
}
_ATTRIBUTE_BY_STORED_KEY = {key: attribute for attribute, key in _STORED_KEY_BY_ATTRIBUTE.items()}


def to_stored_key(state_name: str) -> str:
    return ".".join(_STORED_KEY_BY_ATTRIBUTE.get(part, part) for part in state_name.split("."))


def from_stored_key(stored_key: str) -> str:
    return ".".join(_ATTRIBUTE_BY_STORED_KEY.get(part, part) for part in stored_key.split("."))
