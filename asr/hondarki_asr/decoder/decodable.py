"""The decoder's interface to frame scores, which it requests lazily, one window of one column at a time.

Any model can provide a matrix of log scores, [frame, column]. A model whose scores are expensive may instead
provide a named tuple with a `shape`, and overload `fill_score_window` for it.
"""

from typing import Any, Protocol

import numpy as np
from numba import types
from numba.extending import overload

SCORE_WINDOW_FRAMES = 16


class FrameScores(Protocol):
    @property
    def shape(self) -> tuple[int, ...]:
        """Return the frame count and the column count."""


def fill_score_window(scores: FrameScores, column: int, start_frame: int, windows: np.ndarray) -> None:
    """Set `windows[column]` to the column's log scores from `start_frame` on."""
    raise NotImplementedError("fill_score_window can be called only from numba-compiled code")


@overload(fill_score_window, jit_options={"_nrt": False}, strict=False)
def _fill_window_from_matrix(scores: Any, column: Any, frame: Any, windows: Any) -> Any:
    def copy_window(scores: np.ndarray, column: int, frame: int, windows: np.ndarray) -> None:
        for offset in range(min(SCORE_WINDOW_FRAMES, len(scores) - frame)):
            windows[column, offset] = scores[frame + offset, column]

    return copy_window if isinstance(scores, types.Array) else None
