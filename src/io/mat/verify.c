#include "base/arithmetic.h"
#include "io/binary/decode.h"
#include "io/mat/mat.h"

#include <math.h>
#include <zlib.h>

enum { TYPE_INT8 = 1, TYPE_INT32 = 5, TYPE_UINT32 = 6, TYPE_ARRAY = 14, TYPE_COMPRESSED = 15 };
enum {
    CLASS_CELL = 1,
    CLASS_STRUCT,
    CLASS_OBJECT,
    CLASS_CHAR,
    CLASS_SPARSE,
    CLASS_FUNCTION = 16,
    CLASS_OPAQUE
};
enum { FLAG_COMPLEX = 0x800 };
enum {
    TAG_BYTES = 8,
    BLOCK_BYTES = 32 << 10,
    DEEPEST_NESTING = 32,
    MOST_MISSING_CHARACTERS = 4096
};

/* This gives the size of a number of each element type, or 0 for a type that is no number. */
static const int number_bytes[] = {
    [1] = 1, [2] = 1, [3] = 2, [4] = 2, [5] = 4, [6] = 4, [7] = 4, [9] = 8, [12] = 8, [13] = 8};

/* This is a cursor in the bytes of one variable, which are inflated if they are compressed. */
typedef struct {
    int descriptor;
    int64_t at, end;  /* These are offsets in the file. */
    z_stream *stream; /* It is NULL unless the variable is compressed. */
    bool stream_ended, is_nameless;
    int64_t taken;
    number_type word;
    spb_error *error;
    unsigned char input[BLOCK_BYTES], output[BLOCK_BYTES];
} variable_cursor;

static spb_status refuse(const variable_cursor *variable, const char *cause) {
    return FAIL(variable->error, SPB_BAD_INPUT, "%s: " FETCH_AGAIN, cause);
}

/* Fills `output` with up to `size` bytes, and leaves in `avail_out` how many were not there. */
static spb_status inflate_block(variable_cursor *variable, int64_t size) {
    z_stream *stream = variable->stream;
    stream->next_out = variable->output;
    stream->avail_out = (uInt)size;
    while (stream->avail_out > 0 && !variable->stream_ended) {
        if (stream->avail_in == 0) {
            stream->next_in = variable->input;
            stream->avail_in = (uInt)min64(variable->end - variable->at, BLOCK_BYTES);
            RETURN_IF_FAILED(descriptor_read_at(variable->descriptor, variable->at, variable->input,
                                                stream->avail_in, variable->error));
            variable->at += stream->avail_in;
        }
        int result = inflate(stream, Z_NO_FLUSH);
        variable->stream_ended = result == Z_STREAM_END;
        if (result == Z_MEM_ERROR)
            return FAIL(variable->error, SPB_NO_MEMORY, "no memory to decompress it");
        if (result != Z_OK && result != Z_STREAM_END)
            return refuse(variable, "a variable's compressed data or its check sum is wrong");
    }
    return SPB_OK;
}

/* Skips `size` bytes. If they are eight or fewer, `output` then holds them. */
static spb_status take(variable_cursor *variable, int64_t size) {
    variable->taken += size;
    if (!variable->stream) {
        variable->at += size;
        return size > TAG_BYTES ? SPB_OK
                                : descriptor_read_at(variable->descriptor, variable->at - size,
                                                     variable->output, size, variable->error);
    }
    for (; size > 0; size -= BLOCK_BYTES) {
        RETURN_IF_FAILED(inflate_block(variable, min64(size, BLOCK_BYTES)));
        if (variable->stream->avail_out > 0)
            return refuse(variable, "a compressed variable is shorter than it declares");
    }
    return SPB_OK;
}

static int64_t taken_word(const variable_cursor *variable, int64_t position) {
    int64_t word;
    decode(variable->word, variable->output + position * variable->word.size, 1,
           to_indices(SPB_I64, &word), 0, variable->error);
    return word;
}

typedef struct {
    int64_t type, size;
    bool is_small; /* A small element's data is its tag's second word. */
    int64_t end;   /* It includes the padding, and is counted like `taken`. */
} tag;

/* `end` is that of the enclosing element. */
static spb_status take_tag(variable_cursor *variable, int64_t end, tag *element) {
    if (end - variable->taken < TAG_BYTES)
        return refuse(variable, "an array lacks one of its parts");
    RETURN_IF_FAILED(take(variable, TAG_BYTES));
    int64_t first = taken_word(variable, 0), small_size = first >> 16;
    *element = (tag){.type = first & UINT16_MAX,
                     .size = small_size ? small_size : taken_word(variable, 1),
                     .is_small = small_size > 0};
    element->end =
        min64(variable->taken + (element->is_small ? 0 : round_up(element->size, TAG_BYTES)), end);
    if (element->size > (element->is_small ? variable->word.size : end - variable->taken))
        return refuse(variable, "an array declares more bytes than its variable or the file holds");
    return SPB_OK;
}

static spb_status skip_to_element_end(variable_cursor *variable, const tag *element) {
    return take(variable, element->end - variable->taken);
}

static spb_status require(const variable_cursor *variable, bool is_sound) {
    return is_sound ? SPB_OK : refuse(variable, "an array's header is malformed");
}

typedef struct {
    int64_t end, class;
    bool is_complex;
    double items; /* This is the product of the dimensions. */
} array_header;

static spb_status take_flags(variable_cursor *variable, array_header *array) {
    tag flags;
    RETURN_IF_FAILED(take_tag(variable, array->end, &flags));
    RETURN_IF_FAILED(require(variable, (flags.type == TYPE_UINT32 || flags.type == TYPE_INT32) &&
                                           flags.size == TAG_BYTES));
    RETURN_IF_FAILED(take(variable, TAG_BYTES));
    array->class = taken_word(variable, 0) & UINT8_MAX;
    array->is_complex = taken_word(variable, 0) & FLAG_COMPLEX;
    return require(variable, array->class >= CLASS_CELL && array->class <= CLASS_OPAQUE);
}

static spb_status take_dimensions(variable_cursor *variable, array_header *array) {
    tag dimensions;
    RETURN_IF_FAILED(take_tag(variable, array->end, &dimensions));
    RETURN_IF_FAILED(require(variable, dimensions.type == TYPE_INT32 &&
                                           dimensions.size >= TAG_BYTES &&
                                           dimensions.size % variable->word.size == 0));
    array->items = 1;
    for (int64_t remaining = dimensions.size; remaining > 0; remaining -= variable->word.size) {
        RETURN_IF_FAILED(take(variable, variable->word.size));
        array->items = fmin(array->items * (double)taken_word(variable, 0), (double)SIZE_LIMIT);
    }
    return skip_to_element_end(variable, &dimensions);
}

static spb_status take_name(variable_cursor *variable, const array_header *array, tag *name) {
    RETURN_IF_FAILED(take_tag(variable, array->end, name));
    RETURN_IF_FAILED(require(variable, name->type == TYPE_INT8));
    return skip_to_element_end(variable, name);
}

static spb_status refuse_items(const variable_cursor *variable) {
    return refuse(variable, "an array's dimensions call for more items than it holds");
}

/* Skips the real and any imaginary part. A sparse array has its rows and column offsets first. */
static spb_status take_numbers(variable_cursor *variable, const array_header *array) {
    bool is_dense = array->class > CLASS_SPARSE;
    for (int parts = (array->class == CLASS_SPARSE ? 3 : 1) + array->is_complex; parts > 0;
         parts--) {
        tag part;
        RETURN_IF_FAILED(take_tag(variable, array->end, &part));
        int size = part.type < COUNT_OF(number_bytes) ? number_bytes[part.type] : 0;
        RETURN_IF_FAILED(require(variable, size > 0 || array->class == CLASS_CHAR));
        /* libmatio loses its place after indices of another type, or after part of a number. */
        if (parts > 1 + array->is_complex)
            RETURN_IF_FAILED(
                require(variable, part.type == TYPE_INT32 || part.type == TYPE_UINT32));
        if (parts > 1 && size > 0)
            RETURN_IF_FAILED(require(variable, part.size % size == 0));
        if (is_dense ? array->items * size > (double)part.size
                     : array->class == CLASS_CHAR &&
                           array->items > (double)(part.size + MOST_MISSING_CHARACTERS))
            return refuse_items(variable);
        RETURN_IF_FAILED(skip_to_element_end(variable, &part));
    }
    return SPB_OK;
}

/* Skips the length of a field's name and then all the names, and counts the fields. */
static spb_status take_field_names(variable_cursor *variable, const array_header *array,
                                   int64_t *count) {
    tag length, names;
    RETURN_IF_FAILED(take_tag(variable, array->end, &length));
    int64_t name_length = taken_word(variable, 1);
    RETURN_IF_FAILED(require(variable, length.type == TYPE_INT32 && length.is_small &&
                                           length.size == variable->word.size && name_length > 0));
    RETURN_IF_FAILED(take_tag(variable, array->end, &names));
    RETURN_IF_FAILED(require(variable, names.type == TYPE_INT8 && names.size % name_length == 0));
    *count = names.size / name_length;
    return skip_to_element_end(variable, &names);
}

// NOLINTNEXTLINE(misc-no-recursion): DEEPEST_NESTING bounds it
static spb_status walk_array(variable_cursor *variable, int64_t size, int depth) {
    array_header array = {.end = variable->taken + size};
    int64_t field_count = 1;
    if (depth > DEEPEST_NESTING)
        return FAIL(variable->error, SPB_BAD_INPUT,
                    "its cells or structs are nested more than %d deep", DEEPEST_NESTING);
    if (size == 0)
        return SPB_OK;
    RETURN_IF_FAILED(take_flags(variable, &array));
    /* An opaque object has no dimensions, and the name of its type system follows its own. */
    tag name;
    RETURN_IF_FAILED(array.class == CLASS_OPAQUE ? take_name(variable, &array, &name)
                                                 : take_dimensions(variable, &array));
    RETURN_IF_FAILED(take_name(variable, &array, &name));
    if (depth == 0)
        variable->is_nameless = name.size == 0;
    if (array.class == CLASS_STRUCT)
        RETURN_IF_FAILED(take_field_names(variable, &array, &field_count));
    if (array.class >= CLASS_CHAR && array.class < CLASS_FUNCTION)
        RETURN_IF_FAILED(take_numbers(variable, &array));
    /* libmatio does not look into objects. */
    bool holds_arrays = array.class <= CLASS_STRUCT || array.class == CLASS_FUNCTION;
    for (int64_t remaining =
             holds_arrays ? (int64_t)fmin(array.items * (double)field_count, (double)SIZE_LIMIT)
                          : 0;
         remaining > 0; remaining--) {
        tag inner;
        if (variable->taken == array.end)
            return refuse_items(variable);
        RETURN_IF_FAILED(take_tag(variable, array.end, &inner));
        RETURN_IF_FAILED(require(variable, inner.type == TYPE_ARRAY && !inner.is_small &&
                                               inner.size % TAG_BYTES == 0));
        RETURN_IF_FAILED(walk_array(variable, inner.size, depth + 1));
    }
    return take(variable, array.end - variable->taken);
}

static spb_status walk_compressed(variable_cursor *variable) {
    spb_status status;
    z_stream stream = {0};
    tag array;
    if (inflateInit(&stream) != Z_OK)
        return FAIL(variable->error, SPB_NO_MEMORY, "no memory to decompress it");
    variable->stream = &stream;
    variable->stream_ended = false;
    TRY(take_tag(variable, INT64_MAX, &array));
    TRY(require(variable, array.type == TYPE_ARRAY && !array.is_small));
    TRY(walk_array(variable, array.size, 0));
    TRY(inflate_block(variable, TAG_BYTES)); /* This skips any padding, and the check sum. */
    if (stream.avail_out == 0)
        TRY(refuse(variable, "a compressed variable expands past its declared size"));
done:
    inflateEnd(&stream);
    variable->stream = NULL;
    return status;
}

spb_status mat_verify(const seekable_file *file, bool is_big_endian, int64_t *variable_count,
                      spb_error *error) {
    variable_cursor variable = {
        .descriptor = file->descriptor,
        .at = MAT_HEADER_BYTES,
        .error = error,
        .word = {.kind = NUMBER_UNSIGNED, .size = 4, .is_big_endian = is_big_endian}};
    *variable_count = 0;
    for (int64_t count = 1; variable.at < file->size; variable.at = variable.end, count++) {
        tag element;
        variable.taken = 0;
        variable.is_nameless = true;
        RETURN_IF_FAILED(take_tag(&variable, file->size - variable.at, &element));
        RETURN_IF_FAILED(require(&variable, !element.is_small));
        variable.end = variable.at + element.size;
        if (element.type == TYPE_COMPRESSED)
            RETURN_IF_FAILED(walk_compressed(&variable));
        else if (element.type == TYPE_ARRAY)
            RETURN_IF_FAILED(walk_array(&variable, element.size, 0));
        else if (element.type != 0 || element.size != 0)
            return refuse(&variable, "it holds something that is no variable");
        if (!variable.is_nameless)
            *variable_count = count;
    }
    return SPB_OK;
}
