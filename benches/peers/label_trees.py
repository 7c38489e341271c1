"""A peer with a tree of labels, as a process of its own, which is timed and may log as it likes.

label_trees.py PEER fit TRAINING_FILE MODEL
label_trees.py PEER rank MODEL TEST_FILE OUTPUT

PEER is omikuji (its defaults), bonsai (omikuji with Bonsai's settings) or pecos (XR-Linear). PECOS needs an
older numpy, so it runs in an environment of its own, and each peer is imported where it is used.
"""

import json
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING

# scipy would count towards omikuji's memory.
if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

TOP = 20
Ranking = list[tuple[int, float]]


def read(file: str) -> "tuple[csr_matrix, csr_matrix]":
    """The features and labels of a file in the Extreme Classification Repository's format."""
    from scipy.sparse import csr_matrix
    from sklearn.datasets import load_svmlight_file
    from sklearn.preprocessing import MultiLabelBinarizer

    with Path(file).open("rb") as lines:
        _, features, labels = map(int, lines.readline().split())
        x, y = load_svmlight_file(lines, n_features=features, multilabel=True, zero_based=True)
    y = MultiLabelBinarizer(classes=range(labels), sparse_output=True).fit_transform(y)
    return csr_matrix(x, dtype="float32"), csr_matrix(y, dtype="float32")


def fit_omikuji(file: str, model: str, is_bonsai: bool) -> float:
    import omikuji

    settings = omikuji.Model.default_hyper_param()
    if is_bonsai:
        settings.cluster_balanced, settings.cluster_k, settings.max_depth = False, 100, 3
    start = time.perf_counter()
    trees = omikuji.Model.train_on_data(file, settings, n_threads=1)
    seconds = time.perf_counter() - start
    trees.save(model)
    return seconds


def rank_omikuji(model: str, file: str) -> list[Ranking]:
    import omikuji

    trees = omikuji.Model.load(model)
    rows = (zip(row.indices.tolist(), row.data.tolist(), strict=True) for row in read(file)[0])
    return [trees.predict(list(cells), top_k=TOP) for cells in rows]


def fit_pecos(file: str, model: str) -> float:
    from pecos.xmc import Indexer, LabelEmbeddingFactory
    from pecos.xmc.xlinear.model import XLinearModel

    x, y = read(file)
    start = time.perf_counter()
    tree = Indexer.gen(LabelEmbeddingFactory.create(y, x, method="pifa", threads=1), threads=1)
    fitted = XLinearModel.train(x, y, C=tree, threads=1)
    seconds = time.perf_counter() - start
    fitted.save(model)
    return seconds


def rank_pecos(model: str, file: str) -> list[Ranking]:
    from pecos.xmc.xlinear.model import XLinearModel

    scores = XLinearModel.load(model).predict(read(file)[0], only_topk=TOP, threads=1)
    rows = (zip(row.indices.tolist(), row.data.tolist(), strict=True) for row in scores)
    return [sorted(cells, key=lambda cell: -cell[1]) for cells in rows]


def main(peer: str, work: str, *paths: str) -> None:
    if work == "rank":
        model, file, output = paths
        rank = rank_pecos if peer == "pecos" else rank_omikuji
        Path(output).write_text(json.dumps(rank(model, file)))
        return
    file, model = paths
    seconds = fit_pecos(file, model) if peer == "pecos" else fit_omikuji(file, model, peer == "bonsai")
    Path(f"{model}.seconds").write_text(str(seconds))


if __name__ == "__main__":
    main(*sys.argv[1:])
