from libc.stdint cimport uint8_t, uint32_t, uint64_t, uintptr_t


cdef extern from "simd/primitives.h" nogil:
    enum:
        ROW_MULTIPLE
        MAX_INPUTS
        MAX_OUTPUTS
        SCORE_STRIDE

    ctypedef struct SgdStep:
        size_t size, input_count, output_count
        float* inputs
        float** targets
        float* outputs[6]
        float[8] signs
        float* scores

    ctypedef struct Primitives:
        const char* name
        bint (*is_supported)() noexcept nogil
        size_t (*copy_ascii)(const void*, size_t, int, int, uint8_t*, uint64_t*) noexcept nogil
        void (*classify_bytes)(
            const uint8_t*, size_t, const uint8_t*, uint64_t*, uint64_t*
        ) noexcept nogil
        void (*extract_bit_indices)(const uint64_t*, size_t, uint32_t*, uint32_t*) noexcept nogil
        void (*sort)(const uint32_t*, size_t, uint32_t*) noexcept nogil
        size_t max_sort_count
        void (*compute_scores)(const SgdStep*) noexcept nogil
        float (*compute_gradients)(const SgdStep*, float) noexcept nogil
        void (*apply_gradients)(const SgdStep*) noexcept nogil
        void (*sum_rows)(float**, size_t, size_t, float, float*) noexcept nogil
        void (*gather_rows)(float**, size_t, size_t, float*) noexcept nogil
        void (*add_to_rows)(float**, size_t, size_t, const float*) noexcept nogil
        void (*prefetch_row)(const float*, size_t) noexcept nogil


cdef const Primitives* get_primitives() noexcept nogil


cdef inline float* align_row(void* buffer) noexcept nogil:
    """Round up to a cache line. The buffer's padding covers the skipped bytes."""
    return <float*>((<uintptr_t>buffer + 63) & ~<uintptr_t>63)
