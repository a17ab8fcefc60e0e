"""Rewrites `link/usual-functions.txt`: the functions of minipy that ordinary programs run, in the
order they are needed.

python3 -m bench.usual_functions target/release/minipy
"""

import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .compare import workloads

LIST = workloads.BENCH.parent / "link/usual-functions.txt"
STARTS = [
    ["-c", "pass"],
    ["-c", "import re, json, collections, dataclasses, typing, argparse, random"],
    # The second import of a user's module finds its bytecode.
    [
        "-c",
        "import asyncio, logging, importlib, time, bench.compare.workloads as w; "
        "importlib.reload(w); time.perf_counter()",
    ],
]
# By then, a program has called nearly all the functions that it will.
SECONDS = 8
CALLGRIND = [
    "valgrind",
    "-q",
    "--tool=callgrind",
    "--demangle=no",
    "--compress-strings=no",
    "--max-stackframe=300000000",
]
FUNCTION = re.compile(r"^fn=([a-z_]\S+)$", re.MULTILINE)
# A symbol's hash changes from build to build, and callgrind adds the depth of a recursion.
UNSTABLE_SUFFIX = re.compile(r"(?<=17h)[0-9a-f]{16}E.*|\.llvm\..*|'\d+$")


def functions_run(binary: Path, arguments: list[str]) -> set[str]:
    with tempfile.NamedTemporaryFile("r") as report:
        valgrind = [*CALLGRIND, f"--callgrind-out-file={report.name}"]
        subprocess.run(
            ["timeout", str(SECONDS), *valgrind, binary, *arguments],
            stdout=subprocess.DEVNULL,
        )
        objects = re.split(r"^ob=", Path(report.name).read_text(), flags=re.MULTILINE)
    # Valgrind names no object for the functions that an earlier list has moved out of `.text`.
    ours = "".join(
        text for text in objects if text.startswith((f"{binary}\n", "???\n"))
    )
    if not ours:
        sys.exit(f"valgrind reported nothing of {binary}")
    return {UNSTABLE_SUFFIX.sub("", name) for name in FUNCTION.findall(ours)}


def main(binary: Path) -> None:
    programs = [
        workload.arguments
        for folder in workloads.OUR_FOLDERS
        for workload in workloads.find(folder)
    ]
    with ThreadPoolExecutor(2) as pool:
        start, imports, *others = pool.map(
            lambda arguments: functions_run(binary, arguments), STARTS + programs
        )
    rest = set().union(*others)
    ordered = dict.fromkeys([*sorted(start), *sorted(imports), *sorted(rest)])
    LIST.write_text("".join(f"{name}\n" for name in ordered))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
