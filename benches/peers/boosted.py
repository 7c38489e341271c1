"""LightGBM, at the settings that the `side` benchmark gives `BoostedTrees`, and at its defaults."""

from functools import partial
from time import perf_counter

import lightgbm
import numpy as np

from ours import Data
from rivals import best_seconds

TREES = 100
SETTINGS = {
    "objective": "binary",
    "learning_rate": 0.08,
    "num_leaves": 15,
    "min_data_in_leaf": 10,
    "lambda_l2": 3,
    "feature_fraction_bynode": 0.3,
    "max_bin": 255,
    "num_threads": 1,
    "verbose": -1,
}


def lightgbm_fit(data: Data) -> tuple[float, float]:
    """Seconds to fit every label in the faster histogram layout, and the Brier score of every fifth row."""
    x, held_out = data.x.toarray(), np.arange(len(data.y)) % 5 == 0
    train, labels = x[~held_out], data.y[~held_out]

    def fit(layout: str) -> list[lightgbm.Booster]:
        settings = {**SETTINGS, layout: True}
        # The features are binned once for all labels, as ours are.
        binned = lightgbm.Dataset(train, labels[:, 0], params=settings).construct()
        return [lightgbm.train(settings, binned.set_label(label), TREES) for label in labels.T.copy()]

    seconds = min(best_seconds(partial(fit, layout)) for layout in ("force_row_wise", "force_col_wise"))
    risks = np.column_stack([np.asarray(model.predict(x[held_out])) for model in fit("force_row_wise")])
    return seconds, float(np.mean((risks - data.y[held_out]) ** 2))


def lightgbm_untuned(data: Data) -> dict[str, float]:
    """The seconds to fit each label at the defaults, and to predict all rows and one row."""
    x, settings = data.x.toarray(), {"objective": "binary", "num_threads": 1, "verbose": -1}

    def fit() -> list[lightgbm.Booster]:
        binned = lightgbm.Dataset(x, data.y[:, 0], params=settings).construct()
        return [lightgbm.train(settings, binned.set_label(label)) for label in data.y.T.copy()]

    start = perf_counter()
    models = fit()
    seconds = perf_counter() - start
    return {
        "seconds": seconds,
        "batch_seconds": best_seconds(lambda: [model.predict(x, num_threads=1) for model in models]),
        "row_seconds": best_seconds(lambda: [model.predict(x[:1], num_threads=1) for model in models]),
    }
