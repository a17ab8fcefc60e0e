"""`_SSLContext`: settings that can change, from which each handshake takes a fixed copy."""

import os
from _warnings import warn

import _tls

from _minipy import tls_suites
from _minipy.arguments import as_bytes, expect, index
from _minipy.tls_certificates import describe, read_pem
from _minipy.tls_errors import SSLError, failure, plain
from _minipy.tls_files import Store, as_path, load_identity
from _minipy.tls_socket import _SSLSocket
from _minipy.tls_transports import MemoryBIO, MemoryTransport, SocketTransport

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Self

CERT_NONE = 0
CERT_OPTIONAL = 1
CERT_REQUIRED = 2

PROTOCOL_TLS = PROTOCOL_SSLv23 = 2
PROTOCOL_TLSv1 = 3
PROTOCOL_TLSv1_1 = 4
PROTOCOL_TLSv1_2 = 5
PROTOCOL_TLS_CLIENT = 16
PROTOCOL_TLS_SERVER = 17

PROTO_MINIMUM_SUPPORTED = -2
PROTO_MAXIMUM_SUPPORTED = -1
PROTO_SSLv3 = 0x300
PROTO_TLSv1 = 0x301
PROTO_TLSv1_1 = 0x302
PROTO_TLSv1_2 = 0x303
PROTO_TLSv1_3 = 0x304

OP_ALL = 0x80000050
OP_CIPHER_SERVER_PREFERENCE = 0x400000
OP_ENABLE_MIDDLEBOX_COMPAT = 0x100000
OP_IGNORE_UNEXPECTED_EOF = 0x80
OP_LEGACY_SERVER_CONNECT = 0x4
OP_NO_COMPRESSION = 0x20000
OP_NO_RENEGOTIATION = 0x40000000
OP_NO_SSLv2 = OP_SINGLE_DH_USE = OP_SINGLE_ECDH_USE = 0
OP_NO_SSLv3 = 0x2000000
OP_NO_TICKET = 0x4000
OP_NO_TLSv1 = 0x4000000
OP_NO_TLSv1_1 = 0x10000000
OP_NO_TLSv1_2 = 0x8000000
OP_NO_TLSv1_3 = 0x20000000

VERIFY_DEFAULT = 0
VERIFY_CRL_CHECK_LEAF = 0x4
VERIFY_CRL_CHECK_CHAIN = 0xC
VERIFY_X509_STRICT = 0x20
VERIFY_ALLOW_PROXY_CERTS = 0x40
VERIFY_X509_TRUSTED_FIRST = 0x8000
VERIFY_X509_PARTIAL_CHAIN = 0x80000

HOSTFLAG_NO_PARTIAL_WILDCARDS = 0x4
HOSTFLAG_NEVER_CHECK_SUBJECT = 0x20

_DEFAULT_OPTIONS = (
    OP_ALL
    | OP_CIPHER_SERVER_PREFERENCE
    | OP_ENABLE_MIDDLEBOX_COMPAT
    | OP_NO_COMPRESSION
    | OP_NO_SSLv3
)
_DEPRECATED_OPTIONS = (
    OP_NO_SSLv3 | OP_NO_TLSv1 | OP_NO_TLSv1_1 | OP_NO_TLSv1_2 | OP_NO_TLSv1_3
)
_DEPRECATED_VERSIONS = {
    PROTO_SSLv3: "SSLv3",
    PROTO_TLSv1: "TLSv1",
    PROTO_TLSv1_1: "TLSv1_1",
}
# The versions that `rustls` has, each with the option that turns it off.
_VERSIONS = {PROTO_TLSv1_3: OP_NO_TLSv1_3, PROTO_TLSv1_2: OP_NO_TLSv1_2}
_SINGLE_VERSIONS = {
    PROTOCOL_TLSv1: (PROTO_TLSv1, "TLSv1"),
    PROTOCOL_TLSv1_1: (PROTO_TLSv1_1, "TLSv1_1"),
    PROTOCOL_TLSv1_2: (PROTO_TLSv1_2, "TLSv1_2"),
}
_GROUPS = {"X25519": 29, "prime256v1": 23, "secp384r1": 24}
_STATISTICS = """number connect connect_good connect_renegotiate accept accept_good
    accept_renegotiate hits misses timeouts cache_full""".split()


def _deprecate(what: str) -> None:
    # Past this function, the context's method, and the one in `ssl` that calls it.
    warn(f"ssl.{what} deprecated", DeprecationWarning, stacklevel=4)


def _unsigned(value: Any) -> int:
    number: int = expect(value, int, "argument")
    if number < 0:
        raise ValueError("Cannot convert negative int")
    if number >= 2**64:
        raise OverflowError("Python int too large to convert to C unsigned long")
    return int(number)


class _Choices:
    """Everything that a handshake depends on. A change drops the copy that has been made."""

    fixed: Any = None

    def __init__(self) -> None:
        self.store = Store()
        self.identities: dict[int, Any] = {}
        self.options = _DEFAULT_OPTIONS
        self.minimum_version = PROTO_TLSv1_2
        self.maximum_version = PROTO_MAXIMUM_SUPPORTED
        self.suites = tls_suites.OF_TLS13 + tls_suites.OF_TLS12
        self.groups = list(_GROUPS.values())
        self.protocols: list[bytes] = []
        self.verify_mode = CERT_NONE
        self.verify_flags = VERIFY_X509_TRUSTED_FIRST
        self.check_hostname = False
        self.host_flags = HOSTFLAG_NO_PARTIAL_WILDCARDS
        self.tickets = 2
        self.key_log: Any = None

    def __setattr__(self, name: str, value: Any) -> None:
        # Libraries set the same values again before each connection.
        if name != "fixed" and getattr(self, name, None) != value:
            self.fixed = None
        super().__setattr__(name, value)

    def _allows(self, version: int) -> bool:
        has_maximum = self.maximum_version != PROTO_MAXIMUM_SUPPORTED
        is_too_new = has_maximum and version > self.maximum_version
        is_turned_off = self.options & _VERSIONS[version]
        return version >= self.minimum_version and not is_too_new and not is_turned_off

    def fix(self) -> Any:
        if self.fixed is None:
            self.fixed = _tls.Settings(
                versions=list(filter(self._allows, _VERSIONS)),
                suites=[suite.number for suite in self.suites],
                groups=self.groups,
                protocols=self.protocols,
                identities=self.identities.values(),
                trust=self.store.compile(),
                verifies=self.verify_mode != CERT_NONE,
                requires_certificate=self.verify_mode == CERT_REQUIRED,
                verify_flags=self.verify_flags,
                checks_host=self.check_hostname,
                checks_common_name=not self.host_flags & HOSTFLAG_NEVER_CHECK_SUBJECT,
                tickets=self.tickets,
                prefers_own_suites=self.options & OP_CIPHER_SERVER_PREFERENCE,
                logs_keys=self.key_log is not None,
            )
        return self.fixed

    @property
    def ignores_unexpected_eof(self) -> bool:
        return bool(self.options & OP_IGNORE_UNEXPECTED_EOF)


class _SSLContext:
    """The settings and certificates that connections share."""

    __module__ = "_ssl"
    __slots__ = (
        "_choices",
        "_protocol",
        "_sni_callback",
        "_statistics",
        "_wants_late_auth",
    )
    _choices: _Choices
    _protocol: int
    _sni_callback: Any
    _statistics: dict[str, int]
    _wants_late_auth: bool

    def __new__(cls, protocol: int, /) -> Self:
        protocol = index(protocol)
        choices = _Choices()
        if protocol == PROTOCOL_TLS_CLIENT:
            choices.verify_mode = CERT_REQUIRED
            choices.check_hostname = True
        elif protocol == PROTOCOL_TLS:
            _deprecate("PROTOCOL_TLS is")
        elif protocol in _SINGLE_VERSIONS:
            choices.maximum_version, name = _SINGLE_VERSIONS[protocol]
            choices.minimum_version = PROTO_MINIMUM_SUPPORTED
            _deprecate(f"PROTOCOL_{name} is")
        elif protocol != PROTOCOL_TLS_SERVER:
            raise ValueError(f"invalid or unsupported protocol version {protocol}")

        self = super().__new__(cls)
        self._choices = choices
        self._protocol = protocol
        self._sni_callback = None
        self._statistics = dict.fromkeys(_STATISTICS, 0)
        self._wants_late_auth = False
        return self

    def __reduce__(self) -> Any:
        raise TypeError(f"cannot pickle '{type(self).__name__}' object")

    def _wrap(self, transport: Any, server_side: bool, *details: Any) -> _SSLSocket:
        if server_side and self._protocol == PROTOCOL_TLS_CLIENT:
            raise plain(
                "Cannot create a server socket with a PROTOCOL_TLS_CLIENT context"
            )
        if not server_side and self._protocol == PROTOCOL_TLS_SERVER:
            raise plain(
                "Cannot create a client socket with a PROTOCOL_TLS_SERVER context"
            )
        return _SSLSocket(self, transport, bool(server_side), *details)

    def _wrap_socket(
        self,
        sock: Any,
        server_side: bool,
        server_hostname: str | None = None,
        *,
        owner: Any = None,
        session: Any = None,
    ) -> _SSLSocket:
        transport = SocketTransport(sock)
        return self._wrap(transport, server_side, server_hostname, owner, session)

    def _wrap_bio(
        self,
        incoming: MemoryBIO,
        outgoing: MemoryBIO,
        server_side: bool,
        server_hostname: str | None = None,
        *,
        owner: Any = None,
        session: Any = None,
    ) -> _SSLSocket:
        expect(incoming, MemoryBIO, "_wrap_bio() argument 'incoming'")
        expect(outgoing, MemoryBIO, "_wrap_bio() argument 'outgoing'")
        transport = MemoryTransport(incoming, outgoing)
        return self._wrap(transport, server_side, server_hostname, owner, session)

    def load_cert_chain(
        self, certfile: Any, keyfile: Any = None, password: Any = None
    ) -> None:
        """Load the certificates that this end shows, and their private key."""
        identity = load_identity(certfile, keyfile, password)
        self._choices.identities = self._choices.identities | {
            identity.algorithm: identity
        }

    def load_verify_locations(
        self, cafile: Any = None, capath: Any = None, cadata: Any = None
    ) -> None:
        """Trust the certificates in a file, a hashed folder, or a string or bytes."""
        if cafile is None and capath is None and cadata is None:
            raise TypeError("cafile, capath and cadata cannot be all omitted")
        store = self._choices.store
        try:
            if cadata is not None:
                store.add_data(cadata)
            if cafile is not None:
                store.add_file(as_path(cafile, "cafile"))
            if capath is not None:
                store.folders.append(as_path(capath, "capath"))
        finally:
            self._choices.fixed = None

    def set_default_verify_paths(self) -> None:
        """Trust the system's certificates."""
        self._choices.store.add_defaults()
        self._choices.fixed = None

    def cert_store_stats(self) -> dict[str, int]:
        """Count the certificates, revocation lists and authorities that are loaded."""
        store = self._choices.store
        return {
            "x509": len(store.certificates),
            "crl": len(store.revocation_lists),
            "x509_ca": sum(store.certificates.values()),
        }

    def get_ca_certs(self, binary_form: bool = False) -> list[Any]:
        """Return the authorities that are loaded. One in a folder counts once it is used."""
        certificates = self._choices.store.certificates
        authorities: list[Any] = [der for der in certificates if certificates[der]]
        return authorities if binary_form else [describe(der) for der in authorities]

    def set_ciphers(self, cipherlist: str, /) -> None:
        """Choose the suites of TLS 1.2, with a cipher list of OpenSSL's."""
        suites = tls_suites.select(expect(cipherlist, str, "set_ciphers() argument"))
        if not suites:
            raise SSLError("No cipher can be selected.")
        self._choices.suites = tls_suites.OF_TLS13 + suites

    def get_ciphers(self) -> list[dict[str, Any]]:
        """Describe the suites that are enabled."""
        return [suite.describe() for suite in self._choices.suites]

    def set_ecdh_curve(self, name: Any, /) -> None:
        """Exchange keys on this curve only."""
        if (group := _GROUPS.get(os.fsdecode(name))) is None:
            raise ValueError(f"unknown elliptic curve name {name!r}")
        self._choices.groups = [group]

    def load_dh_params(self, path: Any, /) -> None:
        """Check a file of Diffie-Hellman parameters. No suite uses them: all have curves."""
        sections = read_pem(os.fspath(path), "PEM")
        if not any(label.endswith("DH PARAMETERS") for label, _ in sections):
            raise failure("PEM", "NO_START_LINE")

    def _set_alpn_protocols(self, packed: Any, /) -> None:
        rest = as_bytes(packed)
        protocols = []
        while rest:
            end = 1 + rest[0]
            protocols.append(rest[1:end])
            rest = rest[end:]
        self._choices.protocols = protocols

    def session_stats(self) -> dict[str, int]:
        """Count the handshakes so far."""
        return dict(self._statistics)

    @property
    def protocol(self) -> int:
        return self._protocol

    @property
    def security_level(self) -> int:
        """OpenSSL's level for keys of at least 112 bits' strength."""
        return 2

    @property
    def verify_mode(self) -> int:
        return self._choices.verify_mode

    @verify_mode.setter
    def verify_mode(self, mode: int) -> None:
        mode = index(mode)
        if mode == CERT_NONE and self._choices.check_hostname:
            raise ValueError(
                "Cannot set verify_mode to CERT_NONE when check_hostname is enabled."
            )
        if mode not in (CERT_NONE, CERT_OPTIONAL, CERT_REQUIRED):
            raise ValueError("invalid value for verify_mode")
        self._choices.verify_mode = mode

    @property
    def check_hostname(self) -> bool:
        return self._choices.check_hostname

    @check_hostname.setter
    def check_hostname(self, is_wanted: bool) -> None:
        if is_wanted and self._choices.verify_mode == CERT_NONE:
            self._choices.verify_mode = CERT_REQUIRED
        self._choices.check_hostname = bool(is_wanted)

    @property
    def verify_flags(self) -> int:
        return self._choices.verify_flags

    @verify_flags.setter
    def verify_flags(self, flags: int) -> None:
        self._choices.verify_flags = _unsigned(flags)

    @property
    def _host_flags(self) -> int:
        return self._choices.host_flags

    @_host_flags.setter
    def _host_flags(self, flags: int) -> None:
        self._choices.host_flags = _unsigned(flags)

    @property
    def options(self) -> int:
        return self._choices.options

    @options.setter
    def options(self, options: int) -> None:
        options = _unsigned(options)
        if options & ~self._choices.options & _DEPRECATED_OPTIONS:
            _deprecate("OP_NO_SSL*/ssl.OP_NO_TLS* options are")
        self._choices.options = options

    def _checked_version(self, version: int) -> int:
        version = index(version)
        if self._protocol in _SINGLE_VERSIONS:
            raise ValueError(
                "The context's protocol doesn't support modification of "
                "highest and lowest version."
            )
        extremes = (PROTO_MINIMUM_SUPPORTED, PROTO_MAXIMUM_SUPPORTED)
        if version not in (*_VERSIONS, *_DEPRECATED_VERSIONS, *extremes):
            raise ValueError(f"Unsupported TLS/SSL version {version:#x}")
        return version

    @property
    def minimum_version(self) -> int:
        return self._choices.minimum_version

    @minimum_version.setter
    def minimum_version(self, version: int) -> None:
        version = self._checked_version(version)
        if version in _DEPRECATED_VERSIONS:
            _deprecate(f"TLSVersion.{_DEPRECATED_VERSIONS[version]} is")
        is_newest = version == PROTO_MAXIMUM_SUPPORTED
        self._choices.minimum_version = PROTO_TLSv1_3 if is_newest else version

    @property
    def maximum_version(self) -> int:
        if self._protocol in _SINGLE_VERSIONS:
            return PROTO_MAXIMUM_SUPPORTED
        return self._choices.maximum_version

    @maximum_version.setter
    def maximum_version(self, version: int) -> None:
        version = self._checked_version(version)
        if version in _DEPRECATED_VERSIONS:
            _deprecate(f"TLSVersion.{_DEPRECATED_VERSIONS[version]} is")
        is_oldest = version == PROTO_MINIMUM_SUPPORTED
        self._choices.maximum_version = PROTO_TLSv1 if is_oldest else version

    @property
    def num_tickets(self) -> int:
        return self._choices.tickets

    @num_tickets.setter
    def num_tickets(self, count: int) -> None:
        if index(count) < 0:
            raise ValueError("value must be non-negative")
        if self._protocol != PROTOCOL_TLS_SERVER:
            raise ValueError("SSLContext is not a server context.")
        self._choices.tickets = index(count)

    @property
    def post_handshake_auth(self) -> bool:
        """Only remembered: a client's certificate is always asked for in the handshake."""
        return self._wants_late_auth

    @post_handshake_auth.setter
    def post_handshake_auth(self, is_wanted: bool) -> None:
        self._wants_late_auth = bool(is_wanted)

    @property
    def sni_callback(self) -> Any:
        return self._sni_callback

    @sni_callback.setter
    def sni_callback(self, callback: Any) -> None:
        if self._protocol == PROTOCOL_TLS_CLIENT:
            raise ValueError("sni_callback cannot be set on TLS_CLIENT context")
        if callback is not None and not callable(callback):
            raise TypeError("not a callable object")
        self._sni_callback = callback

    @property
    def keylog_filename(self) -> Any:
        return self._choices.key_log

    @keylog_filename.setter
    def keylog_filename(self, path: Any) -> None:
        if path is not None:
            with open(os.fspath(path), "a") as log:
                if log.tell() == 0:
                    log.write("# TLS secrets log file, generated by minipy\n")
        self._choices.key_log = path

    @property
    def _msg_callback(self) -> None:
        return None

    @_msg_callback.setter
    def _msg_callback(self, callback: Any) -> None:
        if callback is not None:
            raise NotImplementedError("minipy cannot show the messages of a handshake")
