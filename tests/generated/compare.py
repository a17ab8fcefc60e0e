"""Runs generated programs on tier 1, the IR interpreter, machine code and CPython, and compares what they print.

Run it with the minipy that is to be checked. The first difference is shrunk and shown, and the exit status is 1.
"""

import argparse
import os
import shutil
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from generate import generate
from shrink import shrink

BATCH = 100
THRESHOLDS = 2, 5, 11, 3, 17
# One batch in this many also runs under the slower stress modes.
STRESSED_ONE_IN = 8


@dataclass
class Mode:
    name: str
    command: list
    stress: str = ""

    def __str__(self):
        return f"MINIPY_STRESS={self.stress} " * bool(self.stress) + " ".join(
            self.command
        )

    def run(self, programs):
        """What each program printed, then how the process ended. Also how many entered compiled code."""
        command = [
            *self.command,
            "-W",
            "ignore",
            Path(__file__).with_name("run_batch.py"),
        ]
        environment = os.environ | {"MINIPY_STRESS": self.stress}
        try:
            done = subprocess.run(
                command,
                input="\f".join(programs).encode(),
                capture_output=True,
                env=environment,
                timeout=5 + len(programs),
            )
        except subprocess.TimeoutExpired as late:
            done = subprocess.CompletedProcess(
                command, "timeout", late.stdout or b"", b""
            )
        lines = done.stdout.decode(errors="replace").split("\n")[:-1]
        ending = f"status {done.returncode} {done.stderr.decode(errors='replace')[-2000:]}".strip()
        return [line[2:] for line in lines] + [ending], sum(
            line[0] == "1" for line in lines
        )


def modes(options, batch):
    """Tier 1 is first. The others are compared with it."""
    minipy, hot = (
        options.minipy,
        f"--tier2-threshold={THRESHOLDS[batch % len(THRESHOLDS)]}",
    )
    yield Mode("tier 1", [minipy, "--tier2=off"], "counts")
    yield Mode("IR interpreter", [minipy, "--tier2=interp", hot], "counts")
    yield Mode("machine code", [minipy, hot], "counts")
    if options.stress or batch % STRESSED_ONE_IN == 0:
        yield Mode("failing guards", [minipy, hot], "guards,counts")
        yield Mode("collecting", [minipy, hot], "collect_often,malloc,counts")
    if options.cpython:
        yield Mode("CPython", [options.cpython, "-S"])


def differs(reference, mode, programs):
    expected, _ = reference.run(programs)
    return (
        expected[-1] != "status 0"
        if mode is reference
        else expected[-1] == "status 0" and mode.run(programs)[0] != expected
    )


def explain(reference, mode, seeds):
    """Narrows a failing batch to one program if it can, and shrinks that."""
    while len(seeds) > 1:
        halves = seeds[: len(seeds) // 2], seeds[len(seeds) // 2 :]
        if not (
            failing := next(
                (
                    half
                    for half in halves
                    if differs(reference, mode, [*map(generate, half)])
                ),
                None,
            )
        ):
            break
        seeds = failing
    programs = [*map(generate, seeds)]
    print(f"{mode.name} fails on seeds {seeds.start} to {seeds.stop - 1}", flush=True)
    if len(programs) == 1:
        programs = [
            shrink(programs[0], lambda source: differs(reference, mode, [source]))
        ]
        print(programs[0])
    outputs = ["\n".join(it.run(programs)[0]) for it in (reference, mode)]
    start = max(0, len(os.path.commonprefix(outputs)) - 60)
    for it, output in zip((reference, mode), outputs):
        print(f"{it}\n    {'...' * (start > 0)}{output[start : start + 600]}")


def check(options, seeds):
    """How many programs entered compiled code in each mode, and the first failure."""
    programs, (reference, *others) = (
        [*map(generate, seeds)],
        modes(options, seeds.start // BATCH),
    )
    expected, compiled = reference.run(programs)[0], {}
    if expected[-1] != "status 0":
        return compiled, (reference, reference, seeds)
    for mode in others:
        printed, compiled[mode.name] = mode.run(programs)
        if printed != expected:
            return compiled, (reference, mode, seeds)
    return compiled, None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "count", type=int, nargs="?", default=1000, help="how many programs (1000)"
    )
    parser.add_argument("--first", type=int, default=0, help="the first seed (0)")
    parser.add_argument(
        "--jobs", type=int, default=1, help="how many processes at once (1)"
    )
    parser.add_argument(
        "--stress",
        action="store_true",
        help="run every batch under the stress modes, not just some",
    )
    parser.add_argument(
        "--minipy",
        default=sys.executable,
        help="the binary to check (the one that runs this)",
    )
    parser.add_argument(
        "--cpython",
        default=shutil.which("python3.14"),
        help="CPython 3.14, or '' for none (python3.14)",
    )
    parser.add_argument(
        "--show", action="store_true", help="print the first program instead"
    )
    options = parser.parse_args()
    if options.show:
        return print(generate(options.first), end="")

    warnings.simplefilter("ignore", SyntaxWarning)
    seeds = range(options.first, options.first + options.count)
    totals, pool = (
        {"IR interpreter": 0, "machine code": 0},
        ThreadPoolExecutor(options.jobs),
    )
    for compiled, failure in pool.map(
        lambda at: check(options, seeds[at : at + BATCH]), range(0, len(seeds), BATCH)
    ):
        if failure:
            pool.shutdown(cancel_futures=True)
            explain(*failure)
            return 1
        totals = {name: total + compiled[name] for name, total in totals.items()}
    print(
        f"{len(seeds)} programs agree, {'with' if options.cpython else 'without'} CPython"
    )
    for name, total in totals.items():
        print(f"{total} reached the {name}")


if __name__ == "__main__":
    sys.exit(main())
