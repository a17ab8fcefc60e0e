"""Each function fails only after it has been compiled, and is reported as if it never was."""

import traceback


class Account:
    def __init__(self, balance):
        self.balance = balance

    def share(self, parts):
        return 1 + self.balance // parts


def arithmetic(n):
    return sum(Account(i).share(n - i) for i in range(n + 1))


def subscript(n):
    rows = [[i] for i in range(n)] + [[]]
    total = 0
    for i in range(n + 1):
        total += rows[i][0] * 2


def misspelt_attribute(n):
    for i in range(n + 1):
        account = Account(i)
        i = account.balance if i < n else account.balanse


def misspelt_name(n):
    counter = 0
    for i in range(n + 1):
        counter += 1 if i < n else countr  # noqa: F821


def misspelt_keyword(n):
    def paint(colour=0, width=0):
        pass

    for i in range(n + 1):
        paint(colour=i) if i < n else paint(color=i)


def misspelt_native_keyword(n):
    for i in range(n + 1):
        "a b".split(maxsplit=i) if i < n else "a b".split(MaxSplit=i)


def chained(n):
    table = dict.fromkeys(range(n), "1")
    for i in range(n + 1):
        try:
            int(table[i])
        except KeyError as error:
            try:
                raise ValueError("no such row") from error
            finally:
                len(
                    i,
                )


for function in (arithmetic, subscript, misspelt_attribute, misspelt_name, misspelt_keyword, misspelt_native_keyword, chained):
    try:
        function(2000)
    except Exception:
        print(traceback.format_exc().replace(__file__, "FILE"))
