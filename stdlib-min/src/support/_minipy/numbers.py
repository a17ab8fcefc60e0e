"""`float.fromhex`."""

_HEX_DIGITS = frozenset("0123456789abcdef")


def _without_sign(text: str) -> str:
    return text[1:] if text[:1] in ("+", "-") else text


def from_hex(text: str) -> float:
    text = text.strip(" \t\n\r\f\v").lower()
    sign, body = -1.0 if text.startswith("-") else 1.0, _without_sign(text)
    if body in ("inf", "infinity", "nan"):
        return float(text)
    digits, has_exponent, exponent = body.removeprefix("0x").partition("p")
    whole, _, fraction = digits.partition(".")
    is_exponent_valid = (
        not has_exponent or exponent.isascii() and _without_sign(exponent).isdigit()
    )
    if not (
        whole + fraction
        and _HEX_DIGITS.issuperset(whole + fraction)
        and is_exponent_valid
    ):
        raise ValueError("invalid hexadecimal floating-point string")
    mantissa, scale = int(whole + fraction, 16), int(exponent or 0) - 4 * len(fraction)
    magnitude = mantissa.bit_length() + scale
    if mantissa == 0 or magnitude < -1080:
        return sign * 0.0
    try:
        if magnitude <= 1024:
            # Both conversions round correctly.
            return sign * (
                float(mantissa << scale) if scale >= 0 else mantissa / (1 << -scale)
            )
    except OverflowError:
        pass
    raise OverflowError("hexadecimal value too large to represent as a float")
