"""An index that partitions a flat array into rows of varying length, such as tokens into reviews."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.intp]


@dataclass(frozen=True)
class RaggedIndex:
    bounds: Indices
    """Row `i` consists of the items `bounds[i]:bounds[i + 1]`."""

    @classmethod
    def from_lengths(cls, lengths: NDArray[np.integer]) -> Self:
        bounds = np.zeros(len(lengths) + 1, np.intp)
        np.cumsum(lengths, out=bounds[1:])
        return cls(bounds)

    @classmethod
    def from_start_mask(cls, is_row_start: NDArray[np.bool_]) -> Self:
        return cls(np.append(np.flatnonzero(is_row_start), len(is_row_start)))

    def __len__(self) -> int:
        return len(self.bounds) - 1

    @property
    def starts(self) -> Indices:
        return self.bounds[:-1]

    @cached_property
    def lengths(self) -> Indices:
        return self.bounds[1:] - self.starts

    @cached_property
    def row_indices(self) -> Indices:
        """The row index of each item."""
        return np.arange(len(self)).repeat(self.lengths)

    def sum_rows(self, values: NDArray[Any]) -> NDArray[Any]:
        """Sum `values` within each row. Every row must be non-empty."""
        return np.add.reduceat(values, self.starts)

    def filter_items(self, item_indices: Indices) -> RaggedIndex:
        """Return an index with the same rows, restricted to `item_indices`, which must be ascending."""
        return RaggedIndex(item_indices.searchsorted(self.bounds))

    def select_rows(self, rows: Indices) -> tuple[RaggedIndex, Indices]:
        """Return an index of `rows` only, and the original indices of their items."""
        selected_index = RaggedIndex.from_lengths(self.lengths[rows])
        offsets = (self.starts[rows] - selected_index.starts).repeat(selected_index.lengths)
        return selected_index, np.arange(len(offsets)) + offsets

    def build_padded_indices(self, rows: Indices) -> tuple[Indices, NDArray[np.bool_]]:
        """Return the item indices of `rows`, one column per row and padded with 0, and the validity mask."""
        lengths = self.lengths[rows]
        positions = np.arange(max(int(lengths.max()), 1))[:, None]
        is_valid = positions < lengths
        return (self.starts[rows] + positions) * is_valid, is_valid

    def split_items(self, items: list[Any]) -> list[list[Any]]:
        """Split `items` into one list per row."""
        bounds = self.bounds.tolist()
        return list(map(items.__getitem__, map(slice, bounds, bounds[1:], strict=False)))
