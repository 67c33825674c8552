from collections.abc import Hashable


class KeyedLock[K: Hashable, W]:
    """A lock per key, for the one actor that decides about those keys.

    Waiters are values, not tasks: nothing blocks, and whoever releases a key gets them all to answer.
    A key takes memory only while it is held.
    """

    def __init__(self) -> None:
        self._waiters: dict[K, list[W]] = {}

    def __len__(self) -> int:
        return len(self._waiters)

    def __contains__(self, key: K) -> bool:
        return key in self._waiters

    def join(self, key: K, waiter: W) -> bool:
        """Wait for the key. True means that it was free, so the caller now holds it."""
        waiters = self._waiters.setdefault(key, [])
        waiters.append(waiter)
        return len(waiters) == 1

    def release(self, key: K) -> list[W]:
        """Free the key, and give its waiters in the order in which they came."""
        return self._waiters.pop(key)
