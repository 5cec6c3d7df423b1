#include <arm_neon.h>

#include "bit_index_table.h"
#include "scalar.h"

/* Every 64-bit Arm processor has NEON, so nothing needs a target attribute. */
#define TARGET
#define NAMED(name) neon_##name
#define LANES 4

/* Like x86's unaligned types, these may point anywhere into an array of their elements. */
typedef uint32x4_t neon_Vector __attribute__((aligned(4), may_alias));
typedef float32x4_t neon_Floats __attribute__((aligned(4), may_alias));

static int neon_is_supported(void) {
    init_bit_index_table();
    return 1;
}

/* Load 16 code units as bytes, saturating at 255. */
static inline uint8x16_t neon_load_units(const void *source, size_t offset, int unit_size) {
    if (unit_size == 1) return vld1q_u8((const uint8_t *)source + offset);
    if (unit_size == 2) {
        const uint16_t *units = (const uint16_t *)source + offset;
        return vqmovn_high_u16(vqmovn_u16(vld1q_u16(units)), vld1q_u16(units + 8));
    }
    const uint32_t *units = (const uint32_t *)source + offset;
    uint16x8_t first = vqmovn_high_u32(vqmovn_u32(vld1q_u32(units)), vld1q_u32(units + 4));
    uint16x8_t last = vqmovn_high_u32(vqmovn_u32(vld1q_u32(units + 8)), vld1q_u32(units + 12));
    return vqmovn_high_u16(vqmovn_u16(first), last);
}

/* Lane i is bit i % 8. */
#define NEON_LANE_BITS vreinterpretq_u8_u64(vdupq_n_u64(0x8040201008040201))

/* Return one bit for each of 64 lanes, which must be 0 or 255. NEON has no movemask: three
   pairwise additions pack eight lanes into a byte. */
static inline uint64_t neon_pack_mask(const uint8x16_t *quarters) {
    const uint8x16_t bits = NEON_LANE_BITS;
    uint8x16_t quads = vpaddq_u8(vpaddq_u8(quarters[0] & bits, quarters[1] & bits),
                                 vpaddq_u8(quarters[2] & bits, quarters[3] & bits));
    return vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(quads, quads)), 0);
}

static size_t neon_copy_ascii(const void *source, size_t length, int unit_size, int lowercase,
                              uint8_t *target, uint64_t *masks) {
    if (length < 16) return scalar_copy_ascii(source, length, unit_size, lowercase, target, masks);
    uint8x16_t all_bits = vdupq_n_u8(0), shift = vdupq_n_u8(lowercase ? 'a' - 'A' : 0);
    for (size_t next = 0; next < length; next += 16) {
        size_t offset = next < length - 16 ? next : length - 16;
        uint8x16_t bytes = neon_load_units(source, offset, unit_size);
        uint8x16_t is_upper = vcltq_u8(bytes - 'A', vdupq_n_u8(26));
        vst1q_u8(target + offset, bytes + (is_upper & shift));
        all_bits |= bytes;
        masks[next / 64] = 0;
    }
    if (vmaxvq_u8(all_bits) < 0x80) return 0;
    memset(target + length, 0, 64);
    size_t count = 0;
    for (size_t offset = 0; offset < length; offset += 64) {
        uint8x16_t quarters[4];
        for (int j = 0; j < 4; j++)
            quarters[j] = vcgtq_u8(vld1q_u8(target + offset + 16 * j), vdupq_n_u8(0x7F));
        masks[offset / 64] = neon_pack_mask(quarters);
        count += __builtin_popcountll(masks[offset / 64]);
    }
    return count;
}

static void neon_classify_bytes(const uint8_t *text, size_t count, const uint8_t *ascii_bitmap,
                                uint64_t *masks, uint64_t *continuation_masks) {
    uint8x16_t table = vld1q_u8(ascii_bitmap);
    for (size_t i = 0; i < count; i++, text += 64) {
        uint8x16_t is_token[4], is_continuation[4];
        for (int j = 0; j < 4; j++) {
            uint8x16_t bytes = vld1q_u8(text + 16 * j);
            /* An out-of-range index yields zero, so keeping the top bit excludes non-ASCII. */
            uint8x16_t ascii = vtstq_u8(vqtbl1q_u8(table, bytes & 0x8F),
                                        vqtbl1q_u8(NEON_LANE_BITS, bytes >> 4));
            is_token[j] = ascii | vcltq_s8(vreinterpretq_s8_u8(bytes), vdupq_n_s8(-2));
            is_continuation[j] = vcltq_s8(vreinterpretq_s8_u8(bytes), vdupq_n_s8(-64));
        }
        masks[i] = neon_pack_mask(is_token);
        if (continuation_masks) continuation_masks[i] = neon_pack_mask(is_continuation);
    }
}

static void neon_extract_bit_indices(const uint64_t *masks, size_t count, uint32_t *indices,
                                     uint32_t *prefix_counts) {
    size_t total = 0;
    uint32x4_t base = vdupq_n_u32(0);
    for (size_t i = 0; i < count; i++) {
        uint64_t mask = masks[i];
        /* Only the vector unit has a popcount, so count all eight bytes in one transfer. */
        uint64_t counts = vget_lane_u64(vreinterpret_u64_u8(vcnt_u8(vcreate_u8(mask))), 0);
        prefix_counts[i] = (uint32_t)total;
        for (int byte_index = 0; byte_index < 8; byte_index++, mask >>= 8, counts >>= 8) {
            uint16x8_t bits = vmovl_u8(vld1_u8(bit_index_table[mask & 255]));
            vst1q_u32(indices + total, vaddw_u16(base, vget_low_u16(bits)));
            vst1q_u32(indices + total + 4, vaddw_high_u16(base, bits));
            total += counts & 255;
            base += 8;
        }
    }
}

#define neon_min_u32 vminq_u32
#define neon_max_u32 vmaxq_u32

static inline uint32x4_t neon_load_partial(const uint32_t *keys, size_t count) {
    return vld1q_u32(keys) | vcgtq_u32((uint32x4_t){1, 2, 3, 4}, vdupq_n_u32((uint32_t)count));
}

static inline uint32x4_t neon_swap_halves(uint32x4_t v) { return vextq_u32(v, v, 2); }

static inline uint32x4_t neon_reverse(uint32x4_t v) { return neon_swap_halves(vrev64q_u32(v)); }

static inline uint32x4_t neon_sort_pairs(uint32x4_t v) {
    uint32x4_t partner = vrev64q_u32(v);
    return vtrn1q_u32(neon_min_u32(v, partner), neon_max_u32(v, partner));
}

static inline uint32x4_t neon_sort_halves(uint32x4_t v, uint32x4_t partner) {
    return vcombine_u32(vget_low_u32(neon_min_u32(v, partner)),
                        vget_low_u32(neon_max_u32(v, partner)));
}

static inline uint32x4_t neon_merge_lanes(uint32x4_t v) {
    return neon_sort_pairs(neon_sort_halves(v, neon_swap_halves(v)));
}

static inline uint32x4_t neon_sort_lanes(uint32x4_t v) {
    v = neon_sort_pairs(v);
    return neon_sort_pairs(neon_sort_halves(v, neon_reverse(v)));
}

#include "bitonic.h"

#define neon_broadcast vdupq_n_f32
#define neon_multiply_add(a, b, c) vfmaq_f32(c, a, b)

static inline void neon_store_lane_sums(const neon_Floats *sums, float *scores) {
    vst1q_f32(scores, vpaddq_f32(vpaddq_f32(sums[0], sums[1]), vpaddq_f32(sums[2], sums[3])));
    vst1q_f32(scores + 4, vpaddq_f32(vpaddq_f32(sums[4], sums[5]), neon_broadcast(0)));
}

#include "sgd.h"

#define neon_max_f32 vmaxq_f32
#define neon_round vrndnq_f32
#define neon_power_of_two(v) vreinterpretq_f32_s32(vshlq_n_s32(vcvtq_s32_f32((v) + 127), 23))
#define neon_negative_abs(v) (-vabsq_f32(v))
#define neon_select_negative(v, if_true, if_false) vbslq_f32(vcltzq_f32(v), if_true, if_false)

#include "logistic.h"

/* max_sort_count is extrapolated from x86, where halving the lanes divides it by 8. */
static const Primitives neon = PRIMITIVES(neon, 128);
