#include "io/file_format.h"

#define ADDRESS(name) &name##_format,
#define NAME(name) #name,

const file_format *const file_formats[] = {EACH_FILE_FORMAT(ADDRESS) NULL};
const char *const from_names[] = {"auto", EACH_FILE_FORMAT(NAME) NULL};

const file_format *format_of_options(const load_options *options) {
    return options->from == FROM_AUTO ? NULL : file_formats[options->from - 1];
}

const file_format *format_of_signature(span head) {
    for (const file_format *const *format = file_formats; *format; format++)
        if ((*format)->has_signature && (*format)->has_signature(head))
            return *format;
    return NULL;
}

const file_format *format_of_ending(span ending) {
    for (const file_format *const *format = file_formats; *format; format++)
        for (const char *const *candidate = (*format)->endings; *candidate; candidate++)
            if (span_is(ending, *candidate))
                return *format;
    return NULL;
}
