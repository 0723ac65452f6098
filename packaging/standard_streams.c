/*
 * For the portable shared library. Distributions compile static libraries for programs: they reach
 * stdin, stdout and stderr at a fixed distance, which in a shared object only its own variables
 * have. The linker's --wrap sends them to these copies.
 */
#include <stdio.h>

#define COPY_OF(stream)                                                                            \
    extern FILE *real_##stream __asm__("__real_" #stream);                                         \
    __attribute__((visibility("hidden"))) FILE *own_##stream __asm__("__wrap_" #stream);           \
    __attribute__((constructor(101))) static void copy_##stream(void) {                            \
        own_##stream = real_##stream;                                                              \
    }

COPY_OF(stdin)
COPY_OF(stdout)
COPY_OF(stderr)
