#include "io/text/lines.h"

#include "base/arithmetic.h"
#include "base/error.h"

#include <stdlib.h>
#include <string.h>

enum { USUAL_LINE = 256 };

static spb_status refill(line_reader *input, spb_error *error) {
    if (input->block_size > 0)
        return SPB_OK;
    spb_status status = source_next(input->source, &input->block, &input->block_size, error);
    input->ended = input->block_size == 0;
    return status;
}

static spb_status skip(line_reader *input, size_t size, spb_error *error) {
    input->block += size;
    input->block_size -= size;
    input->offset += (int64_t)size;
    return refill(input, error);
}

static spb_status append(line_reader *input, size_t size, chunk *lines, spb_error *error) {
    RETURN_IF_FAILED(MAKE_ROOM(&lines->buffer, (int64_t)size, error));
    memcpy(lines->buffer.items + lines->buffer.count, input->block, size);
    lines->buffer.count += (int64_t)size;
    return skip(input, size, error);
}

static const char *find_line_end(const line_reader *input) {
    if (input->line_end)
        return memchr(input->block, input->line_end, input->block_size);
    for (size_t at = 0; at < input->block_size; at++)
        if (input->block[at] == '\n' || input->block[at] == '\r')
            return input->block + at;
    return NULL;
}

static spb_status append_rest_of_line(line_reader *input, chunk *lines, spb_error *error) {
    int64_t limit = lines->buffer.count + LONGEST_LINE;
    const char *end = NULL;
    while (!end && !input->ended && lines->buffer.count <= limit) {
        end = find_line_end(input);
        size_t size = end ? (size_t)(end + 1 - input->block) : input->block_size;
        RETURN_IF_FAILED(append(input, size, lines, error));
    }
    return SPB_OK;
}

/* The first line sets the line end: '\r' if no '\n' follows it, as on the classic Mac OS. */
static spb_status learn_line_end(line_reader *input, const chunk *first, spb_error *error) {
    input->line_end = '\n';
    if (input->ended || first->buffer.items[first->buffer.count - 1] != '\r')
        return SPB_OK;
    /* Text that was converted for Windows twice has "\r\r\n". */
    size_t returns = input->block_size > 1 && input->block[0] == '\r';
    if (input->block[returns] == '\n')
        return skip(input, returns + 1, error);
    input->line_end = '\r';
    return SPB_OK;
}

/* Turns the buffer from `start` on into a chunk, with '\n' after each line and then padding. */
static spb_status seal(const line_reader *input, int64_t start, chunk *lines, spb_error *error) {
    RETURN_IF_FAILED(MAKE_ROOM(&lines->buffer, 1 + CHUNK_PADDING, error));
    char *text = lines->buffer.items, *end = text + lines->buffer.count;
    if (input->line_end == '\r')
        for (char *at = text + start; at < end; at++)
            if (*at == '\r')
                *at = '\n';
    lines->lacks_line_end = end > text + start && end[-1] != '\n';
    if (lines->lacks_line_end)
        *end++ = '\n';
    memset(end, 0, CHUNK_PADDING);
    lines->start = text + start;
    lines->end = end;
    return SPB_OK;
}

static spb_status take_from_stream(line_reader *input, int64_t size, chunk *lines,
                                   spb_error *error) {
    lines->buffer.count = 0;
    RETURN_IF_FAILED(refill(input, error));
    while (!input->ended && lines->buffer.count < size - 1) {
        int64_t part = min64(size - 1 - lines->buffer.count, (int64_t)input->block_size);
        RETURN_IF_FAILED(append(input, (size_t)part, lines, error));
    }
    RETURN_IF_FAILED(append_rest_of_line(input, lines, error));
    if (!input->line_end)
        RETURN_IF_FAILED(learn_line_end(input, lines, error));
    return seal(input, 0, lines, error);
}

spb_status lines_take_one(line_reader *input, chunk *line, spb_error *error) {
    return take_from_stream(input, 1, line, error);
}

spb_status lines_next(line_reader *input, chunk *text, span *line, refusal *why) {
    *line = (span){NULL, NULL};
    RETURN_IF_FAILED(lines_take_one(input, text, &why->error));
    if (text->start == text->end)
        return SPB_OK;
    *line = (span){text->start, text->end - 1};
    input->line_number++;
    return span_length(*line) > LONGEST_LINE ? REFUSE(why, input->line_number, LINE_TOO_LONG)
                                             : SPB_OK;
}

int64_t lines_bytes_left(const line_reader *input) {
    int64_t size = source_plain_size(input->source);
    return size < 0 ? -1 : max64(size - input->offset, 0);
}

spb_status lines_claim(line_reader *input, int64_t size, chunk *lines, spb_error *error) {
    int64_t left = lines_bytes_left(input);
    if (left < 0)
        return take_from_stream(input, size, lines, error);
    lines->offset = input->offset;
    lines->size = min64(size, left);
    input->offset += lines->size;
    input->ended = lines->size == left;
    return SPB_OK;
}

/* The buffer starts one byte before the claim, which shows whether a line starts with it. */
static spb_status load_more(const line_reader *input, int64_t size, chunk *lines,
                            spb_error *error) {
    int64_t offset = lines->offset - 1 + lines->buffer.count;
    size = max64(min64(size, source_plain_size(input->source) - offset), 0);
    RETURN_IF_FAILED(MAKE_ROOM(&lines->buffer, size + USUAL_LINE, error));
    char *to = lines->buffer.items + lines->buffer.count;
    lines->buffer.count += size;
    return source_read_at(input->source, offset, to, (size_t)size, error);
}

/* Returns where the first line after `at` starts in the buffer, or -1. */
static int64_t next_line_start(const line_reader *input, const chunk *lines, int64_t at) {
    const char *text = lines->buffer.items;
    if (at >= lines->buffer.count)
        return -1;
    const char *end = memchr(text + at, input->line_end, (size_t)(lines->buffer.count - at));
    return end ? end + 1 - text : -1;
}

static spb_status load_last_line(const line_reader *input, chunk *lines, spb_error *error) {
    int64_t end, before = 0;
    while ((end = next_line_start(input, lines, lines->size)) < 0 && lines->buffer.count > before &&
           lines->buffer.count <= lines->size + LONGEST_LINE) {
        before = lines->buffer.count;
        RETURN_IF_FAILED(load_more(input, before, lines, error));
    }
    if (end >= 0)
        lines->buffer.count = end;
    return SPB_OK;
}

spb_status lines_load(const line_reader *input, chunk *lines, spb_error *error) {
    if (source_plain_size(input->source) < 0)
        return SPB_OK;
    lines->buffer.count = 0;
    RETURN_IF_FAILED(load_more(input, lines->size + USUAL_LINE, lines, error));
    int64_t start = next_line_start(input, lines, 0);
    if (start < 0 || start > lines->size)
        return seal(input, lines->buffer.count, lines, error);
    RETURN_IF_FAILED(load_last_line(input, lines, error));
    return seal(input, start, lines, error);
}

spb_status lines_read_bytes(line_reader *input, char *to, size_t *size, spb_error *error) {
    *size = (size_t)min64((int64_t)*size, (int64_t)input->block_size);
    memcpy(to, input->block, *size);
    return skip(input, *size, error);
}

void chunk_free(chunk *lines) {
    free(lines->buffer.items);
    *lines = (chunk){0};
}
