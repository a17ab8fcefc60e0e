"""The wording of a refused `del x[key]` depends on the key and on the class."""

from types import MappingProxyType


class Plain:
    pass


for subject in (MappingProxyType({}), (1,), "a", b"a", range(1), {1}, Plain(), 1, None):
    for key in (0, True, "a", slice(1)):
        try:
            del subject[key]
        except TypeError as error:
            print(error)
