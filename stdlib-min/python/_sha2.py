"""The digests that `hashlib` looks for under this name."""

from _digests import sha224, sha256, sha384, sha512  # noqa: F401
