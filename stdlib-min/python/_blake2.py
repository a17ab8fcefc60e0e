"""The digests that `hashlib` looks for under this name."""

from _digests import blake2b, blake2s  # noqa: F401
