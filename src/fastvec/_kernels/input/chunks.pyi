from collections.abc import Callable, Iterator
from typing import Any, Self, final

from typing_extensions import disjoint_base

from ..._utils.typing import Array

class Preprocessed(str):
    __slots__ = ()

@final
class PrefetchingIterator:
    def __new__(cls, source: list[Any] | Array) -> Self: ...
    def __iter__(self) -> Self: ...
    def __next__(self) -> Any: ...
    def rewind(self, item_count: int) -> None: ...

@disjoint_base
class Chunk:
    @property
    def first_document_index(self) -> int: ...
    @property
    def document_count(self) -> int: ...
    @property
    def size(self) -> int: ...

@final
class TextChunk(Chunk):
    def __new__(
        cls, first_index: int, max_documents: int, to_text: Callable[[Any, int], str]
    ) -> Self: ...
    def fill(self, documents: Iterator[Any], target_size: int, bytes_are_utf8: bool) -> bool: ...

def is_word_list(tokens: object) -> bool: ...
def create_small_input_chunk(source: object, target_size: int) -> TextChunk | None: ...

@final
class TokenChunk(Chunk):
    def __new__(cls, first_index: int, max_documents: int) -> Self: ...
    def fill(
        self,
        documents: Iterator[Any],
        target_size: int,
        encode_feature: Callable[[Any, int], bytes],
    ) -> bool: ...
