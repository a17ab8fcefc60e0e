"""What became of `eval_frame` in a binary."""

import re
from dataclasses import dataclass
from pathlib import Path

from ..compare.workloads import Failure
from .tools import NM, OBJDUMP, output_of

INSTRUCTION_CACHE_BYTES = 32 * 1024
WORD_BYTES = 8

# A line of `nm --print-size`. BOLT gives each part that it splits off the function's name and a
# suffix.
SYMBOL = re.compile(
    r"^\w+ (?P<size>\w+) [tT] (?P<name>_ZN9minipy_vm\w*10eval_frame17h[0-9a-f]{16}E\S*)$",
    re.MULTILINE,
)
# A jump through a register or a table. One through a lone pointer is a tail call.
INDIRECT_JUMP = re.compile(r"\bjmp\s+(r\w+$|qword ptr \[.*8\*)", re.MULTILINE)
STACK_ACCESS = re.compile(r"ptr \[rsp\b")


@dataclass
class Part:
    size: int
    code: str

    @property
    def dispatch_jumps(self) -> int:
        return len(INDIRECT_JUMP.findall(self.code))

    @property
    def stack_accesses(self) -> int:
        return len(STACK_ACCESS.findall(self.code))

    @property
    def frame_bytes(self) -> int:
        """The saved registers and locals, reserved before the first jump or call."""
        prologue = re.split(r"\t(?:j\w+|call)\t", self.code, maxsplit=1)[0]
        locals_sizes = re.findall(r"\bsub\s+rsp, (\w+)", prologue)
        saved_registers = prologue.count("\tpush\t")
        return WORD_BYTES * saved_registers + sum(int(size, 0) for size in locals_sizes)


def _heat_of(symbol: str) -> str:
    for heat in "warm", "cold":
        if f".{heat}" in symbol:
            return heat
    return "hot"


def find_parts(binary: Path) -> tuple[Part, Part, Part]:
    """Returns the hot, warm and cold parts. Before BOLT, all of the function is in the first."""
    parts = {}
    for symbol in SYMBOL.finditer(output_of(NM, "--print-size", binary)):
        name = symbol["name"]
        style = ["--x86-asm-syntax=intel", "--no-show-raw-insn"]
        code = output_of(OBJDUMP, f"--disassemble-symbols={name}", *style, binary)
        parts[_heat_of(name)] = Part(int(symbol["size"], 16), code)
    if "hot" not in parts:
        raise Failure(f"{binary} has no symbol for eval_frame")
    missing = Part(size=0, code="")
    return parts["hot"], parts.get("warm", missing), parts.get("cold", missing)


def describe(binary: Path) -> str:
    hot, warm, cold = find_parts(binary)
    return (
        f"eval_frame in {binary}\n"
        f"  hot bytes       {hot.size:,} "
        f"({hot.size / INSTRUCTION_CACHE_BYTES:.0%} of a 32 KiB instruction cache)\n"
        f"  warm bytes      {warm.size:,}\n"
        f"  cold bytes      {cold.size:,}\n"
        f"  stack frame     {hot.frame_bytes:,} bytes, "
        f"which {hot.stack_accesses} hot instructions read or write\n"
        f"  dispatch jumps  {hot.dispatch_jumps} hot, "
        f"{warm.dispatch_jumps} warm, {cold.dispatch_jumps} cold"
    )
