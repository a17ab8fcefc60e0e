"""What generated programs are made of.

In a form, `$kind` stands for any form of that kind, and `@kind` for one of its variables. Each
program draws on `CORE` and a few themes, so that a theme's forms meet often. Whatever is stored is
`$tame`, so that no number grows without bound.
"""

EDGES = [
    f"{sign}(2**{bits}{near})"
    for bits in (31, 32, 53, 62, 63, 64)
    for near in ("-1", "", "+1")
    for sign in ("", "-")
]
SPECIAL_FLOATS = "0.0 (-0.0) math.inf (-math.inf) math.nan 1e308 5e-324 1e-200 2.0**53 2.0**63 (-2.0**62) 1e39".split()

VARIABLES = {
    "int": "a b c",
    "float": "x y z",
    "number": "m n",
    "any": "u v",
    "box": "p q",
    "list": "xs ys",
    "text": "s t",
    "vector": "here there",
}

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
    "tame": [
        "$int % 1000003",
        "$int & 0xFFFF",
        "clip($int)",
        "clip($int)",
        "@int + $small",
        "@int - i",
    ],
    "index": ["0", "1", "-1", "i % 3", "i % 3", "-(i % 3)", "$int % 3"],
}

CORE = {
    "int": [
        "($int $ring $int)",
        "($int $ring $int)",
        "($int $bitwise $int)",
        "($int // $small)",
        "($int % $small)",
        "($int if $bool else $int)",
        "(-$int)",
    ],
    "float": ["($float $ring $float)", "($float * $int)", "($float / $small)"],
    "number": ["$int", "$float"],
    "any": ["@any", "@int", "$float", "$bool"],
    "bool": [
        "($int $order $int)",
        "($int $order $int)",
        "(not $bool)",
        "($bool and $bool)",
        "($bool or $bool)",
        "$rare",
    ],
    "statement": [
        "@int = $tame",
        "@int = $tame",
        "@int += $int % 1000",
        "a, b = b, a",
        "a, b, c = b, c, a",
        "@int = @int",
        "log.append($int)",
    ],
    "compound": [
        "if $bool:\n $block",
        "if $rare:\n $block",
        "if $bool:\n $block\nelse:\n $block",
        "for j in $items:\n $block",
        "if $rare:\n $block\n continue",
    ],
}

# A variable's first value.
SETUP = {
    **dict.fromkeys("a b c d e f g k w".split(), "$constant"),
    **dict.fromkeys("x y z".split(), "$real"),
    **dict.fromkeys("j r old held u m".split(), "0"),
    "n": "1.5",
    "v": "'v'",
    "h": "0xCBF29CE484222325",
    "s": "'hello'",
    "t": "'l'",
    "p": "Box(1)",
    "q": "(p, Sub(2))[$small & 1]",
    "xs": "[1, $constant, 3]",
    "ys": "(xs, [4, 5, 6, 7])[$small & 1]",
    "rows": "[[1, 2, 3], [4, 5, 6]]",
    "here": "Vector(1, $real)",
    "there": "(here, Vector(2, 0.25))[$small & 1]",
    "chain": "None",
    "mishap": "None",
    "row": "[0.5, $real, -2.0]",
    "column": "(row, [1.0, 0.1, 3.0])[$small & 1]",
    "matrix": "[row, [4.0, 5.0, 1e-3]]",
    "line": "[o / 4 for o in range(33)]",
    "plane": "[line, [0.5] * 32, [-1.5] * 34]",
    "crowd": "[Box(0), Sub(1), *(made_class(o)(o) for o in range(7))]",
    "table": "{0: 1, 1: 2}",
    "seen": "set()",
    "grid": "{0: 1, 1: 2, (0, 0): 3}",
    "tally": "defaultdict(int)",
    "marks": "set()",
    "data": "bytearray(b'abcd')",
    "shorts": "array('h', [1, -2, 3])",
    "doubles": "array('d', [1, 2, 3])",
    "count": "counter()",
    "ticks": "upto(1000)",
    "running": "started(accumulate())",
    "kept": "Mortal(0)",
}

# These variables would show an address, or keep an object from its finalizer.
UNPRINTED = {"count", "ticks", "running", "kept", "held", "marks"}

# Where the loop runs. `%(...)s` marks what the generator fills in.
SHAPES = [
    *[
        "def run():\n %(globals)s\n %(setup)s\n for i in range(%(turns)s):\n  %(turn)s\n return %(state)s\nprint(run())"
    ]
    * 4,
    "def run():\n %(globals)s\n %(setup)s\n i = -1\n while (i := i + 1) < %(turns)s:\n  %(turn)s\n return %(state)s\nprint(run())",
    # Here a variable is overwritten before any guard of the turn could need it.
    "def run():\n %(globals)s\n %(setup)s\n now = [-1]\n while True:\n  before = now\n  now = [i := before[0] + 1]\n"
    "  if i == %(turns)s: return %(state)s\n  %(turn)s\nprint(run())",
    "def run():\n %(globals)s\n %(setup)s\n for i in range(%(turns)s):\n  %(turn)s\n  yield i\n yield %(state)s\nprint([*run()][-1])",
    "def run():\n %(globals)s\n %(setup)s\n def turn(i):\n  %(globals)s\n  nonlocal %(variables)s\n  for _ in 'x':\n   %(turn)s\n"
    " for i in range(%(turns)s):\n  turn(i)\n return %(state)s\nprint(run())",
    "%(setup)s\nfor i in range(%(turns)s):\n %(turn)s\nprint(%(state)s)\nkept = held = None",
]
