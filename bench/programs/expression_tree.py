"""Recursion through a call site with several receiver classes."""


class Node:
    def evaluate(self, x: int) -> int:
        return x


class Pair(Node):
    def __init__(self, left: Node, right: Node) -> None:
        self.left = left
        self.right = right


class Sum(Pair):
    def evaluate(self, x: int) -> int:
        return self.left.evaluate(x) + self.right.evaluate(x + 1)


class Product(Pair):
    def evaluate(self, x: int) -> int:
        return self.left.evaluate(x) * self.right.evaluate(x) % 10_007


class Larger(Pair):
    def evaluate(self, x: int) -> int:
        return max(self.left.evaluate(x), self.right.evaluate(x - 1))


def grow(depth: int, seed: int) -> Node:
    if depth == 0:
        return Node()
    return [Sum, Product, Larger][seed % 3](grow(depth - 1, seed * 7 // 2 + 1), grow(depth - 1, seed + depth))


tree = grow(11, 1)
print(sum(tree.evaluate(x) for x in range(1200)))
