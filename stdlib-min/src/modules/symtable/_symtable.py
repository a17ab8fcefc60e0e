"""The compiler's scopes, for `symtable`."""

from _runtime import symbol_tables

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

DEF_GLOBAL = 0x1
DEF_LOCAL = 0x2
DEF_PARAM = 0x4
DEF_NONLOCAL = 0x8
USE = 0x10
DEF_FREE_CLASS = 0x40
DEF_IMPORT = 0x80
DEF_ANNOT = 0x100
DEF_COMP_ITER = 0x200
DEF_TYPE_PARAM = 0x400
DEF_COMP_CELL = 0x800
DEF_BOUND = DEF_LOCAL | DEF_PARAM | DEF_IMPORT

SCOPE_OFF = 12
SCOPE_MASK = 0xF
LOCAL, GLOBAL_EXPLICIT, GLOBAL_IMPLICIT, FREE, CELL = range(1, 6)

TYPE_FUNCTION, TYPE_CLASS, TYPE_MODULE, TYPE_ANNOTATION = range(4)
TYPE_TYPE_ALIAS, TYPE_TYPE_PARAMETERS, TYPE_TYPE_VARIABLE = range(4, 7)


class _Entry:
    def __init__(
        self, kind: int, name: str, line: int, symbols: dict[str, int]
    ) -> None:
        self.id = id(self)
        self.type = kind
        self.name = name
        self.lineno = line
        self.symbols = symbols
        self.varnames = [name for name in symbols if symbols[name] & DEF_PARAM]
        self.children: list[_Entry] = []
        self.nested = 0

    def adopt(self, child: _Entry) -> None:
        self.children.append(child)
        child.nested = int(self.nested or self.type not in (TYPE_MODULE, TYPE_CLASS))

    def __repr__(self) -> str:
        return f"<symtable entry {self.name}({self.id}), line {self.lineno}>"


def symtable(source: Any, filename: Any, startstr: str, /) -> _Entry:
    entries: list[_Entry] = []
    for kind, name, line, parent, symbols in symbol_tables(source, filename, startstr):
        entries.append(_Entry(kind, name, line, symbols))
        if parent is not None:
            entries[parent].adopt(entries[-1])
    return entries[0]
