"""The digests that `hashlib` looks for under this name."""

from _digests import sha3_224, sha3_256, sha3_384, sha3_512, shake_128, shake_256  # noqa: F401
