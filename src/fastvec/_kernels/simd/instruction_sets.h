/* The instruction sets in this build, slowest first, terminated by NULL. */
#include "scalar.h"

#if defined(__x86_64__) && defined(__GNUC__)
#include "avx2.h"
#include "avx512.h"
static const Primitives *const instruction_sets[] = {&scalar, &avx2, &avx512, NULL};
#elif defined(__aarch64__) && defined(__GNUC__)
#include "neon.h"
static const Primitives *const instruction_sets[] = {&scalar, &neon, NULL};
#else
static const Primitives *const instruction_sets[] = {&scalar, NULL};
#endif
