"""The best smooth path through a table of scores, by Viterbi's method. A numba kernel: import it late."""

import numpy as np

from gdask.kernels import kernel, zeros


@kernel()
def best_path(scores: np.ndarray, bend: float) -> np.ndarray:
    """A column for each row of `scores`, with the greatest sum less `bend` for each column moved."""
    rows, columns = scores.shape
    totals = zeros(columns, np.float32)
    origins = np.empty((rows, columns), np.int8)
    for row in range(rows):
        for column in range(columns):
            origins[row, column] = column
        # The cost of a move is linear, so one sweep each way finds the best origin of every column.
        for column in range(1, columns):
            if totals[column - 1] - bend > totals[column]:
                totals[column], origins[row, column] = totals[column - 1] - bend, origins[row, column - 1]
        for column in range(columns - 2, -1, -1):
            if totals[column + 1] - bend > totals[column]:
                totals[column], origins[row, column] = totals[column + 1] - bend, origins[row, column + 1]
        for column in range(columns):
            totals[column] += scores[row, column]
    path = np.empty(rows, np.int64)
    last = 0
    for column in range(columns):  # np.argmax takes as long to compile as all the rest.
        if totals[column] > totals[last]:
            last = column
    for row in range(rows - 1, -1, -1):
        path[row] = last
        last = origins[row, last]
    return path
