#include "cli/set_file.h"

#include "base/error.h"
#include "io/text/fields.h"
#include "io/text/lines.h"

#include <inttypes.h>

static const char spaces[] = " \t\r\n";

/* Turns the text at `words->bytes` into its words, in place. It fails if a quote stays open. */
static bool split_words(word_list *words) {
    char *input = words->bytes, *output = words->bytes, quote = '\0';
    for (input += strspn(input, spaces); *input && *input != '#';) {
        for (; *input && (quote || !strchr(spaces, *input)); input++) {
            bool is_escape = *input == '\\' && input[1] &&
                             (!quote || (quote == '"' && strchr("\"\\", input[1])));
            if (*input == quote)
                quote = '\0';
            else if (!quote && (*input == '"' || *input == '\''))
                quote = *input;
            else if (is_escape)
                *output++ = *++input;
            else
                *output++ = *input;
        }
        input += strspn(input, spaces);
        *output++ = '\0';
    }
    words->size = (size_t)(output - words->bytes);
    return !quote;
}

static spb_status visit_line(chunk *line, set_line_visitor *visit, void *context,
                             spb_error *error) {
    span text = line_trimmed((span){line->start, line->end});
    word_list words = {.bytes = line->buffer.items + (text.start - line->buffer.items)};
    if (span_contains(text, '\0') || span_length(text) > LONGEST_LINE)
        return FAIL(error, SPB_BAD_INPUT, "it is not text");
    if (!split_words(&words))
        return FAIL(error, SPB_BAD_INPUT, "a quote is not closed");
    if (words.size == 0)
        return SPB_OK;
    const char *matrix = words.bytes;
    if (strncmp(matrix, "--", 2) == 0)
        return FAIL(error, SPB_BAD_INPUT, "the matrix must come before '%s'", matrix);
    size_t matrix_size = strlen(matrix) + 1;
    return visit(context, matrix, (word_list){words.bytes + matrix_size, words.size - matrix_size},
                 error);
}

spb_status set_file_read(const char *path, set_line_visitor *visit, void *context,
                         spb_error *error) {
    line_reader lines = {0};
    chunk line = {0};
    int64_t number = 0;
    spb_status status = source_open(path, &lines.source, error);
    while (status == SPB_OK && (status = lines_take_one(&lines, &line, error)) == SPB_OK &&
           line.start < line.end) {
        number++;
        status = visit_line(&line, visit, context, error);
    }
    if (status != SPB_OK)
        error_prefix(error, "%s%s", path, number ? text_printf(":%" PRId64, number).text : "");
    chunk_free(&line);
    source_close(lines.source);
    return status;
}
