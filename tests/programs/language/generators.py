def inner():
    try:
        received = yield 1
        print("received", received)
        yield 2
    except ValueError:
        yield "caught"
    finally:
        print("inner done")
    return "result"


def outer():
    print((yield from inner()))
    yield from [3, 4]


generator = outer()
print(next(generator), generator.send("hello"), generator.throw(ValueError), list(generator), next(generator, "end"))
generator = outer()
next(generator)
generator.close()
generator = inner()
next(generator)
del generator
print("deleted")


def leaks():
    yield next(iter([]))


try:
    list(leaks())
except RuntimeError as error:
    print(error)


class Pause:
    def __await__(self):
        return (yield "paused")


class Ticks:
    left = 2

    def __aiter__(self):
        return self

    async def __anext__(self):
        self.left -= 1
        if self.left < 0:
            raise StopAsyncIteration
        return await Pause()

    async def __aenter__(self):
        return self

    async def __aexit__(self, *details):
        print("closed")


async def main():
    async with Ticks() as ticks:
        return [tick async for tick in ticks]


coroutine = main()
print(coroutine.send(None), coroutine.send("a"))
try:
    coroutine.send("b")
except StopIteration as stop:
    print(stop.value)
print(sum(x * x for x in range(10) if x % 2), list(map(pow, [2, 3], [3, 2])), list(enumerate(filter(None, [0, 5]), 1)))
