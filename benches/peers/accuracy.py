"""The scores of `auto` and of three non-linear peers on the same folds, as Markdown."""

import warnings
from collections.abc import Callable, Iterable
from itertools import product
from pathlib import Path
from statistics import mean

import numpy as np
from lightgbm import LGBMClassifier
from numpy.typing import NDArray
from sklearn.metrics import accuracy_score, f1_score
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import ours
import rivals

Matrix = NDArray[np.float64]
# From the training features, their labels and the test features, to the predicted labels.
Peer = Callable[[Matrix, Matrix, Matrix], Matrix]

DATA = "music,yeast,scene,birds,water_quality,plant_pseaac,flags,medical,enron,slashdot"
METRICS = ("subset_accuracy", "example_f1")


def modulo_folds(rows: int, count: int) -> list[NDArray[np.bool_]]:
    return [np.arange(rows) % count == fold for fold in range(count)]


def extra_trees(x: Matrix, y: Matrix, test: Matrix) -> Matrix:
    return np.asarray(rivals.extra_trees(x).fit(x, y).predict(test) > 0.5, dtype=float)


def lightgbm_chain(x: Matrix, y: Matrix, test: Matrix) -> Matrix:
    """scikit-learn's chain would refuse a label that is constant in one fold."""
    predicted = np.zeros((len(test), y.shape[1]))
    for label, column in enumerate(y.T):
        predicted[:, label] = column[0]
        if np.ptp(column):
            link = LGBMClassifier(verbose=-1, n_jobs=1).fit(np.hstack([x, y[:, :label]]), column)
            predicted[:, label] = link.predict(np.hstack([test, predicted[:, :label]]))
    return predicted


def powerset_svm(x: Matrix, y: Matrix, test: Matrix) -> Matrix:
    """The width and C are those of the best subset accuracy in three inner folds."""
    if not rivals.is_mostly_zero(x):
        scaler = StandardScaler().fit(x)
        x, test = scaler.transform(x), scaler.transform(test)
    sets, classes = np.unique(y, axis=0, return_inverse=True)
    distances = euclidean_distances(np.vstack([x, test]), x, squared=True)
    distances /= distances[: len(x)].mean()

    def predict(gamma: float, c: float, train: NDArray[np.intp], rows: NDArray[np.intp]) -> Matrix:
        svm = SVC(kernel="precomputed", C=c)
        svm.fit(np.exp(-gamma * distances[np.ix_(train, train)]), classes[train])
        return np.asarray(sets[svm.predict(np.exp(-gamma * distances[np.ix_(rows, train)]))])

    def held_out_accuracy(setting: tuple[float, float]) -> float:
        folds = [(np.flatnonzero(~held), np.flatnonzero(held)) for held in modulo_folds(len(x), 3)]
        return mean(float(accuracy_score(y[rows], predict(*setting, train, rows))) for train, rows in folds)

    best = max(product((0.5, 1.0, 2.0, 4.0), (1.0, 4.0, 16.0)), key=held_out_accuracy)
    return predict(*best, np.arange(len(x)), len(x) + np.arange(len(test)))


PEERS: dict[str, Peer] = {
    "Extra trees": extra_trees,
    "LightGBM chain": lightgbm_chain,
    "Powerset RBF SVM": powerset_svm,
}


def cross_validate(peer: Peer, x: Matrix, y: Matrix) -> tuple[float, float]:
    """The mean of each of the METRICS."""
    with warnings.catch_warnings(action="ignore"):
        folds = [(y[held], peer(x[~held], y[~held], x[held])) for held in modulo_folds(len(x), 5)]
    return (
        mean(float(accuracy_score(*fold)) for fold in folds),
        mean(float(f1_score(*fold, average="samples", zero_division=0)) for fold in folds),
    )


def figure(score: float, best: float) -> str:
    text, top = (f"{value:.3f}".lstrip("0") for value in (score, best))
    return f"**{text}**" if text == top else text


def print_tables(paths: Iterable[Path]) -> None:
    head = f"| `auto` | {' | '.join(PEERS)} | `auto`'s seconds |\n{'|---' * (len(PEERS) + 3)}|"
    tables = {metric: [f"| {metric} {head}"] for metric in METRICS}
    for path in paths:
        data = ours.load(path)
        theirs = [cross_validate(peer, data.x.toarray(), data.y) for peer in PEERS.values()]
        for at, metric in enumerate(METRICS):
            own = ours.run(path, "auto", "--metric", metric, "--threads", "2")
            scores = [own["score"], *(pair[at] for pair in theirs)]
            cells = " | ".join(figure(score, max(scores)) for score in scores)
            tables[metric].append(f"| {path.stem} | {cells} | {own['seconds']:.0f} |")
    for lines in tables.values():
        print("", *lines, sep="\n")
