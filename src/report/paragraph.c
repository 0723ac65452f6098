#include "report/paragraph.h"

#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>

void print_wrapped(FILE *out, int column, int indent, const char *format, ...) {
    char text[2 * PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    text_mask_controls(text);

    const char *rest = text;
    for (size_t room = PAGE_WIDTH - column; strlen(rest) > room; room = PAGE_WIDTH - indent) {
        const char *space = memrchr(rest, ' ', room + 1);
        if (!space) /* A long path stays whole, so that it can be copied. */
            space = strchr(rest, ' ');
        if (!space)
            break;
        fprintf(out, "%.*s\n%*s", (int)(space - rest), rest, indent, "");
        rest = space + 1;
    }
    fprintf(out, "%s\n", rest);
}

short_text figure(double value, const char *format) {
    return isnan(value) ? text_printf("-") : text_printf(format, value);
}
