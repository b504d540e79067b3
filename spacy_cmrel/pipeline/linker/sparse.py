"""Row-wise operations on CSR matrices that SciPy lacks."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array

Floats = NDArray[np.floating[Any]]
Indices = NDArray[np.integer[Any]]


def build_matrix(
    values: ArrayLike, rows: ArrayLike, columns: ArrayLike, shape: tuple[int, int]
) -> csr_array:
    """Return a float32 matrix with values, or one scalar, at (rows, columns). Repeats add up."""
    coordinates = np.asarray(rows, np.int32), np.asarray(columns, np.int32)
    data = np.broadcast_to(np.asarray(values, np.float32), coordinates[0].shape)
    return csr_array((data, coordinates), shape=shape)


def replace_values(matrix: csr_array, values: ArrayLike) -> csr_array:
    """Return a matrix with the structure of matrix, and values or one scalar as its elements."""
    data = np.full(matrix.nnz, values, np.float32)
    return csr_array((data, matrix.indices.copy(), matrix.indptr.copy()), shape=matrix.shape)


def get_row_indices(matrix: csr_array) -> Indices:
    """Return the row index of each stored element."""
    return np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))


def count_columns(matrix: csr_array) -> Indices:
    """Return the number of stored elements in each column."""
    return np.bincount(matrix.indices, minlength=matrix.shape[1])


def build_unit_vectors(matrix: csr_array, column_weights: Floats) -> csr_array:
    """Return matrix with its columns multiplied by column_weights and its rows L2-normalized."""
    values, rows = matrix.data * column_weights[matrix.indices], get_row_indices(matrix)
    return replace_values(matrix, values / np.sqrt(np.bincount(rows, values**2))[rows])


def keep_top_k(matrix: csr_array, k: int) -> csr_array:
    """Return matrix with only the k largest stored elements of each row."""
    lengths = np.diff(matrix.indptr)
    indptr = np.r_[0, np.minimum(lengths, k).cumsum()].astype(matrix.indptr.dtype)
    selected = np.concatenate(
        [np.arange(0)]
        + [
            np.arange(start, end)
            if end - start <= k
            else matrix.data[start:end].argpartition(-k)[-k:] + start
            for start, end in pairwise(matrix.indptr.tolist())
        ]
    )
    result = csr_array((matrix.data[selected], matrix.indices[selected], indptr), matrix.shape)
    result.sort_indices()
    return result


def pair_elements(left: csr_array, right: csr_array) -> tuple[Indices, Indices]:
    """Return the indices into left.data and right.data of every pair that shares a row."""
    rows = get_row_indices(left)
    counts = np.diff(right.indptr)[rows]
    offsets = right.indptr[rows] - (counts.cumsum() - counts)
    return np.arange(left.nnz).repeat(counts), np.arange(counts.sum()) + offsets.repeat(counts)
