"""Loading the certificates that a context trusts, and the one that it shows."""

import os

import _tls

from _minipy.tls_certificates import certificates_in, pem_sections, read_pem
from _minipy.tls_errors import SSLError, failure, plain

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Where the distributions keep their stores.
_BUNDLES = (
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/ca-bundle.pem",
    "/etc/ssl/cert.pem",
)
_FOLDERS = ("/etc/pki/tls/certs", "/etc/ssl/certs")

_NOT_DATA = (TypeError, UnicodeError)
_LONGEST_PASSWORD = 1024
_DER_SEQUENCE = 0x30
# A length with this bit is the count of the bytes that hold the true length.
_DER_LONG_FORM = 0x80


def get_default_verify_paths() -> tuple[str, str, str, str]:
    """Return the variable and the default for the system's file, and then its folder."""
    bundle = next(filter(os.path.isfile, _BUNDLES), _BUNDLES[-1])
    folder = next(filter(os.path.isdir, _FOLDERS), _FOLDERS[-1])
    return "SSL_CERT_FILE", bundle, "SSL_CERT_DIR", folder


def as_path(path: Any, parameter: str) -> str:
    try:
        return os.fsdecode(path)
    except TypeError:
        raise TypeError(f"{parameter} should be a valid filesystem path") from None


def _split_der(data: bytes) -> list[bytes]:
    """Cuts a run of certificates apart."""
    pieces = []
    while len(data) > 1 and data[0] == _DER_SEQUENCE and data[1] & _DER_LONG_FORM:
        start = 2 + data[1] - _DER_LONG_FORM
        end = start + int.from_bytes(data[2:start])
        pieces.append(data[:end])
        data = data[end:]
    return [*pieces, data] if data else pieces


def _is_hashed_name(name: str) -> bool:
    """Whether `openssl rehash` could have made it. Other files in a folder are not trusted."""
    digest, _, number = name.partition(".")
    is_digest = len(digest) == 8 and not digest.strip("0123456789abcdef")
    return is_digest and number.removeprefix("r").isdigit()


def _revocation_lists_in(sections: list[tuple[str, bytes]]) -> list[bytes]:
    return [der for label, der in sections if label == "X509 CRL"]


class Store:
    """What a context trusts. Folders are not read until there is a handshake."""

    def __init__(self) -> None:
        # Whether each is an authority.
        self.certificates: dict[bytes, bool] = {}
        self.revocation_lists: set[bytes] = set()
        self.folders: list[str] = []

    def add(self, certificates: list[bytes]) -> bool:
        """Adds none, and returns False, if one is damaged."""
        kinds = {der: _tls.is_authority(der) for der in certificates}
        if None in kinds.values():
            return False
        self.certificates |= kinds
        return True

    def add_file(self, path: str) -> None:
        sections = read_pem(path, "X509")
        certificates = certificates_in(sections)
        revocation_lists = _revocation_lists_in(sections)
        if not certificates and not revocation_lists:
            raise failure("X509", "NO_CERTIFICATE_OR_CRL_FOUND")
        if not self.add(certificates):
            raise failure("X509", "PEM_LIB")
        self.revocation_lists.update(revocation_lists)

    def add_data(self, data: Any) -> None:
        try:
            encoded = (
                data.encode("ascii")
                if isinstance(data, str)
                else bytes(memoryview(data))
            )
        except _NOT_DATA:
            message = "cadata should be an ASCII string or a bytes-like object"
            raise TypeError(message) from None
        if not encoded:
            raise ValueError("Empty certificate data")

        if isinstance(data, str):
            complaint = "no start line: cadata does not contain a certificate"
            try:
                certificates = certificates_in(pem_sections(encoded))
            except ValueError:
                certificates = []
        else:
            complaint = "not enough data: cadata does not contain a certificate"
            certificates = _split_der(encoded)
        if not certificates or not self.add(certificates):
            raise plain(complaint)

    def add_defaults(self) -> None:
        file_variable, file, folder_variable, folder = get_default_verify_paths()
        self.folders += os.environ.get(folder_variable, folder).split(os.pathsep)
        try:
            self.add_file(os.environ.get(file_variable, file))
        except OSError:
            # A system may have no store. Then nothing is trusted.
            pass

    def _sections_in_folders(self) -> list[tuple[str, bytes]]:
        sections = []
        for folder in filter(os.path.isdir, dict.fromkeys(self.folders)):
            try:
                names = os.listdir(folder)
            except OSError:
                continue
            for name in filter(_is_hashed_name, names):
                try:
                    sections += read_pem(os.path.join(folder, name), "X509")
                except OSError:
                    continue
        return sections

    def compile(self) -> Any:
        sections = self._sections_in_folders()
        certificates = dict.fromkeys([*self.certificates, *certificates_in(sections)])
        revocation_lists = self.revocation_lists.union(_revocation_lists_in(sections))
        return _tls.TrustStore(certificates, revocation_lists)


def _password_bytes(password: Any, complaint: str) -> bytes:
    if isinstance(password, str):
        password = password.encode()
    if not isinstance(password, (bytes, bytearray)):
        raise TypeError(complaint)
    return bytes(password)


def _ask_for(password: Any) -> bytes:
    if password is None:
        import getpass

        password = getpass.getpass("Enter PEM pass phrase:")
    elif callable(password):
        password = password()
    given = _password_bytes(password, "password callback must return a string")
    if len(given) > _LONGEST_PASSWORD:
        raise ValueError(f"password cannot be longer than {_LONGEST_PASSWORD} bytes")
    return given


def _legacy_key_error() -> SSLError:
    advice = "the key's encryption is obsolete; convert it with `openssl pkcs8 -topk8`"
    return failure("PEM", "UNSUPPORTED_ENCRYPTION", advice)


def load_identity(certfile: Any, keyfile: Any, password: Any) -> Any:
    certfile = as_path(certfile, "certfile")
    keyfile = certfile if keyfile is None else as_path(keyfile, "keyfile")
    if password is not None and not callable(password):
        password = _password_bytes(password, "password should be a string or callable")

    chain = certificates_in(read_pem(certfile, "SSL"))
    for label, key in read_pem(keyfile, "SSL"):
        if label == "LEGACY ENCRYPTED PRIVATE KEY":
            raise _legacy_key_error()
        if label == "ENCRYPTED PRIVATE KEY":
            return _tls.Identity(chain, key, _ask_for(password))
        if label.endswith("PRIVATE KEY"):
            return _tls.Identity(chain, key)
    raise failure("SSL", "PEM_LIB")
