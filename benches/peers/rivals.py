"""The peers' side of the comparison. Only the time inside each peer's own call counts."""

import subprocess
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
from liblinear import liblinear
from numpy.typing import NDArray
from scipy import io, sparse
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.multioutput import ClassifierChain
from sklearn.svm import LinearSVC

from ours import Data

SAMPLED_LINKS = 100


def best_seconds(work: Callable[[], object], budget: float = 1.0) -> float:
    """The best of at least three runs, and of as many as fit in the budget."""
    times: list[float] = []
    while len(times) < 3 or sum(times) < budget:
        start = perf_counter()
        work()
        times.append(perf_counter() - start)
    return min(times)


def varying_labels(data: Data) -> list[int]:
    return [int(label) for label in np.flatnonzero(np.ptp(data.y, axis=0))]


def liblinear_link(data: Data, label: int, parents: Sequence[int], solver: int) -> tuple[float, float]:
    """The seconds in LIBLINEAR's C function `train`, and the objective that it reaches."""
    inputs = sparse.hstack([data.x, sparse.csr_matrix(data.y[:, list(parents)])], format="csr")
    signs = 2 * data.y[:, label] - 1
    problem = liblinear.problem(signs, inputs, bias=1)
    parameters = liblinear.parameter(f"-s {solver} -B 1 -c 1 -q")
    liblinear.liblinear.set_print_string_function(parameters.print_func)
    start = perf_counter()
    fitted = liblinear.liblinear.train(problem, parameters)
    seconds = perf_counter() - start
    model = liblinear.toPyModel(fitted)
    weights, intercept = model.get_decfun(model.get_labels().index(1))
    losses = np.maximum(0, 1 - signs * (inputs @ np.array(weights) + intercept))
    return seconds, float((np.dot(weights, weights) + intercept**2) / 2 + losses @ losses)


def liblinear_chain(data: Data) -> tuple[float, float]:
    """Seconds and summed objective for a chain, by the faster solver, best of three runs."""

    def chain(solver: int) -> tuple[float, float]:
        links = [liblinear_link(data, label, range(label), solver) for label in varying_labels(data)]
        return sum(link[0] for link in links), sum(link[1] for link in links)

    return min(chain(solver) for solver in (1, 2) for _ in range(3))


def liblinear_mean_link(data: Data) -> float:
    """Mean seconds for a link with a random label and random parents, by the faster solver."""
    random = np.random.default_rng(0)
    labels, count = varying_labels(data), data.y.shape[1]
    links = []
    # Every label is drawn equally often, since their times differ a hundredfold.
    for label in labels * -(-SAMPLED_LINKS // len(labels)):
        others = random.permutation([other for other in range(count) if other != label])
        links.append((label, others[: random.integers(count)].tolist()))
    totals = (sum(liblinear_link(data, *link, solver)[0] for link in links) for solver in (1, 2))
    return min(totals) / len(links)


def glmnet_chain(data: Data) -> float:
    with TemporaryDirectory() as folder:
        x, y = Path(folder, "x.mtx"), Path(folder, "y.mtx")
        io.mmwrite(x, data.x, symmetry="general")
        io.mmwrite(y, sparse.coo_matrix(data.y), symmetry="general")
        storage = "sparse" if data.is_sparse else "dense"
        script = Path(__file__).with_name("glmnet.R")
        return float(subprocess.check_output(["Rscript", script, x, y, storage]))


def sklearn_predictions(data: Data) -> tuple[float, float]:
    """Seconds to predict all rows, and to predict one row."""
    x = data.x if data.is_sparse else data.x.toarray()
    with warnings.catch_warnings(action="ignore"):
        chain = ClassifierChain(LinearSVC()).fit(x, data.y[:, varying_labels(data)])
    row = x[:1]
    return best_seconds(lambda: chain.predict(x)), best_seconds(lambda: chain.predict(row))


def is_mostly_zero(x: NDArray[np.float64]) -> bool:
    return bool(4 * np.count_nonzero(x) < x.size)


def extra_trees(x: NDArray[np.float64]) -> ExtraTreesRegressor:
    """With the default settings of this crate's `ExtraTrees`."""
    features = "sqrt" if is_mostly_zero(x) else 1 / 3
    return ExtraTreesRegressor(200, max_features=features, min_samples_leaf=2, random_state=0)


def sklearn_forest(data: Data) -> float:
    """Seconds to fit, from dense or from sparse storage, whichever is faster."""
    dense = data.x.toarray()
    stored = [np.asfortranarray(dense, dtype=np.float32)]
    if data.is_sparse:
        stored.append(data.x.tocsc())
    return min(best_seconds(partial(extra_trees(dense).fit, x, data.y)) for x in stored)
