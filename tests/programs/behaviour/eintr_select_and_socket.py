# PEP 475: a signal whose handler returns does not end a wait.
import select
import signal
import socket
import threading

signal.signal(signal.SIGALRM, lambda *args: None)
def attempt(name, wait):
    a, b = socket.socketpair()
    with a, b:
        timer = threading.Timer(0.12, b.send, [b"x"])
        timer.start()
        signal.setitimer(signal.ITIMER_REAL, 0.03)
        try:
            print(name, wait(a))
        except OSError as error:
            print(name, repr(error))
        timer.join()
def recv(sock):
    sock.settimeout(30)
    return sock.recv(1)
def poll(sock):
    poller = select.poll()
    poller.register(sock, select.POLLIN)
    return len(poller.poll())
attempt("recv with 30 s timeout:", recv)
attempt("select without timeout:", lambda sock: len(select.select([sock], [], [])[0]))
attempt("poll without timeout:", poll)
