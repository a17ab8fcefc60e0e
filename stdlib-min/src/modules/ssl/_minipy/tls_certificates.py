"""Certificates as `ssl` shows them, the names of their OIDs, and files in PEM."""

import binascii
import os
import time

import _tls

from _minipy.arguments import expect, index
from _minipy.tls_errors import failure, plain

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

ENCODING_PEM = 1
ENCODING_DER = 2

_OCSP = "1.3.6.1.5.5.7.48.1"
_CA_ISSUERS = "1.3.6.1.5.5.7.48.2"
_JURISDICTION = "1.3.6.1.4.1.311.60.2.1"

# OpenSSL's number, its short and long names, and the OID.
_OBJECTS = [
    (13, "CN", "commonName", "2.5.4.3"),
    (14, "C", "countryName", "2.5.4.6"),
    (15, "L", "localityName", "2.5.4.7"),
    (16, "ST", "stateOrProvinceName", "2.5.4.8"),
    (17, "O", "organizationName", "2.5.4.10"),
    (18, "OU", "organizationalUnitName", "2.5.4.11"),
    (48, "emailAddress", "emailAddress", "1.2.840.113549.1.9.1"),
    (49, "unstructuredName", "unstructuredName", "1.2.840.113549.1.9.2"),
    (99, "GN", "givenName", "2.5.4.42"),
    (100, "SN", "surname", "2.5.4.4"),
    (101, "initials", "initials", "2.5.4.43"),
    (105, "serialNumber", "serialNumber", "2.5.4.5"),
    (106, "title", "title", "2.5.4.12"),
    (107, "description", "description", "2.5.4.13"),
    (129, "serverAuth", "TLS Web Server Authentication", "1.3.6.1.5.5.7.3.1"),
    (130, "clientAuth", "TLS Web Client Authentication", "1.3.6.1.5.5.7.3.2"),
    (131, "codeSigning", "Code Signing", "1.3.6.1.5.5.7.3.3"),
    (132, "emailProtection", "E-mail Protection", "1.3.6.1.5.5.7.3.4"),
    (173, "name", "name", "2.5.4.41"),
    (174, "dnQualifier", "dnQualifier", "2.5.4.46"),
    (178, "OCSP", "OCSP", _OCSP),
    (179, "caIssuers", "CA Issuers", _CA_ISSUERS),
    (391, "DC", "domainComponent", "0.9.2342.19200300.100.1.25"),
    (458, "UID", "userId", "0.9.2342.19200300.100.1.1"),
    (510, "pseudonym", "pseudonym", "2.5.4.65"),
    (660, "street", "streetAddress", "2.5.4.9"),
    (661, "postalCode", "postalCode", "2.5.4.17"),
    (860, "businessCategory", "businessCategory", "2.5.4.15"),
    (955, "jurisdictionL", "jurisdictionLocalityName", f"{_JURISDICTION}.1"),
    (956, "jurisdictionST", "jurisdictionStateOrProvinceName", f"{_JURISDICTION}.2"),
    (957, "jurisdictionC", "jurisdictionCountryName", f"{_JURISDICTION}.3"),
    (1089, "organizationIdentifier", "organizationIdentifier", "2.5.4.97"),
]
_LONG_NAMES = {oid: long_name for _, _, long_name, oid in _OBJECTS}
_MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split()
_PEM_LINE_BYTES = 48


def txt2obj(txt: str, name: bool = False) -> tuple[int, str, str, str]:
    """Look an object up by its OID, or also by its names."""
    expect(txt, str, "txt2obj() argument 'txt'")
    for row in _OBJECTS:
        if txt in (row[1:] if name else row[-1:]):
            return row
    raise ValueError(f"unknown object '{txt}'")


def nid2obj(nid: int, /) -> tuple[int, str, str, str]:
    """Look an object up by OpenSSL's number for it."""
    if index(nid) < 0:
        raise ValueError("NID must be positive.")
    for row in _OBJECTS:
        if row[0] == nid:
            return row
    raise ValueError(f"unknown NID {nid}")


def pem_sections(text: bytes) -> list[tuple[str, bytes]]:
    """The label and the contents of each section. Raises ValueError if one is damaged."""
    sections = []
    for piece in text.split(b"-----BEGIN ")[1:]:
        label, _, rest = piece.partition(b"-----")
        body, end, _ = rest.partition(b"-----END " + label + b"-----")
        if b"Proc-Type: 4,ENCRYPTED" in body:
            sections.append(("LEGACY ENCRYPTED PRIVATE KEY", b""))
            continue
        if not end:
            raise ValueError("a section has no end")
        contents = binascii.a2b_base64(b"".join(body.split()), strict_mode=True)
        sections.append((label.decode("ascii"), contents))
    return sections


def read_pem(path: str | bytes, library: str) -> list[tuple[str, bytes]]:
    """`library` is the part of OpenSSL that would complain of a damaged file."""
    with open(path, "rb") as file:
        text = file.read()
    try:
        return pem_sections(text)
    except ValueError:
        raise failure(library, "PEM_LIB") from None


def certificates_in(sections: list[tuple[str, bytes]]) -> list[bytes]:
    labels = ("CERTIFICATE", "X509 CERTIFICATE")
    return [der for label, der in sections if label in labels]


def _name(parts: list[list[tuple[str, str]]]) -> tuple[Any, ...]:
    return tuple(
        tuple((_LONG_NAMES.get(oid, oid), text) for oid, text in part) for part in parts
    )


def _date(seconds: int) -> str:
    year, month, day, hour, minute, second, *_ = time.gmtime(seconds)
    return f"{_MONTHS[month - 1]} {day:2} {hour:02}:{minute:02}:{second:02} {year} GMT"


def _address(packed: bytes) -> str:
    match len(packed):
        case 4:
            return ".".join(map(str, packed))
        case 16:
            groups = packed.hex(":", 2).split(":")
            return ":".join(f"{int(group, 16):X}" for group in groups)
    return "<invalid>"


def _alternative_name(kind: str, value: Any) -> tuple[str, Any]:
    match kind:
        case "IP Address":
            return kind, _address(value)
        case "DirName":
            return kind, _name(value)
    return kind, value


def describe(der: bytes) -> dict[str, Any]:
    """What `getpeercert` gives."""
    fields = _tls.certificate_fields(der)
    if fields is None:
        raise plain("Error decoding certificate")

    described = {
        "subject": _name(fields["subject"]),
        "issuer": _name(fields["issuer"]),
        "version": fields["version"],
        "serialNumber": (fields["serial"].lstrip(b"\0") or b"\0").hex().upper(),
        "notBefore": _date(fields["not_before"]),
        "notAfter": _date(fields["not_after"]),
    }
    if (names := fields["alternative_names"]) is not None:
        described["subjectAltName"] = tuple(_alternative_name(*it) for it in names)

    access = fields["issuer_access"]
    places = {
        "OCSP": [place for method, place in access if method == _OCSP],
        "caIssuers": [place for method, place in access if method == _CA_ISSUERS],
        "crlDistributionPoints": fields["revocation_lists"],
    }
    for key, names in places.items():
        if uris := tuple(value for kind, value in names if kind == "URI"):
            described[key] = uris
    return described


def describe_file(path: Any, /) -> dict[str, Any]:
    """Describe the first certificate in a PEM file."""
    certificates = certificates_in(read_pem(os.fspath(path), "PEM"))
    if not certificates:
        raise plain("Error decoding PEM-encoded file")
    return describe(certificates[0])


class Certificate:
    """One certificate of a peer's chain."""

    __module__ = "_ssl"
    __slots__ = ("_der",)

    def __init__(self, der: bytes) -> None:
        self._der = der

    def public_bytes(self, format: int = ENCODING_PEM) -> str | bytes:
        if format == ENCODING_DER:
            return self._der
        if format != ENCODING_PEM:
            raise ValueError("Unsupported format")
        starts = range(0, len(self._der), _PEM_LINE_BYTES)
        pieces = (self._der[start : start + _PEM_LINE_BYTES] for start in starts)
        body = b"".join(map(binascii.b2a_base64, pieces)).decode()
        return f"-----BEGIN CERTIFICATE-----\n{body}-----END CERTIFICATE-----\n"

    def get_info(self) -> dict[str, Any]:
        return describe(self._der)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Certificate):
            return NotImplemented
        return self._der == other._der

    def __hash__(self) -> int:
        return hash(self._der)

    def __repr__(self) -> str:
        short_names = {long_name: short for _, short, long_name, _ in _OBJECTS}
        pairs = [pair for part in reversed(self.get_info()["subject"]) for pair in part]
        subject = ",".join(f"{short_names.get(key, key)}={text}" for key, text in pairs)
        return f"<_ssl.Certificate {subject!r}>"
