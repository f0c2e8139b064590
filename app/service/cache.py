"""A bounded cache of folded-in viewers."""

import threading
from collections import OrderedDict
from collections.abc import Mapping
from typing import Any

from ml.algorithms.viewer import Viewer
from ml.data.catalogue import Catalogue

# Sizes are counted in ratings, which take about 70 bytes each once folded in.
CAPACITY = 6_000_000
VIEWER_OVERHEAD = 450  # Mostly the sum of EASE's rows, once recommendations were asked for.


class ViewerCache:
    """Drops the least recently used. An entry serves only the revision that it was built from.

    Once full, it takes only users who come back soon: passers-by would push the regulars out, and
    storing and dropping them is slower than not keeping them at all.
    """

    def __init__(self, capacity: int = CAPACITY) -> None:
        self._room = capacity
        self._entries: OrderedDict[str, tuple[str, Viewer]] = OrderedDict()
        self._turned_away: set[str] = set()
        self._lock = threading.Lock()

    def get(self, user_id: str, revision: str) -> Viewer | None:
        with self._lock:
            entry = self._entries.get(user_id)
            if entry is None or entry[0] != revision:
                return None
            self._entries.move_to_end(user_id)
            return entry[1]

    def put(self, user_id: str, revision: str, viewer: Viewer) -> None:
        with self._lock:
            if replaced := self._entries.pop(user_id, None):
                self._room += _size(replaced[1])
                viewer.carry_on_from(replaced[1])
            elif self._room < _size(viewer) and not self._has_returned(user_id):
                return
            self._entries[user_id] = revision, viewer
            self._room -= _size(viewer)
            while self._room < 0:
                _, (_, dropped) = self._entries.popitem(last=False)
                self._room += _size(dropped)

    def among_more(self, catalogue: Catalogue, components: Mapping[str, Any]) -> "ViewerCache":
        """A copy for a model that has only gained movies."""
        with self._lock:
            other, entries = ViewerCache(self._room), list(self._entries.items())
        for user_id, (revision, viewer) in entries:
            other._entries[user_id] = revision, viewer.among_more(catalogue, components)
        return other

    def forget_rankings(self) -> None:
        """Each would keep the model that made it in memory, long after the trend has moved on."""
        with self._lock:
            for _, viewer in self._entries.values():
                viewer.last_ranking = None, None

    def _has_returned(self, user_id: str) -> bool:
        """Whether the user was turned away lately. Notes them for next time."""
        if user_id in self._turned_away:
            return True
        if len(self._turned_away) > len(self._entries):
            self._turned_away.clear()
        self._turned_away.add(user_id)
        return False


def _size(viewer: Viewer) -> int:
    return len(viewer.history) + VIEWER_OVERHEAD
