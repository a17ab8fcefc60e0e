import random
import re
import zlib

random.seed(3)
ATOMS = ["a", "b", "é", ".", r"\w", r"\d", r"\s", "[ab]", "[^a]", "[b-é]", r"\b", "^", "$", "ab", "(?i:B)", " "]
WRAPPERS = ["({})", "(?:{})", "({})", "(?={})", "(?!{})", "(?>{})"]


def pattern(depth):
    pieces = []
    for _ in range(random.randint(1, 4)):
        piece = random.choice(ATOMS)
        if depth and random.random() < 0.3:
            piece = random.choice(WRAPPERS).format("|".join(pattern(depth - 1) for _ in range(random.randint(1, 3))))
        if piece not in (r"\b", "^", "$"):
            piece += random.choice(["", "", "", "*", "+", "?", "*?", "+?", "{2}", "{1,3}"])
        pieces.append(piece)
    return "".join(pieces)


for _ in range(30):
    spans = []
    for _ in range(40):
        compiled = re.compile(pattern(1))
        for letters in ("ab 1\n", "abé€ B"):
            text = "".join(random.choices(letters, k=14))
            spans.append([found.span() for found in compiled.finditer(text)] + [bool(compiled.fullmatch(text[:3]))])
    print(zlib.crc32(repr(spans).encode()))

print(re.search(r"(a+)b\1$", "aaabaa").span(), re.findall(r"(\w+)=(\d*)", "key=1 naïve= x"), re.search("needle", "n" * 200 + "needle"))
