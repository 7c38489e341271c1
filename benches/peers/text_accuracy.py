"""The scores of `auto`, scikit-learn and fastText on the test files of raw text, as Markdown."""

import json
import subprocess
import warnings
from collections.abc import Callable, Iterable
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
from sklearn.metrics import f1_score, precision_recall_curve
from sklearn.preprocessing import MultiLabelBinarizer

import ours
import text
from accuracy import Matrix, figure
from many_tags import READING

# From the training texts, their labels and the test texts, to the scores of the labels.
Scorer = Callable[[list[str], Matrix, list[str]], Matrix]

AVERAGES = ("micro", "macro")
LEAST_ROWS_FOR_OWN_THRESHOLD = 20


def sklearn_scores(texts: list[str], y: Matrix, test: list[str], c: float, weights: str | None) -> Matrix:
    model = text.sklearn_model(characters=True, c=c, class_weight=weights).fit(texts, y)
    # A label without a training row would score 0, as if it were on the margin.
    return np.where(y.any(axis=0), model.decision_function(test), -9.0)


def fasttext_scores(texts: list[str], y: Matrix, test: list[str], epoch: int, grams: int) -> Matrix:
    tags = [[str(label) for label in np.flatnonzero(row)] for row in y]
    model = text.fasttext_model(texts, tags, epoch=epoch, wordNgrams=grams, lr=0.5, dim=50, bucket=500_000)
    scores = np.zeros((len(test), y.shape[1]))
    for row, string in zip(scores, test, strict=True):
        names, probabilities = model.predict(text.words(string), k=-1)
        row[[int(name.removeprefix("__label__")) for name in names]] = probabilities
    return scores


PEERS: dict[str, list[Scorer]] = {
    "scikit-learn": [
        partial(sklearn_scores, c=c, weights=w) for c, w in product((0.1, 0.5), (None, "balanced"))
    ],
    "fastText": [partial(fasttext_scores, epoch=n, grams=g) for n, g in product((5, 25, 100), (1, 2))],
}


def best_threshold(y: Matrix, scores: Matrix) -> float:
    precision, recall, thresholds = precision_recall_curve(y.ravel(), scores.ravel())
    f1 = precision * recall / np.maximum(precision + recall, 1e-12)
    return float(thresholds[np.argmax(f1[:-1])])


def tuned_thresholds(y: Matrix, scores: Matrix, average: str) -> Matrix:
    thresholds = np.full(y.shape[1], best_threshold(y, scores))
    if average == "macro":
        # Rare labels share the threshold that is best for Macro-F1, which is at most that for Micro-F1.
        true_scores = scores[y > 0]
        cuts = np.quantile(true_scores[true_scores <= thresholds[0]], np.linspace(0, 1, 40))
        thresholds[:] = max(
            cuts, key=lambda cut: f1_score(y, scores >= cut, average=average, zero_division=0)
        )
        for label in np.flatnonzero(y.sum(axis=0) >= LEAST_ROWS_FOR_OWN_THRESHOLD):
            thresholds[label] = best_threshold(y[:, label], scores[:, label])
    return thresholds


def peer_scores(settings: list[Scorer], train: Path, test: Path) -> list[float]:
    """Each of the AVERAGES of F1. Every fifth training row chooses the settings and the thresholds."""
    (texts, tags), (test_texts, test_tags) = text.read(train), text.read(test)
    binarizer = MultiLabelBinarizer().fit(tags + test_tags)
    y, truth = binarizer.transform(tags), binarizer.transform(test_tags)
    rest = [row for row in range(len(texts)) if row % 5]
    trials = [scorer([texts[row] for row in rest], y[rest], texts[::5]) for scorer in settings]
    refits: dict[int, Matrix] = {}
    scores = []
    for average in AVERAGES:
        f1 = partial(f1_score, average=average, zero_division=0)
        thresholds = [tuned_thresholds(y[::5], trial, average) for trial in trials]
        best = int(np.argmax([f1(y[::5], it >= cut) for it, cut in zip(trials, thresholds, strict=True)]))
        if best not in refits:
            refits[best] = settings[best](texts, y, test_texts)
        scores.append(float(f1(truth, refits[best] >= thresholds[best])))
    return scores


def own_score(train: Path, test: Path, metric: str) -> float:
    command = [ours.example("evaluate"), str(train), "--test", str(test), *READING]
    command += ["--method", "auto", "--metric", metric, "--zero-division", "zero", "--json"]
    return float(json.loads(subprocess.check_output(command))["methods"][0][metric])


def print_table(paths: Iterable[Path]) -> None:
    print(f"\n| Data | Metric | `auto` | {' | '.join(PEERS)} |\n{'|---' * (len(PEERS) + 3)}|")
    for train in paths:
        test = train.with_name(train.name.replace("-train", "-test"))
        with warnings.catch_warnings(action="ignore"):
            theirs = [peer_scores(settings, train, test) for settings in PEERS.values()]
        for at, average in enumerate(AVERAGES):
            scores = [own_score(train, test, f"{average}_f1"), *(pair[at] for pair in theirs)]
            cells = " | ".join(figure(score, max(scores)) for score in scores)
            print(f"| {train.name.removesuffix('-train.csv')} | {average}_f1 | {cells} |", flush=True)
