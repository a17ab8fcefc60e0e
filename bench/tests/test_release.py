"""A whole release takes too long for a test. These cover its refusals and its reports."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from unittest import mock

from bench.compare.workloads import Failure
from bench.release import eval_loop, steps, tarball, tools

DISASSEMBLY = """
  401000:\tpush\trbp
  401001:\tpush\trbx
  401002:\tsub\trsp, 0x48
  401006:\tjb\t0x401030 <eval_frame+0x30>
  401008:\tmov\tqword ptr [rsp + 0x8], rdi
  40100d:\tlea\trdi, [rsp + 0x10]
  401012:\tjmp\tqword ptr [8*rax + 0x200100]
  401019:\tpush\trax
  40101a:\tjmp\trcx
  40101c:\tjmp\t0x401008 <eval_frame+0x8>
  40101e:\tjmp\tqword ptr [rip + 0x2000]
"""


class Release(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def install(self, *programs, script=""):
        for program in programs:
            (self.folder / program).write_text(f"#!/bin/sh\n{script}\n")
            (self.folder / program).chmod(0o755)

    def refusal(self, **variables):
        command = [
            sys.executable,
            "-m",
            "bench.release",
            "--describe",
            self.folder / "minipy",
        ]
        done = subprocess.run(
            command,
            env={"PATH": str(self.folder), **variables},
            capture_output=True,
            text=True,
        )
        self.assertEqual(done.returncode, 1)
        return done.stderr

    def test_says_what_is_missing(self):
        self.assertEqual(
            self.refusal(),
            "release: llvm-profdata-22 is missing; install Debian's package llvm-22\n",
        )
        self.install(tools.PROFDATA, tools.NM, tools.OBJDUMP)
        self.assertEqual(
            self.refusal(),
            "release: llvm-bolt-22 is missing; install Debian's package bolt-22\n",
        )
        self.install(tools.BOLT, tools.MERGE_FDATA, "cargo")
        self.assertIn("unset RUSTFLAGS", self.refusal(RUSTFLAGS=""))
        self.install("rustc", script="echo LLVM version: 21.1.0")
        self.assertIn("rustc must be built on LLVM 22", self.refusal())
        self.install("rustc", script="echo LLVM version: 22.1.2")
        self.assertIn("has no symbol for eval_frame", self.refusal())

    def test_a_binary_that_fails_the_tests_is_not_packed(self):
        self.install("cargo", script='echo "$1" >"$MINIPY_UNDER_TEST"; exit 101')
        with (
            mock.patch.dict(os.environ, PATH=str(self.folder)),
            self.assertRaisesRegex(Failure, "there is no release"),
        ):
            steps.pack_if_correct(self.folder / "minipy", self.folder)
        self.assertEqual((self.folder / "minipy").read_text(), "test\n")
        self.assertEqual(
            sorted(file.name for file in self.folder.iterdir()), ["cargo", "minipy"]
        )

    def test_reads_the_eval_loop(self):
        part = eval_loop.Part(0, DISASSEMBLY)
        self.assertEqual(
            (part.frame_bytes, part.dispatch_jumps, part.stack_accesses), (88, 2, 1)
        )

    def test_a_notice_has_the_licences_of_bundled_code(self):
        (self.folder / "zlib").mkdir()
        for name in ("LICENSE-MIT", "zlib/COPYING", "README.md"):
            (self.folder / name).write_text(f"The text of {name}\n")
        crate = dict(
            name="z",
            version="1.0",
            license="MIT",
            authors=[],
            repository=None,
            manifest_path=self.folder / "Cargo.toml",
        )
        self.assertEqual(
            [line for line in tarball.notice(crate).splitlines()[1:] if line],
            [
                "z 1.0",
                "Licence: MIT",
                "--- LICENSE-MIT",
                "The text of LICENSE-MIT",
                "--- zlib/COPYING",
                "The text of zlib/COPYING",
            ],
        )
