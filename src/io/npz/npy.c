#include "io/npz/npy.h"

#include "base/arithmetic.h"
#include "base/error.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* The magic is followed by two bytes of version, and the dictionary's length. */
enum { VERSION_AT = sizeof NPY_MAGIC - 1, LENGTH_AT = VERSION_AT + 2, ALIGNMENT = 64 };

static spb_status refuse_header(spb_error *error) {
    return FAIL(error, SPB_BAD_INPUT, "its NumPy header is damaged");
}

/* Returns the start of the value of `key`, or "" if there is none. */
static const char *value_of(const char *dictionary, const char *key) {
    const char *at = strstr(dictionary, key);
    return at ? at + strlen(key) + strspn(at + strlen(key), "'\": ") : "";
}

static bool is_number_size(number_type type) {
    if (type.kind == NUMBER_FLOAT && (type.size == 1 || type.size == sizeof(long double)))
        return type.size != 1;
    return type.size == 1 || type.size == 2 || type.size == 4 || type.size == 8;
}

/* A descr is a byte order, a letter and a size, as in <f8. Sets `numbers` to those of an item. */
static spb_status parse_descr(const char *descr, npy_header *header, spb_error *error) {
    static const struct {
        char letter;
        npy_content content;
        number_kind kind;
        int character_size; /* It is 0 for a number, whose size the descr gives. */
    } types[] = {
        {'b', NPY_BOOL, NUMBER_UNSIGNED, 0},    {'i', NPY_INTEGER, NUMBER_SIGNED, 0},
        {'u', NPY_INTEGER, NUMBER_UNSIGNED, 0}, {'f', NPY_REAL, NUMBER_FLOAT, 0},
        {'c', NPY_COMPLEX, NUMBER_FLOAT, 0},    {'S', NPY_TEXT, NUMBER_UNSIGNED, 1},
        {'U', NPY_TEXT, NUMBER_UNSIGNED, 4},
    };
    span descr_text = {descr, descr + strcspn(descr, "'\"")};
    const char *letter = descr + (*descr && strchr("<>|=", *descr));
    if (*letter == 'O')
        return FAIL(error, SPB_BAD_INPUT,
                    "it holds pickled Python objects, which are never loaded");
    for (int i = 0; i < COUNT_OF(types); i++) {
        if (*letter != types[i].letter)
            continue;
        char *end;
        int64_t size = strtoll(letter + 1, &end, 10);
        if (end != descr_text.end || size < 1 || size > INT16_MAX)
            break;
        header->content = types[i].content;
        header->numbers = types[i].character_size ? size : header->content == NPY_COMPLEX ? 2 : 1;
        header->number =
            (number_type){.kind = types[i].kind,
                          .size = types[i].character_size ? types[i].character_size
                                                          : (int)(size / header->numbers),
                          .is_big_endian = *descr == '>' || (*descr != '<' && HOST_IS_BIG_ENDIAN)};
        if (is_number_size(header->number))
            return SPB_OK;
    }
    return FAIL(error, SPB_BAD_INPUT, "its type %s is not a number", span_quoted(descr_text).text);
}

static spb_status parse_shape(const char *at, npy_header *header, spb_error *error) {
    if (*at++ != '(')
        return refuse_header(error);
    /* Python 2 wrote an L after a long integer. */
    for (char *end; *at != ')'; at = end + strspn(end, "L, ")) {
        int64_t length = strtoll(at, &end, 10);
        if (end == at || length < 0 || header->dimensions == NPY_MOST_DIMENSIONS)
            return refuse_header(error);
        if (length >= SIZE_LIMIT || (double)header->numbers * (double)length >= (double)SIZE_LIMIT)
            return FAIL(error, SPB_BAD_INPUT, "it declares more numbers than a file can hold");
        header->shape[header->dimensions++] = length;
        header->numbers *= length;
    }
    return SPB_OK;
}

spb_status npy_parse(span start, npy_header *header, spb_error *error) {
    *header = (npy_header){0};
    if (!SPAN_HAS_MAGIC(start, NPY_MAGIC) || span_length(start) < LENGTH_AT + 4)
        return FAIL(error, SPB_BAD_INPUT, "it is not a NumPy array");
    number_type length_type = {.kind = NUMBER_UNSIGNED,
                               .size = start.start[VERSION_AT] == 1 ? 2 : 4};
    int64_t length;
    RETURN_IF_FAILED(
        decode(length_type, start.start + LENGTH_AT, 1, to_indices(SPB_I64, &length), 0, error));
    header->header_bytes = LENGTH_AT + length_type.size + length;
    if (header->header_bytes > span_length(start))
        return refuse_header(error);
    char dictionary[NPY_LONGEST_HEADER];
    *(char *)mempcpy(dictionary, start.start + LENGTH_AT + length_type.size, (size_t)length) = '\0';
    const char *order = value_of(dictionary, "fortran_order");
    header->is_fortran_order = *order == 'T';
    if (*order != 'T' && *order != 'F')
        return refuse_header(error);
    RETURN_IF_FAILED(parse_descr(value_of(dictionary, "descr"), header, error));
    return parse_shape(value_of(dictionary, "shape"), header, error);
}

size_t npy_format(char header[NPY_LONGEST_HEADER], const char *descr, int64_t length) {
    enum { TEXT_AT = LENGTH_AT + 2 };
    short_text shape = length < 0 ? text_printf("()") : text_printf("(%" PRId64 ",)", length);
    int used = TEXT_AT + sprintf(header + TEXT_AT,
                                 "{'descr': '%s', 'fortran_order': False, 'shape': %s, }", descr,
                                 shape.text);
    int size = (int)round_up(used + 1, ALIGNMENT);
    memset(header + used, ' ', (size_t)(size - used));
    header[size - 1] = '\n';
    const char version_and_length[] = {1, 0, (char)(size - TEXT_AT), 0};
    memcpy(mempcpy(header, NPY_MAGIC, VERSION_AT), version_and_length, sizeof version_and_length);
    return (size_t)size;
}
