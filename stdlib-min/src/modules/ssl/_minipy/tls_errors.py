"""The exceptions of `ssl`, with OpenSSL's names and words for what went wrong."""

SSL_ERROR_SSL = 1
SSL_ERROR_WANT_READ = 2
SSL_ERROR_WANT_WRITE = 3
SSL_ERROR_WANT_X509_LOOKUP = 4
SSL_ERROR_SYSCALL = 5
SSL_ERROR_ZERO_RETURN = 6
SSL_ERROR_WANT_CONNECT = 7
SSL_ERROR_EOF = 8
SSL_ERROR_INVALID_ERROR_CODE = 10

ALERTS = {
    "CLOSE_NOTIFY": 0,
    "UNEXPECTED_MESSAGE": 10,
    "BAD_RECORD_MAC": 20,
    "RECORD_OVERFLOW": 22,
    "DECOMPRESSION_FAILURE": 30,
    "HANDSHAKE_FAILURE": 40,
    "BAD_CERTIFICATE": 42,
    "UNSUPPORTED_CERTIFICATE": 43,
    "CERTIFICATE_REVOKED": 44,
    "CERTIFICATE_EXPIRED": 45,
    "CERTIFICATE_UNKNOWN": 46,
    "ILLEGAL_PARAMETER": 47,
    "UNKNOWN_CA": 48,
    "ACCESS_DENIED": 49,
    "DECODE_ERROR": 50,
    "DECRYPT_ERROR": 51,
    "PROTOCOL_VERSION": 70,
    "INSUFFICIENT_SECURITY": 71,
    "INTERNAL_ERROR": 80,
    "USER_CANCELLED": 90,
    "NO_RENEGOTIATION": 100,
    "UNSUPPORTED_EXTENSION": 110,
    "CERTIFICATE_UNOBTAINABLE": 111,
    "UNRECOGNIZED_NAME": 112,
    "BAD_CERTIFICATE_STATUS_RESPONSE": 113,
    "BAD_CERTIFICATE_HASH_VALUE": 114,
    "UNKNOWN_PSK_IDENTITY": 115,
}
_CERTIFICATE_REQUIRED = 116

# By the numbers of `Refusal`, in error.rs.
_REFUSALS = {
    3: "unable to get certificate CRL",
    7: "certificate signature failure",
    9: "certificate is not yet valid",
    10: "certificate has expired",
    12: "CRL has expired",
    18: "self-signed certificate",
    19: "self-signed certificate in certificate chain",
    20: "unable to get local issuer certificate",
    23: "certificate revoked",
    25: "path length constraint exceeded",
    26: "unsuitable certificate purpose",
    28: "certificate rejected",
    34: "unhandled critical extension",
    47: "permitted subtree violation",
    62: "Hostname mismatch, certificate is not valid for '{}'.",
    64: "IP address mismatch, certificate is not valid for '{}'.",
    76: "unsupported signature algorithm",
    79: "invalid CA certificate",
    85: "Missing Authority Key Identifier",
    86: "Missing Subject Key Identifier",
    89: "Basic Constraints of CA cert not marked critical",
    92: "CA cert does not include key usage extension",
}

_WORDS = {
    "PEM_LIB": "PEM lib",
    "UNKNOWN_KEY_TYPE": "the key must be RSA of 2048 to 4096 bits, P-256, P-384 or Ed25519",
}


class SSLError(OSError):
    """A failure of TLS."""

    __module__ = "ssl"
    library: str | None
    reason: str | None

    def __str__(self) -> str:
        return self.strerror if isinstance(self.strerror, str) else str(self.args)


class SSLCertVerificationError(SSLError, ValueError):
    """The peer's certificate was refused."""

    __module__ = "ssl"
    verify_code: int
    verify_message: str


class SSLZeroReturnError(SSLError):
    """Both ends have closed the connection."""

    __module__ = "ssl"


class SSLWantReadError(SSLError):
    """Try again when more has come from the peer."""

    __module__ = "ssl"


class SSLWantWriteError(SSLError):
    """Try again when the socket has room."""

    __module__ = "ssl"


class SSLSyscallError(SSLError):
    """A system call failed."""

    __module__ = "ssl"


class SSLEOFError(SSLError):
    """The connection ended without being closed."""

    __module__ = "ssl"


def _make(
    kind: type[SSLError],
    number: int,
    words: str,
    library: str | None = None,
    reason: str | None = None,
) -> SSLError:
    error = kind(number, f"[{library}: {reason}] {words}" if reason else words)
    error.library = library
    error.reason = reason
    return error


def plain(words: str) -> SSLError:
    return _make(SSLError, 0, words)


def failure(library: str, reason: str, words: str = "") -> SSLError:
    words = words or _WORDS.get(reason) or reason.lower().replace("_", " ")
    return _make(SSLError, SSL_ERROR_SSL, words, library, reason)


def alert(number: int) -> SSLError:
    """For an alert from the peer. OpenSSL names it for the version that brought it in."""
    if number == _CERTIFICATE_REQUIRED:
        return failure("SSL", "TLSV13_ALERT_CERTIFICATE_REQUIRED")
    name = next((name for name in ALERTS if ALERTS[name] == number), str(number))
    if number >= ALERTS["UNSUPPORTED_EXTENSION"]:
        return failure("SSL", f"TLSV1_{name}")
    if number >= ALERTS["UNKNOWN_CA"] or name == "RECORD_OVERFLOW":
        return failure("SSL", f"TLSV1_ALERT_{name}")
    return failure("SSL", f"SSLV3_ALERT_{name}")


def refused(code: int, host: str | None) -> SSLError:
    message = _REFUSALS[code].format(host)
    error = _make(
        SSLCertVerificationError,
        SSL_ERROR_SSL,
        f"certificate verify failed: {message}",
        "SSL",
        "CERTIFICATE_VERIFY_FAILED",
    )
    vars(error).update(verify_code=code, verify_message=message)
    return error


def want_read() -> SSLError:
    words = "The operation did not complete (read)"
    return _make(SSLWantReadError, SSL_ERROR_WANT_READ, words)


def want_write() -> SSLError:
    words = "The operation did not complete (write)"
    return _make(SSLWantWriteError, SSL_ERROR_WANT_WRITE, words)


def closed() -> SSLError:
    words = "TLS/SSL connection has been closed (EOF)"
    return _make(SSLZeroReturnError, SSL_ERROR_ZERO_RETURN, words)


def cut_short() -> SSLError:
    words = "EOF occurred in violation of protocol"
    reason = "UNEXPECTED_EOF_WHILE_READING"
    return _make(SSLEOFError, SSL_ERROR_EOF, words, "SSL", reason)
