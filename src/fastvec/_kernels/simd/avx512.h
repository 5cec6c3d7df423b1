#include <immintrin.h>

#include "avx2.h"

/* A superset of the AVX2 target, so that the AVX2 functions can be inlined here. */
#define TARGET \
    __attribute__((target("avx512f,avx512bw,avx512dq,avx512vbmi2,bmi2,fma,popcnt,prfchw")))
#define NAMED(name) avx512_##name
#define LANES 16

typedef __m512i_u avx512_Vector;

/* VBMI2 also rules out the early AVX-512 processors, which slow down under wide vectors. */
static int avx512_is_supported(void) {
    return __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vbmi2") &&
           __builtin_cpu_supports("bmi2");
}

TARGET static size_t avx512_copy_ascii(const void *source, size_t length, int unit_size,
                                       int lowercase, uint8_t *target, uint64_t *masks) {
    if (unit_size > 1) return avx2_copy_ascii(source, length, unit_size, lowercase, target, masks);
    __m512i shift = _mm512_set1_epi8(lowercase ? 'a' - 'A' : 0);
    size_t count = 0;
    for (size_t offset = 0; offset < length; offset += 64) {
        __mmask64 load_mask = _bzhi_u64(~0ull, length - offset < 64 ? length - offset : 64);
        __m512i bytes = _mm512_maskz_loadu_epi8(load_mask, (const uint8_t *)source + offset);
        __mmask64 is_upper = _mm512_cmplt_epu8_mask(_mm512_sub_epi8(bytes, _mm512_set1_epi8('A')),
                                                   _mm512_set1_epi8(26));
        _mm512_storeu_si512(target + offset, _mm512_mask_add_epi8(bytes, is_upper, bytes, shift));
        masks[offset / 64] = _mm512_movepi8_mask(bytes);
        count += __builtin_popcountll(masks[offset / 64]);
    }
    return count;
}

TARGET static void avx512_classify_bytes(const uint8_t *text, size_t count,
                                         const uint8_t *ascii_bitmap, uint64_t *masks,
                                         uint64_t *continuation_masks) {
    __m512i table = _mm512_broadcast_i32x4(_mm_loadu_si128((const __m128i *)ascii_bitmap));
    for (size_t i = 0; i < count; i++, text += 64) {
        __m512i bytes = _mm512_loadu_si512(text);
        __m512i nibble = _mm512_and_si512(_mm512_srli_epi16(bytes, 4), _mm512_set1_epi8(15));
        __m512i bit = _mm512_shuffle_epi8(_mm512_set1_epi64(0x8040201008040201), nibble);
        masks[i] = _mm512_test_epi8_mask(_mm512_shuffle_epi8(table, bytes), bit) |
                   _mm512_cmplt_epi8_mask(bytes, _mm512_set1_epi8(-2));
        if (continuation_masks)
            continuation_masks[i] = _mm512_cmplt_epi8_mask(bytes, _mm512_set1_epi8(-64));
    }
}

#define avx512_widen(bits, quarter, base) \
    _mm512_add_epi32(base, _mm512_cvtepu8_epi32(_mm512_extracti32x4_epi32(bits, quarter)))

TARGET static void avx512_extract_bit_indices(const uint64_t *masks, size_t count,
                                              uint32_t *indices, uint32_t *prefix_counts) {
    const __m512i lanes = _mm512_setr_epi64(
        0x0706050403020100, 0x0F0E0D0C0B0A0908, 0x1716151413121110, 0x1F1E1D1C1B1A1918,
        0x2726252423222120, 0x2F2E2D2C2B2A2928, 0x3736353433323130, 0x3F3E3D3C3B3A3938);
    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        __m512i bits = _mm512_maskz_compress_epi8(masks[i], lanes);
        __m512i base = _mm512_set1_epi32((int)(64 * i));
        avx512_Vector *target = (avx512_Vector *)(indices + total);
        size_t bit_count = __builtin_popcountll(masks[i]);
        target[0] = avx512_widen(bits, 0, base);
        target[1] = avx512_widen(bits, 1, base);
        if (bit_count > 32) {
            target[2] = avx512_widen(bits, 2, base);
            target[3] = avx512_widen(bits, 3, base);
        }
        prefix_counts[i] = (uint32_t)total;
        total += bit_count;
    }
}

#define avx512_min_u32 _mm512_min_epu32
#define avx512_max_u32 _mm512_max_epu32

/* Lane i takes the key of lane i ^ pattern. */
TARGET static inline __m512i avx512_permute_xor(__m512i v, int pattern) {
    __m512i lanes = _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    if (pattern == 1) return _mm512_shuffle_epi32(v, _MM_PERM_CDAB);
    if (pattern == 2) return _mm512_shuffle_epi32(v, _MM_PERM_BADC);
    if (pattern == 3) return _mm512_shuffle_epi32(v, _MM_PERM_ABCD);
    return _mm512_permutexvar_epi32(_mm512_xor_si512(lanes, _mm512_set1_epi32(pattern)), v);
}

TARGET static inline __m512i avx512_exchange(__m512i v, int pattern, __mmask16 max_lanes) {
    __m512i partner = avx512_permute_xor(v, pattern);
    return _mm512_mask_max_epu32(avx512_min_u32(v, partner), max_lanes, v, partner);
}

TARGET static inline __m512i avx512_load_partial(const uint32_t *keys, size_t count) {
    __mmask16 load_mask = _bzhi_u32(0xFFFF, count < 16 ? count : 16);
    return _mm512_mask_loadu_epi32(_mm512_set1_epi32(-1), load_mask, keys);
}

TARGET static inline __m512i avx512_reverse(__m512i v) { return avx512_permute_xor(v, 15); }

TARGET static inline __m512i avx512_merge_quads(__m512i v) {
    return avx512_exchange(avx512_exchange(v, 2, 0xCCCC), 1, 0xAAAA);
}

TARGET static inline __m512i avx512_merge_lanes(__m512i v) {
    return avx512_merge_quads(avx512_exchange(avx512_exchange(v, 8, 0xFF00), 4, 0xF0F0));
}

TARGET static inline __m512i avx512_sort_lanes(__m512i v) {
    v = avx512_exchange(v, 1, 0xAAAA);
    v = avx512_exchange(avx512_exchange(v, 3, 0xCCCC), 1, 0xAAAA);
    v = avx512_merge_quads(avx512_exchange(v, 7, 0xF0F0));
    return avx512_merge_quads(avx512_exchange(avx512_exchange(v, 15, 0xFF00), 4, 0xF0F0));
}

#include "bitonic.h"

typedef __m512_u avx512_Floats;
#define avx512_broadcast _mm512_set1_ps
#define avx512_multiply_add _mm512_fmadd_ps

TARGET static inline void avx512_store_lane_sums(const avx512_Floats *sums, float *scores) {
    avx2_Floats halves[MAX_OUTPUTS];
    _Pragma("GCC unroll 6") for (size_t j = 0; j < MAX_OUTPUTS; j++)
        halves[j] = _mm512_castps512_ps256(sums[j]) + _mm512_extractf32x8_ps(sums[j], 1);
    avx2_store_lane_sums(halves, scores);
}

#include "sgd.h"

#define avx512_compute_gradients avx2_compute_gradients

static const Primitives avx512 = PRIMITIVES(avx512, 8192);
