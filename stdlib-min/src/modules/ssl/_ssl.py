"""TLS, with OpenSSL's interface, over `rustls`."""

import os

from _runtime import seal as _seal

from _minipy import tls_certificates, tls_context, tls_errors, tls_suites
from _minipy.arguments import as_bytes, index
from _minipy.tls_certificates import Certificate as Certificate
from _minipy.tls_certificates import nid2obj as nid2obj
from _minipy.tls_certificates import txt2obj as txt2obj
from _minipy.tls_context import _SSLContext as _SSLContext
from _minipy.tls_files import get_default_verify_paths as get_default_verify_paths
from _minipy.tls_socket import SSLSession as SSLSession
from _minipy.tls_socket import _SSLSocket as _SSLSocket
from _minipy.tls_transports import MemoryBIO as MemoryBIO

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Libraries such as urllib3 refuse a name or a version that is not a recent OpenSSL's.
OPENSSL_VERSION = "OpenSSL 3.0.0 (compatible; rustls 0.23)"
OPENSSL_VERSION_INFO = _OPENSSL_API_VERSION = (3, 0, 0, 0, 0)
OPENSSL_VERSION_NUMBER = 0x30000000

HAS_ALPN = HAS_ECDH = HAS_SNI = HAS_TLSv1_2 = HAS_TLSv1_3 = True
HAS_NPN = HAS_PHA = HAS_PSK = HAS_TLS_UNIQUE = False
HAS_SSLv2 = HAS_SSLv3 = HAS_TLSv1 = HAS_TLSv1_1 = False

_DEFAULT_CIPHERS = ":".join(suite.name for suite in tls_suites.OF_TLS12)
_test_decode_cert = tls_certificates.describe_file


def _export(module: Any, *prefixes: str) -> None:
    for name, value in vars(module).items():
        if name.startswith(prefixes):
            globals()[name] = value


for _class in Certificate, MemoryBIO, SSLSession, _SSLContext, _SSLSocket:
    _seal(_class, _class is not _SSLContext)
_seal(tls_errors.SSLError, False)

_export(tls_certificates, "ENCODING_")
_export(tls_context, "CERT_", "HOSTFLAG_", "OP_", "PROTO", "VERIFY_")
_export(tls_errors, "SSL")
globals().update(
    (f"ALERT_DESCRIPTION_{name}", number) for name, number in tls_errors.ALERTS.items()
)


def RAND_bytes(n: int, /) -> bytes:
    """Return bytes from the system's secure generator."""
    if index(n) < 0:
        raise ValueError("num must be positive")
    return os.urandom(n)


def RAND_status() -> bool:
    """Return True, since the system's generator waits until it is seeded."""
    return True


def RAND_add(string: Any, entropy: float, /) -> None:
    """Accept a seed, which the system's generator has no need of."""
    if not isinstance(string, str):
        as_bytes(string)
