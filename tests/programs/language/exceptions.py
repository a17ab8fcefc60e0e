import sys


class Failure(Exception):
    def __init__(self, code):
        super().__init__(f"failure {code}")
        self.code = code


class Manager:
    def __init__(self, swallow):
        self.swallow = swallow

    def __enter__(self):
        print("enter")
        return self

    def __exit__(self, kind, error, traceback):
        print("exit", kind, error)
        return self.swallow


def leave_early():
    for i in range(3):
        try:
            with Manager(False):
                if i == 0:
                    continue
                return i
        finally:
            print("finally", i)


print(leave_early())
with Manager(True) as manager:
    raise Failure(1)

try:
    try:
        {}["key"]
    except KeyError as error:
        raise Failure(2) from error
except Failure as error:
    print(repr(error), error.code, repr(error.__cause__), error.__traceback__.tb_lineno)

try:
    try:
        print(1 / 0)
    except ZeroDivisionError:
        print([][0])
except (IndexError, ValueError) as error:
    print(error, repr(error.__context__), sys.exception() is error)
else:
    print("not reached")
print(sys.exception())

try:
    try:
        assert 1 > 2, "wrong"
    except AssertionError:
        raise
except Exception as error:
    print(repr(error))
