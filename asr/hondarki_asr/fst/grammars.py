"""The grammars that graphs are compiled from: an isolated word, a token loop, or one transcript."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import count

from hondarki_asr.fst.prefix_tree import Grammar, GrammarArc
from hondarki_asr.fst.topology import CONTEXT_BOUNDARY_FLAG, FLAG_BIT_COUNT, WORD_BEGIN_FLAG, WORD_END_FLAG
from hondarki_common.errors import HondarkiError
from hondarki_lexicon.entries import Lexicon, Variant

Label = tuple[Variant, ...]
"""A variant, optionally followed by an ending without phones, such as the article in area H's `mendi`."""

MAX_WORD_PHONES = 500
NO_WORD_COST = 4.0
"""Cost of the silence-only path in a word-list grammar."""


class ArcLabeler:
    """Converts variants to grammar arcs, and records in `labels` the variants of each output label."""

    def __init__(
        self,
        phone_to_index: Mapping[str, int],
        get_silence_probability: Callable[[Sequence[str]], float],
        use_boundary_context: bool = True,
    ) -> None:
        self.phone_to_symbol = {phone: index << FLAG_BIT_COUNT for phone, index in phone_to_index.items()}
        self.get_silence_probability = get_silence_probability
        self.use_boundary_context = use_boundary_context
        self.labels: list[Label] = []

    def encode_symbols(self, label: Label) -> tuple[int, ...]:
        variant = label[0]
        if len(variant.phones) > MAX_WORD_PHONES:
            limit_message = f"{len(variant.phones)} phones, and a word may have {MAX_WORD_PHONES}"
            raise HondarkiError(f"'{variant.word[:60]}' has {limit_message}. Split it or leave it out.")
        symbols = [self.phone_to_symbol[phone] for phone in variant.phones]
        if not variant.follows:
            symbols[0] |= WORD_BEGIN_FLAG
        if not label[-1].leaves:
            symbols[-1] |= WORD_END_FLAG
        if not self.use_boundary_context:
            if label[-1].leaves:
                symbols[-1] |= CONTEXT_BOUNDARY_FLAG
            elif variant.joint and variant.joint < len(symbols):
                symbols[variant.joint - 1] |= CONTEXT_BOUNDARY_FLAG
        return tuple(symbols)

    def create_arc(self, label: Label, probability: float, target_state: int) -> GrammarArc:
        self.labels.append(label)
        pause_probability = 0.0 if label[-1].leaves else self.get_silence_probability(label[0].phones)
        return GrammarArc(
            self.encode_symbols(label), probability, len(self.labels) - 1, target_state, pause_probability
        )


def _iter_nonempty_labels(variants: Iterable[Variant], next_variants: Iterable[Variant]) -> Iterable[Label]:
    """Yield each variant that has phones, alone and with each compatible silent ending in `next_variants`."""
    silent_endings_by_class = defaultdict(list)
    for ending in next_variants:
        if not ending.phones and ending.probability:
            silent_endings_by_class[ending.follows].append(ending)
    for variant in variants:
        if variant.phones and variant.probability:
            yield (variant,)
            for ending in silent_endings_by_class.get(variant.leaves, ()):
                yield variant, ending


def _compute_label_probability(label: Label, priors: Mapping[str, float]) -> float:
    probability = 1.0
    for variant in label:
        probability *= variant.probability * priors.get(variant.word, 1.0)
    return max(probability, 1e-100)


def build_decoding_grammar(
    lexicon: Lexicon, labeler: ArcLabeler, priors: Mapping[str, float], use_word_loop: bool
) -> Grammar:
    """Return a word-loop grammar if `use_word_loop`, else a one-word grammar. Missing `priors` are 1."""
    variants = [variant for token_variants in lexicon.values() for variant in token_variants]
    state_by_class: dict[str, int] = defaultdict(count(2).__next__, {"": 0})
    word_end_state = 0 if use_word_loop else 1
    arcs_by_state = defaultdict(list)
    for label in _iter_nonempty_labels(variants, variants):
        target_state = state_by_class[label[-1].leaves] or word_end_state
        arcs_by_state[state_by_class[label[0].follows]].append(
            labeler.create_arc(label, _compute_label_probability(label, priors), target_state)
        )
    return Grammar(arcs_by_state, {0: NO_WORD_COST, word_end_state: 0.0})


def build_transcript_grammar(tokens: Sequence[str], lexicon: Lexicon, labeler: ArcLabeler) -> Grammar:
    """Return a grammar that accepts `tokens` in order, each in any of its variants."""
    # Keyed by token index and boundary class.
    state_ids: dict[tuple[int, str], int] = defaultdict(count(1).__next__, {(0, ""): 0})
    arcs_by_state = defaultdict(list)
    for token_index, token in enumerate(tokens):
        next_variants = lexicon[tokens[token_index + 1]] if token_index + 1 < len(tokens) else ()
        for label in _iter_nonempty_labels(lexicon[token], next_variants):
            if (token_index, label[0].follows) in state_ids:
                target_state = state_ids[token_index + len(label), label[-1].leaves]
                arcs_by_state[state_ids[token_index, label[0].follows]].append(
                    labeler.create_arc(label, _compute_label_probability(label, {}), target_state)
                )
    return Grammar(arcs_by_state, {state_ids[len(tokens), ""]: 0.0})
