"""The second turn of a peeled loop may see a constant that its guards refuse. Nothing may be read from it."""


def pairs(turns, reset):
    total = 0
    pending = None
    for i in range(turns):
        if pending is None:
            pending = (i, 1)
        else:
            total += pending[1] + len(pending)
            pending = None
        if i == reset:
            pending = None
    return total


def words(turns, reset):
    total = 0
    word = 0
    for i in range(turns):
        if word == 0:
            word = str(i)
        else:
            total += len(word)
            word = 0
        if i == reset:
            word = 0
    return total


# Either branch may be the one that is recorded.
for function in pairs, words:
    for reset in -1, 0:
        fresh = type(function)(function.__code__.replace(), dict(globals()))
        print(fresh(500, reset))
