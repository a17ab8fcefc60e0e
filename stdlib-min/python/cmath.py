"""Mathematical functions of complex numbers.

The inverse functions follow Kahan, "Branch Cuts for Complex Elementary Functions". Arguments that are not
finite get the values of Annex G of the C standard.
"""

import math
from math import atan2, copysign, e, hypot, inf, nan, pi, tau  # noqa: F401

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

infj, nanj = complex(0, inf), complex(0, nan)
_LARGE = 1.7976931348623157e308 / 4
_SMALLEST_NORMAL = 2.0**-1022
_LOG_LARGE, _LN2 = math.log(_LARGE), math.log(2)


def _parts(z: Any) -> tuple[float, float]:
    if not isinstance(z, complex):
        if isinstance(z, str) or not any(
            hasattr(type(z), name) for name in ("__complex__", "__float__", "__index__")
        ):
            raise TypeError(f"must be real number, not {type(z).__name__}")
        z = complex(z)
    return z.real, z.imag


def _domain_error() -> ValueError:
    return ValueError("math domain error")


def _in_range(real: float, imag: float) -> complex:
    if math.isinf(real) or math.isinf(imag):
        raise OverflowError("math range error")
    return complex(real, imag)


def _rotated(function: Any, z: Any) -> complex:
    """-i * function(i * z)"""
    x, y = _parts(z)
    result = function(complex(-y, x))
    return complex(result.imag, -result.real)


def isfinite(z: Any, /) -> bool:
    return all(map(math.isfinite, _parts(z)))


def isinf(z: Any, /) -> bool:
    return any(map(math.isinf, _parts(z)))


def isnan(z: Any, /) -> bool:
    return any(map(math.isnan, _parts(z)))


def isclose(a: Any, b: Any, *, rel_tol: float = 1e-9, abs_tol: float = 0.0) -> bool:
    a, b = complex(*_parts(a)), complex(*_parts(b))
    if rel_tol < 0 or abs_tol < 0:
        raise ValueError("tolerances must be non-negative")
    return bool(
        a == b
        or not (isinf(a) or isinf(b))
        and abs(a - b) <= max(rel_tol * max(abs(a), abs(b)), abs_tol)
    )


def phase(z: Any, /) -> float:
    x, y = _parts(z)
    return atan2(y, x)


def polar(z: Any, /) -> tuple[float, float]:
    return abs(complex(*_parts(z))), phase(z)


def rect(r: float, phi: float, /) -> complex:
    if math.isfinite(phi):
        return complex(
            r * math.cos(phi),
            r * math.sin(phi)
            if phi or math.isfinite(r)
            else phi * copysign(1, r)
            if r == r
            else 0.0,
        )
    if math.isinf(phi) and r and not math.isnan(r):
        raise _domain_error()
    return complex(inf, nan) if math.isinf(r) else 0j if r == 0 else complex(nan, nan)


def sqrt(z: Any, /) -> complex:
    x, y = _parts(z)
    if math.isinf(y):
        return complex(inf, y)
    if math.isinf(x):
        return (
            complex(inf, y * 0)
            if x > 0
            else complex(abs(y * 0), copysign(inf, y) if y == y else inf)
        )
    if x == y == 0:
        return complex(0, y)
    if abs(x) < _SMALLEST_NORMAL and abs(y) < _SMALLEST_NORMAL:
        scaled = math.ldexp(abs(x), 53)
        root = math.ldexp(math.sqrt(scaled + hypot(scaled, math.ldexp(y, 53))), -27)
    else:
        root = 2 * math.sqrt(abs(x) / 8 + hypot(x / 8, y / 8))
    other = abs(y) / (2 * root)
    return (
        complex(root, copysign(other, y))
        if x >= 0
        else complex(other, copysign(root, y))
    )


def exp(z: Any, /) -> complex:
    x, y = _parts(z)
    if not math.isfinite(y):
        if math.isinf(y) and x > -inf:
            raise _domain_error()
        return 0j if x == -inf else complex(inf if x == inf else nan, nan)
    if not math.isfinite(x):
        return complex(math.exp(x) * math.cos(y), math.exp(x) * math.sin(y) if y else y)
    size, rest = (math.exp(x - 1), e) if x > _LOG_LARGE else (math.exp(x), 1)
    return _in_range(size * math.cos(y) * rest, size * math.sin(y) * rest)


def _log_of_size(x: float, y: float) -> float:
    small, big = sorted((abs(x), abs(y)))
    if not (math.isfinite(x) and math.isfinite(y)):
        return hypot(x, y)
    if big > _LARGE:
        return math.log(hypot(x / 2, y / 2)) + _LN2
    if big == 0:
        raise _domain_error()
    if big < _SMALLEST_NORMAL:
        return math.log(hypot(math.ldexp(x, 53), math.ldexp(y, 53))) - 53 * _LN2
    return (
        math.log1p((big - 1) * (big + 1) + small * small) / 2
        if 0.71 <= hypot(x, y) <= 1.73
        else math.log(hypot(x, y))
    )


def log(z: Any, /, *base: Any) -> complex:
    natural = complex(_log_of_size(*_parts(z)), phase(z))
    try:
        return natural / log(*base) if base else natural
    except ZeroDivisionError:
        raise _domain_error() from None


def log10(z: Any, /) -> complex:
    natural = log(z)
    return complex(natural.real / math.log(10), natural.imag / math.log(10))


def _hyperbolic(z: Any, along: Any, across: Any) -> complex:
    """along(x) * cos(y) + i * across(x) * sin(y)"""
    x, y = _parts(z)
    if not math.isfinite(y):
        if math.isinf(y) and x == x:
            raise _domain_error()
        return (
            complex(inf, nan)
            if math.isinf(x)
            else complex(
                *(
                    0.0 if x == 0 and part is math.sinh else nan
                    for part in (along, across)
                )
            )
        )
    if not math.isfinite(x):
        return complex(
            along(x) * math.cos(y),
            across(x) * math.sin(y)
            if y
            else y * copysign(1, across(x))
            if x == x
            else 0.0,
        )
    x, rest = (x - copysign(1, x), e) if abs(x) > _LOG_LARGE else (x, 1)
    return _in_range(math.cos(y) * along(x) * rest, math.sin(y) * across(x) * rest)


def cosh(z: Any, /) -> complex:
    return _hyperbolic(z, math.cosh, math.sinh)


def sinh(z: Any, /) -> complex:
    return _hyperbolic(z, math.sinh, math.cosh)


def tanh(z: Any, /) -> complex:
    x, y = _parts(z)
    if math.isinf(y) and math.isfinite(x):
        raise _domain_error()
    if math.isnan(x) or not math.isfinite(y):
        return (
            complex(copysign(1, x), 0)
            if math.isinf(x)
            else complex(x if x == 0 else nan, y if y == 0 else nan)
        )
    if abs(x) > _LOG_LARGE:
        return complex(
            copysign(1, x), 4 * math.sin(y) * math.cos(y) * math.exp(-2 * abs(x))
        )
    along, across, secant = math.tanh(x), math.tan(y), 1 / math.cosh(x)
    denominator = 1 + (along * across) * (along * across)
    return complex(
        along * (1 + across * across) / denominator,
        across / denominator * secant * secant,
    )


def cos(z: Any, /) -> complex:
    x, y = _parts(z)
    return cosh(complex(-y, x))


def sin(z: Any, /) -> complex:
    return _rotated(sinh, z)


def tan(z: Any, /) -> complex:
    return _rotated(tanh, z)


def _is_far(x: float, y: float) -> bool:
    return not (abs(x) <= _LARGE and abs(y) <= _LARGE)


def _log_of_double_size(x: float, y: float) -> float:
    return math.log(hypot(x / 2, y / 2)) + 2 * _LN2


def acosh(z: Any, /) -> complex:
    x, y = _parts(z)
    if _is_far(x, y):
        return complex(
            _log_of_double_size(x, y) if x == x and y == y else hypot(x, y),
            pi / 2 if x == 0 and y != y else atan2(y, x),
        )
    below, above = sqrt(complex(x - 1, y)), sqrt(complex(x + 1, y))
    return complex(
        math.asinh(below.real * above.real + below.imag * above.imag),
        2 * atan2(below.imag, above.real),
    )


def acos(z: Any, /) -> complex:
    x, y = _parts(z)
    if _is_far(x, y):
        far = acosh(z)
        return complex(abs(far.imag), -copysign(far.real, y) if y == y else far.real)
    below, above = sqrt(complex(1 - x, -y)), sqrt(complex(1 + x, y))
    return complex(
        2 * atan2(below.real, above.real),
        math.asinh(above.real * below.imag - above.imag * below.real),
    )


def asinh(z: Any, /) -> complex:
    x, y = _parts(z)
    if _is_far(x, y):
        size = acosh(z).real
        return complex(
            copysign(size, x) if x == x else size, y if y == 0 else atan2(y, abs(x))
        )
    one, other = sqrt(complex(1 + y, -x)), sqrt(complex(1 - y, x))
    return complex(
        math.asinh(one.real * other.imag - other.real * one.imag),
        atan2(y, one.real * other.real - one.imag * other.imag),
    )


def atanh(z: Any, /) -> complex:
    x, y = _parts(z)
    if not (math.isfinite(x) and math.isfinite(y)):
        if math.isinf(x) or math.isinf(y):
            return complex(
                copysign(0, x) if x == x else 0, copysign(pi / 2, y) if y == y else nan
            )
        return complex(x if x == 0 else nan, nan)
    if x < 0:
        return -atanh(complex(-x, -y))
    if max(x, abs(y)) > math.sqrt(_LARGE):
        half = hypot(x / 2, y / 2)
        return complex(x / 4 / half / half, copysign(pi / 2, y))
    if x == 1 and abs(y) < math.sqrt(_SMALLEST_NORMAL):
        if y == 0:
            raise _domain_error()
        return complex(
            -math.log(math.sqrt(abs(y)) / math.sqrt(hypot(y, 2))),
            copysign(atan2(2, -abs(y)) / 2, y),
        )
    return complex(
        math.log1p(4 * x / ((1 - x) * (1 - x) + y * y)) / 4,
        -atan2(-2 * y, (1 - x) * (1 + x) - y * y) / 2,
    )


def asin(z: Any, /) -> complex:
    return _rotated(asinh, z)


def atan(z: Any, /) -> complex:
    return _rotated(atanh, z)
