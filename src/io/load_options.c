#include "io/load_options.h"

#include <stddef.h>

const char *const mtx_reader_names[] = {[READER_FAST] = "fast", [READER_MMIO] = "mmio", NULL};
const char *const base_names[] = {[BASE_AUTO] = "auto", [BASE_0] = "0", [BASE_1] = "1", NULL};
const char *const scalar_names[] = {[SCALAR_AUTO] = "auto",
                                    [SCALAR_F32] = "f32",
                                    [SCALAR_F64] = "f64",
                                    [SCALAR_C64] = "c64",
                                    [SCALAR_C128] = "c128",
                                    [SCALAR_F128] = "f128",
                                    NULL};
const char *const storage_names[] = {[STORAGE_AUTO] = "auto",
                                     [STORAGE_GENERAL] = "general",
                                     [STORAGE_SYMMETRIC] = "symmetric",
                                     NULL};
const char *const first_line_names[] = {[FIRST_LINE_AUTO] = "auto",
                                        [FIRST_LINE_EDGE] = "edge",
                                        [FIRST_LINE_SIZES] = "sizes",
                                        [FIRST_LINE_NAMES] = "names",
                                        NULL};
