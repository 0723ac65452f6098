/* zlib reads gzip, whose check sum libarchive ignores; libarchive reads the others. */
#include "base/error.h"
#include "base/memory.h"
#include "io/stream/archive.h"

#include <stdlib.h>

#define ZLIB_CONST
#include <zlib.h>

#define GZIP_MAGIC "\x1f\x8b"

/* A file can be made to decompress to itself. */
enum { MOST_LAYERS = 3, GZIP_WRAPPER = 16 };

typedef struct {
    byte_source *below;
    z_stream stream;
    bool member_ended; /* Another gzip member may follow. */
    char block[SOURCE_BLOCK_BYTES];
} gzip_layer;

static spb_status refill(gzip_layer *gzip, spb_error *error) {
    const char *block;
    size_t size;
    RETURN_IF_FAILED(source_next(gzip->below, &block, &size, error));
    gzip->stream.next_in = (const Bytef *)block;
    gzip->stream.avail_in = (uInt)size;
    return SPB_OK;
}

static spb_status next_of_gzip(void *state, const char **block, size_t *size, spb_error *error) {
    gzip_layer *gzip = state;
    z_stream *stream = &gzip->stream;
    stream->next_out = (Bytef *)gzip->block;
    stream->avail_out = sizeof gzip->block;
    while (stream->avail_out > 0) {
        if (stream->avail_in == 0)
            RETURN_IF_FAILED(refill(gzip, error));
        if (gzip->member_ended) {
            if (stream->avail_in == 0 || *stream->next_in != GZIP_MAGIC[0])
                break; /* Padding after the last member is ignored, as gzip does. */
            inflateReset(stream);
        }
        int result = inflate(stream, Z_NO_FLUSH);
        gzip->member_ended = result == Z_STREAM_END;
        if (result == Z_MEM_ERROR)
            return FAIL(error, SPB_NO_MEMORY, "no memory to decompress it");
        if (result == Z_BUF_ERROR)
            return FAIL(error, SPB_BAD_INPUT,
                        "the gzip stream ends early: a truncated download? Fetch it again");
        if (result != Z_OK && result != Z_STREAM_END)
            return FAIL(error, SPB_BAD_INPUT,
                        "the gzip data or its check sum is wrong: " FETCH_AGAIN);
    }
    *block = gzip->block;
    *size = sizeof gzip->block - stream->avail_out;
    return SPB_OK;
}

static void close_gzip(void *state) {
    inflateEnd(&((gzip_layer *)state)->stream);
    free(state);
}

static spb_status push_gzip(byte_source **stack, spb_error *error) {
    gzip_layer *gzip;
    RETURN_IF_FAILED(ALLOC(gzip, 1, error));
    gzip->below = *stack;
    gzip->stream = (z_stream){0};
    gzip->member_ended = false;
    if (inflateInit2(&gzip->stream, MAX_WBITS + GZIP_WRAPPER) != Z_OK) {
        free(gzip);
        return FAIL(error, SPB_NO_MEMORY, "no memory to decompress it");
    }
    source_layer layer = {.next = next_of_gzip, .close = close_gzip, .state = gzip};
    return source_push(stack, layer, error);
}

static bool is_bzip2_xz_or_zstd(span head) {
    return SPAN_HAS_MAGIC(head, "BZh") || SPAN_HAS_MAGIC(head, "\3757zXZ\0") ||
           SPAN_HAS_MAGIC(head, "\x28\xb5\x2f\xfd") ||
           SPAN_HAS_MAGIC(head, "\x50\x2a\x4d\x18"); /* pzstd starts with this frame. */
}

spb_status source_decompress(byte_source **stack, spb_error *error) {
    for (int layers = 0; layers < MOST_LAYERS; layers++) {
        span head = source_head(*stack);
        if (SPAN_HAS_MAGIC(head, GZIP_MAGIC))
            RETURN_IF_FAILED(push_gzip(stack, error));
        else if (is_bzip2_xz_or_zstd(head))
            RETURN_IF_FAILED(archive_push_decompressor(stack, error));
        else
            break;
    }
    return SPB_OK;
}
