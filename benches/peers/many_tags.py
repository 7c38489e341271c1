"""`many-labels` from raw text, beside omikuji as Bonsai and PECOS on ready features of the same kind."""

import json
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_union
from sklearn.preprocessing import MultiLabelBinarizer, normalize

import many
import ours
import text
import topics
from label_trees import Ranking

TERMS_PER_TEXT = 128
READING = ("--id", "id", "--text", "text", "--tags", "tags")


@dataclass(frozen=True)
class Fit:
    seconds: float
    mebibytes: float
    ndcg: float
    micro_f1: float


def largest_terms(x: csr_matrix) -> csr_matrix:
    for start, end in zip(x.indptr, x.indptr[1:], strict=False):
        values = x.data[start:end]
        values[np.argsort(-values)[TERMS_PER_TEXT:]] = 0
    x.eliminate_zeros()
    return normalize(x)


def best_micro_f1(rankings: list[Ranking], truth: list[set[int]]) -> float:
    """At the threshold that is best on the test rows, which favours the peer."""
    rows = zip(rankings, truth, strict=True)
    cells = sorted((-score, label in labels) for ranking, labels in rows for label, score in ranking)
    hits = np.cumsum([is_true for _, is_true in cells])
    return float(np.max(2 * hits / (np.arange(1, len(hits) + 1) + sum(map(len, truth)))))


def peer_fit(train: Path, test: Path, peer: str) -> Fit:
    """Its time leaves out vectorising, starting and saving."""
    (texts, tags), (test_texts, test_tags) = text.read(train), text.read(test)
    terms = make_union(
        TfidfVectorizer(min_df=5, sublinear_tf=True, token_pattern=text.WORD, ngram_range=(1, 2)),
        TfidfVectorizer(min_df=5, sublinear_tf=True, analyzer="char_wb", ngram_range=(4, 4)),
    )
    binarizer = MultiLabelBinarizer(sparse_output=True)
    x, y = largest_terms(terms.fit_transform(texts)), binarizer.fit_transform(tags)
    # A tag that training lacked gets a further number, and so is a miss.
    numbers = {tag: at for at, tag in enumerate(binarizer.classes_)}
    truth = [{numbers.setdefault(tag, len(numbers)) for tag in row} for row in test_tags]
    with TemporaryDirectory() as name:
        file, rows, model = Path(name, "train.txt"), Path(name, "test.txt"), Path(name, "model")
        topics.write(file, x, y)
        topics.write(rows, largest_terms(terms.transform(test_texts)), y[[0] * len(truth)])
        process, rankings = many.run_peer(peer, file, rows, model)
        seconds = float(model.with_suffix(".seconds").read_text())
    scores = dict(zip(many.METRICS, many.scores(many.labels_of(rankings), truth), strict=True))
    return Fit(seconds, process.mebibytes, scores["nDCG@5"], best_micro_f1(rankings, truth))


def own_fit(train: Path, test: Path) -> Fit:
    """Its time is that of a process that reads the texts, fits and saves."""
    with TemporaryDirectory() as name:
        process = many.train(train, "many-labels", *READING, "--save", Path(name, "model"))
    options = ("--method", "many-labels", "--metric", "ndcg_at_5", "--json")
    scored = many.measure(ours.example("evaluate"), train, "--test", test, *READING, *options)
    scores = json.loads(scored.output)["methods"][0]
    return Fit(process.seconds, process.mebibytes, scores["ndcg_at_5"], scores["micro_f1"])
