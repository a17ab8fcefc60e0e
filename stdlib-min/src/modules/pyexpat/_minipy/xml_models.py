"""Content models: what a DTD allows in an element, as a type, a count, a name and parts."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

TYPES = {"EMPTY": 1, "ANY": 2, "MIXED": 3, "NAME": 4, "CHOICE": 5, "SEQ": 6}
QUANTIFIERS = {"NONE": 0, "OPT": 1, "REP": 2, "PLUS": 3}

_BY_SIGN = {"?": QUANTIFIERS["OPT"], "*": QUANTIFIERS["REP"], "+": QUANTIFIERS["PLUS"]}


def _quantifier(word: str) -> int:
    return _BY_SIGN.get(word[-1], QUANTIFIERS["NONE"])


def _group(words: Iterator[str]) -> Any:
    kind = "SEQ"
    parts = []
    while not (word := next(words)).startswith(")"):
        if word == "(":
            parts.append(_group(words))
        elif word == "#PCDATA":
            kind = "MIXED"
        elif word == "|":
            kind = "CHOICE" if kind == "SEQ" else kind
        elif word != ",":
            parts.append((TYPES["NAME"], _quantifier(word), word.rstrip("?*+"), ()))
    return TYPES[kind], _quantifier(word), None, tuple(parts)


def content_model(words: list[str]) -> Any:
    if words[0] == "(":
        return _group(iter(words[1:]))
    return TYPES[words[0]], QUANTIFIERS["NONE"], None, ()
