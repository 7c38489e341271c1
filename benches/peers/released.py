"""The predictions of `auto_f1` in release 0.1.0 and in the work tree, through the `serve` benchmark."""

import json
import shutil
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ours import ROOT, TARGET, bench

RELEASE = "c766c05"
BENCH_ENTRY = '\n[[bench]]\nname = "serve"\nharness = false\n\n[workspace]\n'


@dataclass(frozen=True)
class Serving:
    """The held-out Example-F1, and the seconds per row, one at a time and in a batch."""

    f1: float
    row_seconds: float
    batch_seconds: float


@cache
def released_program() -> str:
    package = TARGET / "serve" / RELEASE
    package.mkdir(parents=True, exist_ok=True)
    archive = subprocess.check_output(["git", "archive", RELEASE], cwd=ROOT)
    subprocess.run(["tar", "--extract", "-C", str(package)], input=archive, check=True)
    # With the same lock file, both sides have the same dependencies.
    for file in ("Cargo.lock", "benches/serve.rs"):
        shutil.copy2(ROOT / file, package / file)
    with (package / "Cargo.toml").open("a", encoding="utf-8") as manifest:
        manifest.write(BENCH_ENTRY)
    # The work tree's build may write to the same path.
    return str(shutil.copy(bench("serve", package), package / "serve"))


def serve(path: Path) -> tuple[Serving, Serving]:
    """The release's figures and the work tree's on an ARFF file, each with a model of its own."""
    programs = (released_program(), bench("serve"))
    released, current = (Serving(**json.loads(subprocess.check_output([it, str(path)]))) for it in programs)
    return released, current
