"""The interface of the stages that turn a chunk into blocks of tokens."""


cdef class Stage:
    """Transforms the blocks of `source`. The first stage overrides all but `transform_block`."""

    cdef int start(self, Chunk chunk) except -1:
        return self.source.start(chunk)

    cdef int stop(self) except -1:
        """Release the chunk, and with it the references to the user's documents."""
        return self.source.stop()

    cdef int read_block(self, Block* block) except -1 nogil:
        """Fill in the chunk's next block and return 1, or return 0 at its end."""
        if not self.source.read_block(block):
            return 0
        self.transform_block(block)
        return 1

    cdef int transform_block(self, Block* block) except -1 nogil:
        raise NotImplementedError
