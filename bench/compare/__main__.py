"""Times commands on the same programs, taking turns, and compares each with the first.

python3 -m bench.compare old/minipy new/minipy
python3 -m bench.compare 'minipy --tier2=off' minipy -k sudoku
python3 -m bench.compare python3.14 minipy --json times.json --svg chart.svg
"""

import argparse
import json
import re
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

from . import timings, workloads
from .chart import chart
from .table import table
from .workloads import Failure, Workload


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python3 -m bench.compare",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add(
        "commands",
        nargs="+",
        metavar="COMMAND",
        help="an interpreter and its flags, as one argument; no shell reads it",
    )
    add(
        "-n",
        "--name",
        action="append",
        default=[],
        help="what to call a command; once for each, in order",
    )
    add(
        "-w",
        "--workloads",
        action="append",
        type=Path,
        metavar="PATH",
        help="a folder of programs, or a JSON file that maps names to arguments "
        "(default: those in bench)",
    )
    add("-k", default="", metavar="REGEX", help="only the workloads whose names match")
    add(
        "--rounds",
        type=int,
        default=10,
        help="timed runs of each workload (default: %(default)s)",
    )
    add(
        "--warmups",
        type=int,
        default=1,
        help="untimed runs before them (default: %(default)s)",
    )
    add("--json", type=Path, metavar="FILE", help="write every time here")
    add(
        "--load",
        type=Path,
        metavar="FILE",
        help="run nothing, and take the commands' times from what --json wrote",
    )
    add(
        "--svg",
        type=Path,
        metavar="FILE",
        help="draw the second command against the first",
    )
    return parser


def parse_options() -> argparse.Namespace:
    parser = make_parser()
    options = parser.parse_intermixed_args()
    if len(options.commands) < 2:
        parser.error("give at least two commands")
    if len(options.name) not in (0, len(options.commands)):
        parser.error("give --name once for each command")
    if options.rounds < timings.FEWEST_ROUNDS or options.warmups < 0:
        parser.error(
            f"--rounds must be at least {timings.FEWEST_ROUNDS}, and --warmups at least 0"
        )
    if options.load and (options.name or options.workloads or options.k):
        parser.error("--load takes its names and workloads from the file")
    # Finding this out afterwards would lose the measurements.
    for file in (options.json, options.svg):
        if file and not file.parent.is_dir():
            parser.error(f"there is no folder {file.parent}")
    return options


def numbered(names: Sequence[str]) -> list[str]:
    """Tells equal names apart, as when a command is compared with itself."""
    return [
        f"{name} #{index}" if names.count(name) > 1 else name
        for index, name in enumerate(names, 1)
    ]


def words_of(command: str) -> list[str]:
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise Failure(f"cannot read the command {command!r}: {error}") from None
    if not words:
        raise Failure("a command is empty")
    return words


def choose_workloads(sources: Sequence[Path], pattern: str) -> list[Workload]:
    try:
        wanted = re.compile(pattern)
    except re.error as error:
        raise Failure(f"-k {pattern!r} is not a regular expression: {error}") from None
    chosen = []
    for source in sources:
        found = workloads.find(source)
        chosen += [workload for workload in found if wanted.search(workload.name)]
    if not chosen:
        raise Failure("no workload matches")

    names = numbered([workload.name for workload in chosen])
    for workload, name in zip(chosen, names, strict=True):
        workload.name = name
    return chosen


def compare(options: argparse.Namespace) -> None:
    names = numbered(options.name or options.commands)
    if options.load:
        times = timings.load(options.load, names)
    else:
        commands = dict(zip(names, map(words_of, options.commands), strict=True))
        chosen = choose_workloads(options.workloads or workloads.OUR_FOLDERS, options.k)
        times = timings.measure(commands, chosen, options.rounds, options.warmups)
    baseline, *others = names
    print("\n\n".join(table(times, baseline, other) for other in others))
    if options.json:
        options.json.write_text(json.dumps(times, indent=1) + "\n")
    if options.svg:
        options.svg.write_text(chart(times, baseline, others[0]), encoding="utf-8")


try:
    compare(parse_options())
except (Failure, OSError) as error:
    sys.exit(f"compare: {error}")
