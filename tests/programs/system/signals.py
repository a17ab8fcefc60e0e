# Masks, timers and handlers, and the waits that a handler ends only by raising.
import os
import queue
import select
import signal
import socket
import threading
import time


def show(label, call, *args, **keywords):
    try:
        print(label, "->", repr(call(*args, **keywords)))
    except Exception as error:
        print(label, "raises", type(error).__name__, error)

log = []
signal.signal(signal.SIGUSR1, lambda number, frame: log.append(number))
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
signal.raise_signal(signal.SIGUSR1)
print(log, signal.sigpending())
signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGUSR1])
print(log)

signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR2])
print(signal.sigtimedwait([signal.SIGUSR2], 0))
os.kill(os.getpid(), signal.SIGUSR2)
info = signal.sigwaitinfo([signal.SIGUSR2])
print(info.si_signo, info.si_pid == os.getpid())
show("out of range", signal.pthread_sigmask, signal.SIG_BLOCK, [65])
show("not a handler", signal.signal, signal.SIGUSR1, None)
show("cannot be caught", signal.signal, signal.SIGKILL, signal.SIG_IGN)
show("negative delay", signal.setitimer, signal.ITIMER_REAL, -1)
print(signal.strsignal(signal.SIGTERM), signal.getsignal(signal.SIGXFSZ).name, signal.getsignal(signal.SIGPIPE).name)

class Alarm(Exception):
    pass

def third_time(number, frame):
    log.append(number)
    if len(log) == 3:
        signal.setitimer(signal.ITIMER_REAL, 0)
        raise Alarm

held = threading.Lock()
held.acquire()
a, b = socket.socketpair()
b.settimeout(60)
poller = select.poll()
waits = {
    "sleep": lambda: time.sleep(60),
    "read": lambda: os.read(a.fileno(), 1),
    "recv": lambda: b.recv(1),
    "sendall": lambda: a.sendall(bytes(1 << 22)),
    "select": lambda: select.select([], [], []),
    "poll": lambda: poller.poll(60_000),
    "epoll": lambda: select.epoll().poll(),
    "lock": held.acquire,
    "queue": queue.SimpleQueue().get,
    "sigtimedwait": lambda: signal.sigtimedwait([signal.SIGUSR2], 60),
}
signal.signal(signal.SIGALRM, third_time)
for name, wait in waits.items():
    log.clear()
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.003, 0.003)
        wait()
    except Alarm:
        print(name, "went on until the handler raised")
a.close()
b.close()

for length in (-1, float("nan"), 1e300, 1 << 70, "1"):
    show(f"sleep({length!r})", time.sleep, length)
show("gmtime", time.gmtime, -0.5)
show("asctime", time.asctime, (12345, 0, 0, 0, 0, 0, 0, 0, 0))
show("strftime", time.strftime, "%Y\0é\udc80%m", time.gmtime(0))
show("month 13", time.strftime, "%m", (2000, 13, 1, 0, 0, 0, 0, 1, 0))
