"""Runs generated programs on tier 1, the IR interpreter, machine code and CPython, and compares what they print.

Run it with the minipy that is to be checked. The first difference is shrunk and shown, and the exit status is 1.
"""

import argparse
import os
import shutil
import subprocess
import sys
import warnings
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from generate import generate
from shrink import shrink

BATCH = 100
THRESHOLDS = 2, 5, 11, 3, 17
# One batch in this many also runs under the slower stress modes.
STRESSED_ONE_IN = 8
RUN_BATCH = Path(__file__).with_name("run_batch.py")
SUCCESS = "status 0"


@dataclass
class Outcome:
    # A line for each program that ran to its end.
    printed: list
    # How the process ended.
    ending: str
    # How many programs entered compiled code.
    compiled: int

    def __str__(self):
        return "\n".join([*self.printed, self.ending])

    def agrees_with(self, other):
        return self.printed == other.printed and self.ending == other.ending


@dataclass
class Mode:
    name: str
    command: list
    stress: str = ""

    def __str__(self):
        command = " ".join(self.command)
        return f"MINIPY_STRESS={self.stress} {command}" if self.stress else command

    def run(self, programs):
        command = [*self.command, "-W", "ignore", RUN_BATCH]
        try:
            done = subprocess.run(
                command,
                input="\f".join(programs).encode(),
                capture_output=True,
                env=os.environ | {"MINIPY_STRESS": self.stress},
                timeout=5 + len(programs),
            )
        except subprocess.TimeoutExpired as late:
            done = subprocess.CompletedProcess(
                command, "timeout", late.stdout or b"", b""
            )

        *lines, _unfinished = done.stdout.decode(errors="replace").split("\n")
        errors = done.stderr.decode(errors="replace")
        return Outcome(
            printed=[line.partition(" ")[2] for line in lines],
            ending=f"status {done.returncode} {errors[-2000:]}".strip(),
            compiled=sum(line.startswith("1") for line in lines),
        )


@dataclass
class Failure:
    """A mode disagrees with the reference on these seeds. If it is the reference, it has crashed."""

    reference: Mode
    mode: Mode
    seeds: range

    def shows_in(self, programs):
        expected = self.reference.run(programs)
        if self.mode is self.reference:
            return expected.ending != SUCCESS
        return expected.ending == SUCCESS and not self.mode.run(programs).agrees_with(
            expected
        )

    def narrowed(self):
        """The fewest seeds that halving finds it in."""
        seeds = self.seeds
        while len(seeds) > 1:
            middle = len(seeds) // 2
            for half in seeds[:middle], seeds[middle:]:
                if self.shows_in(programs_of(half)):
                    seeds = half
                    break
            else:
                break
        return seeds

    def explain(self):
        seeds = self.narrowed()
        programs = programs_of(seeds)
        print(f"{self.mode.name} fails on seeds {seeds[0]} to {seeds[-1]}", flush=True)
        if len(programs) == 1:
            programs = [shrink(programs[0], lambda source: self.shows_in([source]))]
            print(programs[0])

        modes = self.reference, self.mode
        outputs = [str(mode.run(programs)) for mode in modes]
        start = max(0, len(os.path.commonprefix(outputs)) - 60)
        ellipsis = "..." if start > 0 else ""
        for mode, output in zip(modes, outputs, strict=True):
            print(f"{mode}\n    {ellipsis}{output[start : start + 600]}")


def programs_of(seeds):
    return [generate(seed) for seed in seeds]


def modes_for(options, batch):
    """Tier 1 is first. The others are compared with it."""
    minipy = options.minipy
    hot = f"--tier2-threshold={THRESHOLDS[batch % len(THRESHOLDS)]}"
    yield Mode("tier 1", [minipy, "--tier2=off"], "counts")
    yield Mode("IR interpreter", [minipy, "--tier2=interp", hot], "counts")
    yield Mode("machine code", [minipy, hot], "counts")
    if options.stress or batch % STRESSED_ONE_IN == 0:
        yield Mode("failing guards", [minipy, hot], "guards,counts")
        yield Mode("collecting", [minipy, hot], "collect_often,malloc,counts")
    if options.cpython:
        yield Mode("CPython", [options.cpython, "-S"])


def check(options, seeds):
    """Returns the first failure, or else how many programs entered compiled code in each mode."""
    programs = programs_of(seeds)
    reference, *others = modes_for(options, seeds.start // BATCH)
    expected = reference.run(programs)
    if expected.ending != SUCCESS:
        return Failure(reference, reference, seeds)

    compiled = Counter()
    for mode in others:
        outcome = mode.run(programs)
        if not outcome.agrees_with(expected):
            return Failure(reference, mode, seeds)
        compiled[mode.name] = outcome.compiled
    return compiled


def parse_options():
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
    return parser.parse_args()


def main():
    options = parse_options()
    if options.show:
        print(generate(options.first), end="")
        return 0

    warnings.simplefilter("ignore", SyntaxWarning)
    seeds = range(options.first, options.first + options.count)
    batches = [seeds[at : at + BATCH] for at in range(0, len(seeds), BATCH)]
    compiled = Counter()
    pool = ThreadPoolExecutor(options.jobs)
    for result in pool.map(lambda batch: check(options, batch), batches):
        if isinstance(result, Failure):
            pool.shutdown(cancel_futures=True)
            result.explain()
            return 1
        compiled += result

    cpython = "with CPython" if options.cpython else "without CPython"
    print(f"{len(seeds)} programs agree, {cpython}")
    for name in "IR interpreter", "machine code":
        print(f"{compiled[name]} reached the {name}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
