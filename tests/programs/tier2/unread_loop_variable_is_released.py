"""A turn overwrites `last` before anything can read it. The compiled loop once forgot to release its old value."""

freed = 0


class Node:
    def __init__(self, rest):
        self.rest = rest

    def __del__(self):
        global freed
        freed += 1


def walk(node):
    while True:
        last = node
        node = node.rest
        if node is None:
            return last.rest


chain = None
for _ in range(1000):
    chain = Node(chain)
walk(chain)
del chain
print(freed)
