"""Find texts that are nearly the same, in time that grows with their number and not with their pairs."""

from collections.abc import Hashable
from heapq import nsmallest
from zlib import crc32

_MIN_SHARED = 0.8
_ANCHORS = 8


class NearCopies:
    """Two texts are near copies if they share most of their runs of three words.

    Such texts almost surely share one of their lowest hashes, so only those that do are compared.
    """

    def __init__(self) -> None:
        self._firsts: dict[int, tuple[str, Hashable]] = {}

    def add(self, text: str, owner: Hashable) -> bool:
        """Remember the text, unless it is a near copy of another owner's. Say whether it was new."""
        runs = _runs(text)
        anchors = nsmallest(_ANCHORS, runs)
        for earlier, its_owner in {self._firsts[anchor] for anchor in anchors if anchor in self._firsts}:
            if its_owner != owner and len(runs & (its := _runs(earlier))) >= _MIN_SHARED * len(runs | its):
                return False
        for anchor in anchors:
            self._firsts.setdefault(anchor, (text, owner))
        return True


def _runs(text: str) -> set[int]:
    words = text.split()
    return {crc32(" ".join(words[start : start + 3]).encode()) for start in range(len(words) - 2)}
