"""Type aliases that the whole package uses."""

import os
from collections.abc import Callable, Iterable
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray
from scipy import sparse

type Array = NDArray[Any]
type ByteArray = NDArray[np.uint8]
type FloatArray = NDArray[np.float32]
type IdArray = NDArray[np.uint32]
type OffsetArray = NDArray[np.int64]
type ObjectArray = NDArray[np.object_]
type Matrix = sparse.csr_matrix[Any] | sparse.csr_array[Any]
type MatrixLike = sparse.spmatrix[Any] | sparse.sparray[Any, Any] | ArrayLike
type Allocator = Callable[[int, DTypeLike], Array]
type Path = str | os.PathLike[str]

# A user-defined callable may accept documents, and return features, of any type.
type Documents = Iterable[Any]
type DocumentTransform = Callable[[Any], Any]
# Maps a non-string feature and its document's index to the bytes that represent it.
type FeatureEncoder = Callable[[Any, int], bytes]

type InputOption = Literal["content", "filename", "file"]
type DecodeError = Literal["strict", "ignore", "replace"]
type StripAccents = Literal["ascii", "unicode"] | DocumentTransform | None
type Tokenizer = Literal["cjk"] | DocumentTransform | None
type Analyzer = Literal["word", "char", "char_wb"] | DocumentTransform
type UnicodeMode = Literal["full", "nfc", "sklearn"]
type Norm = Literal["l1", "l2"] | None
type BM25Method = Literal["lucene", "robertson", "atire"]
