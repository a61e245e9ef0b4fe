"""Long integers to and from decimal digits. Python's conversions are quadratic and stop at 4,300 digits."""

_LONG_BITS = 10_000
_LONG_DIGITS = 3_000


def digits(number: int) -> str:
    if number.bit_length() < _LONG_BITS:
        return str(number)
    import gmpy2

    return str(gmpy2.mpz(number).digits())


def integer_of(text: str) -> int:
    if len(text) < _LONG_DIGITS:
        return int(text)
    import gmpy2

    return int(gmpy2.mpz(text))
