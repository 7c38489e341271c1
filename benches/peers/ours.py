"""This crate's side of the comparison, through the `side` benchmark."""

import json
import os
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import io, sparse

ROOT = Path(__file__).resolve().parents[2]
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")).resolve()


@dataclass(frozen=True)
class Data:
    """A data set as this crate reads it, so that both sides see the same numbers."""

    path: Path
    x: sparse.csr_matrix
    y: NDArray[np.float64]
    is_sparse: bool


@cache
def build(*arguments: str) -> str:
    command = ["cargo", *arguments, "--target-dir", str(TARGET), "--message-format=json-render-diagnostics"]
    built = subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True)
    messages = [json.loads(line) for line in built.stdout.splitlines()]
    return str([message["executable"] for message in messages if message.get("executable")][-1])


def bench(name: str, *options: str) -> str:
    return build("bench", "--bench", name, "--no-run", *options)


def example(name: str) -> str:
    return build("build", "--release", "--example", name)


def run(path: Path, work: str, *options: str) -> dict[str, Any]:
    command = [bench("side"), str(path), work, *options]
    result: dict[str, Any] = json.loads(subprocess.check_output(command))
    return result


def load(path: Path, *options: str) -> Data:
    with TemporaryDirectory() as folder:
        is_sparse = run(path, "export", "--folder", folder, *options)["sparse"]
        x = sparse.csr_matrix(io.mmread(Path(folder, "x.mtx")))
        y = io.mmread(Path(folder, "y.mtx")).toarray()
    return Data(path, x, y, is_sparse)
