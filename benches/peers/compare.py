"""Times this crate and its peers on one thread, or compares their scores, and prints Markdown."""

import argparse
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory

import accuracy
import boosted
import dense
import encoders
import many
import many_tags
import ours
import plot
import rivals
import text
import text_accuracy


@dataclass(frozen=True)
class Timing:
    peer: float
    own: float
    note: str = ""

    @property
    def ratio(self) -> float:
        return self.peer / self.own


def search(path: Path) -> Timing:
    links = ours.run(path, "count")["links"]
    peer = links * rivals.liblinear_mean_link(ours.load(path))
    return Timing(peer, ours.run(path, "cc-dp")["seconds"], f"{links:,} links")


def threads(path: Path) -> Timing:
    # In turns, so that a slow spell of the machine does not fall on one side.
    runs = [ours.run(path, "cc-dp", "--threads", count) for count in "121212"]
    one, two = (min(run["seconds"] for run in runs[side::2]) for side in (0, 1))
    same = "the same" if len({run["objective"] for run in runs}) == 1 else "ANOTHER"
    return Timing(one, two, f"{same} model")


def chain(path: Path) -> Timing:
    seconds, objective = rivals.liblinear_chain(ours.load(path))
    own = ours.run(path, "cc")
    verdict = "" if own["objective"] <= objective else ", OURS IS HIGHER"
    note = f"objective {own['objective']:.3f} against {objective:.3f}{verdict}"
    return Timing(seconds, own["seconds"], note)


def net(path: Path) -> Timing:
    top_ten = ("--top-labels", "10")
    peer = rivals.glmnet_chain(ours.load(path, *top_ten))
    return Timing(peer, ours.run(path, "ccnet", *top_ten)["seconds"])


def forest(path: Path) -> Timing:
    return Timing(rivals.sklearn_forest(ours.load(path)), ours.run(path, "forest")["seconds"])


def boosting(path: Path) -> Timing:
    options = ("--labels", "y_*") if path.suffix == ".csv" else ()
    seconds, brier = boosted.lightgbm_fit(ours.load(path, *options))
    own = ours.run(path, "boosted", *options)
    return Timing(seconds, own["seconds"], f"Brier score {own['brier']:.4f} against {brier:.4f}")


@cache
def predictions(path: Path) -> tuple[Timing, Timing]:
    batch, row = rivals.sklearn_predictions(ours.load(path))
    own = ours.run(path, "predict")
    return Timing(batch, own["batch_seconds"]), Timing(row, own["row_seconds"])


@cache
def auto_times(path: Path) -> dict[str, Timing]:
    with TemporaryDirectory() as folder:
        if path.stem == "embeddings":
            path = Path(folder, "embeddings.csv")
            dense.write_embeddings(path)
        options = ("--labels", "y_*") if path.suffix == ".csv" else ()
        peer = boosted.lightgbm_untuned(ours.load(path, *options))
        own = ours.run(path, "auto-times", *options)
    return {what: Timing(seconds, own[what]) for what, seconds in peer.items()}


def auto(path: Path, what: str) -> Timing:
    return auto_times(path)[what]


def text_fit(path: Path, work: str) -> Timing:
    seconds, terms = text.sklearn_fit(path, work == "characters")
    own = ours.run(path, work)
    return Timing(seconds, own["seconds"], f"{own['terms']:,} terms against {terms:,}")


def tag(path: Path) -> Timing:
    test = path.with_name(path.name.replace("-train", "-test"))
    return Timing(text.fasttext_tag(path, test), ours.run(path, "tag", "--strings", str(test))["seconds"])


def dense_chain(path: Path) -> Timing:
    peer, own = dense.fits(single=path.stem == "dense-f32")
    return Timing(peer.seconds, own.seconds, f"objective {own.objective:.1f} against {peer.objective:.1f}")


def many_labels(path: Path) -> Timing:
    peer, own = many.fits(path)
    scores = zip(many.METRICS, own.scores, peer.scores, strict=True)
    notes = [f"{name} {found:.3f} against {rival:.3f}" for name, found, rival in scores]
    notes.append(f"{own.mebibytes:.0f} MiB against {peer.mebibytes:.0f}")
    notes.append(f"a file of {own.megabytes:.1f} MB against {peer.megabytes:.1f}")
    return Timing(peer.seconds, own.seconds, ", ".join(notes))


def tags_of_text(path: Path, peer: str) -> Timing:
    test = path.with_name(path.name.replace("-train", "-test"))
    rival, own = many_tags.peer_fit(path, test, peer), many_tags.own_fit(path, test)
    notes = [
        f"nDCG@5 {own.ndcg:.3f} against {rival.ndcg:.3f}",
        f"Micro-F1 {own.micro_f1:.3f} against {rival.micro_f1:.3f}",
        f"{own.mebibytes:.0f} MiB against {rival.mebibytes:.0f}",
    ]
    return Timing(rival.seconds, own.seconds, ", ".join(notes))


def encoding(path: Path) -> Timing:
    texts = text.read(path)[0][:ENCODED_TEXTS]
    return Timing(*encoders.seconds(texts), f"{len(texts)} texts")


def shares(path: Path, method: str) -> Timing:
    whole, parts, is_same = many.shares(path, method)
    note = f"{parts / whole:.2f} times the CPU time, {'the same' if is_same else 'ANOTHER'} model"
    return Timing(whole, parts, note)


@dataclass(frozen=True)
class Work:
    title: str
    peer: str
    data: str
    measure: Callable[[Path], Timing]
    ending: str = ".arff"


SVM_DATA = "yeast,scene,slashdot,medical,enron"
PREDICTION_DATA = "yeast,medical,bibtex"
AUTO_DATA = "thyroid-train.csv,yeast,embeddings"
GENERATED = {"dense-f32", "dense-f64", "embeddings", *many.GENERATED}
TEXT_DATA, TEXT = "goemotions,reuters90", "-train.csv"
TAG_DATA = "cooking,tib"
ENCODED_TEXTS = 500
WORKS = {
    "cc-dp": Work("CC-DP fit", "LIBLINEAR", SVM_DATA, search),
    "cc": Work("CC fit", "LIBLINEAR", SVM_DATA, chain),
    "ccnet": Work("CCnet fit, top ten labels", "glmnet", "yeast,scene,medical,enron,bibtex", net),
    "dense": Work("`pcc` fit", "scikit-learn", "dense-f32,dense-f64", dense_chain),
    "many-labels": Work("`many-labels` fit", "omikuji", "topics-4000,bibtex,delicious", many_labels),
    "bonsai": Work("`many-labels` on text", "Bonsai", TAG_DATA, partial(tags_of_text, peer="bonsai"), TEXT),
    "pecos": Work("`many-labels` on text", "PECOS", TAG_DATA, partial(tags_of_text, peer="pecos"), TEXT),
    "forest": Work("Forest fit", "scikit-learn", "scene,enron", forest),
    "boosted": Work("Boosted trees fit", "LightGBM", "thyroid-train.csv,scene,enron", boosting),
    "auto": Work("`auto` fit", "LightGBM", AUTO_DATA, partial(auto, what="seconds")),
    "auto-batch": Work("`auto`, a batch", "LightGBM", AUTO_DATA, partial(auto, what="batch_seconds")),
    "auto-row": Work("`auto`, one row", "LightGBM", AUTO_DATA, partial(auto, what="row_seconds")),
    "batch": Work("Predict a batch", "scikit-learn", PREDICTION_DATA, lambda path: predictions(path)[0]),
    "row": Work("Predict one row", "scikit-learn", PREDICTION_DATA, lambda path: predictions(path)[1]),
    "words": Work("Text fit, words", "scikit-learn", TEXT_DATA, partial(text_fit, work="words"), TEXT),
    "characters": Work(
        "Text fit, with characters", "scikit-learn", TEXT_DATA, partial(text_fit, work="characters"), TEXT
    ),
    "tag": Work("Tag a string", "fastText", "goemotions", tag, TEXT),
    "encode": Work("Encode texts", "ONNX Runtime", TEXT_DATA, encoding, TEXT),
    "threads": Work("CC-DP fit, two threads", "one thread", SVM_DATA, threads),
    "shares": Work(
        "`many-labels` in two shares",
        "one fit",
        "topics-4000,bibtex,delicious",
        partial(shares, method="many-labels"),
    ),
    "cc-shares": Work("CC in two shares", "one fit", "bibtex", partial(shares, method="cc")),
}


def duration(seconds: float) -> str:
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{seconds * scale:.3g} {unit}"


def times(ratio: float) -> str:
    return f"{ratio:.1f}x" if ratio < 100 else f"{ratio:,.0f}x"


def files(folder: Path, names: str, was_chosen: bool, ending: str = ".arff") -> list[Path]:
    """The named data sets. A folder with none of the usual ones is timed on all that it has."""
    wanted = [folder / (name if name.endswith(".csv") else name + ending) for name in names.split(",")]
    found = [path for path in wanted if path.exists() or path.stem in GENERATED]
    if not found and not was_chosen:
        return sorted(folder.glob(f"*{ending}"))
    for path in sorted(set(wanted) - set(found)):
        print(f"not found: {path}", file=sys.stderr)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a folder of ARFF files, and CSV files of text")
    parser.add_argument("--work", default=",".join(WORKS), help="any of %(default)s")
    parser.add_argument("--data", help="file names without their ending, for every kind of work")
    parser.add_argument("--plot", type=Path, help="draw the fits' ratios in this SVG file")
    parser.add_argument(
        "--accuracy",
        nargs="?",
        const="tables",
        choices=("tables", "text"),
        help="score `auto` and its peers instead, by default on tables",
    )
    options = parser.parse_args()
    if options.accuracy == "tables":
        accuracy.print_tables(files(options.folder, options.data or accuracy.DATA, bool(options.data)))
        return
    if options.accuracy == "text":
        text_accuracy.print_table(files(options.folder, options.data or TEXT_DATA, bool(options.data), TEXT))
        return
    if unknown := set(options.work.split(",")) - set(WORKS):
        parser.error(f"unknown work: {', '.join(sorted(unknown))}")

    summary = ["| Work | Peer | Data | Geometric mean | Worst |", "|---|---|---|---|---|"]
    print("| Work | Data | Peer | Ours | Ratio | |\n|---|---|---|---|---|---|")
    panels = {}
    for work in (WORKS[name] for name in options.work.split(",")):
        ratios = {}
        is_generated = work.measure is dense_chain
        names = work.data if is_generated else options.data or work.data
        for path in files(options.folder, names, bool(options.data), work.ending):
            timing, name = work.measure(path), path.name.removesuffix(work.ending)
            ratios[name] = timing.ratio
            cells = [duration(timing.peer), duration(timing.own), times(timing.ratio), timing.note]
            print(f"| {work.title} | {name} | {' | '.join(cells)} |", flush=True)
        if not ratios:
            continue
        cells = [", ".join(ratios), times(geometric_mean(ratios.values())), times(min(ratios.values()))]
        summary.append(f"| {work.title} | {work.peer} | {' | '.join(cells)} |")
        if work.peer in ("LIBLINEAR", "glmnet"):
            panels[f"{work.title.split(',')[0]} against {work.peer}"] = ratios
    if len(summary) == 2:
        parser.error(f"no data set found in {options.folder}")
    print("", *summary, sep="\n")
    if options.plot and panels:
        plot.draw(panels, options.plot)


if __name__ == "__main__":
    main()
