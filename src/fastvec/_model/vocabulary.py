"""The immutable map from terms to columns."""

import operator
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np

from .._analysis.normalization import TextNormalizer
from .._kernels.core.strings import pack_strings, unpack_strings
from .._kernels.matrix.term_lookup import TermTable
from .._utils.typing import IdArray, ObjectArray
from .non_string_features import NonStringFeatures
from .trie import INVALID_ID, Trie


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """A trie and its nodes' columns. Strings and hash tables are built on first use."""

    trie: Trie
    column_of_node: IdArray
    column_count: int
    features: NonStringFeatures = field(default_factory=NonStringFeatures)
    # Terms that a user supplied, or that came from token lists, may not be normalized.
    is_user_defined: bool = False
    is_from_tokens: bool = False
    _string_tables: dict[TextNormalizer, TermTable] = field(default_factory=dict, init=False)

    @classmethod
    def from_mapping(cls, mapping: Mapping[Any, Any], first_id: int = 0) -> Self:
        """Terms may share a column, but there are as many columns as terms, from `first_id`."""
        terms = sorted(mapping, key=mapping.__getitem__)
        columns = [operator.index(mapping[term]) - first_id for term in terms]
        for term, column in zip(terms, columns, strict=True):
            if not 0 <= column < len(terms):
                raise ValueError(
                    f"the vocabulary maps {term!r} to {column + first_id}, but its {len(terms)} "
                    f"terms must have columns from {first_id} to {first_id + len(terms) - 1}"
                )
        features = NonStringFeatures()
        trie = Trie(*pack_strings(features.encode_terms(terms)))
        return cls(trie, np.array(columns, np.uint32), len(terms), features, is_user_defined=True)

    def get_terms(self, indices: Any = slice(None)) -> list[Any]:
        """Return a new list of the terms in column order, or of those at `indices` in it."""
        return materialize_terms(self.trie, self._term_nodes[indices], self.features)

    def to_dict[D](self, cls: Callable[[Iterable[tuple[Any, int]]], D], first_id: int = 0) -> D:
        """Return each term's column plus `first_id`, in column order."""
        columns = self.column_of_node[self._term_nodes] + np.int64(first_id)
        return cls(zip(self.terms.tolist(), columns.tolist(), strict=True))

    @cached_property
    def terms(self) -> ObjectArray:
        """The terms in column order. The array is shared, so return only copies to users."""
        return np.fromiter(self.get_terms(), object, self.column_count)

    @cached_property
    def term_of_column(self) -> ObjectArray:
        """As `terms`, but a shared column has its first term, and an unused one has None."""
        columns = self.column_of_node[self._term_nodes]
        is_first = np.diff(columns, prepend=-1) != 0
        if is_first.all():
            return self.terms
        terms = np.full(self.column_count, None)
        terms[columns[is_first]] = self.terms[is_first]
        return terms

    @cached_property
    def term_set(self) -> frozenset[Any]:
        return frozenset(self.get_terms())

    @cached_property
    def max_space_count(self) -> int:
        """The maximum number of spaces in one word of the trie."""
        spaces = np.flatnonzero(self.trie.text == ord(" "))
        return int(np.diff(spaces.searchsorted(self.trie.offsets)).max(initial=0))

    @cached_property
    def _term_nodes(self) -> IdArray:
        nodes = np.flatnonzero(self.column_of_node != INVALID_ID).astype(np.uint32)
        return nodes[self.column_of_node[nodes].argsort(kind="stable")]

    @cached_property
    def word_id_table(self) -> TermTable:
        """The table that finds an n-gram from its words."""
        return self._build_table(self.trie, self.column_of_node)

    def get_string_table(self, normalizer: TextNormalizer) -> TermTable:
        """Return the table that finds a term from its string, or else from its normalized form."""
        if (table := self._string_tables.get(normalizer)) is None:
            table = self._string_tables[normalizer] = self._build_string_table(normalizer)
        return table

    def _build_string_table(self, normalizer: TextNormalizer) -> TermTable:
        is_ascii = self.trie.text.max(initial=0) < 0x80
        if normalizer == TextNormalizer() or (is_ascii and not normalizer.lowercase):
            if self.trie.depth == 1:
                return self.word_id_table
            nodes = self._term_nodes
            return self._build_table(self.trie.flatten(nodes), self.column_of_node[nodes])
        columns = {
            term if isinstance(term, str) else self.features.find(term): column
            for term, column in self.to_dict(dict).items()
        }
        for term in list(columns):
            if isinstance(term, str):
                columns.setdefault(normalizer(term), columns[term])
        column_of_node = np.array(list(columns.values()), np.uint32)
        return self._build_table(Trie(*pack_strings(list(columns))), column_of_node)

    def _build_table(self, trie: Trie, column_of_node: IdArray) -> TermTable:
        arrays = (trie.text, trie.offsets, trie.prefixes, trie.last_words)
        return TermTable(*arrays, trie.depth, column_of_node, self.column_count)


def materialize_terms(trie: Trie, nodes: IdArray, features: NonStringFeatures) -> list[Any]:
    """Return the terms of `nodes` as Python objects."""
    if trie.depth > 1:
        trie, nodes = trie.flatten(nodes), np.arange(len(nodes), dtype=np.uint32)
    return unpack_strings(trie.text, trie.offsets, nodes, features.to_list())
