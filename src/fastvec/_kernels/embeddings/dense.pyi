from ..._utils.typing import Array
from ..matrix.csr_builder import CsrChunk

def sum_vectors(
    csr_chunk: CsrChunk,
    vectors: Array,
    factors: Array | None,
    average: bool,
    rescale: bool,
    output: Array,
) -> None: ...
def compute_inverse_norms(vectors: Array, output: Array) -> None: ...
def update_top_k(
    products: Array, scales: Array, first_index: int, top_scores: Array, indices: Array
) -> None: ...
