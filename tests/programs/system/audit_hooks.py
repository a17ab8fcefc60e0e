import os
import socket
import sys
import tempfile

WATCHED = {"open", "os.mkdir", "os.rename", "os.remove", "compile", "exec", "socket.bind", "import", "own.event"}
events = []
forbidden = set()


def hook(event, args):
    if event in forbidden:
        raise PermissionError(event)
    if event in WATCHED:
        events.append((event, args))


def show(action):
    events.clear()
    try:
        action()
    except PermissionError as error:
        print("refused", error)
    print([(event, [it for it in args if isinstance(it, (str, bytes, int))]) for event, args in events])


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    sys.addaudithook(hook)
    show(lambda: sys.audit("own.event", 1, "two"))
    show(lambda: open("a", "wb").close())
    show(lambda: os.mkdir("folder", 0o700))
    show(lambda: os.rename("a", "b"))
    show(lambda: eval("1 + 1"))
    with socket.socket(socket.AF_UNIX) as listener:
        show(lambda: listener.bind("socket"))

    forbidden.update(["os.remove", "import"])
    show(lambda: os.remove("b"))
    show(lambda: __import__("colorsys"))
    print(sorted(os.listdir()), "colorsys" in sys.modules)
    forbidden.clear()

    # A hot loop must not go past the hook.
    events.clear()
    for number in range(300):
        sys.audit("own.event", number)
    print(len(events))
    os.chdir("/")
