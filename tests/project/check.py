"""Takes a small project from an empty folder to tested, served and linted.

It does so once with pip and once with uv, with nothing on the PATH but the Python that runs this.
Packages come from the configured index. `check.out` is what CPython 3.14 prints.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
REQUIREMENTS = HERE / "requirements.txt"
UV = "uv==0.14.0"
TIME_LIMIT_S = 240

sys.path.insert(0, str(HERE.parent / "programs/batteries/support"))
from certificates import Certificate  # noqa: E402


def run(*command, status=0):
    started = time.monotonic()
    done = subprocess.run(command, capture_output=True, text=True, timeout=TIME_LIMIT_S)
    words = " ".join(Path(word).name for word in command)
    print(f"{time.monotonic() - started:5.1f} s  {words}", file=sys.stderr)
    if done.returncode != status:
        sys.exit(f"{words}: status {done.returncode}\n{done.stdout}{done.stderr}")
    return done.stdout


def isolate(scratch):
    """Returns the name of the only program on the PATH."""
    programs = scratch / "bin"
    programs.mkdir()
    python = Path(sys.executable).resolve()
    (programs / python.name).symlink_to(python)

    # pytest writes a longer summary where it sees CI or BUILD_NUMBER, and fits it to COLUMNS.
    for name in ("VIRTUAL_ENV", "PYTHONPATH", "CI", "BUILD_NUMBER"):
        os.environ.pop(name, None)
    os.environ.update(
        COLUMNS="80",
        PATH=str(programs),
        PIP_CACHE_DIR=str(scratch / "pip-cache"),
        PYLINTHOME=str(scratch / "pylint-cache"),
        UV_CACHE_DIR=str(scratch / "uv-cache"),
        UV_PYTHON_DOWNLOADS="never",
    )
    if index := os.environ.get("PIP_INDEX_URL"):
        os.environ.setdefault("UV_DEFAULT_INDEX", index)
    return python.name


def enter_copy(folder):
    print(f"== {folder.name}")
    os.chdir(shutil.copytree(HERE / "sample", folder))


def test_under_coverage():
    report = run(".venv/bin/coverage", "run", "-m", "pytest", "-q", status=1)
    print(report.splitlines()[-2])
    print(report.splitlines()[-1].partition(" in ")[0])

    measured = json.loads(run(".venv/bin/coverage", "json", "-q", "-o", "-"))
    for name, file in sorted(measured["files"].items()):
        summary = file["summary"]
        print(name, summary["covered_lines"], "of", summary["num_statements"], "lines")
        print("  missing", file["missing_lines"], file["missing_branches"])


def fetch_from_own_server():
    authority = Certificate("authority", is_authority=True)
    stranger = Certificate("stranger", is_authority=True)
    Path("trusted.pem").write_text(authority.pem)

    loopback = [(127, 0, 0, 1)]
    certificates = {
        "right": Certificate("shop", authority, addresses=loopback),
        "wrong host": Certificate("shop", authority, hosts=["other.test"]),
        "wrong issuer": Certificate("shop", stranger, addresses=loopback),
    }
    files = [certificate.save(".") for certificate in certificates.values()]
    command = [".venv/bin/python", "-m", "shop.server", *files]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, text=True, **pipes) as server:
        ports = server.stdout.readline().split()
        pages = run(".venv/bin/python", "-m", "shop.client", "trusted.pem", *ports)
    for name, page in zip(certificates, pages.splitlines(), strict=True):
        print(f"{name}: {page}")


def lint():
    each_kind_of_message = 2 | 4 | 8 | 16
    command = [".venv/bin/pylint", "--score=n", "shop/careless.py", "shop/cart.py"]
    # Two messages about one place come in the order of a set.
    print(*sorted(run(*command, status=each_kind_of_message).splitlines()), sep="\n")


def use_environment():
    source = "import os, sys; print(os.path.realpath(sys.executable))"
    used = run(".venv/bin/python", "-c", source).strip()
    print("runs on this Python:", os.path.samefile(used, sys.executable))
    test_under_coverage()
    fetch_from_own_server()
    lint()


def main(scratch):
    python = isolate(scratch)

    enter_copy(scratch / "pip")
    run(python, "-m", "venv", ".venv")
    run(".venv/bin/pip", "install", "-r", REQUIREMENTS, UV)
    use_environment()

    uv = Path(".venv/bin/uv").resolve()
    enter_copy(scratch / "uv")
    run(uv, "venv", "--python", python)
    run(uv, "pip", "install", "-r", REQUIREMENTS)
    use_environment()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
