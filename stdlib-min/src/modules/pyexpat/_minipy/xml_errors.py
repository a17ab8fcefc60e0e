"""Expat's errors, and which of them a token is that cannot be read."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# In the order of their codes, which start at 1.
MESSAGES = {
    "NO_MEMORY": "out of memory",
    "SYNTAX": "syntax error",
    "NO_ELEMENTS": "no element found",
    "INVALID_TOKEN": "not well-formed (invalid token)",
    "UNCLOSED_TOKEN": "unclosed token",
    "PARTIAL_CHAR": "partial character",
    "TAG_MISMATCH": "mismatched tag",
    "DUPLICATE_ATTRIBUTE": "duplicate attribute",
    "JUNK_AFTER_DOC_ELEMENT": "junk after document element",
    "PARAM_ENTITY_REF": "illegal parameter entity reference",
    "UNDEFINED_ENTITY": "undefined entity",
    "RECURSIVE_ENTITY_REF": "recursive entity reference",
    "ASYNC_ENTITY": "asynchronous entity",
    "BAD_CHAR_REF": "reference to invalid character number",
    "BINARY_ENTITY_REF": "reference to binary entity",
    "ATTRIBUTE_EXTERNAL_ENTITY_REF": "reference to external entity in attribute",
    "MISPLACED_XML_PI": "XML or text declaration not at start of entity",
    "UNKNOWN_ENCODING": "unknown encoding",
    "INCORRECT_ENCODING": "encoding specified in XML declaration is incorrect",
    "UNCLOSED_CDATA_SECTION": "unclosed CDATA section",
    "EXTERNAL_ENTITY_HANDLING": "error in processing external entity reference",
    "NOT_STANDALONE": "document is not standalone",
    "UNEXPECTED_STATE": "unexpected parser state - please send a bug report",
    "ENTITY_DECLARED_IN_PE": "entity declared in parameter entity",
    "FEATURE_REQUIRES_XML_DTD": "requested feature requires XML_DTD support in Expat",
    "CANT_CHANGE_FEATURE_ONCE_PARSING": "cannot change setting once parsing has begun",
    "UNBOUND_PREFIX": "unbound prefix",
    "UNDECLARING_PREFIX": "must not undeclare prefix",
    "INCOMPLETE_PE": "incomplete markup in parameter entity",
    "XML_DECL": "XML declaration not well-formed",
    "TEXT_DECL": "text declaration not well-formed",
    "PUBLICID": "illegal character(s) in public id",
    "SUSPENDED": "parser suspended",
    "NOT_SUSPENDED": "parser not suspended",
    "ABORTED": "parsing aborted",
    "FINISHED": "parsing finished",
    "SUSPEND_PE": "cannot suspend in external parameter entity",
    "RESERVED_PREFIX_XML": (
        "reserved prefix (xml) must not be undeclared or bound to another namespace name"
    ),
    "RESERVED_PREFIX_XMLNS": "reserved prefix (xmlns) must not be declared or undeclared",
    "RESERVED_NAMESPACE_URI": "prefix must not be bound to one of the reserved namespace names",
    "INVALID_ARGUMENT": "invalid argument",
    "NO_BUFFER": "a successful prior call to function XML_GetBuffer is required",
    "AMPLIFICATION_LIMIT_BREACH": (
        "limit on input amplification factor (from DTD and entities) breached"
    ),
    "NOT_STARTED": "parser not started",
}
CODES = {name: code for code, name in enumerate(MESSAGES, 1)}

SPACE = " \t\r\n"


class ExpatError(Exception):
    """A document is not well-formed, or a parser has been misused."""

    __module__ = "xml.parsers.expat"
    code: int
    lineno: int
    offset: int


class Fault(Exception):
    """Ends the parsing. It has no index if it is about the present event."""

    def __init__(self, name: str, index: int | None = None) -> None:
        self.name = name
        self.index = index


def _in_character_reference(text: str, start: int, end: int) -> Fault:
    is_hexadecimal = text.startswith("&#x", start)
    first = start + 2 + is_hexadecimal
    rest = text[first:end].lstrip("0123456789" + "abcdefABCDEF" * is_hexadecimal)
    if rest or first == end or text[end] != ";":
        return Fault("INVALID_TOKEN", end - len(rest))
    return Fault("BAD_CHAR_REF", start)


def malformed(text: str, start: int, end: int) -> Fault:
    """For a token that starts at one index, and that the tokenizer gave up at another."""
    if text.startswith("<?xml", start) and text[start + 5] in SPACE + "?":
        return Fault("MISPLACED_XML_PI", start)
    if text.startswith("<!--", start):
        return Fault("INVALID_TOKEN", end + 2 * text.startswith("--", end))
    if start == end and text.startswith("<![", start):
        pairs = zip(text[start : start + 9], "<![CDATA[", strict=False)
        return Fault("INVALID_TOKEN", start + [a == b for a, b in pairs].index(False))
    if start == end and text.startswith(("]]>", "<!"), start):
        return Fault("INVALID_TOKEN", start + 2 + text.startswith("<!-", start))

    reference = text.rfind("&#", start, end)
    if reference >= 0 and (reference + 2 == end or text[reference + 2 : end].isalnum()):
        return _in_character_reference(text, reference, end)
    return Fault("INVALID_TOKEN", end)


def _is_name_part(character: str) -> bool:
    return character.isalnum() or character in "_:.-"


def stray(text: str, start: int, otherwise: str) -> Fault:
    """For text outside the root element, which Expat reads as if it were part of a DTD."""
    first = text[start]
    if first in ",[]()|>":
        return Fault(otherwise, start)
    if first in "'\"":
        end = text.find(first, start + 1) + 1
        if not end:
            return Fault("UNCLOSED_TOKEN", start)
        followers: Any = SPACE + ">%["
    else:
        end = start + (first == "#")
        while end < len(text) and _is_name_part(text[end]):
            end += 1
        followers = (
            SPACE + ">),[|%+*?" if _is_name_part(text[end - 1]) and end > start else ()
        )
    if end == len(text) or text[end] in followers:
        return Fault(otherwise, start)
    return Fault("INVALID_TOKEN", end)
