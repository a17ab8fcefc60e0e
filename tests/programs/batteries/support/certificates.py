"""Makes certificates on the curve P-256. Keys and nonces are tiny, for speed, and so are no secret."""

import base64
import hashlib
import itertools
import os

PRIME = 2**256 - 2**224 + 2**192 + 2**96 - 1
ORDER = 0xFFFFFFFF00000000FFFFFFFFFFFFFFFFBCE6FAADA7179E84F3B9CAC2FC632551
BASE = (
    0x6B17D1F2E12C4247F8BCE6E563A440F277037D812DEB33A0F4A13945D898C296,
    0x4FE342E2FE1A7F9B8EE7EB4A7C0F9E162BCE33576B315ECECBB6406837BF51F5,
)
numbers = itertools.count(2)


def multiple(count):
    x, y = BASE
    for _ in range(count - 1):
        if (x, y) == BASE:
            slope = (3 * x * x - 3) * pow(2 * y, -1, PRIME)
        else:
            slope = (y - BASE[1]) * pow(x - BASE[0], -1, PRIME)
        next_x = (slope * slope - x - BASE[0]) % PRIME
        x, y = next_x, (slope * (x - next_x) - y) % PRIME
    return x, y


def der(tag, *parts):
    body = b"".join(parts)
    if len(body) < 128:
        return bytes([tag, len(body)]) + body
    size = len(body).to_bytes(1 + (len(body) > 255))
    return bytes([tag, 0x80 + len(size)]) + size + body


def sequence(*parts):
    return der(0x30, *parts)


def integer(number):
    return der(2, number.to_bytes(number.bit_length() // 8 + 1))


def oid(digits):
    return der(6, bytes.fromhex(digits))


def extension(digits, value, critical=False):
    return sequence(oid(digits), TRUE * critical, der(4, value))


def pem(label, data):
    return f"-----BEGIN {label}-----\n{base64.encodebytes(data).decode()}-----END {label}-----\n"


TRUE = der(1, b"\xff")
KEY_KIND = sequence(oid("2a8648ce3d0201"), oid("2a8648ce3d030107"))
SIGNATURE_KIND = sequence(oid("2a8648ce3d040302"))


class Certificate:
    """With no issuer, it signs itself."""

    def __init__(self, name, issuer=None, *, hosts=(), addresses=(), is_authority=False, until="491231"):
        self.secret = next(numbers)
        self.name = sequence(der(0x31, sequence(oid("550403"), der(0x0C, name.encode()))))
        self.key_id = self.secret.to_bytes(20)
        issuer = issuer or self
        point = b"\4" + b"".join(number.to_bytes(32) for number in multiple(self.secret))

        extensions = [
            extension("551d13", sequence(TRUE * is_authority), critical=True),
            extension("551d0f", der(3, b"\1\x86" if is_authority else b"\7\x80"), critical=True),
            extension("551d0e", der(4, self.key_id)),
            extension("551d23", sequence(der(0x80, issuer.key_id))),
        ]
        names = [der(0x82, host.encode()) for host in hosts] + [der(0x87, bytes(it)) for it in addresses]
        if names:
            extensions.append(extension("551d11", sequence(*names)))
        body = sequence(
            der(0xA0, integer(2)),
            integer(self.secret),
            SIGNATURE_KIND,
            issuer.name,
            sequence(der(0x17, b"200101000000Z"), der(0x17, f"{until}000000Z".encode())),
            self.name,
            sequence(KEY_KIND, der(3, b"\0", point)),
            der(0xA3, sequence(*extensions)),
        )
        self.der = sequence(body, SIGNATURE_KIND, der(3, b"\0", issuer.sign(body)))
        self.pem = pem("CERTIFICATE", self.der)
        key = sequence(integer(1), der(4, self.secret.to_bytes(32)), der(0xA1, der(3, b"\0", point)))
        self.key_pem = pem("PRIVATE KEY", sequence(integer(0), KEY_KIND, der(4, key)))

    def sign(self, message):
        r = BASE[0] % ORDER
        s = (int.from_bytes(hashlib.sha256(message).digest()) + r * self.secret) % ORDER
        return sequence(integer(r), integer(s))

    def save(self, folder, *chain):
        """Writes it with its key, and returns the path."""
        path = os.path.join(folder, f"{self.secret}.pem")
        with open(path, "w") as file:
            file.write("".join(link.pem for link in (self, *chain)) + self.key_pem)
        return path

    def hashed_name(self):
        """Its file's name in a folder of trusted certificates, if its own name is in lower case."""
        return hashlib.sha1(self.name[2:]).digest()[3::-1].hex() + ".0"
