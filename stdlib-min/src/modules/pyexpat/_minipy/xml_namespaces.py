"""The prefixes that are in scope, and the names that they lead to."""

from _minipy.xml_errors import Fault

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_XML = "http://www.w3.org/XML/1998/namespace"
_XMLNS = "http://www.w3.org/2000/xmlns/"
_URI_PUNCTUATION = "-._~%!$&'()*+,;=:/?#[]@"


def misplaced_colon(name: str) -> int | None:
    """The index at which a name stops being a prefix and a local name, if it does."""
    prefix, colon, local = name.partition(":")
    if not prefix:
        return 0
    if colon and not (local[:1].isalpha() or local.startswith("_")):
        return len(prefix) + 1
    return name.index(":", len(prefix) + 1) if ":" in local else None


class Namespaces:
    def __init__(self, separator: str, names: dict[str, str]) -> None:
        self.separator = separator
        self.shows_prefixes = False
        # The default namespace has the prefix None.
        self.uris: dict[str | None, str | None] = {"xml": _XML}
        # What each name of an element has been expanded to, since the last change of a prefix.
        self.elements: dict[str, str] = {}
        self._names = names

    def _check(self, prefix: str | None, uri: str) -> None:
        if prefix is not None and not uri:
            raise Fault("UNDECLARING_PREFIX")
        if prefix == "xmlns":
            raise Fault("RESERVED_PREFIX_XMLNS")
        # Otherwise a handler could not tell where the URI ends.
        separator = self.separator
        if (
            separator
            and separator in uri
            and not (separator.isalnum() or separator in _URI_PUNCTUATION)
        ):
            raise Fault("SYNTAX")
        if prefix == "xml" and uri != _XML:
            raise Fault("RESERVED_PREFIX_XML")
        if prefix != "xml" and uri in (_XML, _XMLNS):
            raise Fault("RESERVED_NAMESPACE_URI")

    def bind(self, prefix: str | None, uri: str) -> str | None:
        """Gives the URI that the prefix had."""
        self._check(prefix, uri)
        hidden = self.uris.get(prefix)
        self.restore(prefix, uri or None)
        return hidden

    def restore(self, prefix: str | None, uri: str | None) -> None:
        self.elements.clear()
        if uri is None:
            self.uris.pop(prefix, None)
        else:
            self.uris[prefix] = uri

    def _expand(self, prefix: str | None, local: str) -> str:
        if (uri := self.uris.get(prefix)) is None:
            if prefix is not None:
                raise Fault("UNBOUND_PREFIX")
            return local
        name = uri + self.separator + local
        if self.shows_prefixes and prefix is not None:
            name += self.separator + prefix
        return self._names.setdefault(name, name)

    def expand_element(self, written: str) -> str:
        prefix, _, local = written.rpartition(":")
        name = self.elements[written] = self._expand(prefix or None, local)
        return name

    def expand_attributes(self, listed: list[Any]) -> None:
        seen = set()
        for place in range(0, len(listed), 2):
            prefix, _, local = listed[place].rpartition(":")
            if prefix:
                listed[place] = self._expand(prefix, local)
                if (identity := (self.uris[prefix], local)) in seen:
                    raise Fault("DUPLICATE_ATTRIBUTE")
                seen.add(identity)
