"""The programs that we read, and the addresses that they derive from a mint."""

import hashlib

from socialrec import base58

METAPLEX = "metaqbxxUerdq28cj1RbAWkYQm3ybzjb6a8bt518x1s"
TOKEN = "TokenkegQfeZyiNwAJbNbGKPFXCWuBvf9Ss623VQ5DA"
TOKEN_2022 = "TokenzQdBNbLqP5VEhdkAS6EPFLC1PHnBqCXEpPxuEb"
PUMP = "6EF8rrecthR5Dkzon8Nwu78hRvfCKubJ14M5uBEwF6P"
PUMP_AUTHORITY = "TSLvdd1pWpHVjahSpsvCXUbgwsL3JAcvokwaKt1eokM"
"""Only creations take it, whereas every trade names the program."""
LAUNCHLAB = "LanMV9sAd7wArD4vJFi2qDdfnVhFxYSUg6eADduJ3uj"
LAUNCHLAB_AUTHORITY = "WLHv2UAZm6z4KyaaELi5pjdbJh6RESMva1Rnn8pJVVh"

_METAPLEX, _PUMP, _LAUNCHLAB = map(base58.decode, (METAPLEX, PUMP, LAUNCHLAB))
_SOL = base58.decode("So11111111111111111111111111111111111111112")
_P = 2**255 - 19
_D = -121665 * pow(121666, -1, _P) % _P


def is_on_curve(key: bytes) -> bool:
    """Whether it is an ed25519 point, as a wallet is and a program's own address is not."""
    square = pow(int.from_bytes(key, "little") & (2**255 - 1), 2, _P)
    return _is_square((square - 1) * (_D * square + 1) % _P)


def _is_square(number: int) -> bool:
    """By the Jacobi symbol, which takes a third of the time of Euler's power."""
    modulus, flips = _P, 0
    while number:
        twos = (number & -number).bit_length() - 1
        number >>= twos
        flips += (twos & 1 and modulus & 7 in (3, 5)) + (number & modulus & 2) // 2
        number, modulus = modulus % number, number
    return flips % 2 == 0


def _derived(seeds: bytes, program: bytes) -> str:
    hashes = (
        hashlib.sha256(seeds + bytes([bump]) + program + b"ProgramDerivedAddress").digest()
        for bump in range(255, -1, -1)
    )
    return base58.encode(next(key for key in hashes if not is_on_curve(key)))


def metaplex_address(mint: str) -> str:
    return _derived(b"metadata" + _METAPLEX + base58.decode(mint), _METAPLEX)


def curve_address(mint: str) -> str:
    return _derived(b"bonding-curve" + base58.decode(mint), _PUMP)


def launchlab_pool_address(mint: str) -> str:
    return _derived(b"pool" + base58.decode(mint) + _SOL, _LAUNCHLAB)
