"""An operator or a property may be a native that changes its object. Compiled code sees the change."""

TURNS = 400


class Stack(list):
    __lshift__ = list.append
    __invert__ = list.pop
    __contains__ = list.append
    top = property(list.pop)


class Queue(list):
    __getitem__ = list.pop


class Record(dict):
    __setitem__ = object.__setattr__


def operators():
    stack = Stack()
    total = 0
    for i in range(TURNS):
        total += len(stack)
        stack << i
        total += len(stack)
        total += i in stack
        total += len(stack)
        total += ~stack
        total += len(stack)
    return total


def properties():
    stack = Stack(range(TURNS))
    total = 0
    for _ in range(TURNS):
        total += len(stack)
        total += stack.top
        total += len(stack)
    return total


def indexing():
    queue = Queue(range(TURNS))
    total = 0
    for i in range(TURNS):
        queue.append(i)
        total += queue[0]
        queue.append(i)
    return total, len(queue), sum(queue)


def storing():
    record = Record()
    record.x = 0
    total = 0
    for i in range(TURNS):
        total += record.x
        record["x"] = i
        total += record.x
    return total


print(operators(), properties(), indexing(), storing())
