/* A lookup table for the instruction sets that extract bit indices one byte at a time. */
#pragma once
#include <stdint.h>

/* The indices of the set bits of each byte value, in ascending order. */
static uint8_t bit_index_table[256][8];

static void init_bit_index_table(void) {
    for (int byte = 0; byte < 256; byte++)
        for (int bit = 0, total = 0; bit < 8; bit++)
            if (byte >> bit & 1) bit_index_table[byte][total++] = bit;
}
