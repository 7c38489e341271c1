"""omikuji at its defaults, as a process of its own, which is timed and may log as it likes.

label_trees.py fit TRAINING_FILE MODEL
label_trees.py rank MODEL TEST_FILE OUTPUT
"""

import json
import sys
from pathlib import Path

import omikuji

TOP = 5


def fit(file: str, model: str) -> None:
    omikuji.Model.train_on_data(file, n_threads=1).save(model)


def rank(model: str, file: str, output: str) -> None:
    trees, rankings = omikuji.Model.load(model), []
    for line in Path(file).read_text().splitlines()[1:]:
        pairs = (word.split(":") for word in line.split() if ":" in word)
        top = trees.predict([(int(at), float(value)) for at, value in pairs], top_k=TOP)
        rankings.append([label for label, _ in top])
    Path(output).write_text(json.dumps(rankings))


if __name__ == "__main__":
    if sys.argv[1] == "fit":
        fit(*sys.argv[2:])
    else:
        rank(*sys.argv[2:])
