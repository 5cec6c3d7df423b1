from typing import Self, final

from ..._utils.typing import Array
from .row_cache import RowCache

def compute_padded_size(size: int) -> int: ...
def build_huffman_tree(counts: Array) -> Array: ...
def build_alias_table(probabilities: Array) -> Array: ...

@final
class Word2VecTrainer:
    def __new__(
        cls,
        vectors: RowCache,
        outputs: RowCache | None,
        aliases: Array | None,
        inner_nodes: RowCache | None,
        links: Array | None,
        keep_thresholds: Array,
        window: int,
        negative_count: int,
        skip_gram: bool,
    ) -> Self: ...
    def train(
        self,
        ids: Array,
        offsets: Array,
        word_of_id: Array,
        first_rate: float,
        last_rate: float,
        seed: int,
    ) -> tuple[float, int]: ...
    def train_single_step(
        self, word: int, context: Array, negatives: Array, rate: float
    ) -> float: ...
