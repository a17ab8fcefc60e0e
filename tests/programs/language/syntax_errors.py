"""The common mistakes, each with the report that a user sees."""

import traceback

for source in r'''
if x = 1: pass
while a.b = 1: pass
if x
  pass
def f(a, b)
  pass
class A
  pass
def f: pass
for i in range(3):\nprint(i)
x = 1\n  y = 2
if x:\n    a\n  b
try:\n  a\nb = 1
if a: pass\nelse if b: pass
if a: pass\nelse: pass\nelif b: pass
print "hello"
print(1
x = [1, 2)
x = 1)
x = 'abc
x = 'it's'
x = """abc
x = f"{}"
x = f"abc
x = [1 2]
f(a b)
f("a" b)
d = {'a': 1 'b': 2}
d = {'a': 1, 'b'}
d = {'a':}
f(a=1, 2)
f(a=1, a=2)
f(a=)
f(a.b=1)
f(x for x in y, 1)
def f(a=1, b): pass
def f(a, a): pass
def f(a=): pass
def f((a, b)): pass
1 = x
f() = 1
a + b = 1
None = 1
x + 1 += 2
del f()
for f() in x: pass
x = 1 if y
x = 1 if y else pass
[a, b for a in c]
[*a for a in b]
import a from b
from a import
from a import b,
import a as b.c
try: a\nexcept A, B as e: pass
x = 0777
x = 1abc
x = 0b12
x = 1_
x = “a”
x = 1 \ 2
x = 1 +
x = a + not b
x = b'é'
x = '\N{nothing}'
x = "C:\Users"
return 1
break
continue
yield 1
await x
nonlocal x
def f():\n  x = 1\n  global x
def f():\n  from a import *
class = 1
x === 1
1 +* 2
for a in b:\n  c\nelif d: pass
a && b
x++
'''.strip().replace("\n  pass", "\\n  pass").split("\n"):
    try:
        compile(source.replace("\\n", "\n") + "\n", "<example>", "exec")
    except SyntaxError as error:
        # CPython leaves the text out of some errors, to be read from the file.
        error.text = error.text or source.split("\\n")[error.lineno - 1]
        print(*traceback.format_exception_only(error), sep="")
    else:
        print("compiled:", source)
