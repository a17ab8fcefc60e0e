"""The archive that users get: the binary, and the licences of all that is in it."""

import json
import re
import shutil
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .tools import ROOT, TARGET, output_of

LICENCE_FILE = re.compile(r"(un)?licen[cs]e|copying|copyright|notice", re.IGNORECASE)

# An entry of `cargo metadata`.
Crate = dict[str, Any]


def pack(binary: Path, work: Path) -> Path:
    manifest = tomllib.loads((ROOT / "Cargo.toml").read_text())
    version = manifest["workspace"]["package"]["version"]
    folder = work / f"minipy-{version}-{TARGET}"
    folder.mkdir()
    for file in (binary, ROOT / "LICENSE", ROOT / "stdlib-min/PSF-LICENSE"):
        shutil.copy(file, folder)

    sysroot = Path(output_of("rustc", "--print=sysroot").strip())
    rust_notices = sysroot / "share/doc/rust/COPYRIGHT-library.html"
    shutil.copy(rust_notices, folder / "RUST-NOTICES.html")
    notices = "\n".join(notice(crate) for crate in linked_crates())
    (folder / "NOTICES").write_text(notices, encoding="utf-8")
    return Path(shutil.make_archive(str(folder), "gztar", work, folder.name))


def linked_crates() -> Iterator[Crate]:
    # `cargo metadata` also lists what only builds or tests minipy.
    options = ["--locked", "--edges=normal,no-proc-macro", "--prefix=none"]
    tree = output_of("cargo", "tree", *options, "--target", TARGET)
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()}

    options = ["--locked", "--format-version=1", "--filter-platform", TARGET]
    metadata = json.loads(output_of("cargo", "metadata", *options))
    for crate in metadata["packages"]:
        is_linked = (crate["name"], f"v{crate['version']}") in linked
        is_ours = crate["id"] in metadata["workspace_members"]
        if is_linked and not is_ours:
            yield crate


def notice(crate: Crate) -> str:
    lines = ["=" * 80, f"{crate['name']} {crate['version']}"]
    facts = {
        "Licence": crate["license"],
        "Authors": ", ".join(crate["authors"]),
        "Source": crate["repository"],
    }
    lines += [f"{label}: {fact}" for label, fact in facts.items() if fact]
    # Licences in subfolders are those of bundled C libraries and data.
    folder = Path(crate["manifest_path"]).parent
    for file in sorted(folder.rglob("*")):
        if LICENCE_FILE.match(file.name) and file.is_file():
            text = file.read_text(encoding="utf-8", errors="replace").rstrip()
            lines += ["", f"--- {file.relative_to(folder)}", "", text]
    return "\n".join(lines) + "\n"
