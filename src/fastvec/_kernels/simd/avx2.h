#pragma once
#include <immintrin.h>

#include "bit_index_table.h"
#include "scalar.h"

#define TARGET __attribute__((target("avx2,fma,popcnt,prfchw")))
#define NAMED(name) avx2_##name
#define LANES 8

typedef __m256i_u avx2_Vector;

static int avx2_is_supported(void) {
    init_bit_index_table();
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
}

TARGET static inline __m256i avx2_lowercase(__m256i bytes, __m256i shift) {
    __m256i is_upper = _mm256_and_si256(_mm256_cmpgt_epi8(bytes, _mm256_set1_epi8('A' - 1)),
                                        _mm256_cmpgt_epi8(_mm256_set1_epi8('Z' + 1), bytes));
    return _mm256_add_epi8(bytes, _mm256_and_si256(is_upper, shift));
}

/* Load 32 code units as bytes, saturating at 255. */
TARGET static inline __m256i avx2_load_units(const uint8_t *source, int unit_size) {
    const avx2_Vector *vectors = (const avx2_Vector *)source;
    if (unit_size == 1) return vectors[0];
    __m256i first = unit_size == 2 ? vectors[0] : _mm256_packus_epi32(vectors[0], vectors[1]);
    __m256i last = unit_size == 2 ? vectors[1] : _mm256_packus_epi32(vectors[2], vectors[3]);
    __m256i limit = _mm256_set1_epi16(255);
    __m256i bytes = _mm256_packus_epi16(_mm256_min_epu16(first, limit),
                                        _mm256_min_epu16(last, limit));
    if (unit_size == 2) return _mm256_permute4x64_epi64(bytes, 0xD8);
    return _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
}

/* Requires length >= 32. The last vector overlaps the previous one. */
TARGET static inline size_t avx2_copy_units(const uint8_t *source, size_t length, int unit_size,
                                            __m256i shift, uint8_t *target, uint64_t *masks) {
    size_t count = 0;
    masks[length / 64] = 0;
    for (size_t next = 0; next < length; next += 32) {
        size_t offset = next < length - 32 ? next : length - 32;
        __m256i bytes = avx2_load_units(source + offset * unit_size, unit_size);
        uint32_t mask = (uint32_t)_mm256_movemask_epi8(bytes) >> (next - offset);
        *(avx2_Vector *)(target + offset) = avx2_lowercase(bytes, shift);
        memcpy((uint8_t *)masks + next / 8, &mask, sizeof mask);
        count += __builtin_popcount(mask);
    }
    return count;
}

/* Requires 4 <= length < 32. Loads the complete 4-byte lanes, and the last 4 bytes into lane 7. */
TARGET static inline size_t avx2_copy_short(const uint8_t *source, size_t length, __m256i shift,
                                            uint8_t *target, uint64_t *masks) {
    __m256i load_mask = _mm256_cmpgt_epi32(_mm256_set1_epi32((int)length),
                                           _mm256_setr_epi32(3, 7, 11, 15, 19, 23, 27, 31));
    __m256i bytes = _mm256_blend_epi32(_mm256_maskload_epi32((const int *)source, load_mask),
                                       _mm256_set1_epi32((int)load32(source + length - 4)), 0x80);
    uint32_t mask = _mm256_movemask_epi8(bytes);
    bytes = avx2_lowercase(bytes, shift);
    int last_bytes = _mm256_extract_epi32(bytes, 7);
    *(avx2_Vector *)target = bytes;
    memcpy(target + length - 4, &last_bytes, 4);
    masks[0] = (mask & 0x0FFFFFFF) | mask >> 28 << (length - 4);
    return __builtin_popcountll(masks[0]);
}

TARGET static size_t avx2_copy_ascii(const void *source, size_t length, int unit_size,
                                     int lowercase, uint8_t *target, uint64_t *masks) {
    __m256i shift = _mm256_set1_epi8(lowercase ? 'a' - 'A' : 0);
    if (length < (unit_size == 1 ? 4u : 32u))
        return scalar_copy_ascii(source, length, unit_size, lowercase, target, masks);
    if (length < 32) return avx2_copy_short(source, length, shift, target, masks);
    /* A constant `unit_size` specializes the loop. */
    if (unit_size == 1) return avx2_copy_units(source, length, 1, shift, target, masks);
    if (unit_size == 2) return avx2_copy_units(source, length, 2, shift, target, masks);
    return avx2_copy_units(source, length, 4, shift, target, masks);
}

TARGET static inline uint32_t avx2_classify_half(const uint8_t *text, __m256i ascii_bitmap) {
    __m256i bytes = *(const avx2_Vector *)text;
    __m256i nibble = _mm256_and_si256(_mm256_srli_epi16(bytes, 4), _mm256_set1_epi8(15));
    __m256i bit = _mm256_shuffle_epi8(_mm256_set1_epi64x(0x8040201008040201), nibble);
    __m256i ascii = _mm256_and_si256(_mm256_shuffle_epi8(ascii_bitmap, bytes), bit);
    __m256i non_ascii = _mm256_cmpgt_epi8(_mm256_set1_epi8(-2), bytes);
    return _mm256_movemask_epi8(_mm256_or_si256(_mm256_cmpeq_epi8(ascii, bit), non_ascii));
}

TARGET static inline uint32_t avx2_find_continuation_bytes(const uint8_t *text) {
    __m256i bytes = *(const avx2_Vector *)text;
    return _mm256_movemask_epi8(_mm256_cmpgt_epi8(_mm256_set1_epi8(-64), bytes));
}

TARGET static void avx2_classify_bytes(const uint8_t *text, size_t count,
                                       const uint8_t *ascii_bitmap, uint64_t *masks,
                                       uint64_t *continuation_masks) {
    __m256i table = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)ascii_bitmap));
    for (size_t i = 0; i < count; i++, text += 64) {
        masks[i] = avx2_classify_half(text, table) |
                   (uint64_t)avx2_classify_half(text + 32, table) << 32;
        if (continuation_masks)
            continuation_masks[i] = avx2_find_continuation_bytes(text) |
                                    (uint64_t)avx2_find_continuation_bytes(text + 32) << 32;
    }
}

TARGET static void avx2_extract_bit_indices(const uint64_t *masks, size_t count, uint32_t *indices,
                                            uint32_t *prefix_counts) {
    size_t total = 0;
    __m256i base = _mm256_setzero_si256();
    for (size_t i = 0; i < count; i++) {
        uint64_t mask = masks[i];
        prefix_counts[i] = (uint32_t)total;
        for (int byte_index = 0; byte_index < 8; byte_index++, mask >>= 8) {
            __m128i bits = _mm_loadl_epi64((const __m128i *)bit_index_table[mask & 255]);
            *(avx2_Vector *)(indices + total) = _mm256_add_epi32(base, _mm256_cvtepu8_epi32(bits));
            total += __builtin_popcount(mask & 255);
            base = _mm256_add_epi32(base, _mm256_set1_epi32(8));
        }
    }
}

#define avx2_min_u32 _mm256_min_epu32
#define avx2_max_u32 _mm256_max_epu32
#define avx2_exchange(v, partner, max_lanes) \
    _mm256_blend_epi32(avx2_min_u32(v, partner), avx2_max_u32(v, partner), max_lanes)

TARGET static inline __m256i avx2_load_partial(const uint32_t *keys, size_t count) {
    __m256i lanes = _mm256_setr_epi32(1, 2, 3, 4, 5, 6, 7, 8);
    __m256i padding = _mm256_cmpgt_epi32(lanes, _mm256_set1_epi32((int)count));
    return _mm256_or_si256(*(const avx2_Vector *)keys, padding);
}

TARGET static inline __m256i avx2_reverse(__m256i v) {
    return _mm256_permutevar8x32_epi32(v, _mm256_setr_epi32(7, 6, 5, 4, 3, 2, 1, 0));
}

TARGET static inline __m256i avx2_merge_quads(__m256i v) {
    v = avx2_exchange(v, _mm256_shuffle_epi32(v, 0x4E), 0xCC);
    return avx2_exchange(v, _mm256_shuffle_epi32(v, 0xB1), 0xAA);
}

TARGET static inline __m256i avx2_merge_lanes(__m256i v) {
    return avx2_merge_quads(avx2_exchange(v, _mm256_permute4x64_epi64(v, 0x4E), 0xF0));
}

TARGET static inline __m256i avx2_sort_lanes(__m256i v) {
    v = avx2_exchange(v, _mm256_shuffle_epi32(v, 0xB1), 0xAA);
    v = avx2_exchange(v, _mm256_shuffle_epi32(v, 0x1B), 0xCC);
    v = avx2_exchange(v, _mm256_shuffle_epi32(v, 0xB1), 0xAA);
    return avx2_merge_quads(avx2_exchange(v, avx2_reverse(v), 0xF0));
}

#include "bitonic.h"

typedef __m256_u avx2_Floats;
#define avx2_broadcast _mm256_set1_ps
#define avx2_multiply_add _mm256_fmadd_ps

TARGET static inline void avx2_store_lane_sums(const avx2_Floats *sums, float *scores) {
    __m256 first = _mm256_hadd_ps(_mm256_hadd_ps(sums[0], sums[1]),
                                  _mm256_hadd_ps(sums[2], sums[3]));
    __m256 last = _mm256_hadd_ps(_mm256_hadd_ps(sums[4], sums[5]), _mm256_setzero_ps());
    _mm256_storeu_ps(scores, _mm256_permute2f128_ps(first, last, 0x20) +
                                 _mm256_permute2f128_ps(first, last, 0x31));
}

#include "sgd.h"

#define avx2_max_f32 _mm256_max_ps
#define avx2_round(v) _mm256_round_ps(v, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC)
#define avx2_power_of_two(v) \
    _mm256_castsi256_ps(_mm256_slli_epi32(_mm256_cvtps_epi32((v) + 127), 23))
#define avx2_negative_abs(v) _mm256_or_ps(v, avx2_broadcast(-0.f))
#define avx2_select_negative(v, if_true, if_false) _mm256_blendv_ps(if_false, if_true, v)

#include "logistic.h"

static const Primitives avx2 = PRIMITIVES(avx2, 4096);

/* avx512.h includes this header, then defines its own. */
#undef TARGET
#undef NAMED
#undef LANES
