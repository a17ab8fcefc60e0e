"""Calls every native function and method with hostile arguments. Any exception will do, but no crash or hang.

The arguments are edge values, sizes that no machine has, objects that were never initialized, and
objects that empty or grow the other arguments whenever anything is asked of them. Takes the number
of calls for each function, a seed, and optionally a word that the function's name must contain.
"""
# The arguments' sources use these imports.
# ruff: noqa: F401

import _random
import array
import collections
import contextvars
import functools
import importlib
import io
import itertools
import math
import os
import re
import resource
import signal
import struct
import sys
import tempfile
import types
import warnings
import weakref
from random import Random

# None of these reaches outside the process.
MODULES = """builtins _abc array binascii _bisect _codecs _collections _csv _functools _heapq itertools _json marshal math _operator
_random _sre _string _struct _sha2 _blake2 _weakref unicodedata zlib _bz2 _contextvars _tokenize types""".split()
SKIPPED = {
    "open",
    "input",
    "print",
    "breakpoint",
    "exit",
    "quit",
    "help",
    "license",
    "credits",
    "copyright",
    "__loader__",
}
# With a large integer, these take as long as was asked for, as in CPython.
PATIENT = re.compile(r"pow|factorial|comb|perm|round|lshift|getrandbits")
SECONDS_PER_CALL = 20

arguments = []


def meddle(result):
    def method(self, *_args, **_keywords):
        for victim in arguments:
            try:
                if isinstance(victim, (io.BytesIO, io.StringIO)):
                    victim.close()
                elif isinstance(victim, memoryview):
                    victim.release()
                elif isinstance(
                    victim, (list, dict, set, bytearray, array.array, collections.deque)
                ):
                    kept = (
                        victim.__class__.__name__ != "dict"
                        and self.grows
                        and len(victim) < 200
                        and list(victim)
                    )
                    victim.extend(kept * 20) if kept and hasattr(
                        victim, "extend"
                    ) else victim.clear()
            except BufferError:
                pass
        return result() if callable(result) else result

    return method


class Meddler:
    grows = False
    __index__ = __int__ = __len__ = __length_hint__ = __call__ = write = meddle(2)
    __hash__, __float__, __del__ = meddle(1), meddle(1.0), meddle(None)
    __eq__ = __lt__ = __gt__ = __bool__ = meddle(True)
    __repr__ = __str__ = __format__ = meddle("é")
    __iter__ = keys = meddle(lambda: iter([1, 2]))
    __getitem__ = __add__ = __radd__ = __mul__ = __rmul__ = meddle(0)
    __buffer__ = meddle(lambda: memoryview(b"ab"))
    __reversed__ = None

    def __contains__(self, item):
        return self == item


class Grower(Meddler):
    grows = True
    __eq__, __hash__ = meddle(False), meddle(1)


def generator():
    yield 1
    yield (yield from [2])


async def coroutine():
    pass


async def async_generator():
    yield 1


def traceback():
    try:
        raise OSError(1, "é")
    except OSError as error:
        return error.__traceback__


def nested(wrap):
    return functools.reduce(lambda inner, _: wrap(inner), range(30), 0)


def cyclic():
    made = [1]
    made.append(made)
    return made


HUGE = "2**31 2**32+1 2**40 2**62 2**63-1 2**63 2**64 -2**31 -2**62 -2**63 -2**63-1 10**40".split()
SMALL = "0 0 1 1 2 3 -1 -2 7 255 256 0xD800 0x110000 True None None Meddler() Meddler() Grower()".split()
OBJECTS = r"""0.0 -1.5 1e308 math.inf math.nan 1j 5 2**70 '' 'a' 'a\tb,a' 'é€😀' 'é\ud800' '\0' 'utf-8' 'utf-16' 'ignore' 'little' 'i' '{}%s'
    b'' b'a' b'a\tb\xff\0ab=' bytearray(b'abcdefgh') bytearray() [] [3,1,2] ['é','a'] [b'a',b''] [(1,2),(3,4)] [Meddler(),1,Meddler()]
    [Grower(),Grower(),2] [2**63,-1] cyclic() () (1,2) (2**62,2**62) (Meddler(),Meddler()) nested(lambda*a:a) {} {'a':1,'é':2}
    {Grower():1,Grower():2,3:4} {1:2**40,97:'é'} set() {1,2} {Grower(),Grower()} frozenset('ab') range(5) range(2**63,2**63+2) range(3,-3,-2)
    slice(None) slice(1,2**63) slice(None,None,-2**63) slice(Meddler(),7) slice(0,8,Meddler()) slice(5,1,2**63-1) slice(None,None,-1)
    array.array('i',[1,2,3]) array.array('d',[1,2]) array.array('w','é') memoryview(bytearray(16)) memoryview(b'abcd')[::-2]
    memoryview(bytearray(8)).cast('i') memoryview(b'abcd').cast('B',[2,2]) collections.deque([1,2,3]) collections.deque([Meddler(),2],3)
    collections.OrderedDict(a=1,b=2) collections.defaultdict(Meddler()) {1:2}.keys() {1:2}.items() {1:2}.values() iter([1,2]) iter('é') iter({1:2})
    iter({1}) iter(range(3)) iter(b'a') iter((1,)) reversed([1]) reversed({1:2}) iter(collections.deque([1])) enumerate('a') zip('a') map(id,'a')
    generator() coroutine() async_generator() async_generator().asend(None) traceback() traceback().tb_frame traceback().tb_frame.f_locals
    generator.__code__.replace() (lambda*a,**k:1) (lambda:0).__get__(1) len [].append int list type Exception object() type('T',(),{}) type('L',(list,),{})([1])
    type('S',(str,),{})('é') KeyError(1) UnicodeDecodeError('a',b'b',5,-2,'c') UnicodeEncodeError('a','é',2**62,2**63-1,'c') ExceptionGroup('a',[OSError()])
    property() classmethod(1) super(int,1) types.CellType() types.ModuleType('m') types.MappingProxyType({1:2}) weakref.ref(Meddler) list[int]
    re.compile('(a)|é') re.compile(b'a*') re.match('(?P<a>é)(b)?','é') re.compile('a').scanner('aa') struct.Struct('2i') _random.Random(1)
    io.BytesIO(b'a\nb') io.StringIO('é\r\nb') io.BufferedRandom(io.BytesIO(b'a\nb')) io.TextIOWrapper(io.BytesIO(b'\xc3\xa9\r\nb'))
    io.IncrementalNewlineDecoder(None,True) functools.partial(max,1) functools.lru_cache(2)(id) contextvars.copy_context()
    itertools.islice('abc',2) itertools.product('ab') itertools.groupby('aab') itertools.tee('ab')[0] itertools.chain('a')
    importlib.import_module('zlib').compressobj() importlib.import_module('zlib').decompressobj() importlib.import_module('_sha2').sha256()""".split()
compiled = functools.cache(lambda source: compile(source, "<argument>", "eval"))


def targets():
    """The source of each function, or of an object and its attribute."""
    for module in MODULES:
        prefix = f"importlib.import_module({module!r})"
        for name, value in sorted(vars(eval(prefix)).items()):
            if (
                callable(value)
                and name not in SKIPPED
                and not isinstance(value, types.FunctionType)
            ):
                yield prefix, name
                if isinstance(value, type) and (
                    module != "builtins" or not issubclass(value, Exception)
                ):
                    yield from (
                        (f"{prefix}.{name}.__new__({prefix}.{name})", own)
                        for own in sorted(vars(value))
                    )
    for source in OBJECTS:
        if not isinstance(sample := eval(source), type) or sample is type:
            yield from (
                (source, name)
                for name in dir(type(sample))
                if name not in vars(object) or name in vars(type(sample))
            )
    yield from (("type('T',(list,),{})", name) for name in sorted(vars(type)))


def call(owner, name, sources):
    """An attribute that is no method is assigned."""
    arguments.clear()
    subject, *values = made = [eval(compiled(source)) for source in (owner, *sources)]
    arguments.extend(made)
    method = getattr(subject, name)
    result = (
        method(*values) if callable(method) else setattr(subject, name, *values[:1])
    )
    if hasattr(result, "__next__"):
        list(itertools.islice(result, 4))
    # What the call left behind must be fit for use.
    for value in result, subject:
        if (
            not isinstance(value, (str, bytes, list, tuple, bytearray))
            or len(value) < 1000
        ):
            repr(value)


def exercise(index, owner, name, count, seed, journal):
    random = Random(f"{seed} {owner} {name}")
    pools = [
        SMALL,
        SMALL,
        OBJECTS,
        OBJECTS,
        [owner],
        SMALL if PATIENT.search(name) else HUGE,
    ]
    for _ in range(count):
        sources = [
            random.choice(random.choice(pools))
            for _ in range(random.choice([0, 1, 1, 1, 2, 2, 2, 3, 3, 4]))
        ]
        journal.seek(0)
        journal.write(f"{index} ({owner}).{name}({', '.join(sources)})\n".encode())
        signal.alarm(SECONDS_PER_CALL)
        try:
            call(owner, name, sources)
        except (Exception, GeneratorExit):
            pass


def main(count="10", seed="0", word=""):
    """Each crash is reported, and a new process goes on with the next function."""
    warnings.simplefilter("ignore")
    sys.unraisablehook = lambda _: None
    resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
    chosen, first, crashes = (
        [target for target in targets() if word in ".".join(target)],
        0,
        0,
    )
    with tempfile.TemporaryFile(buffering=0) as journal:
        while first < len(chosen):
            if (child := os.fork()) == 0:
                for index in range(first, len(chosen)):
                    exercise(index, *chosen[index], int(count), seed, journal)
                os._exit(0)
            status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
            journal.seek(0)
            index, last_call = journal.readline().decode().split(" ", 1)
            if status:
                print(f"status {status}: {last_call}", end="", flush=True)
            first, crashes = int(index) + 1, crashes + bool(status)
    print(f"{len(chosen)} functions, {crashes} crashes", file=sys.stderr)
    return crashes > 0


sys.exit(main(*sys.argv[1:]))
