"""What an instrumented binary runs: our workloads for the hot paths, and our tests for breadth."""

from collections.abc import Iterable
from pathlib import Path

from ..compare import workloads
from .tools import ROOT

TEST_FOLDERS = sorted((ROOT / "tests/programs").glob("*/"))


def train(binary: Path, folders: Iterable[Path]) -> None:
    for folder in folders:
        for workload in workloads.find(folder):
            # With tier 2 on, the hottest code never reaches the eval loop. With it off, the JIT
            # would count as cold.
            for mode in ("off", "on"):
                workload.time([str(binary), f"--tier2={mode}"])
