"""Laying out a linked binary's code by how it runs."""

from pathlib import Path
from typing import NamedTuple

from ..compare.workloads import OUR_FOLDERS
from .tools import BOLT, MERGE_FDATA, run
from .training import train

# Rust and mimalloc. Other libraries have assembly that BOLT misreads, such as libffi's tables.
MOVABLE = "--funcs=_ZN.*,_R.*,_?mi_.*"
FLAGS = [
    MOVABLE,
    "--reorder-blocks=ext-tsp",
    "--split-functions",
    "--split-all-cold",
    # Blocks that run, but seldom, go in a third, warm part, which keeps the eval loop's hot part
    # small.
    "--split-strategy=cdsplit",
    # Otherwise the new code is padded to a multiple of 2 MiB.
    "--no-huge-pages",
    # These rewrite code rather than move it, and have changed CPython's behaviour.
    "--peepholes=none",
    "--icf=none",
]


class Profile(NamedTuple):
    counts: Path
    # The functions that every start runs, a line for each.
    start_up: str


def collect_profile(binary: Path, work: Path) -> Profile:
    counts = work / "bolt-counts"
    instrumented = work / "bolt-instrumented"
    merged = work / "minipy.fdata"
    counts.mkdir()
    # Instrumenting, unlike sampling, needs no hardware counters.
    options = [
        "--instrument",
        MOVABLE,
        f"--instrumentation-file={counts / 'process'}",
        "--instrumentation-file-append-pid",
    ]
    run(BOLT, binary, *options, "-o", instrumented)

    run(instrumented, "-c", "pass")
    (start,) = counts.iterdir()
    start_up = functions_in(start.read_text())

    # Each process takes seconds to write its counts, so the tests are left out.
    train(instrumented, OUR_FOLDERS)
    run(MERGE_FDATA, *counts.iterdir(), "-o", merged)
    return Profile(merged, start_up)


def functions_in(profile: str) -> str:
    """A line for each. A profile has a line for each branch, with the functions at its ends."""
    branches = map(str.split, profile.splitlines())
    names = {fields[end] for fields in branches for end in (1, 4)}
    return "".join(f"{name}\n" for name in sorted(names))


def lay_out(binary: Path, profile: Profile, work: Path) -> Path:
    laid_out = work / "minipy"
    order = work / "functions.order"
    command = [
        BOLT,
        str(binary),
        f"--data={profile.counts}",
        *FLAGS,
        "-o",
        str(laid_out),
    ]
    run(*command, "--reorder-functions=cdsort", f"--generate-function-order={order}")

    # Mapped pages count as memory, so what every start runs goes side by side.
    order.write_text(profile.start_up + order.read_text())
    run(*command, "--reorder-functions=user", f"--function-order={order}")
    return laid_out
