/* Compiler intrinsics that Cython cannot express. */
#pragma once

#include <stdint.h>
#include <string.h>

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "fastvec needs a little-endian processor"
#endif
#if SIZE_MAX < UINT64_MAX
#error "fastvec needs a 64-bit Python"
#endif

static inline uint32_t load32(const void *source) {
    uint32_t value;
    memcpy(&value, source, sizeof value);
    return value;
}

static inline uint64_t load64(const void *source) {
    uint64_t value;
    memcpy(&value, source, sizeof value);
    return value;
}

#ifdef _MSC_VER
#include <intrin.h>
#include <stdlib.h>
#ifdef _M_ARM64
#define prefetch __prefetch
#else
#define prefetch(address) _mm_prefetch((const char *)(address), _MM_HINT_T0)
#endif
#define byteswap64 _byteswap_uint64
#define load_relaxed64(source) ((uint64_t)__iso_volatile_load64((const volatile __int64 *)(source)))
#define store_relaxed64(target, value) __iso_volatile_store64((volatile __int64 *)(target), value)
static inline int bit_length(uint64_t value) {
    unsigned long index;
    return _BitScanReverse64(&index, value) ? (int)index + 1 : 0;
}
static inline int count_trailing_zeros(uint64_t nonzero_value) {
    unsigned long index;
    _BitScanForward64(&index, nonzero_value);
    return (int)index;
}
static inline uint64_t folded_multiply(uint64_t a, uint64_t b) { return (a * b) ^ __umulh(a, b); }
#else
#define prefetch __builtin_prefetch
#define byteswap64 __builtin_bswap64
#define count_trailing_zeros __builtin_ctzll
#define load_relaxed64(source) __atomic_load_n(source, __ATOMIC_RELAXED)
#define store_relaxed64(target, value) __atomic_store_n(target, value, __ATOMIC_RELAXED)
static inline int bit_length(uint64_t value) { return value ? 64 - __builtin_clzll(value) : 0; }
static inline uint64_t folded_multiply(uint64_t a, uint64_t b) {
    __uint128_t product = (__uint128_t)a * b;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}
#endif
