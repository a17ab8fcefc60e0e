"""Natives of text and bytes are handed arguments that log each call, raise part-way, and meddle."""

import codecs
import csv
import json
import random
import re

log = []
rng = random.Random(12)


class Stop(Exception):
    pass


class Spy:
    """Logs each event, with the receiver as it is then. One event may raise, or change the receiver."""

    def __init__(self, receiver):
        self.receiver = receiver
        self.events = 0
        self.special = rng.randrange(1, 9)
        self.action = rng.choice(["none", "raise", "grow", "clear"])

    def event(self, name):
        log.append(name if self.receiver is None else f"{name}:{len(self.receiver)}")
        self.events += 1
        if self.events != self.special:
            return
        if self.action == "raise":
            raise Stop
        if self.receiver is None:
            return
        if self.action == "grow":
            self.receiver.append(33)
        elif self.action == "clear":
            self.receiver.clear()

    def function(self, name, result):
        def call(*args):
            self.event(name)
            return result(*args)

        return call

    def object(self, base=object, /, *args, **methods):
        namespace = {f"__{name}__": self.function(name, method) for name, method in methods.items()}
        return type("Watched", (base,), namespace)(*args)

    def iterable(self, items):
        source = iter(items)
        iterator = self.object(iter=lambda it: it, next=lambda _: next(source))
        return self.object(iter=lambda _: iterator)

    def sized(self, items):
        source = iter(items)
        iterator = self.object(next=lambda _: next(source))
        return self.object(iter=lambda _: iterator, len=lambda _: len(items))

    def index(self, number):
        return self.object(index=lambda _: number)

    def shown(self, text):
        return self.object(str=lambda _: text, repr=lambda _: text, format=lambda _, spec: text + spec)

    def mapping(self, entries):
        return self.object(getitem=lambda _, key: entries[key])

    def buffer(self, data):
        return self.object(buffer=lambda _, flags: memoryview(data))

    def generator(self, items):
        for item in items:
            self.event("yield")
            yield item


def array():
    return bytearray(b"ab cd")


def nothing():
    return None


def rows(spy, fields):
    written = []
    sink = type("Sink", (), {"write": spy.function("write", lambda _, line: written.append(line))})()
    try:
        csv.writer(sink).writerows(spy.generator([spy.generator(fields), spy.iterable(fields)]))
    finally:
        log.append(ascii(written))


def encode_with(spy, text, encoding):
    codecs.register_error("spy", spy.function("handler", lambda error: ("?", error.end)))
    return text.encode(encoding, "spy")


def decode_with(spy, data, encoding):
    codecs.register_error("spy", spy.function("handler", lambda error: ("?", error.end)))
    return data.decode(encoding, "spy")


def hooks(spy, *names):
    return {name: spy.function(name, lambda value: value) for name in names}


def scan(spy, subject):
    spans = []
    for found in re.finditer(rb"\w", subject):
        spans.append(found.span())
        spy.event("found")
    return spans


CASES = {
    "str.join": (nothing, lambda spy, _: ",".join(spy.generator(["a", "b", 3, "c"]))),
    "str.translate ascii": (nothing, lambda spy, _: "abcabd".translate(spy.mapping({97: "x", 98: None}))),
    "str.translate longer": (nothing, lambda spy, _: "abcaca".translate(spy.mapping({99: "long"}))),
    "str.translate wide": (nothing, lambda spy, _: "aéaéa".translate(spy.mapping({97: 233}))),
    "str.format_map": (nothing, lambda spy, _: "{a}{b!r}{a:{c}}{".format_map(spy.mapping(dict.fromkeys("abc", spy.shown("v"))))),
    "str.format": (nothing, lambda spy, _: "{0[a]}{1}{0[a][}".format(spy.mapping({"a": spy.shown("v")}), spy.shown("w"))),  # noqa: F521
    "str % mapping": (nothing, lambda spy, _: "%(a)s %(b)c %(a)r %(b)x" % spy.mapping({"a": spy.shown("v"), "b": spy.index(65)})),
    "str % tuple": (nothing, lambda spy, _: "%s %d %s %s" % (spy.shown("v"), spy.index(1), spy.shown("w"))),  # noqa: F507
    "bytes()": (nothing, lambda spy, _: bytes(spy.sized([1, spy.index(2), 3]))),
    "bytes() of a bad item": (nothing, lambda spy, _: bytes(spy.generator([1, 300, 3]))),
    "bytes() of a list": (list, lambda spy, items: items.extend([1, spy.index(2), spy.index(3), 4]) or bytes(items)),
    "bytes.join": (nothing, lambda spy, _: b",".join(spy.generator([b"a", spy.buffer(b"b"), "c"]))),
    "bytes % tuple": (nothing, lambda spy, _: b"%b %c %a" % (spy.object(bytes=lambda _: b"v"), spy.index(65), spy.shown("w"))),
    "bytearray.__init__": (array, lambda spy, it: it.__init__(spy.sized([1, spy.index(2), 3]))),
    "bytearray.extend": (array, lambda spy, it: it.extend(spy.sized([1, spy.index(2), 3]))),
    "bytearray slice": (array, lambda spy, it: it.__setitem__(slice(spy.index(1), 3), spy.generator([1, 2, 3]))),
    "bytearray item": (array, lambda spy, it: it.__setitem__(spy.index(4), spy.index(1))),
    "bytearray.join": (array, lambda spy, it: it.join(spy.generator([b"a", spy.buffer(b"b")]))),
    "bytearray.find": (array, lambda spy, it: it.find(spy.index(99), spy.index(1), spy.index(9))),
    "bytearray.split": (array, lambda spy, it: it.split(spy.buffer(b" "), spy.index(1))),
    "bytearray % tuple": (array, lambda spy, it: it.extend(b"%a%a%a") or it % ((spy.shown("v"),) * 3)),
    "re.sub": (nothing, lambda spy, _: re.sub("[a-c]", spy.function("repl", lambda found: found[0] * 2), "a-b-c")),
    "re.sub with a bad result": (nothing, lambda spy, _: re.sub("[a-c]", spy.function("repl", lambda found: 1), "-a-b-c")),
    "re.sub of a bytearray": (array, lambda spy, it: re.sub(rb"\w", spy.function("repl", lambda _: it.reverse()), it)),
    "re.finditer": (array, scan),
    "json default": (list, lambda spy, items: items.extend([1j, 2j, 3j, 4j]) or json.dumps(items, default=spy.function("default", str))),
    "json list subclass": (nothing, lambda spy, _: json.dumps(spy.object(list, [1], iter=lambda _: spy.generator([2, 3])))),
    "json hooks": (nothing, lambda spy, _: json.loads('[1, {"a": 2.5, "b": {}}, NaN, }', **hooks(spy, "object_hook", "parse_int", "parse_float", "parse_constant"))),
    "csv.reader": (nothing, lambda spy, _: [log.append(ascii(row)) for row in csv.reader(spy.iterable(["a,b", '"c', 'd",e', 7]))]),
    "csv.writer": (nothing, lambda spy, _: rows(spy, [spy.shown("v"), 1, spy.shown("w,")])),
    "encoding errors": (nothing, lambda spy, _: encode_with(spy, "é€a\udc80\udc81é", rng.choice(["ascii", "utf-16", "cp1252"]))),
    "decoding errors": (nothing, lambda spy, _: decode_with(spy, b"\x81a\x8d\xff\xdc\\x", rng.choice(["utf-8", "utf-7", "cp1252"]))),
    "charmap_encode": (nothing, lambda spy, _: codecs.charmap_encode("abxya", "replace", spy.mapping({97: 1, 98: b"23", 63: 4}))),
    "charmap_decode": (nothing, lambda spy, _: codecs.charmap_decode(b"abxa", "replace", spy.mapping({97: 49, 98: "23"}))),
}

for name, (make_receiver, run) in CASES.items():
    print(name)
    seen = set()
    for _ in range(20):
        log.clear()
        receiver = make_receiver()
        try:
            outcome = ascii(run(Spy(receiver), receiver))
        except Exception as error:
            outcome = f"{type(error).__name__}({error}) {getattr(error, '__notes__', '')}"
        left = bytes(receiver) if isinstance(receiver, bytearray) else receiver and len(receiver)
        line = f"  {' '.join(log)} -> {outcome}, leaving {left}"
        if line not in seen:
            seen.add(line)
            print(line)
