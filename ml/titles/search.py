"""Find movies by title, forgiving case, accents, prefixes, typos and moved articles."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable

from rapidfuzz import process
from rapidfuzz.distance import OSA

from ml.data.catalogue import Catalogue
from ml.numerics.arrays import Indices
from ml.titles.normalising import names_of, simplify, year_of

MAX_WORDS = 12


class TitleIndex:
    def __init__(self, catalogue: Catalogue) -> None:
        self._by_name: dict[str, set[int]] = defaultdict(set)
        self._by_word: dict[str, set[int]] = defaultdict(set)
        for index, movie in enumerate(catalogue.movies):
            year = [str(movie.year)] if movie.year else []
            for name in map(simplify, names_of(movie.title)):
                joined = name.replace(" ", "")  # "Spider-Man" is "Spiderman".
                self._by_name[joined].add(index)
                self._by_name["".join([joined, *year])].add(index)
                for word in (*name.split(), joined, *year):
                    self._by_word[word].add(index)
        self._words = sorted(self._by_word)

    def named(self, title: str) -> set[int]:
        """The movies that go by exactly this name, with or without their year."""
        return self._by_name.get(_as_query(title).replace(" ", ""), set())

    def search(self, query: str, popularity: Indices) -> list[int]:
        """Movie indices: those with exactly this name, then the rest, each best-known first."""
        text = _as_query(query)
        words = set(text.split()[:MAX_WORDS])
        if not words:
            return []
        exact = self.named(query)
        found = exact.union(set.intersection(*(self._movies(self._completions(w)) for w in words)))
        if not found:
            found = set.intersection(
                *(self._movies(self._completions(word) + self._near_misses(word)) for word in words)
            )
            whole_names = self._near_misses(text.replace(" ", ""))
            exact = set().union(*(self._by_name.get(name, ()) for name in whole_names))
        return sorted(found, key=lambda index: (index not in exact, -popularity[index], index))

    def _movies(self, words: Iterable[str]) -> set[int]:
        return set().union(*(self._by_word[word] for word in words))

    def _completions(self, prefix: str) -> list[str]:
        start, end = (bisect_left(self._words, edge) for edge in (prefix, prefix + "\U0010ffff"))
        return self._words[start:end]

    def _near_misses(self, word: str) -> list[str]:
        slips = min(len(word) // 4, 2)
        matches = process.extract(
            word, self._words, scorer=OSA.distance, score_cutoff=slips, limit=None
        )
        return [match for match, _, _ in matches]


def _as_query(text: str) -> str:
    """A query may be a title as the catalogue spells it: "Matrix, The (1999)"."""
    return simplify(f"{names_of(text)[0]} {year_of(text) or ''}")
