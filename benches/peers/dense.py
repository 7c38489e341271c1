"""A logistic chain on dense rows like embeddings: scikit-learn's, and ours through the `dense` benchmark."""

import json
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from sklearn.multioutput import ClassifierChain

from ours import bench
from rivals import best_seconds

ROWS, FEATURES, FACTORS, LABELS = 20_000, 384, 48, 30
# The noise in a feature, and in a label's score, relative to the factors' part.
NOISE = 0.5
PREVALENCES = (0.02, 0.3)

Matrix = NDArray[np.floating[Any]]
Labels = NDArray[np.bool_]


@dataclass(frozen=True)
class Fit:
    """The seconds that a fit took, and the sum of its links' objectives at C = 1."""

    seconds: float
    objective: float


def generate(seed: int = 0) -> tuple[NDArray[np.float32], Labels]:
    random = np.random.default_rng(seed)
    factors = random.standard_normal((ROWS, FACTORS))

    def noisy_mixtures(count: int) -> NDArray[np.float64]:
        mixing = random.standard_normal((FACTORS, count)) / np.sqrt(FACTORS)
        mixtures: NDArray[np.float64] = factors @ mixing + NOISE * random.standard_normal((ROWS, count))
        return mixtures

    x, scores = noisy_mixtures(FEATURES), noisy_mixtures(LABELS)
    x /= np.linalg.norm(x, axis=1, keepdims=True)
    shares = random.permutation(np.geomspace(*PREVALENCES, LABELS))
    cuts = np.array([np.quantile(column, 1 - share) for column, share in zip(scores.T, shares, strict=True)])
    return x.astype(np.float32), scores > cuts


def write_embeddings(path: Path) -> None:
    """8,000 of the rows and 28 of their labels, as CSV."""
    x, y = (table[:8000] for table in generate())
    names = [f"x{at}" for at in range(FEATURES)] + [f"y_{at}" for at in range(28)]
    np.savetxt(path, np.hstack([x, y[:, :28]]), "%.5g", ",", header=",".join(names), comments="")


def objective(x: Matrix, y: Labels, links: Iterable[tuple[Matrix, float]]) -> float:
    """Each link has weights for the features and the labels before its own, and an intercept."""
    inputs, total = np.hstack([x, y], dtype=np.float64), 0.0
    for label, (given, intercept) in enumerate(links):
        weights = given.astype(np.float64)
        margins = np.where(y[:, label], 1, -1) * (inputs[:, : len(weights)] @ weights + intercept)
        total += float(weights @ weights / 2 + np.logaddexp(0, -margins).sum())
    return total


def sklearn_fit(x: Matrix, y: Labels) -> Fit:
    chain = ClassifierChain(LogisticRegression())
    seconds = best_seconds(lambda: chain.fit(x, y))
    return Fit(seconds, objective(x, y, ((it.coef_[0], it.intercept_[0]) for it in chain.estimators_)))


def our_fit(x: Matrix, y: Labels) -> Fit:
    with TemporaryDirectory() as folder:
        x.tofile(Path(folder, "x"))
        y.tofile(Path(folder, "y"))
        command = [bench("dense"), folder, str(len(x)), *["--single"] * (x.dtype == np.float32)]
        result = json.loads(subprocess.check_output(command))
    links = ((np.array(link["weights"]), link["intercept"]) for link in result["links"])
    return Fit(result["seconds"], objective(x, y, links))


def fits(single: bool) -> tuple[Fit, Fit]:
    """scikit-learn's fit and ours, on the same values as `f32` if `single`, and else as `f64`."""
    singles, y = generate()
    x: Matrix = singles if single else singles.astype(np.float64)
    return sklearn_fit(x, y), our_fit(x, y)
