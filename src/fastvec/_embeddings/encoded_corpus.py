"""A corpus as token ids, read once and replayed in each epoch."""

import tempfile
import threading
from contextlib import ExitStack
from functools import cached_property
from typing import IO, NamedTuple

import numpy as np

from .._utils.thread_pool import split_range
from .._utils.typing import IdArray, OffsetArray

# Ids beyond this many bytes are written to a temporary file.
MAX_RESIDENT_BYTES = 1 << 29
# The maximum tokens in a shard. A longer document is split, so that threads can share it.
SHARD_SIZE = 1 << 17


class CorpusShard(NamedTuple):
    # The index of its chunk's first document, and the shard's offset in that chunk.
    position: tuple[int, int]
    token_count: int
    offset_count: int
    arrays: tuple[IdArray, OffsetArray] | None = None
    file_offset: int = 0


class EncodedCorpus(ExitStack):
    """Its file has no name, so the system removes it however the process ends."""

    def __init__(self) -> None:
        super().__init__()
        self.shards: list[CorpusShard] = []
        self.node_of_id: IdArray = np.zeros(0, np.uint32)
        self._byte_count = 0
        self._lock = threading.Lock()

    def add_chunk(self, first_index: int, ids: IdArray, offsets: OffsetArray) -> None:
        for tokens in split_range(len(ids), SHARD_SIZE):
            arrays = ids[tokens], np.unique(offsets.clip(tokens.start, tokens.stop)) - tokens.start
            fields = (first_index, tokens.start), len(arrays[0]), len(arrays[1])
            with self._lock:
                self._byte_count += arrays[0].nbytes + arrays[1].nbytes
                if self._byte_count <= MAX_RESIDENT_BYTES:
                    self.shards.append(CorpusShard(*fields, arrays))
                else:
                    self.shards.append(CorpusShard(*fields, file_offset=self._file.tell()))
                    self._file.writelines([arrays[0].data, arrays[1].data])

    def finish(self, node_of_id: IdArray) -> None:
        """`node_of_id` maps the ids to the nodes of the statistics."""
        self.node_of_id = node_of_id
        self.shards.sort(key=lambda shard: shard.position)

    def read_shard(self, shard: CorpusShard) -> tuple[IdArray, OffsetArray]:
        """Return a shard's ids, and its documents' offsets in them."""
        if shard.arrays:
            return shard.arrays
        with self._lock:
            self._file.seek(shard.file_offset)
            ids = np.frombuffer(self._file.read(4 * shard.token_count), np.uint32)
            return ids, np.frombuffer(self._file.read(8 * shard.offset_count), np.int64)

    @cached_property
    def _file(self) -> IO[bytes]:
        return self.enter_context(tempfile.TemporaryFile())
