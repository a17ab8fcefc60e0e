"""The cipher suites of `rustls`, and OpenSSL's little language for choosing among them."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_OPENSSL_ID_BASE = 0x03000000
_CHACHA = "chacha20-poly1305"


class Suite:
    def __init__(self, number: int, name: str, cipher: str, signer: str = "") -> None:
        self.number = number
        self.name = name
        self.cipher = cipher
        # Empty for TLS 1.3, whose suites suit any key.
        self.signer = signer
        self.version = "TLSv1.2" if signer else "TLSv1.3"
        self.bits = 128 if "128" in cipher else 256

    def summary(self) -> tuple[str, str, int]:
        return self.name, self.version, self.bits

    def describe(self) -> dict[str, Any]:
        exchange = "ECDH" if self.signer else "any"
        signer = self.signer or "any"
        cipher = "CHACHA20/POLY1305" if self.cipher == _CHACHA else "AESGCM"
        cipher += f"({self.bits})"
        return {
            "id": _OPENSSL_ID_BASE + self.number,
            "name": self.name,
            "protocol": self.version,
            "description": f"{self.name:30} {self.version} Kx={exchange:8} Au={signer:5} "
            f"Enc={cipher:22} Mac=AEAD",
            "strength_bits": self.bits,
            "alg_bits": self.bits,
            "aead": True,
            "symmetric": self.cipher,
            "digest": None,
            "kea": "kx-ecdhe" if self.signer else "kx-any",
            "auth": f"auth-{signer.lower()}",
        }

    def answers_to(self, word: str) -> bool:
        words = [self.name, f"a{self.signer}", "ALL", "DEFAULT", "HIGH", "TLSv1.2"]
        words += ["ECDH", "ECDHE", "EECDH", "kECDHE", "kEECDH"]
        if self.signer == "ECDSA":
            words.append("ECDSA")
        if self.cipher == _CHACHA:
            words.append("CHACHA20")
        else:
            words += ["AES", "AESGCM", f"AES{self.bits}"]
        return word in words


# These are always enabled.
OF_TLS13 = [
    Suite(0x1302, "TLS_AES_256_GCM_SHA384", "aes-256-gcm"),
    Suite(0x1303, "TLS_CHACHA20_POLY1305_SHA256", _CHACHA),
    Suite(0x1301, "TLS_AES_128_GCM_SHA256", "aes-128-gcm"),
]
OF_TLS12 = [
    Suite(0xC02C, "ECDHE-ECDSA-AES256-GCM-SHA384", "aes-256-gcm", "ECDSA"),
    Suite(0xC030, "ECDHE-RSA-AES256-GCM-SHA384", "aes-256-gcm", "RSA"),
    Suite(0xC02B, "ECDHE-ECDSA-AES128-GCM-SHA256", "aes-128-gcm", "ECDSA"),
    Suite(0xC02F, "ECDHE-RSA-AES128-GCM-SHA256", "aes-128-gcm", "RSA"),
    Suite(0xCCA9, "ECDHE-ECDSA-CHACHA20-POLY1305", _CHACHA, "ECDSA"),
    Suite(0xCCA8, "ECDHE-RSA-CHACHA20-POLY1305", _CHACHA, "RSA"),
]
BY_NUMBER = {suite.number: suite for suite in OF_TLS13 + OF_TLS12}


def select(rules: str) -> list[Suite]:
    """The suites of TLS 1.2 that a cipher list leaves, in its order."""
    chosen: list[Suite] = []
    allowed = OF_TLS12
    for rule in rules.replace(":", " ").replace(",", " ").replace(";", " ").split():
        rule, _, command = rule.partition("@")
        words = rule.lstrip("!-+").split("+")
        named = [suite for suite in allowed if all(map(suite.answers_to, words))]
        others = [suite for suite in chosen if suite not in named]

        match rule[:1]:
            case "!":
                allowed = [suite for suite in allowed if suite not in named]
                chosen = others
            case "-":
                chosen = others
            case "+":
                chosen = others + [suite for suite in chosen if suite in named]
            case _:
                chosen += [suite for suite in named if suite not in chosen]
        if command == "STRENGTH":
            chosen.sort(key=lambda suite: -suite.bits)
    return chosen
