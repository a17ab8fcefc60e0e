"""Strings on both sides of each size at which their layout or their algorithm changes."""

import hashlib
import heapq
import json
import random

choose = random.Random(5)


def digest(results):
    return hashlib.sha256(ascii(list(results)).encode()).hexdigest()[:16]


def grown(pieces):
    text, copies = "", []
    for index, piece in enumerate(pieces):
        text += piece
        if index % 11 == 0:
            copies.append((text, text[len(text) // 2 :][:2], hash(text) == hash("".join(pieces[: index + 1]))))
    return copies, text


texts = ["".join(choose.choices(letters, k=size)) for letters in ("ab ,A", 'aé€😀 ,"\\\n') for size in [*range(40), *range(210, 262)]]
for use in [
    lambda t: (t[::-1], t[1::3], t[3:-2], [t[at] for at in range(len(t))], t.find(","), t.rfind("a")),
    lambda t: (t.split(), t.split(","), t.split("a ", 2), t.partition("a,"), t.count("aa"), t.count(","), t.count(""), "a a" in t),
    lambda t: (t.replace("a", "é"), t.replace("aa", "", 3), t.replace("", "-", 4), t.strip(), t.strip("a,€"), t.lstrip("a")),
    lambda t: (t.upper(), t.lower(), t.title(), t.swapcase(), t.capitalize(), repr(t), t + t, "€".join([t, "", t])),
    lambda t: (t.translate({97: "xy", 44: None, 32: 8364}), f"{t:é^45}", "%-7.3s|%s" % (t, t), grown(list(t))),
    lambda t: (json.dumps(t), json.dumps({t: t}, ensure_ascii=False), json.loads(json.dumps([t + "\x7f\x1f"]))),
]:
    print(digest(map(use, texts)))

floats = [choose.randrange(-4000, 4000) / 2 ** choose.randrange(12) * 10.0 ** choose.randrange(-22, 19) for _ in range(1500)]
floats += [n / 8 for n in range(-20, 20)] + [5e-324, 2.0**52, 2.0**53, 1e15, 1e-4, 9.999e-5]
print(digest((f"{x:.{p}f} {x:#9.{p}%} {x}", round(x, p)) for x in floats for p in (0, 1, 2, 6, 15, 19, 20)))
print(digest(f"{n:b} {n:#x} {n:+#012X} {n:_b} {n:=9d}" for n in [0, 1, -1, 255, 2**62, 2**63 - 1, -(2**63), 2**64]))
print(digest(pow(choose.randrange(2**64), choose.randrange(2**64), m) for m in [2, 7, 10**9 + 7, 2**32 - 1, 2**32] * 20))

for key in [str, lambda t: (len(t) % 3, t), lambda t: (t[:9], -len(t)), lambda t: (len(t) / 4, [t]), lambda t: (1 if t else 0.5,)]:
    heap = []
    for text in texts:
        heapq.heappush(heap, key(text))
    print(digest([sorted(texts, key=key), sorted(texts, key=key, reverse=True), heap[:], [heapq.heappop(heap) for _ in texts]]))
