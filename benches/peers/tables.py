"""Has pandas write public tables as Parquet and xlsx, checks that each copy gives the model of its CSV file,
and times the reading.

Usage: tables.py DATA_FOLDER EXAMPLES_FOLDER [--time]
"""

import argparse
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

RUNS = 9


@dataclass(frozen=True)
class Source:
    file: str
    id_column: str
    reading: list[str]
    fitting: list[str]


SOURCES = [
    Source(
        "infarction.csv", "patient", ["--label-count", "-12"], ["--impute", "median", "--method", "br-logit"]
    ),
    Source("goemotions-train.csv", "id", ["--text", "text", "--tags", "tags"], ["--method", "many-labels"]),
]


def write(frame: pd.DataFrame, file: Path) -> Path:
    if file.suffix == ".parquet":
        frame.to_parquet(file)
    elif file.suffix == ".xlsx":
        frame.to_excel(file, index=False)
    else:
        frame.to_csv(file, index=False)
    return file


def model_of(file: Path, source: Source, examples: Path, scratch: Path) -> bytes:
    model = scratch / "model"
    command = [examples / "train", file, *source.reading, *source.fitting, "--save", model]
    subprocess.run([str(word) for word in command], check=True, capture_output=True)
    return model.read_bytes()


def tenfold(frame: pd.DataFrame, id_column: str) -> pd.DataFrame:
    copies = [frame.assign(**{id_column: frame[id_column] + str(copy)}) for copy in range(10)]
    return pd.concat(copies, ignore_index=True)


def cost_of_reading(file: Path, source: Source, examples: Path) -> tuple[float, float]:
    """The seconds and the peak MiB of one run of `inspect`."""
    command = ["time", "--format=%M", examples / "inspect", file, *source.reading, "--json"]
    start = time.perf_counter()
    run = subprocess.run([str(word) for word in command], check=True, capture_output=True, text=True)
    return time.perf_counter() - start, int(run.stderr.split()[-1]) / 1024


def seconds_of_pandas(file: Path) -> float:
    read = {".csv": pd.read_csv, ".parquet": pd.read_parquet, ".xlsx": pd.read_excel}[file.suffix]
    start = time.perf_counter()
    read(file)
    return time.perf_counter() - start


def print_times(frame: pd.DataFrame, source: Source, examples: Path, scratch: Path) -> None:
    larger = tenfold(frame, source.id_column)
    files = [write(frame, scratch / f"once.{form}") for form in ["csv", "parquet", "xlsx"]]
    files += [write(larger, scratch / f"tenfold.{form}") for form in ["csv", "parquet"]]
    # The files take turns, so that a slow moment of the machine is shared.
    runs = [[cost_of_reading(file, source, examples) for file in files] for _ in range(RUNS)]
    for file, costs in zip(files, zip(*runs, strict=True), strict=True):
        seconds, megabytes = min(costs)
        peer = min(seconds_of_pandas(file) for _ in range(3))
        print(f"  {file.name:16}{1e3 * seconds:8.1f} ms{megabytes:7.1f} MiB   pandas {1e3 * peer:8.1f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("examples", type=Path)
    parser.add_argument("--time", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        for source in SOURCES:
            original = arguments.data / source.file
            frame = pd.read_csv(original)
            expected = model_of(original, source, arguments.examples, scratch)
            for form in ["parquet", "xlsx"]:
                copy = write(frame, scratch / f"copy.{form}")
                if model_of(copy, source, arguments.examples, scratch) != expected:
                    sys.exit(f"{source.file} gives another model as {form}")
            print(f"{source.file} gives the same model file as Parquet and as xlsx")
            if arguments.time:
                print_times(frame, source, arguments.examples, scratch)


if __name__ == "__main__":
    main()
