"""Laying out a linked binary's code by how it runs."""

from pathlib import Path

from .tools import BOLT, MERGE_FDATA, run
from .training import train

FLAGS = [
    "--reorder-blocks=ext-tsp",
    "--reorder-functions=cdsort",
    "--split-functions",
    "--split-all-cold",
    # Blocks that run, but seldom, go in a third, warm part, so that the eval loop's hot part fits
    # 32 KiB.
    "--split-strategy=cdsplit",
    # Otherwise the new code is padded to a multiple of 2 MiB.
    "--no-huge-pages",
    # These rewrite code rather than move it, and have changed CPython's behaviour.
    "--peepholes=none",
    "--icf=none",
]


def collect_profile(binary: Path, work: Path) -> Path:
    counts = work / "bolt-counts"
    instrumented = work / "bolt-instrumented"
    profile = work / "minipy.fdata"
    counts.mkdir()
    # Instrumenting, unlike sampling, needs no hardware counters.
    file_per_process = [
        f"--instrumentation-file={counts / 'process'}",
        "--instrumentation-file-append-pid",
    ]
    run(BOLT, binary, "--instrument", *file_per_process, "-o", instrumented)
    train(instrumented)
    run(MERGE_FDATA, *counts.iterdir(), "-o", profile)
    return profile


def lay_out(binary: Path, profile: Path, work: Path) -> Path:
    laid_out = work / "minipy"
    run(BOLT, binary, f"--data={profile}", *FLAGS, "-o", laid_out)
    return laid_out
