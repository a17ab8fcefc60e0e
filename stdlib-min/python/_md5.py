"""The digests that `hashlib` looks for under this name."""

from _digests import md5  # noqa: F401
