"""A chain of `yield from` is resumed after its inner generators were run, ended or thrown into."""

import sys


def count(stop):
    for number in range(stop):
        try:
            sent = yield number
        except KeyError:
            sent = yield "caught"
        if sent:
            yield f"got {sent}"
    return stop


def wrap(inner):
    result = yield from inner
    yield f"after {result}"
    return result


def chain(depth):
    links = [count(6)]
    for _ in range(depth):
        links.append(wrap(links[-1]))
    return links


def disturb(kind, link):
    try:
        if kind == "next":
            return next(link)
        if kind == "send":
            return link.send("gift")
        if kind == "throw":
            return link.throw(KeyError)
        if kind == "close":
            return link.close()
        return list(link)
    except (KeyError, StopIteration) as error:
        return repr(error)


def story(kind, position):
    links = chain(3)
    outer = links[-1]
    seen = [next(outer), next(outer), disturb(kind, links[position])]
    seen.append([link.gi_frame and link.gi_frame.f_back for link in links])
    seen.append([link.gi_yieldfrom is not None for link in links])
    return seen + list(outer)


for kind in ("next", "send", "throw", "close", "drain"):
    for position in range(4):
        stories = {repr(story(kind, position)) for _ in range(200)}
        print(kind, position, *stories)


def callers():
    while True:
        frame = sys._getframe()
        names = []
        while frame:
            names.append(frame.f_code.co_name)
            frame = frame.f_back
        yield names


def resume(generator):
    return next(generator)


inner = callers()
outer = wrap(wrap(inner))
print(next(outer), resume(outer), next(inner), next(outer), sep="\n")


def reenter():
    yield 1
    yield next(outer)


inner = reenter()
outer = wrap(inner)
next(outer)
try:
    next(inner)
except ValueError as error:
    print(error)
