# What inspect and help find out about natives, and about the Python that stands for them.
import _csv
import contextvars
import inspect
import os
import re
import types


class Plain:
    pass


for item in (object, Plain, enumerate, zip, tuple, os.mkdir, re.compile("").sub, int.from_bytes, "".encode):
    print(inspect.signature(item))

kinds = (len, str.join, object.__init__, object().__str__, vars(dict)["fromkeys"], int.__new__)
print([type(item).__name__ for item in kinds])
print(repr(str.join), repr(int.__add__), (1).__add__.__objclass__, vars(dict)["fromkeys"](dict, "a"))
print(isinstance(classmethod(len), types.ClassMethodDescriptorType), hasattr(len, "__get__"))

described = (int, str, bytes, list, dict, set, type, property, range, int.__add__, list.__len__, [])
print([type(item.__doc__).__name__ for item in described], Plain.__doc__)
print(inspect.signature(_csv.get_dialect), inspect.signature(contextvars.copy_context))
