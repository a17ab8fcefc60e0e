"""BLAKE2, for `hashlib`."""

import _blake2_states
from _blake2_states import _GIL_MINSIZE as _GIL_MINSIZE
from _runtime import seal as _seal


class blake2b(_blake2_states.blake2b):
    """A hash object of BLAKE2b, which suits 64-bit machines."""

    __slots__ = ()
    SALT_SIZE, PERSON_SIZE, MAX_KEY_SIZE, MAX_DIGEST_SIZE = _blake2_states.blake2b_sizes


class blake2s(_blake2_states.blake2s):
    """A hash object of BLAKE2s, which suits smaller machines."""

    __slots__ = ()
    SALT_SIZE, PERSON_SIZE, MAX_KEY_SIZE, MAX_DIGEST_SIZE = _blake2_states.blake2s_sizes


for _class in blake2b, blake2s:
    _seal(_class, True)
    for _name in "SALT_SIZE", "PERSON_SIZE", "MAX_KEY_SIZE", "MAX_DIGEST_SIZE":
        globals()[f"{_class.__name__.upper()}_{_name}"] = getattr(_class, _name)
