/* Portable C: the fallback, and the reference implementation for the other instruction sets. */
#pragma once
#include <math.h>

#include "bits.h"
#include "primitives.h"

static int scalar_is_supported(void) { return 1; }

static size_t scalar_copy_ascii(const void *source, size_t length, int unit_size, int lowercase,
                                uint8_t *target, uint64_t *masks) {
    /* These loops are separate so that compilers vectorize them. */
    const uint8_t *bytes = unit_size == 1 ? (const uint8_t *)source : target;
    const uint16_t *ucs2 = (const uint16_t *)source;
    const uint32_t *ucs4 = (const uint32_t *)source;
    if (unit_size == 2)
        for (size_t i = 0; i < length; i++) target[i] = (uint8_t)(ucs2[i] < 255 ? ucs2[i] : 255);
    if (unit_size == 4)
        for (size_t i = 0; i < length; i++) target[i] = (uint8_t)(ucs4[i] < 255 ? ucs4[i] : 255);
    uint8_t all_bits = 0, shift = lowercase ? 'a' - 'A' : 0;
    for (size_t i = 0; i < length; i++) {
        uint8_t byte = bytes[i];
        all_bits |= byte;
        target[i] = byte + ((uint8_t)(byte - 'A') < 26 ? shift : 0);
    }
    memset(masks, 0, (length + 63) / 64 * sizeof *masks);
    if (all_bits < 0x80) return 0;
    memset(target + length, 0, 8);
    size_t count = 0;
    for (size_t i = 0; i < length; i += 8) {
        /* One multiplication packs the high bits of eight bytes, and the other sums them. */
        uint64_t high_bits = load64(target + i) >> 7 & 0x0101010101010101;
        ((uint8_t *)masks)[i / 8] = (uint8_t)(high_bits * 0x0102040810204080 >> 56);
        count += high_bits * 0x0101010101010101 >> 56;
    }
    return count;
}

static void scalar_classify_bytes(const uint8_t *text, size_t count, const uint8_t *ascii_bitmap,
                                  uint64_t *masks, uint64_t *continuation_masks) {
    for (size_t i = 0; i < count; i++, text += 64) {
        uint64_t mask = 0;
        for (int bit = 0; bit < 64; bit++) {
            uint8_t byte = text[bit];
            uint64_t match = byte < 0x80 ? ascii_bitmap[byte & 15] >> (byte >> 4) & 1 : byte < 0xFE;
            mask |= match << bit;
        }
        masks[i] = mask;
        if (!continuation_masks) continue;
        mask = 0;
        for (int bit = 0; bit < 64; bit++) mask |= (uint64_t)((text[bit] & 0xC0) == 0x80) << bit;
        continuation_masks[i] = mask;
    }
}

static void scalar_extract_bit_indices(const uint64_t *masks, size_t count, uint32_t *indices,
                                       uint32_t *prefix_counts) {
    uint32_t total = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t mask = masks[i];
        prefix_counts[i] = total;
        for (int bit = 0; bit < 64; bit++) {
            indices[total] = (uint32_t)(64 * i + bit);
            total += mask >> bit & 1;
        }
    }
}

static void scalar_sort(const uint32_t *keys, size_t count, uint32_t *sorted) {
    for (size_t i = 0; i < count; i++) {
        size_t j = i;
        for (; j && sorted[j - 1] > keys[i]; j--) sorted[j] = sorted[j - 1];
        sorted[j] = keys[i];
    }
}

static void scalar_compute_scores(const SgdStep *step) {
    for (size_t i = 0; i < step->input_count; i++)
        for (size_t j = 0; j < step->output_count; j++) {
            const float *input = step->inputs + i * step->size, *output = step->outputs[j];
            float sums[ROW_MULTIPLE] = {0}, total = 0;
            for (size_t offset = 0; offset < step->size; offset += ROW_MULTIPLE)
                for (int lane = 0; lane < ROW_MULTIPLE; lane++)
                    sums[lane] += input[offset + lane] * output[offset + lane];
            for (int lane = 0; lane < ROW_MULTIPLE; lane++) total += sums[lane];
            step->scores[i * SCORE_STRIDE + j] = total;
        }
}

static float scalar_compute_gradients(const SgdStep *step, float rate) {
    float loss = 0;
    for (size_t i = 0; i < step->input_count; i++)
        for (size_t j = 0; j < step->output_count; j++) {
            float margin = step->signs[j] * step->scores[i * SCORE_STRIDE + j];
            float exp_term = expf(-fabsf(margin));
            loss += (margin < 0 ? -margin : 0) + log1pf(exp_term);
            step->scores[i * SCORE_STRIDE + j] =
                rate * step->signs[j] * (margin < 0 ? 1 : exp_term) / (1 + exp_term);
        }
    return loss;
}

static void scalar_add_scaled(float *target, const float *source, float scale, size_t size) {
    for (size_t offset = 0; offset < size; offset++) target[offset] += scale * source[offset];
}

static void scalar_apply_gradients(const SgdStep *step) {
    for (size_t i = 0; i < step->input_count; i++)
        for (size_t j = 0; j < step->output_count; j++)
            scalar_add_scaled(step->targets[i], step->outputs[j],
                              step->scores[i * SCORE_STRIDE + j],
                              step->size);
    for (size_t i = 0; i < step->input_count; i++)
        for (size_t j = 0; j < step->output_count; j++)
            scalar_add_scaled(step->outputs[j], step->inputs + i * step->size,
                              step->scores[i * SCORE_STRIDE + j], step->size);
}

static void scalar_sum_rows(float *const *rows, size_t count, size_t size, float scale,
                            float *sum) {
    memset(sum, 0, size * sizeof *sum);
    for (size_t i = 0; i < count; i++) scalar_add_scaled(sum, rows[i], scale, size);
}

static void scalar_gather_rows(float *const *rows, size_t count, size_t size, float *copies) {
    for (size_t i = 0; i < count; i++) memcpy(copies + i * size, rows[i], size * sizeof *copies);
}

static void scalar_add_to_rows(float *const *rows, size_t count, size_t size, const float *delta) {
    for (size_t i = 0; i < count; i++) scalar_add_scaled(rows[i], delta, 1, size);
}

static void scalar_prefetch_row(const float *row, size_t size) {
    for (size_t offset = 0; offset < size; offset += ROW_MULTIPLE) prefetch(row + offset);
}

static const Primitives scalar = PRIMITIVES(scalar, 40);
