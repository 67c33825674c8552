"""Bitcoin's base58, in which Solana writes keys and IPFS its older content ids. It takes quadratic time."""

DIGITS = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz"
_VALUES = {digit: value for value, digit in enumerate(DIGITS)}


def decode(text: str) -> bytes:
    """Raises ValueError for a foreign character."""
    number = 0
    try:
        for digit in text:
            number = number * 58 + _VALUES[digit]
    except KeyError:
        raise ValueError("not base58") from None
    return bytes(len(text) - len(text.lstrip("1"))) + number.to_bytes((number.bit_length() + 7) // 8)


def encode(data: bytes) -> str:
    number, digits = int.from_bytes(data), []
    while number:
        number, value = divmod(number, 58)
        digits.append(DIGITS[value])
    return "1" * (len(data) - len(data.lstrip(b"\0"))) + "".join(reversed(digits))
