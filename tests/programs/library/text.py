import os
import random
import re
import string
import textwrap

for pattern, text in [
    (r"(\w+)@(?P<host>[a-z.]+)", "mail zoë@example.org now"),
    (r"(a|ab)(c|bcd)(d*)", "abcd"),
    (r"(?i)ÉT+É", "un étté"),
    (r"(?<=\$)\d+(?!\d*%)", "$12% $34"),
    (r"^(?:(a)|b)*?c$", "abc"),
    (r"(['\"]).*?\1", "say \"it's\" ok"),
    (r"(a*)*b|x++x|(?>y+)z", "aac xx yyz"),
    (r"\b(<)?[α-ω一-龥]{2,}(?(1)>)", "a αβγ"),
]:
    found = re.search(pattern, text)
    print(found, found.groups(), found.groupdict(), found.lastindex)
print(re.findall(r"\d*", "a12b"), re.split(r"(,)\s*", "a, b,c"), re.sub(r"(\w)(\w*)", r"\2\1", "pig latin"), re.fullmatch("a|ab", "ab"))
print(re.subn("x*", lambda found: "-", "axb"), [found.span() for found in re.finditer("(?m)^.", "a\nb")], re.escape("a.b"))
print(textwrap.fill("the quick brown fox jumps over the lazy dog", 16), string.Template("$a!").substitute(a=string.digits))
print(os.path.join("a", "b.txt"), os.path.splitext("a.tar.gz"), os.path.isfile(__file__), "abc".translate(str.maketrans("a", "x", "c")))

random.seed(12345678901234567890)
deck = list(range(8))
random.shuffle(deck)
print(deck, random.random(), random.randint(1, 10**20), random.choice("abc"), random.sample(range(100), 3), random.gauss(0, 1))
