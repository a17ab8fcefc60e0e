"""Themes of calls, exceptions and generators."""

THEMES = {
    "calls": {
        "int": [
            "pick($bool, $int)",
            "pick($bool, otherwise=$int)",
            "swap($int, $int)[i & 1]",
            "descend(i % 5, $int)",
            "(lambda: @int)()",
            "(lambda o, by=i: o + by)($int)",
            "total($int, $int, extra=$int)",
            "total(*swap(i, $int))",
            "adder($int)($int)",
            "count()",
            "[o + j for o in $items][-1]",
            "Pair($int, i).left",
            "max($items, key=lambda o: -o, default=0)",
        ],
        "float": ["pick($bool, $float, $float)", "descend(i % 3, $float)"],
        "statement": [
            "a, b = swap(a, $tame)",
            "count()",
            "a, (b, c) = b, Pair(c, $tame)",
            "log.append(peek())",
            "log.append(c + (c := $tame) + c)",
        ],
        "compound": [
            "match ($int % 3, $int):\n case (0, r):\n  $block\n case (1, _) if $bool:\n  $block"
        ],
    },
    "exceptions": {
        "int": [
            "check($int, $bool)",
            "check($int, $rare)",
            "($int // (i % $small))",
            "(1, 2, 3)[i % $small]",
            "rescue($int, i)",
        ],
        "statement": [
            "if $rare: raise KeyError($int)",
            "assert not $rare, $int",
            "if $rare: del c",
            "c = i",
        ],
        "compound": [
            "try:\n $block\nexcept (ArithmeticError, LookupError) as caught:\n log.append(repr(caught))\n $block",
            "try:\n $block\nfinally:\n $block",
            "try:\n $block\nexcept ValueError:\n $block\nelse:\n $block",
            "with Manager(log, $bool):\n $block",
            "for j in $items:\n $block\n if $bool: break\nelse:\n $block",
            "try:\n $block\nexcept Exception as caught:\n log.append(caught.__traceback__.tb_lineno)\n raise",
        ],
    },
    "generators": {
        "items": [
            "each($tame, $tame)",
            "relay($tame)",
            "(o + i for o in range(3))",
            "upto(i % 4)",
            "filter(None, upto(3))",
        ],
        "int": [
            "sum($items)",
            "sum(o * $small for o in $items)",
            "max(o ^ j for o in relay($int))",
            "next(ticks)",
            "next(upto(i % 3), -1)",
            "running.send($int % 100)",
            "len(list($items))",
            "drive(waiting($int))",
        ],
        "bool": [
            "any(o > @int for o in $items)",
            "all(o for o in $items)",
            "($small in upto(5))",
            "(2 in iter($items))",
        ],
        "statement": [
            "a, b = each(b, $tame)",
            "log.append(tuple($items))",
            "if $rare: ticks = upto(1000)",
            "if $rare: log.append(running.throw(KeyError))",
            "if i == $turn: ticks.close()",
            "log.append(sum(o * $float for o in $items))",
        ],
        "compound": [
            "for j in ticks:\n $block\n break",
            "for j, c in zip($items, $items):\n $block",
        ],
    },
    "recursion": {
        "int": [
            "fibonacci(i % 7, $tame)",
            "size(tree(i % 4, $tame))",
            "climb(i % 9, $tame, $bool, log)",
            "is_even(i % 23)",
            "len(paths(i % 3, [$tame]))",
        ],
        "float": ["fibonacci(i % 6, $float)", "fibonacci(i % 4, $special)"],
        "statement": ["log.append($float)", "log.append(tree(i % 3, @box))"],
    },
    "caught exceptions": {
        "int": [
            "table[i % $small]",
            "@list[i % $small]",
            "refuse($tame, $bool)",
            "shielded($tame, $bool)",
            "sum(o for o in Countdown(i % 3))",
        ],
        "items": ["Countdown(i % 4)"],
        "statement": [
            "if $bool: raise Refusal($tame)",
            "if $bool: raise ValueError",
            "if $bool: raise Coded($tame)",
            "if $rare: log.append(story(sys.exception()))",
        ],
        "compound": [
            "try:\n $block\nexcept Exception:\n $block",
            "try:\n @int = $tame\nexcept (LookupError, Refusal):\n if $rare: log.append(story(sys.exception()))\n $block",
            "try:\n $block\nexcept Refusal:\n if $rare: raise\n $block",
            "try:\n try:\n  $block\n except KeyError:\n  $block\nexcept Exception as caught:\n log.append(story(caught))",
            "try:\n $block\nfinally:\n @int = $tame",
            "try:\n $block\nexcept Refusal as caught:\n @int = caught.args[0]\n if $rare: log.append(story(caught))",
            "try:\n $block\nexcept Refusal as caught:\n mishap = caught\nif $rare: log.append(story(mishap))",
        ],
    },
}
