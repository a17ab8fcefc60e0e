# The overlay's fixes to logging, warnings, and the tools for testing and debugging.
import _py_abc
import _py_warnings
import _sitebuiltins
import abc
import code
import contextlib
import doctest
import importlib._bootstrap_external
import inspect
import io
import logging.config
import logging.handlers
import os
import pdb
import pydoc
import queue
import site
import socket
import subprocess
import sys
import tabnanny
import tempfile
import threading
import types
import unittest
from unittest import mock


def show(name, call, *args, **keywords):
    try:
        print(name, call(*args, **keywords))
    except (Exception, SystemExit) as error:
        print(name, type(error).__name__)


class Classless:
    @property
    def __class__(self):
        raise AttributeError


for metaclass in (_py_abc.ABCMeta, abc.ABCMeta):
    show("no __class__", isinstance, Classless(), metaclass("Base", (), {}))

with mock.patch.multiple(_py_warnings, _use_context=True, _wm=_py_warnings, showwarning=print):
    with _py_warnings.catch_warnings(record=True, module=_py_warnings):
        print("replaced while recording:", _py_warnings.showwarning is not print)
    print("put back:", _py_warnings.showwarning is print)

with contextlib.redirect_stdout(io.StringIO()) as paged:
    _sitebuiltins._Printer("long", "line\n" * 50)()
print(paged.getvalue().count("line"))

interpreter = code.InteractiveInterpreter()
interpreter.compile = mock.Mock(side_effect=MemoryError)
interpreter.showsyntaxerror = mock.Mock()
show("compiler fails", interpreter.runsource, "x")
with mock.patch("pdb.compile", side_effect=MemoryError, create=True):
    show("condition", pdb.Pdb(readrc=False)._compile_error_message, "x")
    show("function", pdb.find_function, "show", __file__)

captured = doctest._SpoofOut()
captured.write("kept")
show("truncate", captured.truncate)
with mock.patch("inspect.getsourcefile", side_effect=OSError):
    show("no source", doctest.DocTestFinder().find, show)

show("script's loader", importlib._bootstrap_external._bless_my_loader, {"__name__": "__main__", "__spec__": None})
print(subprocess.CalledProcessError(None, "x"), subprocess.CalledProcessError("3", "x"))
show("no blocking", queue._PySimpleQueue().get, False, -1)
print("rustpython" in site._get_path("/base"), hasattr(unittest, "expectedFailureIf"))
with mock.patch("sys.argv", ["tabnanny"]), contextlib.redirect_stderr(io.StringIO()) as usage:
    show("tabnanny", tabnanny.main)
print(usage.getvalue().replace(sys.executable, "PYTHON"), end="")

narrow = io.TextIOWrapper(io.BytesIO(), "ascii")
with mock.patch("sys.argv", ["inspect", "keyword"]), contextlib.redirect_stdout(narrow):
    inspect._main()
print(narrow.errors)


class Abstract(unittest.TestCase, abc.ABC):
    @abc.abstractmethod
    def test(self):
        pass


loader = unittest.TestLoader()
holder = types.SimpleNamespace(Abstract=Abstract)
show("class", lambda: loader.loadTestsFromTestCase(Abstract).countTestCases())
show("module", lambda: loader.loadTestsFromModule(holder).countTestCases())
try:
    loader.loadTestsFromName("Abstract.test", holder)
except TypeError as error:
    print(error)

print(mock.NonCallableMock.return_value.fdel)
with contextlib.ExitStack() as stack:
    stack.enter_context(mock.mock_open()())

with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
    module = types.ModuleType("odd", "\udcff")
    module.__file__ = "/odd\udcff.py"
    pydoc.writedoc(module)
    with open("odd.html") as page:
        print(['"file:///odd%FF.py"' in line for line in page if "file:" in line])

    for make in (logging.FileHandler, logging.handlers.WatchedFileHandler):
        handler = make(os.path.join("missing", "log"), delay=True)
        handler.handleError = lambda record: print("handled", sys.exception().strerror)
        handler.reopenIfNeeded = handler._open
        show(make.__name__, handler.emit, logging.makeLogRecord({}))


class Once(logging.Handler):
    def emit(self, record):
        print("emitted")
        logger.removeHandler(self)


logger = logging.Logger("own")
logger.addHandler(Once())
logger.addHandler(Once())
logger.warning("to both")


def refuse(server, *args):
    print(server.address_family.name)
    raise OSError


only_ipv6 = [(socket.AF_INET6, socket.SOCK_STREAM, 0, "", ("::1", 0, 0, 0))]
listener = logging.config.listen(0)
with mock.patch("socket.getaddrinfo", return_value=only_ipv6):
    with mock.patch.object(logging.config.ThreadingTCPServer, "__init__", refuse):
        show("listen", listener.run)
print(listener.ready.is_set(), threading.active_count())
