"""Taking the times, and reading them back from a file."""

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from .workloads import Failure, Workload, is_list_of, read_json

# The seconds of each round, by workload.
Times = dict[str, list[float]]

# One round says nothing about noise.
FEWEST_ROUNDS = 2


def measure(
    commands: Mapping[str, Sequence[str]],
    workloads: Sequence[Workload],
    rounds: int,
    warmups: int,
) -> dict[str, Times]:
    """A machine's speed drifts.

    So the commands run a workload back to back, and a slow spell hits them all. They
    take turns to go first, and a workload's rounds are spread over the whole session.
    """
    names = list(commands)
    times: dict[str, Times] = {
        name: {workload.name: [] for workload in workloads} for name in names
    }
    for turn in range(-warmups, rounds):
        stage = "warming up" if turn < 0 else f"round {turn + 1} of {rounds}"
        for index, workload in enumerate(workloads):
            _show_progress(stage, workload.name, is_new_stage=index == 0)
            first = (turn + index) % len(names)
            for name in names[first:] + names[:first]:
                seconds = workload.time(commands[name])
                if turn >= 0:
                    times[name][workload.name].append(seconds)
    return times


def _show_progress(stage: str, workload: str, is_new_stage: bool) -> None:
    if sys.stderr.isatty():
        # The cursor goes back to the margin, so whatever is printed next takes this line's place.
        print(f"\x1b[K{stage}: {workload}", end="\r", file=sys.stderr, flush=True)
    elif is_new_stage:
        print(stage, file=sys.stderr)


def load(file: Path, names: Sequence[str]) -> dict[str, Times]:
    saved = read_json(file)
    if not isinstance(saved, dict) or not all(map(_are_times, saved.values())):
        raise Failure(f"{file} was not written by --json")
    for name in names:
        if name not in saved:
            known = ", ".join(map(repr, saved))
            raise Failure(f"{file} has no times for {name!r}, only for {known}")

    shapes = [
        {workload: len(rounds) for workload, rounds in saved[name].items()}
        for name in names
    ]
    if any(shape != shapes[0] for shape in shapes):
        raise Failure(f"the commands in {file} did not run the same rounds")
    return {name: saved[name] for name in names}


def _are_times(times: object) -> bool:
    if not isinstance(times, dict) or not times:
        return False
    return all(
        is_list_of(float, rounds) and len(rounds) >= FEWEST_ROUNDS and min(rounds) > 0
        for rounds in times.values()
    )
