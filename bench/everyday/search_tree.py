"""Trees of millions of objects."""

from __future__ import annotations


class Tree:
    def __init__(self, key: int, left: Tree | None = None, right: Tree | None = None) -> None:
        self.key, self.left, self.right = key, left, right


def insert(tree: Tree | None, key: int) -> Tree:
    if tree is None:
        return Tree(key)
    if key < tree.key:
        tree.left = insert(tree.left, key)
    else:
        tree.right = insert(tree.right, key)
    return tree


def full(depth: int) -> Tree | None:
    return Tree(depth, full(depth - 1), full(depth - 1)) if depth else None


def height(tree: Tree | None) -> int:
    return 1 + max(height(tree.left), height(tree.right)) if tree else 0


def total(tree: Tree | None) -> int:
    return 0 if tree is None else tree.key + total(tree.left) + total(tree.right)


def main() -> None:
    tree, key = None, 1
    for _ in range(150_000):
        key = key * 48271 % 2147483647
        tree = insert(tree, key)
    big = full(20)
    print(height(tree), total(tree), height(big), total(big), sum(total(full(12)) for _ in range(100)))


main()
