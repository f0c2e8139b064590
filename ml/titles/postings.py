"""An inverted index that never changes: an update shares all that it leaves alone."""

from bisect import bisect_left
from collections.abc import Hashable, Iterable
from typing import Generic, TypeVar

Member = TypeVar("Member", bound=Hashable)


class Postings(Generic[Member]):
    def __init__(self) -> None:
        self._members: dict[str, tuple[Member, ...]] = {}  # Far smaller than sets.
        self.terms: list[str] = []  # In order.

    def __contains__(self, term: str) -> bool:
        return term in self._members

    def of(self, terms: Iterable[str]) -> set[Member]:
        """The members of any of these terms."""
        return set().union(*(self._members.get(term, ()) for term in terms))

    def completions(self, prefix: str) -> list[str]:
        start, end = (bisect_left(self.terms, edge) for edge in (prefix, prefix + "\U0010ffff"))
        return self.terms[start:end]

    def updated(
        self, lost: dict[str, list[Member]], gained: dict[str, list[Member]]
    ) -> "Postings[Member]":
        """Return a copy in which terms have lost some members, and then gained some."""
        changed = [term for term in lost | gained if lost.get(term) != gained.get(term)]
        if not changed:
            return self
        other = Postings[Member]()
        other._members, other.terms = self._members.copy(), self.terms.copy()
        for term in changed:
            kept = self.of([term]).difference(lost.get(term, ())) if term in self else ()
            if members := (*kept, *gained.get(term, ())):
                other._members[term] = members
            else:
                del other._members[term], other.terms[bisect_left(other.terms, term)]
        if new := [term for term in changed if term not in self]:
            other.terms += new
            other.terms.sort()
        return other
