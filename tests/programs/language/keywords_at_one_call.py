"""One call gives its keywords to whichever function comes, however that orders its parameters."""


def forward(a, b, c=3):
    return a, b, c


def backward(c=0, b=1, a=2):
    return a, b, c


def gathering(a, /, **others):
    return a, others


def only_by_name(*rest, c, b):
    return rest, b, c


def twice(b, c):
    return b, c


def lacking(a, b):
    return a, b


class Made:
    def __init__(self, a, c, b):
        self.parts = a, b, c

    def __repr__(self):
        return f"Made{self.parts}"

    def method(self, a, b, c):
        return a, b, c


def call(callee):
    try:
        return callee(1, b=2, c=4)
    except TypeError as error:
        return error


callees = forward, backward, gathering, only_by_name, twice, lacking, Made
for callee in (*callees, Made(0, 0, 0).method, *callees):
    print(call(callee), call(callee))

# Each of these may get the address of the one before.
for n in range(6):
    parameters = "a, b, c" if n % 2 else "a, c, b"
    print(call(eval(f"lambda {parameters}: (a, b, c)")))

names = [f"p{n}" for n in range(300)]
wide = eval(f"lambda {'=0, '.join(names)}=0: ({', '.join(names)})")
given = ", ".join(f"{name}={n + 1}" for n, name in enumerate(names[::-23]))
many = eval(f"lambda: wide({given}, p254=20, p255=21)")
late = eval("lambda: wide(p252=1, p253=2, p254=3, p255=4, p256=5)")
for caller in many, many, late, late:
    print({at: value for at, value in enumerate(caller()) if value})
