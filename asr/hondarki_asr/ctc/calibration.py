"""Calibration of CTC posteriors, to compensate for the mismatch between training and test speech."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated

import numpy as np
from pydantic import Field

from hondarki_common.validation import UnitInterval
from hondarki_lexicon.phonology.phones import NEIGHBORS

# Reference phone -> substitutions by a network trained on little real Basque. Basque s is close to [S].
_CONFUSABLE_PHONES = {
    "s": ("s`", "S"),
    "s`": ("s",),
    "ts": ("ts`", "tS"),
    "ts`": ("ts",),
    "r": ("rr",),
    "rr": ("r",),
}


@dataclass(frozen=True)
class CalibrationConfig:
    blank_penalty: Annotated[float, Field(ge=-50, le=50)] = 0.0
    """Subtracted from the blank's log posterior. An uncertain network emits blanks, deleting short words."""
    confusion_weight: UnitInterval = field(default=0.0, metadata={"alias": "confused_share"})
    """Weight with which each confusable sibilant's or rhotic's posterior is added to a Basque phone's."""
    neighbor_weight: UnitInterval = field(default=0.0, metadata={"alias": "neighbour_share"})
    """The same weight for the phone's other NEIGHBORS entries."""
    fusion_weight: UnitInterval = field(default=0.0, metadata={"alias": "second_opinion"})
    """Interpolation weight, per frame, of the phones of the Whisper decoder's hypotheses."""

    def build_mixing_matrix(self, phone_to_index: Mapping[str, int]) -> np.ndarray:
        """Return the matrix that maps a frame's posteriors to calibrated decoder scores."""
        matrix = np.zeros((max(phone_to_index.values()) + 1,) * 2, np.float32)
        weighted_tables = (NEIGHBORS, self.neighbor_weight), (_CONFUSABLE_PHONES, self.confusion_weight)
        for substitution_table, weight in weighted_tables:
            for reference_phone, substitute_phones in substitution_table.items() if weight else ():
                substitute_indices = [phone_to_index[phone] for phone in substitute_phones]
                matrix[substitute_indices, phone_to_index[reference_phone]] = weight
        np.fill_diagonal(matrix, 1)
        matrix[0, 0] = np.exp(-self.blank_penalty)
        return matrix
