"""The peers on raw text, from CSV files with the columns `text` and `tags`. Bars part the tags."""

import csv
import re
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import fasttext
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import Pipeline, make_pipeline, make_union
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC

from rivals import best_seconds

# Close to Unicode's word boundaries, on English text.
WORD = r"\w+(?:['.]\w+|(?<=\d),\d\w*)*|[^\w\s]"


def read(path: Path) -> tuple[list[str], list[list[str]]]:
    with path.open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    return [row["text"] for row in rows], [re.findall(r"[^|]+", row["tags"]) for row in rows]


def sklearn_model(characters: bool, c: float = 1.0, class_weight: str | None = None) -> Pipeline:
    """TF-IDF, and an SVM for each label."""
    kinds: list[dict[str, object]] = [{"token_pattern": WORD}]
    if characters:
        kinds.append({"analyzer": "char_wb", "ngram_range": (2, 5)})
    terms = make_union(*(TfidfVectorizer(min_df=2, sublinear_tf=True, **kind) for kind in kinds))
    return make_pipeline(terms, OneVsRestClassifier(LinearSVC(C=c, dual=True, class_weight=class_weight)))


def sklearn_fit(path: Path, characters: bool) -> tuple[float, int]:
    """The seconds to vectorise and to fit, and the number of terms."""
    texts, tags = read(path)
    labels = MultiLabelBinarizer().fit_transform(tags)
    model = sklearn_model(characters)
    return best_seconds(lambda: model.fit(texts, labels)), len(model[0].get_feature_names_out())


def words(text: str) -> str:
    return " ".join(re.findall(WORD, text.lower()))


def fasttext_model(texts: list[str], tags: list[list[str]], **settings: float) -> Any:
    marks = (" ".join(f"__label__{tag}" for tag in row) for row in tags)
    with TemporaryDirectory() as folder:
        file = Path(folder, "train.txt")
        lines = (f"{mark} {words(text)}\n" for mark, text in zip(marks, texts, strict=True))
        file.write_text("".join(lines), encoding="utf-8")
        # Training is never timed. On one thread, it can end in NaN.
        return fasttext.train_supervised(str(file), loss="ova", thread=12, verbose=0, **settings)


def fasttext_tag(train: Path, test: Path) -> float:
    """The seconds per string for its top three tags, without the time to split off its punctuation."""
    model = fasttext_model(*read(train))
    strings = [words(text) for text in read(test)[0]]
    return best_seconds(lambda: [model.predict(string, k=3) for string in strings]) / len(strings)
