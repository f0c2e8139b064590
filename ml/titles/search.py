"""Find movies by title, person or keyword, forgiving case, accents, prefixes and typos."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from copy import copy
from functools import cache

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA

from ml.data.catalogue import Catalogue
from ml.data.records import Movie
from ml.numerics.arrays import Indices
from ml.titles.normalising import names_of, simplify, year_of
from ml.titles.postings import Postings
from ml.titles.spelling import ROMAN, loose_key, respelled

MAX_WORDS = 12
MAX_NEAREST, MIN_NEAREST_SHARE = 20, 0.3
MIN_TAG_PREFIX = 4  # A shorter query starts somebody's name in nearly every movie.

_LOOSE = "~"  # Marks a loose key, and is in no simplified name.
_Terms = dict[str, list[int]]


class TitleIndex:
    """It never changes, so threads can share it: see `updated`. A tag is a person or a keyword."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._movies: Sequence[Movie] = ()
        self._by_name = self._by_word = self._by_tag = Postings[int]()
        self._tags_by_word = Postings[str]()
        self._put(catalogue, range(len(catalogue)))

    def updated(self, catalogue: Catalogue, changed_indices: Iterable[int]) -> "TitleIndex":
        """Return the index of a catalogue that differs from this one's only at these indices."""
        other = copy(self)
        other._put(catalogue, sorted(set(map(int, changed_indices))))
        return other

    def named(self, title: str) -> set[int]:
        """The movies that go by this name, with or without their year, or else by it respelled."""
        text = _as_query(title)
        return self._by_name.of([text.replace(" ", "")]) or self._respelled(text)

    def search(self, query: str, popularity: Indices, nearest: bool = True) -> list[int]:
        """Movie indices: those with exactly this name, other titles, then people and keywords.

        Titles with a typo come last, and only if none matches as typed. Each group has its
        best-known first. If there is none at all, the `nearest` have some of the words.
        """
        text = _as_query(query)
        typed = text.split()[:MAX_WORDS]
        if not typed:
            return []
        words = dict(zip(typed, respelled(typed), strict=True))
        having = [self._having(word, other, len(typed) == 1) for word, other in words.items()]
        groups = [self.named(query), self._respelled(text), set.intersection(*having)]
        is_titled = any(groups)
        groups.append(self._tagged(text))
        if not is_titled:
            near_misses = cache(self._near_misses)  # A lone word is the whole name too.
            for movies, word in zip(having, words, strict=True):
                movies |= self._by_word.of(near_misses(word))
            groups.append(self._by_name.of(near_misses(text.replace(" ", ""))))
            groups.append(set.intersection(*having))
        if nearest and not any(groups):
            return self._nearest(dict(zip(words, having, strict=True)), popularity)
        members = (np.fromiter(group, dtype=np.intp) for group in groups)
        ranked = np.concatenate([one[np.lexsort((one, -popularity[one]))] for one in members])
        return list(dict.fromkeys(ranked.tolist()))

    def _respelled(self, text: str) -> set[int]:
        key = loose_key(text)
        return self._by_name.of([key, _LOOSE + key])

    def _having(self, word: str, other_spelling: str, is_alone: bool) -> set[int]:
        terms = self._by_word.completions(word)
        # A sequel's number is whole: 2 is not the start of 2003, nor II of III.
        if not is_alone and (word in ROMAN or (word.isdecimal() and len(word) <= 2)):
            terms = [term for term in terms if term not in ROMAN and not term.isdecimal()]
        return self._by_word.of([*terms, word, other_spelling])

    def _nearest(self, having: dict[str, set[int]], popularity: Indices) -> list[int]:
        """Weigh each word by its inverse document frequency, so that "of" proves little."""
        scores, total = np.zeros(len(self._movies)), 0.0
        for movies in having.values():
            weight = math.log(1 + len(self._movies) / max(len(movies), 1))
            scores[list(movies)] += weight
            total += weight
        near = np.flatnonzero(scores >= total * MIN_NEAREST_SHARE)
        # A digit or a two-letter word, however rare, makes no likeness by itself.
        telling = [index for word, movies in having.items() if len(word) > 2 for index in movies]
        near = near[np.isin(near, telling)]
        return near[np.lexsort((-popularity[near], -scores[near]))][:MAX_NEAREST].tolist()

    def _tagged(self, text: str) -> set[int]:
        """One tag must have all the words: Tom Cruise and Colin Hanks are not Tom Hanks."""
        *whole, last = text.split()[:MAX_WORDS]
        by_word = self._tags_by_word
        tags = by_word.of(by_word.completions(last) if len(text) >= MIN_TAG_PREFIX else [last])
        return self._by_tag.of(tags.intersection(*(by_word.of([word]) for word in whole)))

    def _near_misses(self, word: str) -> list[str]:
        if not (slips := min(len(word) // 4, 2)):
            return [word] if word in self._by_word else []
        matches = process.extract(
            word, self._by_word.terms, scorer=OSA.distance, score_cutoff=slips, limit=None
        )
        return [match for match, _, _ in matches]

    def _put(self, catalogue: Catalogue, indices: Sequence[int]) -> None:
        known = [index for index in indices if index < len(self._movies)]
        old_names, old_words, old_tags = _terms(self._movies, known)
        names, words, tags = _terms(catalogue.movies, indices)
        by_tag = self._by_tag.updated(old_tags, tags)
        self._tags_by_word = self._tags_by_word.updated(
            _words_of({tag for tag in old_tags if tag not in by_tag}),
            _words_of({tag for tag in tags if tag not in self._by_tag}),
        )
        self._by_name = self._by_name.updated(old_names, names)
        self._by_word = self._by_word.updated(old_words, words)
        self._by_tag, self._movies = by_tag, catalogue.movies


def _terms(movies: Sequence[Movie], indices: Iterable[int]) -> tuple[_Terms, _Terms, _Terms]:
    """Return these movies by whole name, by title word and by tag."""
    names, words, tags = defaultdict(list), defaultdict(list), defaultdict(list)
    simplify_tag = cache(simplify)
    for index in indices:
        movie = movies[index]
        year = [str(movie.year)] if movie.year else []
        for name in map(simplify, names_of(movie.title)):
            joined = name.replace(" ", "")  # "Spider-Man" is "Spiderman".
            names[joined].append(index)
            names["".join([joined, *year])].append(index)
            if (loose := loose_key(name)) != joined:
                names[_LOOSE + loose].append(index)
            for word in {*name.split(), *respelled(name.split()), joined, *year}:
                words[word].append(index)
        for tag in movie.directors + movie.cast + movie.keywords:
            tags[simplify_tag(tag)].append(index)
    return names, words, tags


def _words_of(tags: Iterable[str]) -> dict[str, list[str]]:
    found = defaultdict(list)
    for tag in tags:
        for word in tag.split():
            found[word].append(tag)
    return found


def _as_query(text: str) -> str:
    """A query may be a title as the catalogue spells it: "Matrix, The (1999)"."""
    return simplify(f"{names_of(text)[0]} {year_of(text) or ''}")
