"""Writes how CPython's CJK codecs differ from the web's encodings, which a crate has.

From the project's root: python3.14 tools/cjk_differences.py target/release/minipy

The file has a section for each codec. Numbers are hexadecimal, and a code of three bytes is
written as `LONG_OFFSET` in sources.rs says.

    codec NAME
    from BASE            the web's encoding or the other codec that it starts as
    doubles 81-9F        the bytes that start a code of two bytes; `triples` for three
    read CODE WORD...    the meanings of the codes from this one on
    write 20AC=80...     what is not written as its first, shortest code; 0 is no code

A word is a character, a range of them, a pair such as 304B+309A, or _5 for five unused codes.
"""

import ast
import itertools
import pathlib
import subprocess
import sys
import textwrap
from collections.abc import Iterable, Iterator

TARGET = pathlib.Path("stdlib-min/src/modules/cjk/differences.txt")

BASES = {
    "gb18030": "web:gbk",
    "gbk": "web:gbk",
    "gb2312": "gbk",
    "big5hkscs": "web:big5",
    "big5": "web:big5",
    "cp950": "big5",
    "cp949": "web:euc-kr",
    "euc_kr": "cp949",
    "johab": "cp949",
    "cp932": "web:shift_jis",
    "shift_jis": "cp932",
    "shift_jis_2004": "shift_jis",
    "shift_jisx0213": "shift_jis_2004",
    "euc_jp": "web:euc-jp",
    "euc_jis_2004": "euc_jp",
    "euc_jisx0213": "euc_jis_2004",
}

LONG_OFFSET = 0x8000
LONG_PREFIX = b"\x8f"
CHARACTER_COUNT = 0x30000
WIDTH = 100


def bytes_of(code: int) -> bytes:
    if code < 0x100:
        return bytes([code])
    if code < LONG_OFFSET:
        return LONG_PREFIX + (code + LONG_OFFSET).to_bytes(2)
    return code.to_bytes(2)


def text_of(meaning: int) -> str:
    return (
        chr(meaning)
        if meaning < CHARACTER_COUNT
        else chr(meaning >> 16) + chr(meaning & 0xFFFF)
    )


def spelled(meaning: int) -> str:
    return "+".join(f"{ord(character):X}" for character in text_of(meaning))


def is_incomplete(codec: str, data: bytes) -> bool:
    try:
        data.decode(codec)
    except UnicodeDecodeError as error:
        return error.start == 0 and error.reason.startswith("incomplete")
    return False


def code_length(codec: str, lead: int) -> int:
    if not is_incomplete(codec, bytes([lead])):
        return 1
    return 3 if is_incomplete(codec, bytes([lead, 0xA1])) else 2


def meaning_of(codec: str, data: bytes) -> int:
    try:
        points = list(map(ord, data.decode(codec)))
    except UnicodeDecodeError:
        return 0
    return points[0] if len(points) == 1 else points[0] << 16 | points[1]


def web_meanings(minipy: str, name: str) -> list[int]:
    program = f"import _cjk; print(_cjk.Table({name!r}).meanings())"
    meanings: list[int] = ast.literal_eval(
        subprocess.check_output([minipy, "-c", program], text=True)
    )
    return meanings


def words(meanings: Iterable[int]) -> Iterator[str]:
    def run_of(item: tuple[int, int]) -> int | None:
        place, meaning = item
        return meaning - place if meaning else None

    for _, items in itertools.groupby(enumerate(meanings), run_of):
        run = [meaning for _, meaning in items]
        if not run[0]:
            yield f"_{len(run):X}"
        elif len(run) > 1 and run[0] < CHARACTER_COUNT:
            yield f"{run[0]:X}-{run[-1]:X}"
        else:
            yield from map(spelled, run)


def readings(base: list[int], meanings: list[int]) -> Iterator[str]:
    def is_agreed(code: int) -> bool:
        return meanings[code] == base[code] != 0

    for is_same, group in itertools.groupby(range(len(base)), is_agreed):
        changed = [code for code in group if meanings[code] != base[code]]
        if is_same or not changed:
            continue
        code = changed[0]
        for line in textwrap.wrap(
            " ".join(words(meanings[code : changed[-1] + 1])),
            WIDTH,
            break_on_hyphens=False,
        ):
            yield f"read {code:X} {line}"
            code += sum(map(word_length, line.split()))


def word_length(word: str) -> int:
    if word.startswith("_"):
        return int(word[1:], 16)
    first, dash, last = word.partition("-")
    return int(last, 16) - int(first, 16) + 1 if dash else 1


def spellings(codec: str, meanings: list[int]) -> Iterator[str]:
    in_order = sorted(range(len(meanings)), key=lambda code: len(bytes_of(code)))
    first_codes = {meanings[code]: code for code in reversed(in_order)}
    codes = {bytes_of(code): code for code in range(len(meanings))}
    for meaning in sorted({*range(1, CHARACTER_COUNT), *first_codes} - {0}):
        code = codes.get(text_of(meaning).encode(codec, "ignore"), 0)
        if code != first_codes.get(meaning, 0):
            yield f"{spelled(meaning)}={code:X}"


def section(codec: str, tables: dict[str, list[int]]) -> Iterator[str]:
    lengths = [code_length(codec, lead) for lead in range(0x100)]
    base = tables[BASES[codec]]
    meanings = tables[codec] = [
        meaning_of(codec, data) if len(data) == lengths[data[0]] else 0
        for data in map(bytes_of, range(len(base)))
    ]

    yield f"codec {codec}"
    yield f"from {BASES[codec]}"
    for keyword, length in ("doubles", 2), ("triples", 3):
        if leads := [lead for lead in range(0x100) if lengths[lead] == length]:
            yield " ".join([keyword, *words(leads)])
    yield from readings(base, meanings)
    for line in textwrap.wrap(" ".join(spellings(codec, meanings)), WIDTH):
        yield f"write {line}"


def main(minipy: str) -> None:
    tables = {
        name: web_meanings(minipy, name) for name in BASES.values() if name not in BASES
    }
    sections = ["\n".join(section(codec, tables)) for codec in BASES]
    TARGET.write_text(
        "\n\n".join(["By tools/cjk_differences.py. Do not edit.", *sections]) + "\n"
    )


if __name__ == "__main__":
    if sys.implementation.name != "cpython" or sys.version_info[:2] != (3, 14):
        sys.exit("this needs CPython 3.14, whose answers minipy must give")
    main(sys.argv[1])
