# A list's and a tuple's methods can compile to the same machine code. When an optimized build folded
# such functions into one, CPython took one type's operator for the other's, and added lists to tuples.


class L(list):
    pass


class T(tuple):
    pass


def outcome(operation):
    try:
        return repr(operation())
    except TypeError as error:
        return f"TypeError: {error}"


for operation in [
    lambda: (3,) + L([1]),
    lambda: [3] + T((1,)),
    lambda: L([1]) + (3,),
    lambda: T((1,)) + [3],
    lambda: L([1]) + T((1,)),
    lambda: (3,) < L([1]),
    lambda: [1] == T((1,)),
    lambda: [3] + L([1]),
    lambda: (3,) + T((1,)),
]:
    print(*{outcome(operation) for _ in range(300)})
