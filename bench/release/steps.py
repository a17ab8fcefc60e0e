"""The release, step by step."""

import shutil
from pathlib import Path

from ..compare.workloads import Failure
from . import bolt, eval_loop, pgo, tarball, tools


def release(work: Path) -> Path:
    # Old counts would skew the profiles, and an old tarball could pass for this run's.
    shutil.rmtree(work, ignore_errors=True)
    work.mkdir(parents=True)
    announce("Building and training an instrumented binary")
    profile = pgo.collect_profile(work)
    announce("Building with that profile")
    compiled = pgo.build_with(profile, work)
    announce("Training again, and laying out the code")
    binary = bolt.lay_out(compiled, bolt.collect_profile(compiled, work), work)
    print(eval_loop.describe(binary))
    announce("Testing the final binary")
    return pack_if_correct(binary, work)


def pack_if_correct(binary: Path, work: Path) -> Path:
    options = ["--locked", "--profile=checked", "--workspace", "--test=*"]
    try:
        tools.run("cargo", "test", *options, MINIPY_UNDER_TEST=str(binary))
    except Failure as failure:
        raise Failure(
            f"{binary} did not pass the tests, so there is no release: {failure}"
        ) from None
    return tarball.pack(binary, work)


def announce(step: str) -> None:
    print(f"==> {step}", flush=True)
