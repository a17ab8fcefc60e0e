"""A tokenizer and a recursive-descent parser."""

from __future__ import annotations


def tokenize(text: str) -> list[tuple[str, str]]:
    tokens, position = [], 0
    while position < len(text):
        character = text[position]
        if character.isspace():
            position += 1
        elif character.isdigit():
            start = position
            while position < len(text) and text[position].isdigit():
                position += 1
            tokens.append(("number", text[start:position]))
        elif character in "+-*()":
            tokens.append((character, character))
            position += 1
        else:
            raise SyntaxError(character)
    return tokens + [("end", "")]


class Parser:
    def __init__(self, text: str) -> None:
        self.tokens, self.position = tokenize(text), 0

    def peek(self) -> str:
        return self.tokens[self.position][0]

    def take(self) -> str:
        self.position += 1
        return self.tokens[self.position - 1][1]

    def expression(self) -> int:
        value = self.term()
        while self.peek() in ("+", "-"):
            value = value + self.term() if self.take() == "+" else value - self.term()
        return value

    def term(self) -> int:
        value = self.atom()
        while self.peek() == "*":
            self.take()
            value = value * self.atom() % 10007
        return value

    def atom(self) -> int:
        if self.peek() == "number":
            return int(self.take())
        self.take()
        value = self.expression()
        self.take()
        return value


def source(seed: int, depth: int) -> str:
    if depth == 0:
        return str(seed % 1000)
    return (
        f"({source(seed * 7 + 1, depth - 1)} {'+-*'[seed % 3]} {source(seed * 5 + 2, depth - 1 - (seed % 4 == 0 < depth - 1))})"
    )


def main() -> None:
    print(sum(Parser(source(seed, 7)).expression() for seed in range(4000)))


main()
