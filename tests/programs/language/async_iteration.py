"""An async generator gives the same items to `async for`, to `await` and to hand-driven steps."""


class Pause:
    def __await__(self):
        return (yield "paused")


async def items():
    yield None
    yield (1, 2)
    yield StopIteration("an item")
    yield await Pause()
    try:
        yield "guarded"
    except KeyError:
        yield "caught"
    finally:
        await Pause()


async def nested(depth):
    if depth:
        async for item in nested(depth - 1):
            yield item
    yield depth


async def by_loop():
    return [item async for item in items()]


async def by_await():
    source = items()
    seen = [await source.asend(None) for _ in range(5)]
    return seen, await source.athrow(KeyError()), await source.aclose(), await source.aclose()


async def awaited_twice():
    step = items().__anext__()
    await step
    await step


async def leaks_stop():
    async def source():
        raise StopIteration
        yield

    async for _ in source():
        pass


async def hot():
    return sum([item for _ in range(300) async for item in nested(6)])


def drive(awaitable):
    yielded = []
    try:
        yielded.append(awaitable.send(None))
        while True:
            yielded.append(awaitable.send("reply"))
    except Exception as end:
        print(yielded, repr(end))


for program in by_loop, by_await, awaited_twice, leaks_stop, hot:
    drive(program())

source = items()
for _ in range(6):
    drive(source.__anext__())
drive(source.aclose())
