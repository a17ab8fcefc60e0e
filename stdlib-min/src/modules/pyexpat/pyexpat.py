"""A parser of XML that calls handlers as it reads, with the interface of Expat."""

import sys as _sys

from _runtime import seal as _seal

from _minipy import xml_errors as _errors
from _minipy import xml_models as _models
from _minipy import xml_parser as _parser
from _minipy import xml_reader as _reader
from _minipy.arguments import expect as _expect
from _minipy.arguments import index as _index
from _minipy.xml_errors import ExpatError as ExpatError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

error = ExpatError
XMLParserType = _parser.xmlparser
_seal(XMLParserType, True)

# The version whose behaviour this has. Programs look here for the limits on entities.
version_info = (2, 7, 2)
EXPAT_VERSION = "expat_2.7.2"
native_encoding = "UTF-8"
features = [
    ("sizeof(XML_Char)", 1),
    ("sizeof(XML_LChar)", 1),
    ("XML_DTD", 0),
    ("XML_NS", 0),
    ("XML_BLAP_MAX_AMP", 100),
    ("XML_BLAP_ACT_THRES", 8 << 20),
    ("XML_GE", 0),
    ("XML_AT_MAX_AMP", 100),
    ("XML_AT_ACT_THRES", 64 << 20),
]

XML_PARAM_ENTITY_PARSING_NEVER = _reader.NEVER
XML_PARAM_ENTITY_PARSING_UNLESS_STANDALONE = _reader.UNLESS_STANDALONE
XML_PARAM_ENTITY_PARSING_ALWAYS = _reader.ALWAYS


def _submodule(name: str, doc: str, **tables: Any) -> Any:
    module = _sys.modules[f"pyexpat.{name}"] = type(_sys)(f"pyexpat.{name}", doc)
    for prefix, table in tables.items():
        vars(module).update({f"{prefix}_{key}": value for key, value in table.items()})
    return module


errors = _submodule(
    "errors", "The messages and codes of errors.", XML_ERROR=_errors.MESSAGES
)
errors.messages = dict(enumerate(_errors.MESSAGES.values(), 1))
errors.codes = {message: code for code, message in errors.messages.items()}
model = _submodule(
    "model",
    "The constants in content models.",
    XML_CTYPE=_models.TYPES,
    XML_CQUANT=_models.QUANTIFIERS,
)

_FRESH: Any = object()


def ErrorString(code: int, /) -> str | None:
    """Return the message of the error that has this code."""
    message: str | None = errors.messages.get(_index(code))
    return message


def ParserCreate(
    encoding: str | None = None,
    namespace_separator: str | None = None,
    intern: Any = _FRESH,
) -> _parser.xmlparser:
    """Return a parser. With a separator, it gives each name after its namespace's URI."""
    for name, text in (
        ("encoding", encoding),
        ("namespace_separator", namespace_separator),
    ):
        if text is not None:
            _expect(text, str, f"ParserCreate() argument '{name}'", "str or None")
    if namespace_separator is not None and len(namespace_separator.encode()) > 1:
        raise ValueError(
            "namespace_separator must be at most one character, omitted, or None"
        )
    if intern is _FRESH:
        intern = {}
    elif intern is not None and not isinstance(intern, dict):
        raise TypeError("intern must be a dictionary")
    return _parser.document_parser(encoding, namespace_separator, intern)


# `xml.parsers.expat` takes every public name.
del TYPE_CHECKING
