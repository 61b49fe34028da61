"""Many reports' features as one sparse matrix, to learn from."""

from collections.abc import Iterable

import numpy as np
from scipy.sparse import csr_matrix

from app.labels.rules.features import COLUMNS, columns, describe
from app.labels.rules.model import Subject
from app.labels.rules.reading import read


def matrix(subjects: Iterable[Subject]) -> csr_matrix:
    """A row for each subject, from its title and body: what was known when it was filed."""
    values, indices, starts = [np.zeros(0)], [np.zeros(0, np.int32)], [0]
    for subject in subjects:
        features = describe(subject.title, read(subject.body), subject.tests).values
        values.append(np.fromiter(features.values(), np.float64))
        indices.append(columns(features).astype(np.int32))
        starts.append(starts[-1] + len(features))
    rows = csr_matrix((np.concatenate(values), np.concatenate(indices), starts), (len(starts) - 1, COLUMNS))
    rows.sum_duplicates()
    return rows
