"""Writes minipy's tables of Unicode properties. Run it with CPython 3.14, from the project's root.

Rust's `char` and the ICU crates follow the newest Unicode, and none of their releases for 16.0 has
numeric values, tagged decompositions or version 3.2. So the facts are read from the interpreter
whose answers minipy must give.
"""

import ctypes
import pathlib
import sys
import textwrap
import unicodedata
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

PROPERTIES = pathlib.Path("vm/src/types/string/unicode/tables.rs")
DATABASE = pathlib.Path("stdlib-min/src/modules/unicodedata/tables.rs")
CHARACTERS = [chr(point) for point in range(sys.maxunicode + 1)]

# These agree with `Trie` in vm/src/types/string/unicode/trie.rs.
LEAF_SIZE = 16
BRANCH_SIZE = 32

LONGEST_CASE_MAPPING = 3


class Numbering[T: Hashable]:
    """Gives each distinct value a number, in order of first appearance."""

    def __init__(self) -> None:
        self.numbers: dict[T, int] = {}

    def __call__(self, value: T) -> int:
        return self.numbers.setdefault(value, len(self.numbers))


def wrapped(items: Iterable[object]) -> str:
    return textwrap.fill(" ".join(f"{item}," for item in items), 120)


def array(name: str, kind: str, items: Iterable[object]) -> str:
    items = list(items)
    return f"pub static {name}: [{kind}; {len(items)}] = [\n{wrapped(items)}\n];\n"


def shared_blocks(values: Sequence[int], size: int) -> tuple[list[int], list[int]]:
    """Cuts values into blocks. Gives each block's number, and the distinct blocks end to end."""
    blocks = Numbering[tuple[int, ...]]()
    starts = range(0, len(values), size)
    numbers = [blocks(tuple(values[start : start + size])) for start in starts]
    return numbers, [value for block in blocks.numbers for value in block]


def trie(name: str, values: Sequence[int]) -> str:
    leaf_numbers, leaves = shared_blocks(values, LEAF_SIZE)
    root, branches = shared_blocks(leaf_numbers, BRANCH_SIZE)
    levels = {"root": root, "branches": branches, "leaves": leaves}
    fields = (f"{field}: &[\n{wrapped(level)}\n],\n" for field, level in levels.items())
    return f"pub const {name}: Trie = Trie {{\n{''.join(fields)}}};\n"


def rust_escape(character: str) -> str:
    return f"\\u{{{ord(character):X}}}"


def rust_char(character: str) -> str:
    return f"'{rust_escape(character)}'"


def rust_option(value: object) -> str:
    return "None" if value is None else f"Some({value!r})"


def is_case_ignorable(character: str) -> bool:
    """Whether a sigma looks past this character to tell if it ends a word."""
    after_letter, after_digit = (f"{start}{character}Σ".lower()[-1] for start in "A1")
    return after_letter != after_digit


def flags(character: str) -> list[str]:
    tests = {
        "LETTER": character.isalpha(),
        "DECIMAL": character.isdecimal(),
        "DIGIT": character.isdigit(),
        "NUMERIC": character.isnumeric(),
        "SPACE": character.isspace(),
        "PRINTABLE": character.isprintable(),
        "LOWER": character.islower(),
        "UPPER": character.isupper(),
        "TITLE": unicodedata.category(character) == "Lt",
        "CASE_IGNORABLE": is_case_ignorable(character),
        "IDENTIFIER_START": character.isidentifier(),
        "IDENTIFIER_REST": f"a{character}".isidentifier(),
    }
    return [flag for flag, holds in tests.items() if holds]


def properties() -> list[str]:
    records = Numbering[str]()
    expansions = Numbering[str]()

    def record(character: str) -> int:
        names = flags(character)
        mappings = (str.lower, str.upper, str.title, str.casefold)
        mapped = [mapping(character) for mapping in mappings]
        if all(len(text) == 1 for text in mapped):
            cases = [ord(text) - ord(character) for text in mapped]
        else:
            names.append("EXPANDS")
            cases = [expansions(text) for text in mapped]
        digit = unicodedata.digit(character, 0)
        return records(f"Record::new({'|'.join(names) or 0},{digit},{cases})")

    def spelled(text: str) -> str:
        return f"[{','.join(map(rust_char, text.ljust(LONGEST_CASE_MAPPING, '\0')))}]"

    numbers = [record(character) for character in CHARACTERS]
    return [
        "use super::record::*;\nuse super::trie::Trie;\n",
        f'pub const VERSION: &str = "{unicodedata.unidata_version}";\n',
        trie("RECORD_NUMBERS", numbers),
        array("RECORDS", "Record", records.numbers),
        array(
            "EXPANSIONS",
            f"[char; {LONGEST_CASE_MAPPING}]",
            map(spelled, expansions.numbers),
        ),
    ]


def decompositions() -> list[str]:
    tags = Numbering[str]()
    entries = []
    parts: list[str] = []
    for character in CHARACTERS:
        words = unicodedata.decomposition(character).split()
        if not words or unicodedata.name(character).startswith("HANGUL SYLLABLE"):
            continue
        tag = words.pop(0) if words[0].startswith("<") else ""
        place = f"{len(parts)},{len(words)}"
        entries.append(f"Decomposition::new(0x{ord(character):X},{tags(tag)},{place})")
        parts += (f"0x{word}" for word in words)
    return [
        array("TAGS", "&str", (f'"{tag}"' for tag in tags.numbers)),
        array("DECOMPOSITIONS", "Decomposition", entries),
        array("PARTS", "u32", parts),
    ]


def corrections() -> str:
    """The characters that version 3.2 decomposed wrongly, with what it gave."""
    old = unicodedata.ucd_3_2_0
    pairs = (
        f"({rust_char(character)},{rust_char(old.normalize('NFD', character))})"
        for character in CHARACTERS
        if old.category(character) != "Cn"
        and old.normalize("NFD", character) != unicodedata.normalize("NFD", character)
    )
    return array("UNCORRECTED", "(char, char)", pairs)


def named_sequences() -> str:
    """CPython lists these only through its C API, where each has a code point of private use."""
    private_use = range(0xF0000, 0xFFFFE)
    capsule = vars(unicodedata)["_ucnhash_CAPI"]
    unwrap = ctypes.pythonapi.PyCapsule_GetPointer
    unwrap.argtypes = (ctypes.py_object, ctypes.c_char_p)
    unwrap.restype = ctypes.POINTER(
        ctypes.PYFUNCTYPE(
            ctypes.c_int, ctypes.c_uint, ctypes.c_char_p, ctypes.c_int, ctypes.c_int
        )
    )
    get_name = unwrap(capsule, b"unicodedata._ucnhash_CAPI")[0]

    buffer = ctypes.create_string_buffer(256)
    lines = ""
    for point in private_use:
        if not get_name(point, buffer, len(buffer), True):
            continue
        name = buffer.value.decode()
        sequence = unicodedata.lookup(name)
        if len(sequence) > 1:
            lines += f"{name};{''.join(map(rust_escape, sequence))}\n"
    return f'pub static NAMED_SEQUENCES: &str = "\\\n{lines}";\n'


def database() -> list[str]:
    records = Numbering[str]()
    labels = Numbering[str]()

    def record(version: Any, character: str) -> int:
        labelled = (version.category, version.bidirectional, version.east_asian_width)
        fields = [
            [labels(function(character)) for function in labelled],
            version.combining(character),
            str(bool(version.mirrored(character))).lower(),
            rust_option(version.decimal(character, None)),
            rust_option(version.numeric(character, None)),
        ]
        return records(f"Record::new({','.join(map(str, fields))})")

    versions = {"CURRENT": unicodedata, "VERSION_3_2": unicodedata.ucd_3_2_0}
    tries = [
        trie(name, [record(version, character) for character in CHARACTERS])
        for name, version in versions.items()
    ]
    return [
        "use minipy_vm::unicode::Trie;\n\nuse super::record::{Decomposition, Record};\n",
        *tries,
        array("RECORDS", "Record", records.numbers),
        array("LABELS", "&str", (f'"{label}"' for label in labels.numbers)),
        *decompositions(),
        corrections(),
        named_sequences(),
    ]


def write(path: pathlib.Path, items: list[str]) -> None:
    heading = "//! From the Unicode Character Database, by tools/unicode_tables.py. Do not edit.\n"
    path.write_text("\n".join([heading, *items]))


if __name__ == "__main__":
    if unicodedata.unidata_version != "16.0.0":
        sys.exit("this needs CPython 3.14, which has Unicode 16.0")
    write(PROPERTIES, properties())
    write(DATABASE, database())
