/* The logistic loss for vectors of 4 or 8 floats. In addition to what sgd.h needs, the including
   header defines, under NAMED: max_f32, which propagates a NaN in its second argument, round,
   power_of_two, negative_abs and select_negative. */

TARGET static inline NAMED(Floats) NAMED(linear)(NAMED(Floats) x, float slope, float intercept) {
    return NAMED(multiply_add)(x, NAMED(broadcast)(slope), NAMED(broadcast)(intercept));
}

/* e to the power of x, for x <= 0: a power of two times a short Taylor series. */
TARGET static inline NAMED(Floats) NAMED(exp)(NAMED(Floats) x) {
    x = NAMED(max_f32)(NAMED(broadcast)(-30), x); /* Avoids subnormal products. */
    NAMED(Floats) exponent = NAMED(round)(x * 1.44269504f);
    NAMED(Floats) residual = NAMED(multiply_add)(exponent, NAMED(broadcast)(-0.69314718f), x);
    NAMED(Floats) square = residual * residual;
    NAMED(Floats) series = NAMED(multiply_add)(NAMED(linear)(residual, 1.f / 120, 1.f / 24), square,
                                               NAMED(linear)(residual, 1.f / 6, 1.f / 2));
    return NAMED(multiply_add)(series, square, residual + 1) * NAMED(power_of_two)(exponent);
}

/* Processes `count` <= LANES outputs, starting at index `first`. */
TARGET static inline float NAMED(logistic_lanes)(const SgdStep *step, float rate, size_t first,
                                                 size_t count) {
    NAMED(Floats) signs = *(const NAMED(Floats) *)(step->signs + first);
    NAMED(Floats) zero = NAMED(broadcast)(0), one = NAMED(broadcast)(1);
    NAMED(Floats) hinge_losses = zero, products = one;
    for (size_t i = 0; i < step->input_count; i++) {
        NAMED(Floats) *scores = (NAMED(Floats) *)(step->scores + i * SCORE_STRIDE + first);
        NAMED(Floats) margin = signs * *scores;
        NAMED(Floats) exp_term = NAMED(exp)(NAMED(negative_abs)(margin));
        NAMED(Floats) error = NAMED(select_negative)(margin, one, exp_term) / (exp_term + 1);
        *scores = error * (signs * rate);
        hinge_losses += NAMED(max_f32)(zero, -margin);
        products *= exp_term + 1;
    }
    /* One logarithm suffices: MAX_INPUTS * MAX_OUTPUTS factors <= 2 cannot overflow a float. */
    float hinge_loss = 0, product = 1;
    for (size_t j = 0; j < count; j++) {
        hinge_loss += hinge_losses[j];
        product *= products[j];
    }
    return hinge_loss + logf(product);
}

TARGET static float NAMED(compute_gradients)(const SgdStep *step, float rate) {
    size_t count = step->output_count;
    if (LANES >= MAX_OUTPUTS || count <= LANES) return NAMED(logistic_lanes)(step, rate, 0, count);
    return NAMED(logistic_lanes)(step, rate, 0, LANES) +
           NAMED(logistic_lanes)(step, rate, LANES, count - LANES);
}
