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
    MOST_ITEMS_WITHOUT_BYTES = 4096
};

/* Of a number of each type; 0 for other types. */
static const int number_bytes[] = {
    [1] = 1, [2] = 1, [3] = 2, [4] = 2, [5] = 4, [6] = 4, [7] = 4, [9] = 8, [12] = 8, [13] = 8};

/* The bytes of one variable. */
typedef struct {
    int descriptor;
    int64_t at, end;  /* in the file */
    z_stream *stream; /* if it is compressed */
    bool stream_ended, is_nameless;
    int64_t taken;
    number_type word;
    spb_error *error;
    unsigned char input[BLOCK_BYTES], output[BLOCK_BYTES];
} variable_bytes;

static spb_status refuse(const variable_bytes *from, const char *cause) {
    return FAIL(from->error, SPB_BAD_INPUT, "%s: " FETCH_AGAIN, cause);
}

/* Fills `output` with up to `size` bytes, and leaves in `avail_out` how many were not there. */
static spb_status inflate_block(variable_bytes *from, int64_t size) {
    z_stream *stream = from->stream;
    stream->next_out = from->output;
    stream->avail_out = (uInt)size;
    while (stream->avail_out > 0 && !from->stream_ended) {
        if (stream->avail_in == 0) {
            stream->next_in = from->input;
            stream->avail_in = (uInt)min64(from->end - from->at, BLOCK_BYTES);
            RETURN_IF_FAILED(descriptor_read_at(from->descriptor, from->at, from->input,
                                                stream->avail_in, from->error));
            from->at += stream->avail_in;
        }
        int result = inflate(stream, Z_NO_FLUSH);
        from->stream_ended = result == Z_STREAM_END;
        if (result == Z_MEM_ERROR)
            return FAIL(from->error, SPB_NO_MEMORY, "no memory to decompress it");
        if (result != Z_OK && result != Z_STREAM_END)
            return refuse(from, "a variable's compressed data or its check sum is wrong");
    }
    return SPB_OK;
}

/* Passes `size` bytes. If they are a tag's or fewer, `output` then holds them. */
static spb_status take(variable_bytes *from, int64_t size) {
    from->taken += size;
    if (!from->stream) {
        from->at += size;
        return size > TAG_BYTES ? SPB_OK
                                : descriptor_read_at(from->descriptor, from->at - size,
                                                     from->output, size, from->error);
    }
    for (; size > 0; size -= BLOCK_BYTES) {
        RETURN_IF_FAILED(inflate_block(from, min64(size, BLOCK_BYTES)));
        if (from->stream->avail_out > 0)
            return refuse(from, "a compressed variable is shorter than it declares");
    }
    return SPB_OK;
}

static int64_t taken_word(const variable_bytes *from, int64_t which) {
    int64_t word;
    decode(from->word, from->output + which * from->word.size, 1, to_indices(SPB_I64, &word), 0,
           from->error);
    return word;
}

typedef struct {
    int64_t type, size;
    bool is_small; /* its data is the tag's second word */
    int64_t end;   /* with padding, counted like `taken` */
} tag;

/* `end` is that of the enclosing element. */
static spb_status take_tag(variable_bytes *from, int64_t end, tag *found) {
    if (end - from->taken < TAG_BYTES)
        return refuse(from, "an array lacks one of its parts");
    RETURN_IF_FAILED(take(from, TAG_BYTES));
    int64_t first = taken_word(from, 0), small_size = first >> 16;
    *found = (tag){.type = first & UINT16_MAX,
                   .size = small_size ? small_size : taken_word(from, 1),
                   .is_small = small_size > 0};
    found->end = min64(from->taken + (found->is_small ? 0 : round_up(found->size, TAG_BYTES)), end);
    if (found->size > (found->is_small ? from->word.size : end - from->taken))
        return refuse(from, "an array declares more bytes than its variable or the file holds");
    return SPB_OK;
}

static spb_status finish(variable_bytes *from, const tag *element) {
    return take(from, element->end - from->taken);
}

static spb_status require(const variable_bytes *from, bool is_sound) {
    return is_sound ? SPB_OK : refuse(from, "an array's header is malformed");
}

typedef struct {
    int64_t end, class;
    bool is_complex;
    double items; /* the product of its dimensions */
} array_header;

static spb_status take_flags(variable_bytes *from, array_header *array) {
    tag flags;
    RETURN_IF_FAILED(take_tag(from, array->end, &flags));
    RETURN_IF_FAILED(require(from, (flags.type == TYPE_UINT32 || flags.type == TYPE_INT32) &&
                                       flags.size == TAG_BYTES));
    RETURN_IF_FAILED(take(from, TAG_BYTES));
    array->class = taken_word(from, 0) & UINT8_MAX;
    array->is_complex = taken_word(from, 0) & FLAG_COMPLEX;
    return require(from, array->class >= CLASS_CELL && array->class <= CLASS_OPAQUE);
}

static spb_status take_dimensions(variable_bytes *from, array_header *array) {
    tag dimensions;
    RETURN_IF_FAILED(take_tag(from, array->end, &dimensions));
    RETURN_IF_FAILED(require(from, dimensions.type == TYPE_INT32 && dimensions.size >= TAG_BYTES &&
                                       dimensions.size % from->word.size == 0));
    array->items = 1;
    for (int64_t left = dimensions.size; left > 0; left -= from->word.size) {
        RETURN_IF_FAILED(take(from, from->word.size));
        array->items = fmin(array->items * (double)taken_word(from, 0), (double)SIZE_LIMIT);
    }
    return finish(from, &dimensions);
}

static spb_status take_name(variable_bytes *from, const array_header *array, tag *name) {
    RETURN_IF_FAILED(take_tag(from, array->end, name));
    RETURN_IF_FAILED(require(from, name->type == TYPE_INT8));
    return finish(from, name);
}

static spb_status refuse_items(const variable_bytes *from) {
    return refuse(from, "an array's dimensions call for more items than it holds");
}

/* The real and any imaginary part; a sparse array has its rows and its column offsets first. */
static spb_status take_numbers(variable_bytes *from, const array_header *array) {
    bool is_dense = array->class > CLASS_SPARSE;
    for (int parts = (array->class == CLASS_SPARSE ? 3 : 1) + array->is_complex; parts > 0;
         parts--) {
        tag part;
        RETURN_IF_FAILED(take_tag(from, array->end, &part));
        int size = part.type < COUNT_OF(number_bytes) ? number_bytes[part.type] : 0;
        RETURN_IF_FAILED(require(from, size > 0 || array->class == CLASS_CHAR));
        /* libmatio loses its place after indices of another type, or after part of a number. */
        if (parts > 1 + array->is_complex)
            RETURN_IF_FAILED(require(from, part.type == TYPE_INT32 || part.type == TYPE_UINT32));
        if (parts > 1 && size > 0)
            RETURN_IF_FAILED(require(from, part.size % size == 0));
        if (is_dense ? array->items * size > (double)part.size
                     : array->class == CLASS_CHAR &&
                           array->items > (double)(part.size + MOST_ITEMS_WITHOUT_BYTES))
            return refuse_items(from);
        RETURN_IF_FAILED(finish(from, &part));
    }
    return SPB_OK;
}

/* The length of a field's name, and then all the names. */
static spb_status take_field_names(variable_bytes *from, const array_header *array,
                                   int64_t *count) {
    tag length, names;
    RETURN_IF_FAILED(take_tag(from, array->end, &length));
    int64_t each = taken_word(from, 1);
    RETURN_IF_FAILED(require(from, length.type == TYPE_INT32 && length.is_small &&
                                       length.size == from->word.size && each > 0));
    RETURN_IF_FAILED(take_tag(from, array->end, &names));
    RETURN_IF_FAILED(require(from, names.type == TYPE_INT8 && names.size % each == 0));
    *count = names.size / each;
    return finish(from, &names);
}

// NOLINTNEXTLINE(misc-no-recursion): DEEPEST_NESTING bounds it
static spb_status walk_array(variable_bytes *from, int64_t size, int depth) {
    array_header array = {.end = from->taken + size};
    int64_t field_count = 1;
    if (depth > DEEPEST_NESTING)
        return FAIL(from->error, SPB_BAD_INPUT, "its cells or structs are nested more than %d deep",
                    DEEPEST_NESTING);
    if (size == 0)
        return SPB_OK;
    RETURN_IF_FAILED(take_flags(from, &array));
    /* An opaque object has no dimensions, and the name of its type system follows its own. */
    tag name;
    RETURN_IF_FAILED(array.class == CLASS_OPAQUE ? take_name(from, &array, &name)
                                                 : take_dimensions(from, &array));
    RETURN_IF_FAILED(take_name(from, &array, &name));
    if (depth == 0)
        from->is_nameless = name.size == 0;
    if (array.class == CLASS_STRUCT)
        RETURN_IF_FAILED(take_field_names(from, &array, &field_count));
    if (array.class >= CLASS_CHAR && array.class < CLASS_FUNCTION)
        RETURN_IF_FAILED(take_numbers(from, &array));
    /* libmatio does not look into objects. */
    bool holds_arrays = array.class <= CLASS_STRUCT || array.class == CLASS_FUNCTION;
    for (int64_t left = holds_arrays
                            ? (int64_t)fmin(array.items * (double)field_count, (double)SIZE_LIMIT)
                            : 0;
         left > 0; left--) {
        tag inner;
        if (from->taken == array.end)
            return refuse_items(from);
        RETURN_IF_FAILED(take_tag(from, array.end, &inner));
        RETURN_IF_FAILED(require(from, inner.type == TYPE_ARRAY && !inner.is_small &&
                                           inner.size % TAG_BYTES == 0));
        RETURN_IF_FAILED(walk_array(from, inner.size, depth + 1));
    }
    return take(from, array.end - from->taken);
}

static spb_status walk_compressed(variable_bytes *from) {
    spb_status status;
    z_stream stream = {0};
    tag array;
    if (inflateInit(&stream) != Z_OK)
        return FAIL(from->error, SPB_NO_MEMORY, "no memory to decompress it");
    from->stream = &stream;
    from->stream_ended = false;
    TRY(take_tag(from, INT64_MAX, &array));
    TRY(require(from, array.type == TYPE_ARRAY && !array.is_small));
    TRY(walk_array(from, array.size, 0));
    TRY(inflate_block(from, TAG_BYTES)); /* any padding, and the check sum */
    if (stream.avail_out == 0)
        TRY(refuse(from, "a compressed variable expands past its declared size"));
done:
    inflateEnd(&stream);
    from->stream = NULL;
    return status;
}

spb_status mat_verify(const seekable_file *file, bool is_big_endian, int64_t *variable_count,
                      spb_error *error) {
    variable_bytes from = {
        .descriptor = file->descriptor,
        .at = MAT_HEADER_BYTES,
        .error = error,
        .word = {.kind = NUMBER_UNSIGNED, .size = 4, .is_big_endian = is_big_endian}};
    *variable_count = 0;
    for (int64_t count = 1; from.at < file->size; from.at = from.end, count++) {
        tag variable;
        from.taken = 0;
        from.is_nameless = true;
        RETURN_IF_FAILED(take_tag(&from, file->size - from.at, &variable));
        RETURN_IF_FAILED(require(&from, !variable.is_small));
        from.end = from.at + variable.size;
        if (variable.type == TYPE_COMPRESSED)
            RETURN_IF_FAILED(walk_compressed(&from));
        else if (variable.type == TYPE_ARRAY)
            RETURN_IF_FAILED(walk_array(&from, variable.size, 0));
        else if (variable.type != 0 || variable.size != 0)
            return refuse(&from, "it holds something that is no variable");
        if (!from.is_nameless)
            *variable_count = count;
    }
    return SPB_OK;
}
