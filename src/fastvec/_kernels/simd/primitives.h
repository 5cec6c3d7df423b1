/* The SIMD primitives. Every instruction set produces the same output as scalar.h, except for
   floating-point rounding. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* A row's length is a multiple of ROW_MULTIPLE. One step has up to MAX_INPUTS inputs and
   MAX_OUTPUTS outputs, and stores SCORE_STRIDE scores per input. */
enum { ROW_MULTIPLE = 16, MAX_INPUTS = 16, MAX_OUTPUTS = 6, SCORE_STRIDE = 8 };

/* One step of logistic regression between some input rows and some output rows. */
typedef struct {
    size_t size, input_count, output_count;
    float *inputs;       /* Contiguous; must not alias any other row. */
    float **targets;     /* The row that receives each input's gradient. */
    float *outputs[MAX_OUTPUTS];
    float signs[SCORE_STRIDE]; /* 1 for a positive example, -1 for a negative one. */
    float *scores;
} SgdStep;

typedef struct {
    const char *name;

    /* Whether the processor and the operating system can run this set. */
    int (*is_supported)(void);

    /* Copy `length` code units of `unit_size` (1, 2 or 4) bytes to one byte each, saturating at 255
       and lowercasing A-Z if `lowercase`. Return the number of non-ASCII units, and set their bits
       in the first (length + 63) / 64 `masks`. Reads exactly `length` units; may write 64 more
       bytes and one more mask. */
    size_t (*copy_ascii)(const void *source, size_t length, int unit_size, int lowercase,
                         uint8_t *target, uint64_t *masks);

    /* Set one bit for each token byte in `count` groups of 64. ASCII byte 0xHL is a token byte if
       bit H of ascii_bitmap[L] is set; other bytes are, except 0xFE and 0xFF. Unless
       `continuation_masks` is NULL, set one bit in it for each UTF-8 continuation byte. */
    void (*classify_bytes)(const uint8_t *text, size_t count, const uint8_t *ascii_bitmap,
                           uint64_t *masks, uint64_t *continuation_masks);

    /* Write the indices of the set bits of `count` masks. prefix_counts[i] is the number of set
       bits in masks[0:i]. May write 64 indices past the last. */
    void (*extract_bit_indices)(const uint64_t *masks, size_t count, uint32_t *indices,
                                uint32_t *prefix_counts);

    /* Sort at most `max_sort_count` keys into a separate array.
       May read and write 16 keys past the end of each. */
    void (*sort)(const uint32_t *keys, size_t count, uint32_t *sorted);
    size_t max_sort_count;

    /* Set scores[i * SCORE_STRIDE + j] to the dot product of input i and output j. */
    void (*compute_scores)(const SgdStep *step);
    /* Replace each score by its gradient times `rate`, and return the sum of the losses. */
    float (*compute_gradients)(const SgdStep *step, float rate);
    /* Add to each target the outputs, and to each output the inputs, times their gradients. */
    void (*apply_gradients)(const SgdStep *step);
    /* Write the sum of one or more rows, times `scale`. */
    void (*sum_rows)(float *const *rows, size_t count, size_t size, float scale, float *sum);
    /* Copy rows into one contiguous array. */
    void (*gather_rows)(float *const *rows, size_t count, size_t size, float *copies);
    void (*add_to_rows)(float *const *rows, size_t count, size_t size, const float *delta);
    /* Hint that a row will soon be written. */
    void (*prefetch_row)(const float *row, size_t size);
} Primitives;

/* The Primitives of the functions whose names start with `set`. */
#define PRIMITIVES(set, max_sort_count) { \
    #set, set##_is_supported, set##_copy_ascii, set##_classify_bytes, set##_extract_bit_indices, \
    set##_sort, max_sort_count, set##_compute_scores, set##_compute_gradients, \
    set##_apply_gradients, set##_sum_rows, set##_gather_rows, set##_add_to_rows, \
    set##_prefetch_row}
