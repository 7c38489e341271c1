"""Generates documents on thousands of topics, in the Extreme Classification Repository's format."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from sklearn.feature_extraction.text import TfidfTransformer

LABELS_PER_ROW, WORDS_PER_LABEL, WORDS_SHOWN, COMMON_WORDS = 4, 20, 3, 48


def by_rank(count: int, offset: int) -> NDArray[np.float64]:
    chances = 1 / (np.arange(count) + offset)
    return np.asarray(chances / chances.sum())


def counts(columns: NDArray[np.int64], width: int) -> csr_matrix:
    rows = np.repeat(np.arange(len(columns)), columns.shape[1])
    return csr_matrix((np.ones(columns.size), (rows, columns.ravel())), (len(columns), width))


def generate(rows: int, features: int, labels: int) -> tuple[csr_matrix, csr_matrix]:
    random = np.random.default_rng(0)
    topic_words = random.integers(features, size=(labels, WORDS_PER_LABEL))
    drawn = random.choice(labels, (rows, LABELS_PER_ROW), p=by_rank(labels, 20))
    shown = random.random((*drawn.shape, WORDS_PER_LABEL)).argsort()[..., :WORDS_SHOWN]
    topical = topic_words[drawn[..., None], shown].reshape(rows, -1)
    common = random.choice(features, (rows, COMMON_WORDS), p=by_rank(features, 10))
    words = counts(np.hstack([topical, common]), features)
    return TfidfTransformer().fit_transform(words), counts(drawn, labels)


def write(path: Path, x: csr_matrix, y: csr_matrix) -> None:
    x.sort_indices()
    with path.open("w") as file:
        print(x.shape[0], x.shape[1], y.shape[1], file=file)
        for cells, labels in zip(x, y, strict=True):
            pairs = (f"{at}:{value:.6g}" for at, value in zip(cells.indices, cells.data, strict=True))
            print(",".join(map(str, labels.indices)), *pairs, file=file)
