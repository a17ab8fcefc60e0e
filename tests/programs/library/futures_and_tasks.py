"""`asyncio`'s futures and tasks: their order, cancellation, mistakes, and what they report as they die."""

import asyncio
import contextvars
import gc
import re
import traceback
import types

where = contextvars.ContextVar("where", default="nowhere")


def plain(value):
    return re.sub(r" (running|defined|done, defined) at [^>]*|0x[0-9a-f]+", "", str(value))


async def show(awaitable):
    try:
        print(await awaitable)
    except (Exception, asyncio.CancelledError) as error:
        print(f"{type(error).__name__}: {plain(error)}")


async def call(function, *args):
    return function(*args)


async def wait(awaitable):
    return await awaitable


async def futures():
    future = asyncio.Future()
    await show(call(future.result))
    where.set("added")
    future.add_done_callback(lambda done: print("called back", done, where.get()))
    future.add_done_callback(print)
    where.set("later")
    print(future.remove_done_callback(print), future._state)
    future.set_result((1, 2))
    await show(call(future.set_result, 3))
    await show(future)
    await asyncio.sleep(0)

    failed = asyncio.Future()
    failed.set_exception(StopIteration)
    await show(failed)


async def cancellation():
    async def stubborn():
        try:
            await asyncio.Future()
        except asyncio.CancelledError as error:
            return error.args, asyncio.current_task().cancelling(), asyncio.current_task().uncancel()

    for started in (False, True):
        task = asyncio.create_task(stubborn())
        if started:
            await asyncio.sleep(0)
        print(task.cancel("enough"), task.cancelled())
        await show(task)
        print(task.cancel(), task.cancelled())
    await show(asyncio.wait_for(asyncio.Future(), 0.001))


async def mistakes():
    @types.coroutine
    def yielding(value):
        yield value

    async def selfish():
        await asyncio.current_task()

    other = asyncio.new_event_loop()
    for awaitable in (yielding(7), yielding(asyncio.Future()), other.create_future(), selfish()):
        await show(asyncio.create_task(wait(awaitable), name="wrong"))
    other.close()
    await show(call(asyncio.Task, 7))
    await show(call(asyncio.current_task().set_result, 7))


async def tracebacks():
    task = asyncio.create_task(call(int, "x"))
    for _ in range(2):
        try:
            await task
        except ValueError as error:
            print([frame.name for frame in traceback.extract_tb(error.__traceback__)])


async def eager_starts():
    loop = asyncio.get_running_loop()
    outer = asyncio.current_task()
    quick = asyncio.Task(call(asyncio.current_task), loop=loop, eager_start=True)
    print(quick.result() is quick, quick.get_coro(), asyncio.current_task() is outer)
    slow = asyncio.Task(asyncio.sleep(0, "slept"), loop=loop, eager_start=True)
    print(slow.done(), slow in asyncio.all_tasks(), await slow, slow in asyncio.all_tasks())


async def who_waits():
    class Counting(asyncio.Future):
        def add_done_callback(self, callback, *, context):
            print("waited for by", callback.__self__.get_name())
            super().add_done_callback(callback, context=context)

    future = Counting()
    tasks = [asyncio.create_task(wait(future), name=number) for number in range(3)]
    await asyncio.sleep(0)
    print(future._asyncio_awaited_by == set(tasks), plain(tasks[0]))
    future.set_result("all")
    print(await asyncio.gather(*tasks), future._asyncio_awaited_by)


async def deaths():
    loop = asyncio.get_running_loop()
    loop.set_exception_handler(lambda _, context: print(context["message"], sorted(context)))
    loop.create_future().set_exception(KeyError())
    loop.create_task(call(int, "x"))
    await asyncio.sleep(0)
    loop.create_task(wait(loop.create_future()))
    await asyncio.sleep(0)
    gc.collect()
    print(len(asyncio.all_tasks()))


async def many():
    async def count(queue):
        return sum([await queue.get() for _ in range(20)])

    queue = asyncio.Queue(3)
    async with asyncio.TaskGroup() as group:
        tasks = [group.create_task(count(queue)) for _ in range(20)]
        for number in range(400):
            await queue.put(number)
    print([task.result() for task in tasks])


for part in (futures, cancellation, mistakes, tracebacks, eager_starts, who_waits, deaths, many):
    print("--", part.__name__)
    asyncio.run(part())
