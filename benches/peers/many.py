"""`many-labels` beside omikuji, and a fit in two shares beside a whole one."""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix

import ours
import topics
from label_trees import Ranking

# Training rows, features and labels.
GENERATED = {"topics-4000": (20_000, 30_000, 4_000), "topics-30000": (100_000, 100_000, 30_000)}
GENERATED_TEST_ROWS = 5_000
PECOS_PYTHON = ours.TARGET / "peers/pecos/bin/python"
METRICS = {"P@1": ("precision", 1), "P@3": ("precision", 3), "nDCG@5": ("ndcg", 5), "R@5": ("recall", 5)}


@dataclass(frozen=True)
class Process:
    seconds: float
    cpu_seconds: float
    mebibytes: float
    output: str


@dataclass(frozen=True)
class Fit:
    seconds: float
    mebibytes: float
    megabytes: float
    scores: list[float]


def measure(*command: str | Path) -> Process:
    """GNU time reads the peak, since a child of this process would start with its memory."""
    with TemporaryDirectory() as folder:
        report, start = Path(folder, "time"), time.perf_counter()
        timed = ["time", "--format", "%U %S %M", "--output", report, *command]
        done = subprocess.run(timed, capture_output=True, text=True)
        if done.returncode:
            sys.exit(done.stderr)
        user, system, kibibytes = map(float, report.read_text().split())
    return Process(time.perf_counter() - start, user + system, kibibytes / 1024, done.stdout)


def split(path: Path, folder: Path) -> tuple[Path, Path]:
    """Writes the training and test rows. Of a file, every fifth row is held out."""
    if path.stem in GENERATED:
        rows, features, labels = GENERATED[path.stem]
        x, y = topics.generate(rows + GENERATED_TEST_ROWS, features, labels)
        is_test = np.arange(x.shape[0]) >= rows
    else:
        data = ours.load(path)
        x, y = data.x, csr_matrix(data.y)
        is_test = np.arange(x.shape[0]) % 5 == 0
    train, test = folder / "train.txt", folder / "test.txt"
    topics.write(train, x[~is_test], y[~is_test])
    topics.write(test, x[is_test], y[is_test])
    return train, test


def train(file: Path, method: str, *options: str | Path) -> Process:
    return measure(ours.example("train"), file, "--method", method, "--threads", "1", *options)


def run_peer(peer: str, file: Path, test: Path, model: Path) -> tuple[Process, list[Ranking]]:
    """The process that fitted `model`, and its best labels for each test row, with their scores."""
    python = PECOS_PYTHON if peer == "pecos" else sys.executable
    script, rankings = Path(__file__).with_name("label_trees.py"), model.with_suffix(".json")
    fit = measure(python, script, peer, "fit", file, model)
    measure(python, script, peer, "rank", model, test, rankings)
    return fit, json.loads(rankings.read_text())


def labels_of(rankings: list[Ranking]) -> list[list[int]]:
    return [[label for label, _ in ranking] for ranking in rankings]


def true_labels(file: Path) -> list[set[int]]:
    lists = (line.split(" ")[0] for line in file.read_text().splitlines()[1:])
    return [{int(label) for label in labels.split(",") if label} for labels in lists]


def scores(rankings: list[list[int]], truth: list[set[int]]) -> list[float]:
    def of_row(ranking: list[int], labels: set[int], kind: str, k: int) -> float:
        hits = np.array([label in labels for label in ranking[:k]])
        gains = 1 / np.log2(np.arange(k) + 2)
        if not hits.any():
            return 0.0
        if kind == "ndcg":
            return float(gains[: len(hits)] @ hits / gains[: len(labels)].sum())
        return float(hits.sum() / (k if kind == "precision" else len(labels)))

    rows = list(zip(rankings, truth, strict=True))
    return [float(np.mean([of_row(*row, *metric) for row in rows])) for metric in METRICS.values()]


def fits(path: Path) -> tuple[Fit, Fit]:
    """omikuji's fit and ours. Each is a process that reads the file, fits and saves."""
    with TemporaryDirectory() as name:
        folder = Path(name)
        (file, test), trees, model = split(path, folder), folder / "trees", folder / "model"
        truth, (peer, rankings) = true_labels(test), run_peer("omikuji", file, test, trees)
        peer_scores = scores(labels_of(rankings), truth)
        peer_bytes = sum(part.stat().st_size for part in trees.iterdir())

        own = train(file, "many-labels", "--save", model)
        ranked = measure(ours.example("predict"), model, test, "--top", "5", "--json")
        result: dict[str, Any] = json.loads(ranked.output)
        own_scores = scores([list(map(int, top)) for top in result["top"]], truth)
        return (
            Fit(peer.seconds, peer.mebibytes, peer_bytes / 1e6, peer_scores),
            Fit(own.seconds, max(own.mebibytes, ranked.mebibytes), os.path.getsize(model) / 1e6, own_scores),
        )


def shares(path: Path, method: str) -> tuple[float, float, bool]:
    """The CPU time of a whole fit, that of two shares and their join, and whether the files are equal."""
    with TemporaryDirectory() as name:
        folder = Path(name)
        file, whole, joined = split(path, folder)[0], folder / "whole", folder / "joined"
        parts = [folder / "0", folder / "1"]

        def in_shares() -> float:
            runs = [train(file, method, "--shard", f"{part.name}/2", "--save", part) for part in parts]
            runs.append(measure(ours.example("join"), *parts, "--save", joined))
            return sum(run.cpu_seconds for run in runs)

        # In turns, so that a slow spell of the machine does not fall on one side.
        turns = [(train(file, method, "--save", whole).cpu_seconds, in_shares()) for _ in range(5)]
        one, two = map(min, zip(*turns, strict=True))
        return one, two, whole.read_bytes() == joined.read_bytes()
