"""Profile-guided compilation."""

import json
import shutil
from pathlib import Path

from ..compare.workloads import OUR_FOLDERS
from .tools import PROFDATA, ROOT, TARGET, run
from .training import TEST_FOLDERS, train

RUSTFLAGS = [
    # Position-independent code keeps the dispatch table's address in a register, and BOLT cannot
    # follow such jumps. Fixed addresses make each dispatch one instruction.
    "-Crelocation-model=static",
    # BOLT needs them to move functions.
    "-Clink-arg=-Wl,--emit-relocs",
]


def collect_profile(work: Path) -> Path:
    counts = work / "pgo-counts"
    profile = work / "minipy.profdata"
    instrumented = build(f"-Cprofile-generate={counts}", work / "pgo-instrumented")
    train(instrumented, [*OUR_FOLDERS, *TEST_FOLDERS])
    run(PROFDATA, "merge", counts, "-o", profile)
    return profile


def build_with(profile: Path, work: Path) -> Path:
    return build(f"-Cprofile-use={profile}", work / "pgo")


def build(flag: str, binary: Path) -> Path:
    # Unlike RUSTFLAGS, `--config` adds to .cargo/config.toml. With `--target`, build scripts get
    # none of the flags.
    flags = f"build.rustflags={json.dumps([*RUSTFLAGS, flag], ensure_ascii=False)}"
    options = ["--locked", "--profile=dist", "--target", TARGET, "--target-dir=target"]
    run("cargo", "build", *options, "--config", flags)
    shutil.copy(ROOT / "target" / TARGET / "dist/minipy", binary)
    return binary
