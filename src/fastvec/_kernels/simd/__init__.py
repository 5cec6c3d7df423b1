"""The vector primitives, with one C header for each instruction set."""
