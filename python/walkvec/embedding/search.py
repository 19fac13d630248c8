"""One node's cosine with every other, for many queries on vectors that users may edit."""

from __future__ import annotations

import numpy as np

from walkvec._support.checks import Array
from walkvec.embedding.vectors import centered


class CosineSearch:
    """Keeps the vectors' mean and lengths, which take ten times as long to find as a query."""

    def __init__(self, vectors: Array, isolated: Array, center: bool) -> None:
        self._center, self._isolated = center, isolated.copy()
        self._probe = np.float32(1) + np.random.default_rng(0).random(vectors.shape[1:], np.float32)
        self._checksums = vectors @ self._probe
        moved = centered(vectors, isolated) if center else vectors
        first = int(isolated.argmin())
        self._mean = vectors[first] - moved[first]
        lengths = np.sqrt(np.einsum("ij,ij->i", moved, moved))
        self._inverse_lengths = 1 / np.where(lengths == 0, np.inf, lengths)

    def fits(self, vectors: Array, isolated: Array, center: bool) -> bool:
        """Whether nothing has changed. An edited row changes its product with the probe."""
        return (
            center == self._center
            and vectors.shape == (len(self._checksums), len(self._probe))
            and (vectors @ self._probe).tobytes() == self._checksums.tobytes()
            and isolated.tobytes() == self._isolated.tobytes()
        )

    def cosines(self, vectors: Array, row: int) -> Array:
        direction = (vectors[row] - self._mean) * self._inverse_lengths[row]
        cosines: Array = vectors @ direction
        cosines -= self._mean @ direction
        cosines *= self._inverse_lengths
        return cosines
