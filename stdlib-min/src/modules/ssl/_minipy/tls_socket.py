"""`_SSLSocket`: moves records between a `_tls.Connection` and its transport.

It reads no further than the end of the record that it needs. So `select` on the socket still
tells whether more is waiting, and what follows a shutdown is left for the program.
"""

import os
import time
from _thread import allocate_lock
from _weakref import ref

import _tls
from _runtime import report_unraisable

from _minipy import tls_errors, tls_suites
from _minipy.arguments import as_size
from _minipy.tls_certificates import Certificate, describe
from _minipy.tls_errors import ALERTS, SSLError, failure
from _minipy.tls_transports import contiguous_bytes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# A record starts with its kind, a version, and two bytes of length.
_HEADER_SIZE = 5
# The header of an alert, and the byte that says it is fatal.
_FATAL_ALERT = bytes([21, 3, 3, 0, 2, 2])
# How much is encrypted before it is sent.
_WRITE_STEP = 1 << 16
_SESSION_LIFETIME = 7200
_SESSION_ID_SIZE = 32


class SSLSession:
    """What lets a later connection to the same server skip most of the handshake."""

    __module__ = "_ssl"
    __slots__ = ("_context", "_settings", "_tickets", "_id", "_time")

    def __init__(self, context: Any, settings: Any, tickets: Any) -> None:
        self._context = context
        self._settings = settings
        self._tickets = tickets
        self._id = os.urandom(_SESSION_ID_SIZE)
        self._time = int(time.time())

    @property
    def id(self) -> bytes:
        """Tells sessions apart. It is not the one on the wire."""
        return self._id

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, SSLSession):
            return NotImplemented
        return self._id == other._id

    def _copy(self) -> SSLSession:
        copy = SSLSession(self._context, self._settings, self._tickets)
        copy._id = self._id
        copy._time = self._time
        return copy

    @property
    def has_ticket(self) -> bool:
        """Whether it can be offered to a server."""
        return self._tickets is not None

    @property
    def ticket_lifetime_hint(self) -> int:
        """For how many seconds it is offered to the server."""
        return _SESSION_LIFETIME

    @property
    def time(self) -> int:
        """When it began, in seconds since the epoch."""
        return self._time

    @property
    def timeout(self) -> int:
        """For how many seconds it is offered to the server."""
        return _SESSION_LIFETIME


def _check_host_name(name: Any) -> None:
    if "\0" in name:
        raise TypeError("argument must be encoded string without null bytes, not str")
    if not name or name.startswith("."):
        raise ValueError(
            "server_hostname cannot be an empty string or start with a leading dot."
        )


class _SSLSocket:
    """One end of a connection."""

    __module__ = "_ssl"

    def __init__(
        self,
        context: Any,
        transport: Any,
        server_side: bool,
        server_hostname: str | None,
        owner: Any,
        session: SSLSession | None,
    ) -> None:
        if server_hostname is not None:
            _check_host_name(server_hostname)
        self._context = context
        self._transport = transport
        self._is_server = server_side
        self._host = server_hostname
        self._owner: Any = None if owner is None else ref(owner)

        # A client has none until its handshake begins.
        self._tls: Any = _tls.Connection.server() if server_side else None
        self._settings = context._choices.fix()
        self._is_established = False
        self._has_closed = False
        self._failure: tuple[type[SSLError], Any, dict[str, Any]] | None = None
        self._offered_suites: list[int] | None = None

        self._header = b""
        self._left_of_record = 0
        self._unsent = memoryview(b"")
        # How much has been encrypted of a write that must be tried again.
        self._written = 0
        # One thread may read while another writes.
        self._sending = allocate_lock()
        self._receiving = allocate_lock()

        self._checks_peer = bool(context._choices.verify_mode)
        self._session: SSLSession | None = None
        if session is not None:
            self.session = session

    def _send_output(self, wait: Any) -> None:
        while True:
            if not self._unsent:
                self._unsent = memoryview(self._tls.take_output())
                if not self._unsent:
                    return
            sent = self._transport.send(self._unsent, wait)
            self._unsent = self._unsent[sent:]

    def _flush(self, wait: Any) -> None:
        with self._sending:
            self._send_output(wait)

    def _flush_if_possible(self, wait: Any) -> None:
        """For an alert or a ticket, which the peer may not stay to hear."""
        if self._sending.acquire(False):
            try:
                self._send_output(wait)
            except OSError:
                pass
            finally:
                self._sending.release()

    def _fail(self, error: SSLError, wait: Any) -> None:
        """Tells the peer, and has every later call fail too."""
        # The exception itself would keep frames, and through them the socket, alive.
        self._failure = type(error), error.args, vars(error)
        self._flush_if_possible(wait)

    def _check_alive(self) -> None:
        if self._failure is not None:
            kind, args, attributes = self._failure
            raise _rebuilt(kind, args, attributes)

    def _receive(self, wait: Any) -> bool:
        """Takes in a header, or some of a record's body. Returns False at the end of input."""
        with self._receiving:
            if self._tls.pending and not self._has_closed:
                return True
            wanted = self._left_of_record or _HEADER_SIZE - len(self._header)
            received = self._transport.receive(wanted, wait)
            if self._left_of_record:
                self._left_of_record -= len(received)
            else:
                self._header += received
                if len(self._header) == _HEADER_SIZE:
                    self._left_of_record = int.from_bytes(self._header[-2:])
                    self._header = b""

            try:
                self._tls.feed(received)
            except SSLError as error:
                self._fail(error, wait)
                raise
            return bool(received)

    def _start_client(self) -> None:
        session = self._session
        is_usable = (
            session is not None
            and session._settings is self._settings
            and time.time() < session.time + session.timeout
        )
        tickets = session._tickets if session is not None and is_usable else None
        self._tls = _tls.Connection.client(self._settings, self._host, tickets)
        self._context._statistics["connect"] += 1

    def _alert_for(self, server_name: str | None) -> int | None:
        """Runs the context's callback, which may change the context or refuse the name."""
        callback = self._context._sni_callback
        if callback is None:
            return None
        owner = self.owner or self._transport.socket() or self
        alert = ALERTS["HANDSHAKE_FAILURE"]
        try:
            answer = callback(owner, server_name, self._context)
            alert = ALERTS["INTERNAL_ERROR"]
            return None if answer is None else as_size(answer) % 256
        except BaseException as error:
            report_unraisable(error, "Exception ignored in ssl servername callback")
            return alert

    def _answer(self, server_name: str | None, suites: list[int], wait: Any) -> None:
        self._offered_suites = suites
        self._context._statistics["accept"] += 1
        try:
            if (alert := self._alert_for(server_name)) is not None:
                self._unsent = memoryview(_FATAL_ALERT + bytes([alert]))
                raise failure("SSL", "CALLBACK_FAILED")
            self._tls.answer(self._settings)
        except SSLError as error:
            self._fail(error, wait)
            raise

    def _shake_hands(self, wait: Any) -> None:
        self._check_alive()
        if self._tls is None:
            self._start_client()
        tls = self._tls

        while not tls.is_established:
            if (hello := tls.hello()) is not None:
                server_name, suites = hello
                self._answer(server_name, suites, wait)
                continue
            self._flush(wait)
            if tls.has_peer_closed:
                raise tls_errors.closed()
            if not self._receive(wait):
                raise tls_errors.cut_short()

        try:
            self._flush(wait)
        except ConnectionError:
            # A client of TLS 1.3 may write and leave before its tickets come.
            if not self._is_server:
                raise
        self._note_established()

    def _note_established(self) -> None:
        self._is_established = True
        context = self._context
        context._statistics["accept_good" if self._is_server else "connect_good"] += 1
        if self._tls.is_resumed:
            context._statistics["hits"] += 1
        else:
            self._session = SSLSession(context, self._settings, self._tls.session)

        if chain := self._tls.verified_chain:
            context._choices.store.add(chain[-1:])
        if (path := context._choices.key_log) is not None:
            with open(path, "a") as log:
                log.write(self._tls.take_key_log())

    def _begin(self, operation: str) -> Any:
        """Readies the connection for an operation, and returns how long that may take."""
        wait = self._transport.wait_for(operation)
        if not self._is_established:
            self._shake_hands(wait)
        return wait

    def do_handshake(self) -> None:
        """Agree on keys with the peer, and verify it."""
        self._begin("handshake")

    def _read(self, most: int) -> bytes:
        wait = self._begin("read")
        tls = self._tls
        while not tls.pending:
            self._check_alive()
            if tls.has_peer_closed:
                if self._has_closed:
                    raise tls_errors.closed()
                break
            if not self._receive(wait):
                if not self._context._choices.ignores_unexpected_eof:
                    raise tls_errors.cut_short()
                break
        received: bytes = tls.read(most)
        return received

    def read(self, size: int, buffer: Any = None, /) -> bytes | int:
        """Return at most `size` bytes, or put them in the buffer and return how many."""
        size = as_size(size)
        if buffer is None:
            if size < 0:
                raise ValueError("size should not be negative")
            return self._read(size) if size else b""

        with contiguous_bytes(buffer) as view:
            if not view:
                return 0
            if view.readonly:
                raise TypeError(
                    "read() argument 2 must be read-write bytes-like object"
                )
            received = self._read(size if 0 < size < len(view) else len(view))
            view[: len(received)] = received
        return len(received)

    def write(self, b: Any, /) -> int:
        """Send all of the bytes. If it must be tried again, give it the same ones."""
        with contiguous_bytes(b) as view:
            wait = self._begin("write")
            self._check_alive()
            if self._has_closed:
                raise failure("SSL", "PROTOCOL_IS_SHUTDOWN")

            with self._sending:
                if self._written > len(view):
                    raise failure("SSL", "BAD_LENGTH")
                self._send_output(wait)
                while self._written < len(view):
                    end = min(len(view), self._written + _WRITE_STEP)
                    self._tls.write(view[self._written : end])
                    self._written = end
                    self._send_output(wait)
                self._written = 0
            return len(view)

    def shutdown(self) -> Any:
        """Close the connection, wait for the peer to do so too, and return the socket."""
        if not self._is_established:
            raise failure("SSL", "SHUTDOWN_WHILE_IN_INIT")
        self._check_alive()
        wait = self._transport.wait_for("read")
        if not self._has_closed:
            self._has_closed = True
            self._tls.close()
        self._flush(wait)

        unread = self._tls.pending
        while not self._tls.has_peer_closed:
            if not self._receive(wait):
                raise tls_errors.cut_short()
            if self._tls.pending > unread:
                raise failure("SSL", "APPLICATION_DATA_AFTER_CLOSE_NOTIFY")
        return self._transport.socket()

    def pending(self) -> int:
        """Return how many bytes can be read without the transport."""
        return 0 if self._tls is None else self._tls.pending

    def getpeercert(self, der: bool = False, /) -> Any:
        """Return the peer's certificate. As a dict, it is empty unless it was verified."""
        if not self._is_established:
            raise ValueError("handshake not done yet")
        if not (chain := self._tls.sent_chain):
            return None
        if der:
            return chain[0]
        return describe(chain[0]) if self._checks_peer else {}

    def get_unverified_chain(self) -> list[Certificate] | None:
        """Return the certificates that the peer sent."""
        chain = self._tls and self._tls.sent_chain
        return list(map(Certificate, chain)) if chain else None

    def get_verified_chain(self) -> list[Certificate] | None:
        """Return the path from the peer's certificate to a trusted one."""
        chain = self._tls and self._tls.verified_chain
        return list(map(Certificate, chain)) if chain else None

    def cipher(self) -> tuple[str, str, int] | None:
        """Return the suite's name, the version that defines it, and its strength."""
        number = self._tls and self._tls.suite
        return tls_suites.BY_NUMBER[number].summary() if number else None

    def shared_ciphers(self) -> list[tuple[str, str, int]] | None:
        """Return the suites that a server has in common with its client."""
        if self._offered_suites is None:
            return None
        suites = self._context._choices.suites
        return [it.summary() for it in suites if it.number in self._offered_suites]

    def version(self) -> str | None:
        """Return the name of the version that was agreed."""
        if not self._is_established:
            return None
        return tls_suites.BY_NUMBER[self._tls.suite].version

    def selected_alpn_protocol(self) -> str | None:
        """Return the application protocol that was agreed."""
        protocol = self._tls and self._tls.protocol
        return protocol.decode() if protocol else None

    def compression(self) -> None:
        """Return None, since records are never compressed."""

    def get_channel_binding(self, cb_type: str = "tls-unique") -> None:
        """Raise ValueError: `rustls` does not give out what tls-unique needs."""
        raise ValueError(f"'{cb_type}' channel binding type not implemented")

    def verify_client_post_handshake(self) -> None:
        """Raise NotImplementedError: a client is verified in the handshake or not at all."""
        raise NotImplementedError("Post-handshake auth is not supported by minipy.")

    @property
    def context(self) -> Any:
        return self._context

    @context.setter
    def context(self, context: Any) -> None:
        if not hasattr(context, "_choices"):
            raise TypeError("The value must be a SSLContext")
        self._context = context
        has_begun = self._tls is not None and (not self._is_server or self._tls.suite)
        if not has_begun:
            self._settings = context._choices.fix()
            self._checks_peer = bool(context._choices.verify_mode)

    @property
    def owner(self) -> Any:
        return None if self._owner is None else self._owner()

    @owner.setter
    def owner(self, owner: Any) -> None:
        self._owner = ref(owner)

    @property
    def server_side(self) -> bool:
        return self._is_server

    @property
    def server_hostname(self) -> str | None:
        return self._host

    @property
    def session(self) -> SSLSession | None:
        return self._session and self._session._copy()

    @session.setter
    def session(self, session: SSLSession) -> None:
        if not isinstance(session, SSLSession):
            raise TypeError("Value is not a SSLSession.")
        if session._context is not self._context:
            raise ValueError("Session refers to a different SSLContext.")
        if self._is_server:
            raise ValueError("Cannot set session for server-side SSLSocket.")
        if self._is_established:
            raise ValueError("Cannot set session after handshake.")
        self._session = session

    @property
    def session_reused(self) -> bool:
        return self._tls is not None and self._tls.is_resumed


def _rebuilt(kind: type[SSLError], args: Any, attributes: dict[str, Any]) -> SSLError:
    error = kind(*args)
    vars(error).update(attributes)
    return error
