/* A bitonic sort for any vector width. The including header defines TARGET, LANES, NAMED(x) and,
   under NAMED: Vector, load_partial, min_u32, max_u32, reverse, sort_lanes, merge_lanes. */

/* Every compare-exchange moves the larger key right, so vectors past `count` act as infinity. */
TARGET static inline __attribute__((always_inline)) void
NAMED(sort_vectors)(const uint32_t *keys, size_t key_count, NAMED(Vector) *v, size_t count) {
    _Pragma("GCC unroll 4") for (size_t i = 0; i < count; i++)
        v[i] = NAMED(sort_lanes)(NAMED(load_partial)(keys + i * LANES, key_count - i * LANES));
    _Pragma("GCC unroll 2") for (size_t half = 1; half < count; half *= 2) {
        _Pragma("GCC unroll 4") for (size_t right = half; right < count;
                                     right = (right + 1) | half) {
            size_t left = right ^ (2 * half - 1);
            NAMED(Vector) mirrored = NAMED(reverse)(v[right]);
            v[right] = NAMED(max_u32)(v[left], mirrored);
            v[left] = NAMED(min_u32)(v[left], mirrored);
        }
        for (size_t gap = half / 2; gap; gap /= 2)
            for (size_t right = gap; right < count; right = (right + 1) | gap) {
                NAMED(Vector) other = v[right];
                v[right] = NAMED(max_u32)(v[right - gap], other);
                v[right - gap] = NAMED(min_u32)(v[right - gap], other);
            }
        _Pragma("GCC unroll 4") for (size_t i = 0; i < count; i++)
            v[i] = NAMED(merge_lanes)(v[i]);
    }
}

TARGET static void NAMED(sort)(const uint32_t *keys, size_t key_count, uint32_t *sorted) {
    NAMED(Vector) *v = (NAMED(Vector) *)sorted;
    size_t count = (key_count + LANES - 1) / LANES;
    /* A constant count lets the compiler keep a short row in registers. */
    if (count == 1) NAMED(sort_vectors)(keys, key_count, v, 1);
    else if (count == 2) NAMED(sort_vectors)(keys, key_count, v, 2);
    else if (count == 3) NAMED(sort_vectors)(keys, key_count, v, 3);
    else if (count == 4) NAMED(sort_vectors)(keys, key_count, v, 4);
    else NAMED(sort_vectors)(keys, key_count, v, count);
}
