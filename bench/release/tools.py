"""The programs that a release needs, and running them."""

import os
import shlex
import shutil
import subprocess
from pathlib import Path

from ..compare.workloads import BENCH, Failure

ROOT = BENCH.parent
TARGET = "x86_64-unknown-linux-gnu"

# A raw profile can be read only by the LLVM that wrote it, so this must be rustc's.
LLVM = 22
PROFDATA = f"llvm-profdata-{LLVM}"
NM = f"llvm-nm-{LLVM}"
OBJDUMP = f"llvm-objdump-{LLVM}"
BOLT = f"llvm-bolt-{LLVM}"
MERGE_FDATA = f"merge-fdata-{LLVM}"
DEBIAN_PACKAGES = {
    f"llvm-{LLVM}": [PROFDATA, NM, OBJDUMP],
    f"bolt-{LLVM}": [BOLT, MERGE_FDATA],
}


def check() -> None:
    """Finds now what would otherwise go wrong many minutes into the build."""
    for package, programs in DEBIAN_PACKAGES.items():
        for program in programs:
            if not shutil.which(program):
                raise Failure(
                    f"{program} is missing; install Debian's package {package}"
                )
    if not shutil.which("cargo"):
        raise Failure("cargo is missing; install Rust with rustup")
    for variable in ("RUSTFLAGS", "CARGO_ENCODED_RUSTFLAGS"):
        if variable in os.environ:
            raise Failure(
                f"unset {variable}: it would replace the flags that the release is built with"
            )
    if f"LLVM version: {LLVM}." not in output_of("rustc", "--version", "--verbose"):
        raise Failure(f"rustc must be built on LLVM {LLVM}, as Rust 1.95 is")


def run(*command: str | Path, **variables: str) -> None:
    _run(command, None, variables)


def output_of(*command: str | Path) -> str:
    return _run(command, subprocess.PIPE, {}).stdout


def _run(
    command: tuple[str | Path, ...], stdout: int | None, variables: dict[str, str]
) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(
        command, cwd=ROOT, env=os.environ | variables, stdout=stdout, text=True
    )
    if done.returncode != 0:
        raise Failure(
            f"`{shlex.join(map(str, command))}` exited with status {done.returncode}"
        )
    return done
