"""What generated programs are made of.

In a form, `$kind` stands for any form of that kind, and `@kind` for one of its variables. Each
program draws on `CORE` and a few themes, so that a theme's forms meet often. Two rules keep a
program's output the same everywhere: whatever is stored is `$tame`, so that no number grows without
bound, and finalizers are counted only after the loop, since compiled code may run them a turn late.
"""

EDGES = [f"{sign}(2**{bits}{near})" for bits in (31, 32, 53, 62, 63, 64) for near in ("-1", "", "+1") for sign in ("", "-")]
SPECIAL_FLOATS = "0.0 (-0.0) math.inf (-math.inf) math.nan 1e308 5e-324 1e-200 2.0**53 2.0**63 (-2.0**62) 1e39".split()

VARIABLES = {"int": "a b c", "float": "x y z", "number": "m n", "any": "u v", "box": "p q", "list": "xs ys", "text": "s t"}

# The forms that end an expression.
LEAVES = {
    "int": ["@int", "@int", "@int", "i", "i", "j", "$small", "$constant"],
    "float": ["@float", "@float", "$real"],
    "number": ["@number", "@number", "@int", "@float"],
    "any": ["@any", "@any", "@int", "@float", "@text", "None"],
    "bool": ["$rare", "(i & 1 == 0)", "(@int < @int)"],
    "box": ["@box"],
    "list": ["@list"],
    "text": ["@text", "@text", "'a'", "'ab'", "''", "'7'", "'é'"],
    "items": ["range($small)", "range(i % 4)"],
}

# The kinds that are only shorthand, and do not count toward an expression's depth.
SHORTHAND = {
    "small": list("23456789"),
    "turn": "13 19 23 29 31 37".split(),
    "constant": "0 1 (-1) (-7) 64 255 1000 65537 (-100003)".split(),
    "edge": EDGES,
    "real": "0.5 1.0 (-1.5) 2.0 0.1 3.25 1e10".split(),
    "special": SPECIAL_FLOATS,
    "rare": ["(i % $small == 0)", "(i == $turn)", "(i > $turn)", "(i % 11 == 10)"],
    "order": "< <= == != > >=".split(),
    "ring": "+ + - - *".split(),
    "bitwise": "& | ^".split(),
    "tame": ["$int % 1000003", "$int & 0xFFFF", "clip($int)", "clip($int)", "@int + $small", "@int - i"],
    "index": ["0", "1", "-1", "i % 3", "i % 3", "-(i % 3)", "$int % 3"],
}

CORE = {
    "int": ["($int $ring $int)", "($int $ring $int)", "($int $bitwise $int)", "($int // $small)", "($int % $small)",
            "($int if $bool else $int)", "(-$int)"],
    "float": ["($float $ring $float)", "($float * $int)", "($float / $small)"],
    "number": ["$int", "$float"],
    "any": ["@any", "@int", "$float", "$bool"],
    "bool": ["($int $order $int)", "($int $order $int)", "(not $bool)", "($bool and $bool)", "($bool or $bool)", "$rare"],
    "statement": ["@int = $tame", "@int = $tame", "@int += $int % 1000", "a, b = b, a", "a, b, c = b, c, a",
                  "@int = @int", "log.append($int)"],
    "compound": ["if $bool:\n $block", "if $rare:\n $block", "if $bool:\n $block\nelse:\n $block",
                 "for j in $items:\n $block", "if $rare:\n $block\n continue"],
}

THEMES = {
    "integer edges": {
        "constant": ["$edge"],
        "int": ["($int // $int)", "($int % $int)", "($int << i % 70)", "($int >> i % 70)", "($int << $small)",
                "($int >> $small)", "(~$int)", "abs($int)", "($int ** 2)", "divmod($int, $int)[i & 1]", "min($int, $int)",
                "max($int, $int)", "($edge $ring $int)", "($int $ring $edge)", "($edge + i - $turn)", "($int // $edge)",
                "($int % $edge)", "($int // -$small)", "($int % -$small)", "($int // 8)", "($int % 8)", "int($bool)"],
        "bool": ["($int $order $edge)", "($int $order $float)", "($int < $int <= $int)", "bool($int)"],
        "float": ["($int / $int)", "float($int)"],
        "statement": ["@int = $edge", "@int = $edge - $turn + i", "@int += $edge", "@int = clip(@int * $small)",
                      "log.append($bool)", "log.append($float)"],
        "items": ["range($edge, $edge)[:2]", "range(a - 2, a + 1)", "range(b, b - 5, -2)", "reversed(range(c, c + 2))"],
    },
    "bounded integers": {
        "mask": "1 7 255 0xFFFF 0x7FFFFFFF 0xFFFFFFFF (2**61-1) (2**62-1)".split(),
        "constant": ["$edge", "$mask"],
        "bounded": ["($int & $mask)", "($int & $mask)", "($int % $mask)", "(~i & $mask)", "($int >> $small)", "($bounded | $bounded)",
                    "($bounded ^ $mask)", "($bounded - $mask)"],
        "int": ["($bounded $ring $bounded)", "($bounded * $bounded $ring $bounded)", "($bounded << $small)", "$bounded"],
        "bool": ["($bounded $order $mask)", "($bounded $order $bounded)", "(0 <= $bounded)", "($int % 8 < 7)", "(i % 5 < 4)"],
        "statement": ["log.append($bool)", "log.append((1, 2, 3, 4)[$int & 7])", "log.append((1, 2, 3, 4)[$int % 5])"],
    },
    "hashes": {
        "word": ["(@int & (2**64-1))", "0x9E3779B97F4A7C15", "0xFFFFFFFF", "(2**64-1)", "i", "h", "h", "h"],
        "wide": ["($word * $word)", "($word * $word + $word)", "($word << i % 66)", "($word + $word)", "($word ^ h >> 33)",
                 "(h << 13 | h >> 51)", "($word * $word >> i % 130)", "($word - $word)", "($word * $word + $word * $word)"],
        "int": ["$wide", "($wide $bitwise $wide)"],
        "bool": ["($wide $order $wide)"],
        "statement": ["h = $wide & (2**64-1)", "h = $wide % 2**64", "h = $wide % (2**61-1)", "h = $wide % (10**18+9)",
                      "h = ($wide + 1) % (h | 1)", "@int = $wide & 0xFFFFFFFF", "log.append($wide)"],
    },
    "floats": {
        "real": ["$special"],
        "float": ["($float / $float)", "($float // $float)", "($float % $float)", "(-$float)", "abs($float)", "($float ** 2)",
                  "(abs($float) ** $float)", "min($float, $float)", "max($float, $float)", "math.sqrt($float)",
                  "math.sin($float)", "math.exp($float)", "($special if $rare else $float)", "($float $ring $special)",
                  "($int $ring $float)", "float($int)", "($float + 0)", "($float * 1)", "(0 - $float)", "sum(($float, $float))"],
        "int": ["int($float)", "round($float)", "math.floor($float)"],
        "bool": ["($float $order $float)", "($float $order $float)", "($int $order $float)", "(not $float)", "(x == x)",
                 "math.isnan($float)", "(not $float $order $float)"],
        "statement": ["@float = $float", "@float = $float", "@float += $float", "x, y, z = y, z, x", "@float = i * $real",
                      "log.append($float)", "log.append($bool)"],
    },
    "register pressure": {
        "int": ["d", "e", "f", "g", "k", "w", "(d + e * f - g ^ k + w + a * b - c)", "sum((d, e, f, g, k, w, a, b, c))"],
        "float": ["(x * y + (z - d) * (e + x) - (f * y + (g - z) * (k + w * $float)))", "math.cos(d + k)"],
        "statement": ["d, e, f, g, k, w = e, f, g, k, w, $tame", "a, d, e, k = d, e, k, a", "f, g = g, f", "x, y, z = z, x, $float",
                      "d += 1; e -= 2; f ^= i; g += j; k -= i; w += 3; a += 1; b += 2; c += 3; x += 0.5; y -= 1.0",
                      "log.append((d, e, f, g, k, w))"],
    },
    "changing types": {
        "number": ["($number $ring $number)", "($number // $number)", "($number % $number)", "($number / $number)", "$bool",
                   "($number if $rare else $number)", "(-$number)", "abs($number)", "min($number, $number)", "($bool + $bool)",
                   "($bool $bitwise $bool)", "($number and $number)", "($number or $number)", "(+$number)", "Whole(i)"],
        "any": ["None", "@text", "@box", "@number", "(@int, @float)", "[i]", "($any if $rare else $any)", "($any or $any)",
                "(1, 2.5, 'a', None, True, (), 2**70)[i // $small % 7]"],
        "bool": ["($number $order $number)", "($any == $any)", "($any is None)", "isinstance($any, int)", "(not $any)",
                 "isinstance($any, (str, float))", "(type($number) is int)", "($any $order $any)"],
        "statement": ["@number = clip($number)", "@number = clip($number)", "@number += 1", "@any = $any", "m, n = n, m",
                      "u, v = v, u", "log.append($number)", "log.append($any + $any)", "log.append($bool)",
                      "if $rare: m = ($real, $constant, True)[i % 3]", "log.append(len($any))", "log.append(f'{$any}')"],
    },
    "aliased objects": {
        "box": ["Box($tame)", "Sub($tame, @box)", "Slotted($tame)", "($box if $bool else $box)", "($box.other or @box)"],
        "int": ["$box.value", "@box.value", "@box.value", "$box.get()", "$box.doubled", "$box[$int]", "($box + $box).value",
                "(1 + $box)", "getattr(@box, 'extra', 5)", "(p.value + q.bump() + p.value)"],
        "bool": ["(@box is $box)", "($box < $box)", "isinstance($box, Sub)", "($box == $box)"],
        "statement": ["@box.value = $tame", "@box.value = $tame", "@box.value += 1", "@box = $box", "p, q = q, p", "q = p",
                      "@box.other = $box", "@box.bump()", "if $rare: @box.extra = i", "if $rare: vars(@box)['value'] = i",
                      "if $rare: del @box.extra", "r = p.other; q.other = None; log.append(r)",
                      "p.other = Box(i); r = p.other; q.other = Box(j); q.other = Box(7); log.append(r.value)",
                      "@int = p.value; q.value = $tame; log.append(p.value)"],
    },
    "aliased containers": {
        "list": ["[$tame, $tame, i]", "@list[:]", "@list[::-1]", "sorted(@list)", "[clip(o + j) for o in @list]", "rows[i & 1]"],
        "int": ["$list[$index]", "@list[$index]", "@list[i % $small]", "len(@list)", "sum(@list)", "table.get(i % $small, $int)",
                "len(table)", "max(@list)", "len(@list[i % 3:])", "len(seen)", "table[i % 3]", "rows[i & 1][$index]"],
        "bool": ["($int in @list)", "(i % 9 in table)", "(@list == $list)", "(xs is ys)", "(j in seen)", "(not table)"],
        "items": ["@list", "@list", "reversed(@list)", "@list[1:3]", "list(table)", "table", "table.values()", "tuple(@list)"],
        "statement": ["@list[$index] = $tame", "@list[$index] = $tame", "@list = $list", "ys = xs", "xs, ys = ys, xs",
                      "xs[0], ys[-1] = ys[-1], xs[0]", "xs.append($tame); @int = xs.pop()", "xs.append(i); del xs[0]",
                      "if len(xs) < 7: xs.append($tame)", "if len(ys) > 3: log.append(ys.pop())", "@list[:2] = [i, j]",
                      "@list.reverse()", "table[i % $small] = $tame", "table.pop(i % $small, 0)", "seen.add($int % 16)",
                      "@int = xs[1]; ys[i % 3] = $tame; log.append(xs[1])", "a, b, *_ = @list", "rows[i & 1] = $list",
                      "rows[0] = [i, j, 3]; r = rows[0]; rows[i & 1] = [j, i, 4]; rows[1] = [5, 6, i]; log.append(r[0])",
                      "rows[0] = [i, 1, 2]; r = rows[0]; rows.reverse(); rows[1:] = [[j, 3, 4]]; log.append(r[:])"],
        "compound": ["for j, c in enumerate(@list):\n $block", "for j, c in zip(range(3), @list):\n $block"],
    },
    "strings and buffers": {
        "text": ["($text + $text)", "str($int)", "'hello, world'[i % 12]", "$text[$index]", "$text[i % 3:]", "$text[::-1]",
                 "chr(i * 3 + 32)", "f'{$int:>4}'", "f'{$float:.3g}'", "$text.upper()", "('%d-%s' % (i, $text))"],
        "int": ["len($text)", "ord($text[0])", "data[i % 4]", "shorts[$index]", "$text.find('1')", "b'\\x00\\x80\\xff'[$index]"],
        "float": ["doubles[$index]"],
        "bool": ["($text $order $text)", "($text == 'a')", "($text in 'lo, ')", "$text.isdigit()", "($text in ('a', 'h'))"],
        "items": ["data", "shorts", "map(ord, @text)"],
        "statement": ["@text = $text[:9]", "s += $text[:2]; s = s[-9:]", "r = s; s += 'x'; log.append(r); s = s[-5:]",
                      "data[i % 4] = $int & 255", "data[$index] = $int",
                      # The message is not CPython's.
                      "try: shorts[$index] = $int % 70000 - 35000\nexcept OverflowError: log.append('too wide')",
                      "doubles[$index] = $float", "log.append($text)", "if $rare: data.insert(0, i); data.pop()",
                      "for r in @text: a += r == 'l'"],
    },
    "rebinding": {
        "int": ["shared", "shared", "helper($int)", "Box.factor", "@box.factor", "@box.get()", "@box.doubled", "len((i, j))",
                "scaled($int)", "abs($int)"],
        "statement": ["shared = $tame", "if $rare: shared = $tame", "if $rare: Box.factor = i", "if $rare: rebind(i)",
                      "if $rare: helper = lambda o, by=i: o - by", "if $rare: Box.get = lambda self: 3",
                      "if $rare: Sub.get = Box.bump", "if $rare: p.get = lambda: 11", "if $rare: q.factor = 5",
                      "if $rare: globals()['len'] = lambda o: 9", "if $rare: globals().pop('len', 0)",
                      "if $rare: Box.doubled = property(lambda self: -1)", "if $rare: p.__class__ = Sub",
                      "if $rare: scaled.__defaults__ = (i,)", "if $rare: scaled.__code__ = (lambda o, by: o + by).__code__",
                      "if $rare: Sub.__getattr__ = lambda self, name: 4"],
    },
    "calls": {
        "int": ["pick($bool, $int)", "pick($bool, otherwise=$int)", "swap($int, $int)[i & 1]", "descend(i % 5, $int)",
                "(lambda: @int)()", "(lambda o, by=i: o + by)($int)", "total($int, $int, extra=$int)", "total(*swap(i, $int))",
                "adder($int)($int)", "count()", "[o + j for o in $items][-1]", "Pair($int, i).left",
                "max($items, key=lambda o: -o, default=0)"],
        "float": ["pick($bool, $float, $float)", "descend(i % 3, $float)"],
        "statement": ["a, b = swap(a, $tame)", "count()", "a, (b, c) = b, Pair(c, $tame)", "log.append(peek())",
                      "log.append(c + (c := $tame) + c)"],
        "compound": ["match ($int % 3, $int):\n case (0, r):\n  $block\n case (1, _) if $bool:\n  $block"],
    },
    "exceptions": {
        "int": ["check($int, $bool)", "check($int, $rare)", "($int // (i % $small))", "(1, 2, 3)[i % $small]", "rescue($int, i)"],
        "statement": ["if $rare: raise KeyError($int)", "assert not $rare, $int", "if $rare: del c", "c = i"],
        "compound": ["try:\n $block\nexcept (ArithmeticError, LookupError) as caught:\n log.append(repr(caught))\n $block",
                     "try:\n $block\nfinally:\n $block", "try:\n $block\nexcept ValueError:\n $block\nelse:\n $block",
                     "with Manager(log, $bool):\n $block", "for j in $items:\n $block\n if $bool: break\nelse:\n $block",
                     "try:\n $block\nexcept Exception as caught:\n log.append(caught.__traceback__.tb_lineno)\n raise"],
    },
    "generators": {
        "items": ["each($tame, $tame)", "relay($tame)", "(o + i for o in range(3))", "upto(i % 4)", "filter(None, upto(3))"],
        "int": ["sum($items)", "sum(o * $small for o in $items)", "max(o ^ j for o in relay($int))", "next(ticks)",
                "next(upto(i % 3), -1)", "running.send($int % 100)", "len(list($items))", "drive(waiting($int))"],
        "bool": ["any(o > @int for o in $items)", "all(o for o in $items)", "($small in upto(5))", "(2 in iter($items))"],
        "statement": ["a, b = each(b, $tame)", "log.append(tuple($items))", "if $rare: ticks = upto(1000)",
                      "if $rare: log.append(running.throw(KeyError))", "if i == $turn: ticks.close()",
                      "log.append(sum(o * $float for o in $items))"],
        "compound": ["for j in ticks:\n $block\n break", "for j, c in zip($items, $items):\n $block"],
    },
    "finalizers": {
        "int": ["Mortal($int).value", "kept.value", "(Mortal(i), $int)[1]", "next(guarded($int))"],
        "items": ["guarded($tame)"],
        "statement": ["kept = Mortal($tame)", "if $rare: kept = Mortal(i)", "Mortal(i)", "held = [Mortal(j), kept]", "held = None",
                      "held = Box(i, Mortal(j))", "held = Box(j); watched = weakref.ref(held); log.append(watched().value)",
                      "held = Box(i); held = weakref.ref(held); log.append(held() is None)"],
    },
    "escaping": {
        "temporary": ["Box($tame)", "Box(i, Box($tame))", "($tame, $float)", "[$tame]", "Pair(i, Box(j))", "Slotted($tame)",
                      "($float * 1e300, @int + 2**62)", "range(i, @int)", "slice(i, $tame)"],
        "statement": ["r = $temporary\nif $rare: log.append(r)", "r = $temporary\nif $rare: log.append((r, r))",
                      "r = $temporary; old = (r, r)\nif $rare: log.append(old[0] is r)", "old, r = r, $temporary",
                      "r = Box(i); r.other = r\nif $rare: p = r\nr.value += 1", "r = Box($tame)\nif $bool: q = r\nr.value = $tame",
                      "r = Box(i); old = Box(j, r); r.value = $tame\nif $rare: log.append(old)\nold.other.value += 1",
                      "r = iter((i, j, @int)); next(r)\nif $rare: log.append(list(r))\nr = 0",
                      "r = adder($tame)\nif $rare: log.append(r(1))\nr = 0", "r = Box(i).bump\nif $rare: log.append(r())\nr = 0",
                      "log.append(leak(log, $tame, $rare))"],
        "int": ["@box.value"],
    },
}

# A variable's first value.
SETUP = {
    **dict.fromkeys("a b c d e f g k w".split(), "$constant"),
    **dict.fromkeys("x y z".split(), "$real"),
    **dict.fromkeys("j r old held u m".split(), "0"),
    "n": "1.5", "v": "'v'", "h": "0xCBF29CE484222325", "s": "'hello'", "t": "'l'",
    "p": "Box(1)", "q": "(p, Sub(2))[$small & 1]", "xs": "[1, $constant, 3]", "ys": "(xs, [4, 5, 6, 7])[$small & 1]",
    "rows": "[[1, 2, 3], [4, 5, 6]]", "table": "{0: 1, 1: 2}", "seen": "set()",
    "data": "bytearray(b'abcd')", "shorts": "array('h', [1, -2, 3])", "doubles": "array('d', [1, 2, 3])",
    "count": "counter()", "ticks": "upto(1000)", "running": "started(accumulate())", "kept": "Mortal(0)",
}

# These variables would show an address, or keep an object from its finalizer.
UNPRINTED = {"count", "ticks", "running", "kept", "held"}

# Where the loop runs. `%(...)s` marks what the generator fills in.
SHAPES = [
    *["def run():\n %(globals)s\n %(setup)s\n for i in range(%(turns)s):\n  %(turn)s\n return %(state)s\nprint(run())"] * 4,
    "def run():\n %(globals)s\n %(setup)s\n i = -1\n while (i := i + 1) < %(turns)s:\n  %(turn)s\n return %(state)s\nprint(run())",
    # Here a variable is overwritten before any guard of the turn could need it.
    "def run():\n %(globals)s\n %(setup)s\n now = [-1]\n while True:\n  before = now\n  now = [i := before[0] + 1]\n"
    "  if i == %(turns)s: return %(state)s\n  %(turn)s\nprint(run())",
    "def run():\n %(globals)s\n %(setup)s\n for i in range(%(turns)s):\n  %(turn)s\n  yield i\n yield %(state)s\nprint([*run()][-1])",
    "def run():\n %(globals)s\n %(setup)s\n def turn(i):\n  %(globals)s\n  nonlocal %(variables)s\n  for _ in 'x':\n   %(turn)s\n"
    " for i in range(%(turns)s):\n  turn(i)\n return %(state)s\nprint(run())",
    "%(setup)s\nfor i in range(%(turns)s):\n %(turn)s\nprint(%(state)s)\nkept = held = None",
]
