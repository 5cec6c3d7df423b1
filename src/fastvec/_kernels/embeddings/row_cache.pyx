"""One thread's view of a matrix that many threads train.

Cores that write the same row contend for its cache lines, so a thread may update local copies of
the most frequent rows, and merge each one back after `max_uses` updates.
"""

from libc.string cimport memcpy

from ..simd.dispatch cimport ROW_MULTIPLE, align_row

cdef enum:
    # Less frequent rows are rarely contended.
    MAX_LOCAL_ROWS = 256


cdef class RowCache:
    """The matrix must be padded, and have its most frequent rows first."""

    def __cinit__(self, float[:, ::1] matrix not None):
        self.matrix, self.shared_rows, self.row_size = matrix, &matrix[0, 0], matrix.shape[1]
        self.memory, self.counters = Buffer.create(sizeof(float)), Buffer.create(sizeof(uint32_t))
        self.use_counts = <uint32_t*>self.counters.reserve(MAX_LOCAL_ROWS + 1)
        self.max_uses = 1

    def enable_local_rows(self, uint32_t max_uses):
        """Work on copies until `merge_local_rows`. Each is merged after `max_uses` uses."""
        if not max_uses:
            raise ValueError("max_uses must be at least 1")
        cdef size_t local_count = min(self.matrix.shape[0], <Py_ssize_t>MAX_LOCAL_ROWS)
        self.local_rows = align_row(self.memory.reserve(2 * local_count * self.row_size))
        self.snapshot_rows = self.local_rows + local_count * self.row_size
        self.local_count, self.max_uses = local_count, max_uses
        with nogil:
            memcpy(self.local_rows, self.shared_rows, local_count * self.row_size * sizeof(float))
            memcpy(self.snapshot_rows, self.local_rows, local_count * self.row_size * sizeof(float))

    def merge_local_rows(self):
        with nogil:
            for index in range(self.local_count):
                if self.use_counts[index]:
                    self.merge_row(index)
        self.local_count = 0

    cdef void merge_row(self, size_t index) noexcept nogil:
        """Combine this thread's update of a row with those of the other threads.

        They often correct the same error, and with three or more threads their sum diverges. So the
        common component of the two updates is applied once, similarly to Gill et al. (2021).
        """
        cdef size_t offset, row_size = self.row_size
        cdef float* shared = self.shared_rows + index * row_size
        cdef float* local = self.local_rows + index * row_size
        cdef float* snapshot = self.snapshot_rows + index * row_size
        cdef float remote_weight = 1 - compute_projection(snapshot, shared, local, row_size)
        for offset in range(row_size):
            value = local[offset] + remote_weight * (shared[offset] - snapshot[offset])
            shared[offset] = local[offset] = snapshot[offset] = value
        self.use_counts[index] = 0


cdef inline float compute_projection(
    const float* start, const float* first, const float* second, size_t row_size
) noexcept nogil:
    """Return the projection coefficient of `second - start` on `first - start`, in [0, 1]."""
    # A sum for each lane lets the compiler vectorize the loop.
    cdef float[ROW_MULTIPLE] products, squares
    cdef float delta, product = 0, square = 0
    for lane in range(ROW_MULTIPLE):
        products[lane] = squares[lane] = 0
    for block in range(row_size // ROW_MULTIPLE):
        for lane in range(ROW_MULTIPLE):
            offset = block * ROW_MULTIPLE + lane
            delta = first[offset] - start[offset]
            products[lane] += delta * (second[offset] - start[offset])
            squares[lane] += delta * delta
    for lane in range(ROW_MULTIPLE):
        product += products[lane]
        square += squares[lane]
    return 0 if product <= 0 else 1 if product >= square else product / square
