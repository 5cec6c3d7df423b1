from typing import Self, final

from ..._utils.typing import Allocator, Array

@final
class SortBuffers: ...

@final
class NgramSorter:
    def __new__(
        cls,
        n: int,
        first_prefix: int,
        prefix_count: int,
        word_count: int,
        sequence_count: int,
        capacity: int,
    ) -> Self: ...
    @property
    def occurrence_count(self) -> int: ...
    def compute_bucket_sizes(self, sequence: int, prefixes: Array, offsets: Array) -> None: ...
    def compute_bucket_offsets(self, group_size: int) -> list[tuple[int, int, int]]: ...
    def scatter_keys(
        self, sequence: int, prefixes: Array, words: Array, offsets: Array
    ) -> None: ...
    def sort_buckets(
        self, start: int, stop: int, scratch: SortBuffers, allocator: Allocator
    ) -> Array: ...
    def assign_ids(self, first_node: int) -> int: ...
    def write_ngrams(
        self,
        start: int,
        stop: int,
        keys: Array,
        scratch: SortBuffers,
        prefixes_out: Array,
        last_words_out: Array,
        frequencies_out: Array,
    ) -> None: ...
    def map_to_columns(self, start: int, stop: int, column_of_node: Array) -> None: ...
    def gather_ids(
        self, sequence: int, prefixes: Array, offsets: Array, nodes_out: Array
    ) -> None: ...
