# The overlay's fixes to asyncio, on socket pairs and a socket in a folder of our own.
import asyncio
import os
import signal
import socket
import tempfile
from unittest import mock


async def settle():
    for _ in range(10):
        await asyncio.sleep(0)


def awaiters(future):
    return len(future._asyncio_awaited_by or ())


async def call_graph():
    loop = asyncio.get_running_loop()
    pending = loop.create_future()
    await asyncio.wait([pending], timeout=0)
    print("after wait", awaiters(pending))

    steps = asyncio.as_completed([pending], timeout=0)
    print("in as_completed", awaiters(pending))
    await asyncio.gather(*steps, return_exceptions=True)
    print("after its timeout", awaiters(pending))

    failed = loop.create_future()
    failed.set_exception(KeyError())
    try:
        await asyncio.gather(pending, failed)
    except KeyError:
        await settle()
        print("after gather", awaiters(pending))

    asyncio.shield(pending).cancel()
    await settle()
    print("after shield", awaiters(pending))

    async def stubborn():
        try:
            await loop.create_future()
        finally:
            print("while cancelled", awaiters(asyncio.current_task()))

    task = asyncio.create_task(stubborn())
    await settle()
    try:
        await asyncio.wait_for(task, 0)
    except TimeoutError:
        print("finished", awaiters(task), asyncio.capture_call_graph(task).call_stack)

    def generator():
        yield asyncio.capture_call_graph().call_stack

    print([entry.frame.f_code.co_name for entry in next(generator())])


async def transports():
    loop = asyncio.get_running_loop()
    near, far = socket.socketpair()
    try:
        await loop.create_connection(mock.Mock(side_effect=KeyError), sock=near)
    except KeyError:
        print("closed with no transport", near.fileno())
    far.close()

    for send in ("_write_send", "_write_sendmsg"):
        near, far = socket.socketpair()
        protocol = mock.Mock(asyncio.Protocol)
        transport, _ = await loop.create_connection(lambda made=protocol: made, sock=near)
        transport._write_ready = getattr(transport, send)
        transport.writelines([b"", b""])
        transport.writelines([b"a", b""])
        print("left in the buffer", len(transport._buffer))

        transport._buffer.append(memoryview(b"b"))
        transport._protocol_paused = True
        protocol.resume_writing = transport.close
        transport._write_ready()
        await settle()
        print("lost", protocol.connection_lost.call_count)
        far.close()

    cancelled = loop.create_future()
    cancelled.cancel()
    listener = mock.Mock()
    loop._sock_accept(cancelled, listener)
    print("accepted", listener.accept.called)

    reader = asyncio.StreamReader()
    protocol = asyncio.StreamReaderProtocol(reader)
    protocol.connection_made(mock.Mock())
    protocol._replace_transport(secure := mock.Mock())
    print("reader follows", reader._transport is secure)


async def servers(path):
    asyncio.get_running_loop().set_exception_handler(lambda loop, context: print(context["message"]))
    async with await asyncio.start_unix_server(mock.Mock(side_effect=KeyError), path):
        reader, writer = await asyncio.open_unix_connection(path)
        print(await reader.read())
        writer.close()

    clients = asyncio.Queue()
    server = await asyncio.start_unix_server(lambda reader, writer: clients.put_nowait(writer), path)
    serving = asyncio.create_task(server.serve_forever())
    reader, writer = await asyncio.open_unix_connection(path)
    client = await clients.get()
    serving.cancel()
    print(await reader.read(), client.is_closing())
    writer.close()
    await asyncio.wait([serving])


async def processes():
    loop = asyncio.get_running_loop()
    for watcher in (loop._watcher, asyncio.unix_events._ThreadedChildWatcher()):
        loop._watcher = watcher
        # The grandchild keeps the output open until its input ends.
        near, far = os.pipe()
        script = "exec 3<&0; cat <&3 & exit 3"
        child = await asyncio.create_subprocess_shell(script, stdin=near, stdout=asyncio.subprocess.PIPE)
        print("status", await child.wait())
        with mock.patch("os.kill") as kill:
            child._transport.send_signal(signal.SIGTERM)
        print("signalled", kill.called)
        os.close(near)
        os.close(far)
        print(await child.stdout.read())

    with mock.patch.object(loop, "connect_read_pipe", side_effect=KeyError) as connect:
        try:
            await asyncio.create_subprocess_exec("true", stdout=asyncio.subprocess.PIPE)
        except KeyError:
            print("pipe closed", connect.call_args.args[1].closed)


async def main(folder):
    async with asyncio.timeout(100):
        await transports()
        await servers(os.path.join(folder, "socket"))
        await processes()


asyncio.run(call_graph())
with tempfile.TemporaryDirectory() as folder:
    asyncio.run(main(folder))
