"""Beam search over a lattice of normalization candidates, ranked by a language model."""

from collections.abc import Sequence

from hondarki_lexicon.dialect.candidates import NormalizationCandidate
from hondarki_lexicon.ngram import NgramModel

_BEAM_WIDTH, _MAX_PATH_COUNT = 10.0, 12

type _SearchPath = tuple[float, _SearchPath | None, NormalizationCandidate | None]


def find_best_path(
    lattice: Sequence[Sequence[NormalizationCandidate]],
    sentence_start_flags: Sequence[bool],
    language_model: NgramModel,
) -> list[tuple[NormalizationCandidate, float]]:
    """Return each candidate on the best path with its cost in context."""
    score_word, start_state = language_model.score_word, language_model.start_state
    eos_id = language_model.word_to_id["</s>"]
    paths_by_index: dict[int, dict[int, _SearchPath]] = {0: {start_state: (0.0, None, None)}}
    for index in range(len(lattice) + 1):
        paths = sorted(paths_by_index.pop(index).items(), key=lambda state_and_path: state_and_path[1][0])[
            :_MAX_PATH_COUNT
        ]
        if index and (index == len(lattice) or sentence_start_flags[index]):
            finalized_paths = [
                (path[0] + score_word(state, eos_id)[0], path[1], path[2]) for state, path in paths
            ]
            paths = [(start_state, min(finalized_paths, key=lambda path: path[0]))]
        for previous_state, path in paths if index < len(lattice) else ():
            if path[0] > paths[0][1][0] + _BEAM_WIDTH:
                break
            for candidate in lattice[index]:
                cost, state = path[0] + candidate.oov_cost + candidate.channel_cost, previous_state
                for token_id in candidate.token_ids:
                    token_cost, state = score_word(state, token_id) if token_id >= 0 else (0.0, 0)
                    cost += token_cost
                path_by_state = paths_by_index.setdefault(index + candidate.span_length, {})
                if state not in path_by_state or cost < path_by_state[state][0]:
                    path_by_state[state] = cost, path, candidate
    steps = []
    total_cost, previous_path, last_candidate = paths[0][1]
    while previous_path and last_candidate:
        steps.append((last_candidate, total_cost - previous_path[0]))
        total_cost, previous_path, last_candidate = previous_path
    return steps[::-1]
