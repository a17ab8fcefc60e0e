# Sockets within this process. Nothing here uses the network or a name server.
import array
import os
import pickle
import select
import socket
import warnings


def show(label, call, *args, **keywords):
    try:
        print(label, "->", repr(call(*args, **keywords)))
    except Exception as error:
        print(label, "raises", type(error).__name__, error)

a, b = socket.socketpair()
reader, writer = os.pipe()
socket.send_fds(a, [b"he", b"llo"], [writer])
data, [copy], flags, sender = socket.recv_fds(b, 10, 4)
os.write(copy, b"through a copy")
print(data, flags, sender, os.read(reader, 20))

a.sendall(array.array("i", [1, 2]))
first, second = bytearray(3), bytearray(8)
print(b.recvmsg_into([first, memoryview(second)[2:]]), first, second)
show("nothing", b.recv, 0)
show("less than nothing", b.recv, -1)
show("into bytes", b.recvfrom_into, bytearray(1), 2)
show("sendto", a.sendto, b"")
for timeout in (-1, "1", float("nan"), 1e300, 0.001):
    show(f"settimeout({timeout!r})", b.settimeout, timeout)
show("recv", b.recv, 1)
print(b.gettimeout(), b.getblocking(), os.get_blocking(b.fileno()))
show("option", a.getsockopt, socket.SOL_SOCKET, socket.SO_TYPE, 4)
show("pickle", pickle.dumps, a)

poller = select.poll()
poller.register(a)
poller.register(b, select.POLLIN)
print([events for _, events in poller.poll(0)])
show("huge mask", poller.register, a, 1 << 16)
show("huge timeout", poller.poll, 1 << 31)
show("text as a timeout", poller.poll, "1")
show("not registered", poller.unregister, 999)
with select.epoll() as epoll:
    epoll.register(a, select.EPOLLOUT | select.EPOLLET)
    print([events for _, events in epoll.poll(0)], epoll.poll(0))
show("closed epoll", epoll.poll)
print([len(ready) for ready in select.select(iter([a, b]), (a, b, a), {a}, 0)])
show("past the set", select.select, [5000], [], [], 0)
show("not a sequence", select.select, 1, [], [], 0)

with socket.socket(fileno=os.dup(a.fileno())) as adopted:
    print(adopted.family.name, adopted.type.name, adopted.proto, repr(adopted.getsockname()))
show("adopt a pipe", socket.socket, fileno=reader)
a.close()
show("closed", a.send, b"x")
with warnings.catch_warnings(record=True) as log:
    warnings.simplefilter("always")
    socket.socket(socket.AF_UNIX)
print([warning.category.__name__ for warning in log])
b.close()

with socket.socket(socket.AF_UNIX) as local:
    show("long path", local.bind, "x" * 200)
with socket.socket() as internet:
    for address in ("127.0.0.1", ("127.0.0.1",), ("127.0.0.1", 65536), (1, 1), ("a\0", 1), ("127.0.0.1", "80")):
        show(f"bind({address!r})", internet.bind, address)
numeric = socket.NI_NUMERICHOST | socket.NI_NUMERICSERV
show("getnameinfo", socket.getnameinfo, ("127.0.0.1", 80), numeric)
show("getaddrinfo", socket.getaddrinfo, b"127.1", "80", type=socket.SOCK_DGRAM, flags=socket.AI_NUMERICHOST)
show("port as a float", socket.getaddrinfo, None, 1.5)
for text in ("::", "::1.2.3.4", "::ffff:1.2.3.4", "1:0:0:2:0:0:0:3", "1::2::3"):
    show(text, lambda: socket.inet_ntop(socket.AF_INET6, socket.inet_pton(socket.AF_INET6, text)))
print(socket.htons(0x1234), socket.ntohl(1), socket.CMSG_LEN(3), socket.CMSG_SPACE(3))
show("htons", socket.htons, 1 << 16)
