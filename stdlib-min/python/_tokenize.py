"""The tokenizer behind the `tokenize` module."""

import re
import token

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_DIGITS = r"[0-9](?:_?[0-9])*"
_NUMBER = (
    r"0[xX](?:_?[0-9a-fA-F])+|0[bB](?:_?[01])+|0[oO](?:_?[0-7])+"
    rf"|(?:{_DIGITS}(?:\.(?:{_DIGITS})?)?|\.{_DIGITS})(?:[eE][-+]?{_DIGITS})?[jJ]?"
)


def _token_pattern() -> Any:
    """Compiled on use, because most programs that import this module never tokenize."""
    operator = "|".join(
        map(
            re.escape,
            sorted(
                [*token.EXACT_TOKEN_TYPES, "<>", "$", "?", "`"], key=len, reverse=True
            ),
        )
    )
    return re.compile(
        rf"""[ \t\f]*(?:(?P<end>\r?\n|\Z)|(?P<join>\\\r?\n)|(?P<COMMENT>#[^\r\n]*)|(?P<NUMBER>{_NUMBER})"""
        r"""|(?P<quote>(?i:[uU]|r?[bft]?|[bft]r)(?:'''|\"\"\"|'|"))"""
        rf"""|(?P<NAME>(?:\w|[^\0-\x7f])+)|(?P<OP>{operator})|(?P<stray>.))""",
        re.DOTALL,
    )


class _Scanner:
    def __init__(self, readline: Any, encoding: str | None) -> None:
        self._readline, self._encoding = readline, encoding
        self._lines, self._line, self._column = [""], "", 0
        self._brackets, self._pattern = 0, _token_pattern()

    def _next_line(self) -> bool:
        try:
            line = self._readline()
        except StopIteration:
            line = b"" if self._encoding else ""
        if not isinstance(line, bytes if self._encoding else str):
            raise TypeError(
                f"readline() returned a non-{'bytes' if self._encoding else 'string'} object"
            )
        self._line, self._column = (
            line
            if isinstance(line, str)
            else line.decode(self._encoding or "", "replace"),
            0,
        )
        self._lines.append(self._line)
        return bool(line)

    def _here(self) -> tuple[int, int]:
        return len(self._lines) - 1, self._column

    def _token(self, kind: int, start: tuple[int, int]) -> tuple[Any, ...]:
        """The token from `start` to here."""
        lines = "".join(self._lines[start[0] :])
        return (
            kind,
            lines[start[1] : len(lines) - len(self._line) + self._column],
            start,
            self._here(),
            lines,
        )

    def _take(self, kind: int, length: int) -> tuple[Any, ...]:
        start = self._here()
        self._column += length
        return self._token(kind, start)

    def _error(
        self,
        message: str,
        place: tuple[int, int],
        kind: type[SyntaxError] = SyntaxError,
    ) -> SyntaxError:
        return kind(
            message,
            ("<string>", place[0], place[1] + 1, self._lines[place[0]].rstrip("\n")),
        )

    def file(self) -> Any:
        indents = [0]
        while self._next_line():
            rest = self._line.lstrip(" \t\f")
            if has_code := rest[:1] not in ("#", "\r", "\n", ""):
                margin = self._line[: -len(rest)]
                if (width := len(margin.rpartition("\f")[2].expandtabs())) > indents[
                    -1
                ]:
                    indents.append(width)
                    yield self._take(token.INDENT, len(margin))
                self._column = len(margin)
                if width not in indents:
                    message = "unindent does not match any outer indentation level"
                    raise self._error(
                        message,
                        (self._here()[0], len(self._line.rstrip("\n"))),
                        IndentationError,
                    )
                while width < indents[-1]:
                    indents.pop()
                    yield self._take(token.DEDENT, 0)
            yield from self._code(token.NEWLINE if has_code else token.NL)
        for kind in [token.DEDENT] * (len(indents) - 1) + [token.ENDMARKER]:
            yield self._take(kind, 0)

    def _code(self, newline: int, field_depth: int | None = None) -> Any:
        """The rest of a logical line, or of the expression in a replacement field."""
        while found := self._pattern.match(self._line, self._column):
            kind = found.lastgroup or ""
            text, self._column = found[kind], found.start(kind)
            if kind == "end":
                *fields, (row, column), line = self._take(
                    token.NL if self._brackets else newline, len(text)
                )
                yield *fields, (row, column + (not text)), line
                if not self._brackets:
                    return
            if kind in ("end", "join"):
                if not self._next_line():
                    raise self._error(
                        "unexpected EOF in multi-line statement",
                        (self._here()[0] - 1, -1),
                    )
            elif kind == "stray":
                message = (
                    "unexpected character after line continuation character"
                    if text == "\\"
                    else "invalid character"
                )
                raise self._error(message, self._here())
            elif kind == "quote":
                yield from self._string(
                    text.rstrip("'\"").lower(), text.lstrip("bBfFrRtTuU")
                )
            elif self._brackets == field_depth and text[0] in ":}":
                return
            else:
                self._brackets = max(
                    0,
                    self._brackets
                    + (text in ("(", "[", "{"))
                    - (text in (")", "]", "}")),
                )
                yield self._take(getattr(token, kind), len(text))

    def _skip_text(
        self, quote: str, stops: str, start: tuple[int, int], has_names: bool = False
    ) -> None:
        """Moves to the closing quote, or to one of `stops`."""
        while not self._line.startswith(quote, self._column):
            rest = self._line[self._column : self._column + 3]
            if rest and rest[0] in stops:
                return
            if (
                rest[:1] == "\n"
                and len(quote) == 1
                or not rest
                and not self._next_line()
            ):
                row = self._here()[0] - (not rest)
                what = (
                    "EOF in multi-line string"
                    if len(quote) == 3
                    else f"unterminated string literal (detected at line {row})"
                )
                raise self._error(what, start)
            if has_names and rest == "\\N{" and "}" in self._line[self._column :]:
                self._column = self._line.index("}", self._column) + 1
            elif rest:
                self._column += (
                    3
                    if rest == "\\\r\n"
                    else 2
                    if rest[0] == "\\" and rest[1:2] not in stops
                    else 1
                )

    def _string(self, prefix: str, quote: str) -> Any:
        start = self._here()
        if not (
            family := "FSTRING" if "f" in prefix else "TSTRING" if "t" in prefix else ""
        ):
            self._column += len(prefix + quote)
            self._skip_text(quote, "", start)
            self._column += len(quote)
            yield self._token(token.STRING, start)
            return
        yield self._take(getattr(token, f"{family}_START"), len(prefix + quote))
        yield from self._template(
            getattr(token, f"{family}_MIDDLE"), quote, "r" not in prefix, False
        )
        yield self._take(getattr(token, f"{family}_END"), len(quote))

    def _template(
        self, middle: int, quote: str, has_names: bool, is_format: bool
    ) -> Any:
        while True:
            start = self._here()
            self._skip_text(quote, "{}", start, has_names)
            pair = self._line[self._column : self._column + 2]
            if pair in ("{{", "}}") and not is_format:
                self._column += 1
                yield self._token(middle, start)
                self._column += 1
                continue
            if start != self._here() or is_format and pair[0] == "}":
                yield self._token(middle, start)
            if pair[0] == "}" and not is_format:
                raise self._error("f-string: single '}' is not allowed", self._here())
            if pair[0] != "{":
                return
            yield self._take(token.OP, 1)
            self._brackets += 1
            yield from self._code(token.NL, self._brackets)
            if self._line.startswith(":", self._column):
                yield self._take(token.OP, 1)
                yield from self._template(middle, quote, has_names, True)
            if not self._line.startswith("}", self._column):
                raise self._error("f-string: expecting '}'", self._here())
            self._brackets -= 1
            yield self._take(token.OP, 1)


def TokenizerIter(
    readline: Any, /, *, extra_tokens: bool, encoding: str | None = None
) -> Any:
    for kind, text, *place in _Scanner(readline, encoding).file():
        if extra_tokens or kind not in (token.COMMENT, token.NL):
            yield (
                token.EXACT_TOKEN_TYPES.get(text, kind)
                if kind == token.OP and not extra_tokens
                else kind,
                text,
                *place,
            )
