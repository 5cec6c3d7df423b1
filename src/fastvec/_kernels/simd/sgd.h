/* The float primitives for any vector width. In addition to TARGET, LANES and NAMED, the including
   header defines, under NAMED: Floats, broadcast, multiply_add and store_lane_sums, which sums the
   lanes of each of MAX_OUTPUTS vectors and writes SCORE_STRIDE floats. */

#define FOR_EACH_OUTPUT(j, count) _Pragma("GCC unroll 6") for (size_t j = 0; j < count; j++)
#define VECTOR_AT(row, offset) (*(NAMED(Floats) *)((row) + (offset)))

/* A constant count keeps the accumulators of all outputs in registers. */
#define WITH_CONSTANT_COUNT(count, call, ...)  \
    switch (count) {                           \
    case 1: call(1, __VA_ARGS__); break;       \
    case 2: call(2, __VA_ARGS__); break;       \
    case 3: call(3, __VA_ARGS__); break;       \
    case 4: call(4, __VA_ARGS__); break;       \
    case 5: call(5, __VA_ARGS__); break;       \
    default: call(MAX_OUTPUTS, __VA_ARGS__);          \
    }

/* Scores one input or two. With two, each load of an output serves both. */
TARGET static inline __attribute__((always_inline)) void
NAMED(score_inputs)(size_t output_count, const SgdStep step, size_t first, int has_second) {
    const float *input = step.inputs + first * step.size;
    NAMED(Floats) sums[MAX_OUTPUTS] = {0}, second_sums[MAX_OUTPUTS] = {0};
    for (size_t k = 0; k < step.size; k += LANES)
        FOR_EACH_OUTPUT(j, output_count) {
            /* Without volatile, gcc would load it again for the second input. */
            NAMED(Floats) output = *(volatile NAMED(Floats) *)(step.outputs[j] + k);
            sums[j] = NAMED(multiply_add)(VECTOR_AT(input, k), output, sums[j]);
            if (has_second)
                second_sums[j] =
                    NAMED(multiply_add)(VECTOR_AT(input + step.size, k), output, second_sums[j]);
        }
    NAMED(store_lane_sums)(sums, step.scores + first * SCORE_STRIDE);
    if (has_second) NAMED(store_lane_sums)(second_sums, step.scores + (first + 1) * SCORE_STRIDE);
}

TARGET static inline __attribute__((always_inline)) void
NAMED(score_all_inputs)(size_t output_count, const SgdStep step) {
    size_t i = 0;
    for (; i + 1 < step.input_count; i += 2) NAMED(score_inputs)(output_count, step, i, 1);
    if (i < step.input_count) NAMED(score_inputs)(output_count, step, i, 0);
}

TARGET static void NAMED(compute_scores)(const SgdStep *step) {
    WITH_CONSTANT_COUNT(step->output_count, NAMED(score_all_inputs), *step)
}

TARGET static inline __attribute__((always_inline)) void
NAMED(update_rows)(size_t output_count, const SgdStep step) {
    for (size_t k = 0; k < step.size; k += LANES) {
        NAMED(Floats) outputs[MAX_OUTPUTS], deltas[MAX_OUTPUTS] = {0};
        FOR_EACH_OUTPUT(j, output_count) outputs[j] = VECTOR_AT(step.outputs[j], k);
        for (size_t i = 0; i < step.input_count; i++) {
            NAMED(Floats) input = VECTOR_AT(step.inputs + i * step.size, k);
            /* Two short dependency chains have lower latency than one long chain. */
            NAMED(Floats) sums[2] = {VECTOR_AT(step.targets[i], k)};
            FOR_EACH_OUTPUT(j, output_count) {
                NAMED(Floats) gradient = NAMED(broadcast)(step.scores[i * SCORE_STRIDE + j]);
                sums[j % 2] = NAMED(multiply_add)(gradient, outputs[j], sums[j % 2]);
                deltas[j] = NAMED(multiply_add)(gradient, input, deltas[j]);
            }
            VECTOR_AT(step.targets[i], k) = sums[0] + sums[1];
        }
        FOR_EACH_OUTPUT(j, output_count) VECTOR_AT(step.outputs[j], k) += deltas[j];
    }
}

TARGET static void NAMED(apply_gradients)(const SgdStep *step) {
    WITH_CONSTANT_COUNT(step->output_count, NAMED(update_rows), *step)
}

TARGET static void NAMED(sum_rows)(float *const *rows, size_t count, size_t size, float scale,
                                   float *sum) {
    for (size_t k = 0; k < size; k += LANES) {
        NAMED(Floats) total = VECTOR_AT(rows[0], k);
        for (size_t i = 1; i < count; i++) total += VECTOR_AT(rows[i], k);
        VECTOR_AT(sum, k) = total * scale;
    }
}

TARGET static void NAMED(gather_rows)(float *const *rows, size_t count, size_t size,
                                      float *copies) {
    for (size_t i = 0; i < count; i++, copies += size) {
        const float *row = rows[i];
        for (size_t k = 0; k < size; k += LANES) VECTOR_AT(copies, k) = VECTOR_AT(row, k);
    }
}

TARGET static void NAMED(add_to_rows)(float *const *rows, size_t count, size_t size,
                                      const float *delta) {
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < size; k += LANES) VECTOR_AT(rows[i], k) += VECTOR_AT(delta, k);
}

TARGET static void NAMED(prefetch_row)(const float *row, size_t size) {
    for (size_t k = 0; k < size; k += ROW_MULTIPLE) __builtin_prefetch(row + k, 1);
}

#undef FOR_EACH_OUTPUT
#undef VECTOR_AT
#undef WITH_CONSTANT_COUNT
