"""Builds minipy with fat LTO, PGO and BOLT, tests it, and packs it, all in target/optimized."""

import argparse
import os
import sys
from pathlib import Path

from ..compare.workloads import Failure
from . import eval_loop, steps, tools

parser = argparse.ArgumentParser(prog="python3 -m bench.release", description=__doc__)
parser.add_argument(
    "--describe",
    type=Path,
    metavar="BINARY",
    help="build nothing, and report on this binary's eval_frame",
)
options = parser.parse_args()
try:
    tools.check()
    if options.describe:
        print(eval_loop.describe(options.describe.absolute()))
    else:
        # The training runs see what the tests see.
        os.environ.pop("PYTHONPATH", None)
        steps.announce(f"Made {steps.release(tools.ROOT / 'target/optimized')}")
except (Failure, OSError) as error:
    sys.exit(f"release: {error}")
