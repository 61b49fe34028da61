"""Many reports' features as one sparse matrix, to learn from."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from app.labels.rules.features import COLUMNS, columns, describe
from app.labels.rules.model import Subject
from app.labels.rules.reading import read


def matrix(subjects: Iterable[Subject]) -> csr_matrix:
    """A row for each subject, from its title and body: what was known when it was filed."""
    described = (describe(subject.title, read(subject.body), subject.tests).values for subject in subjects)
    return stacked((columns(each), np.fromiter(each.values(), np.float64)) for each in described)


def stacked(rows: Iterable[tuple[NDArray[np.int64], NDArray[np.float64]]]) -> csr_matrix:
    """The matrix of `rows`, each given as its columns and their values."""
    values, indices, starts = [np.zeros(0)], [np.zeros(0, np.int32)], [0]
    for row_columns, row_values in rows:
        values.append(row_values)
        indices.append(row_columns.astype(np.int32))
        starts.append(starts[-1] + len(row_values))
    whole = csr_matrix((np.concatenate(values), np.concatenate(indices), starts), (len(starts) - 1, COLUMNS))
    whole.sum_duplicates()
    return whole
