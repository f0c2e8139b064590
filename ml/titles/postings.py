"""An inverted index that never changes: an update shares all that it leaves alone."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import Generic, TypeVar

Member = TypeVar("Member", bound=Hashable)


class Postings(Generic[Member]):
    def __init__(self) -> None:
        self._members: dict[str, frozenset[Member]] = {}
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
        self, before: Iterable[tuple[str, Member]], after: Iterable[tuple[str, Member]]
    ) -> "Postings[Member]":
        """Return a copy in which some pairs of term and member have given way to others."""
        lost, gained = _by_term(before), _by_term(after)
        changed = [term for term in lost | gained if lost.get(term) != gained.get(term)]
        if not changed:
            return self
        other = Postings[Member]()
        other._members, other.terms = self._members.copy(), self.terms.copy()
        for term in changed:
            kept = self._members.get(term, frozenset()).difference(lost.get(term, ()))
            if members := kept.union(gained.get(term, ())):
                other._members[term] = members
            else:
                del other._members[term], other.terms[bisect_left(other.terms, term)]
        if new := [term for term in changed if term not in self]:
            other.terms += new
            other.terms.sort()
        return other


def _by_term(pairs: Iterable[tuple[str, Member]]) -> dict[str, list[Member]]:
    found = defaultdict(list)
    for term, member in pairs:
        found[term].append(member)
    return found
