"""An interpreter with a class for each kind of node."""

from __future__ import annotations

Scope = dict[str, int]


class Node:
    def run(self, scope: Scope) -> int:
        raise NotImplementedError


class Number(Node):
    def __init__(self, value: int) -> None:
        self.value = value

    def run(self, scope: Scope) -> int:
        return self.value


class Variable(Node):
    def __init__(self, name: str) -> None:
        self.name = name

    def run(self, scope: Scope) -> int:
        return scope[self.name]


class Assign(Node):
    def __init__(self, name: str, value: Node) -> None:
        self.name, self.value = name, value

    def run(self, scope: Scope) -> int:
        scope[self.name] = self.value.run(scope)
        return 0


class Pair(Node):
    def __init__(self, left: Node, right: Node) -> None:
        self.left, self.right = left, right


class Add(Pair):
    def run(self, scope: Scope) -> int:
        return self.left.run(scope) + self.right.run(scope)


class Multiply(Pair):
    def run(self, scope: Scope) -> int:
        return self.left.run(scope) * self.right.run(scope)


class Divide(Pair):
    def run(self, scope: Scope) -> int:
        return self.left.run(scope) // self.right.run(scope)


class Remainder(Pair):
    def run(self, scope: Scope) -> int:
        return self.left.run(scope) % self.right.run(scope)


class Less(Pair):
    def run(self, scope: Scope) -> int:
        return self.left.run(scope) < self.right.run(scope)


class While(Pair):
    def run(self, scope: Scope) -> int:
        while self.left.run(scope):
            self.right.run(scope)
        return 0


class If(Node):
    def __init__(self, test: Node, then: Node, otherwise: Node) -> None:
        self.test, self.then, self.otherwise = test, then, otherwise

    def run(self, scope: Scope) -> int:
        return (self.then if self.test.run(scope) else self.otherwise).run(scope)


class Block(Node):
    def __init__(self, *body: Node) -> None:
        self.body = body

    def run(self, scope: Scope) -> int:
        for statement in self.body:
            statement.run(scope)
        return 0


def main() -> None:
    n, x, steps, one, two = Variable("n"), Variable("x"), Variable("steps"), Number(1), Number(2)
    step = If(Remainder(x, two), Assign("x", Add(Multiply(x, Number(3)), one)), Assign("x", Divide(x, two)))
    inner = While(Less(one, x), Block(step, Assign("steps", Add(steps, one))))
    scope = {"n": 1, "steps": 0}
    While(Less(n, Number(10_000)), Block(Assign("x", n), inner, Assign("n", Add(n, one)))).run(scope)
    print(scope)


main()
