"""The programs to time, and one checked run of one."""

import json
import shlex
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeGuard

BENCH = Path(__file__).resolve().parent.parent
OUR_FOLDERS = (BENCH / "programs", BENCH / "everyday", BENCH / "wide")


class Failure(Exception):
    """Ends the tool, with a message for its user."""


@dataclass
class Workload:
    name: str
    arguments: list[str]
    # Where this is not known, the first run decides it.
    output: bytes | None = None

    def time(self, command: Sequence[str]) -> float:
        """Returns the whole process's seconds.

        A wrong answer has no time worth knowing, so it is a failure.
        """
        words = [*command, *self.arguments]
        start = time.perf_counter()
        done = subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True)
        seconds = time.perf_counter() - start
        if done.returncode != 0:
            errors = done.stderr.decode(errors="replace")
            raise Failure(
                f"`{shlex.join(words)}` exited with status {done.returncode}\n{errors}".rstrip()
            )
        if self.output is None:
            self.output = done.stdout
        elif done.stdout != self.output:
            raise Failure(
                f"`{shlex.join(words)}` did not print what was expected of {self.name}"
            )
        return seconds


def find(source: Path) -> list[Workload]:
    """Reads a folder of programs, or a JSON file that maps names to arguments."""
    if source.is_dir():
        return [_from_program(program) for program in sorted(source.glob("*.py"))]
    table = read_json(source)
    if not _maps_names_to_arguments(table):
        example = '{"sieve": ["sieve.py", "1000"]}'
        raise Failure(f"{source} must map names to arguments, as in {example}")
    return [Workload(name, arguments) for name, arguments in table.items()]


def _maps_names_to_arguments(table: object) -> TypeGuard[dict[str, list[str]]]:
    if not isinstance(table, dict):
        return False
    return all(is_list_of(str, arguments) for arguments in table.values())


def _from_program(program: Path) -> Workload:
    expected = program.with_suffix(".out")
    output = expected.read_bytes() if expected.exists() else None
    return Workload(program.stem, [str(program)], output)


def read_json(file: Path) -> object:
    try:
        return json.loads(file.read_bytes())
    except ValueError as error:
        raise Failure(f"{file} is not JSON: {error}") from None


def is_list_of(kind: type, items: object) -> bool:
    return isinstance(items, list) and all(isinstance(item, kind) for item in items)
