#include "io/stream/source.h"

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    int descriptor;
    int64_t start, size; /* The size of anything but a regular file is -1. */
    char block[SOURCE_BLOCK_BYTES];
} open_file;

struct byte_source {
    source_layer layer;
    byte_source *below;
    const open_file *file; /* It is NULL unless the layer is a file. */
    char head[SOURCE_HEAD_BYTES];
    int64_t head_size;
    bool head_is_unread, ended;
    span after_head; /* The block that completed the head has this unread rest. */
    spb_status status;
    spb_error failure;
};

spb_status source_status(const byte_source *source, spb_error *error) {
    if (source->status != SPB_OK)
        *error = source->failure;
    return source->status;
}

/* Returns an empty block at the end, and after a failure. */
static span next_of_layer(byte_source *source) {
    const char *block = "";
    size_t size = 0;
    if (!source->ended)
        source->status = source->layer.next(source->layer.state, &block, &size, &source->failure);
    source->ended = size == 0 || source->status != SPB_OK;
    return source->ended ? span_of("") : (span){block, block + size};
}

static void fill_head(byte_source *source) {
    while (source->head_size < SOURCE_HEAD_BYTES && !source->ended) {
        span block = next_of_layer(source);
        int64_t part = min64(span_length(block), SOURCE_HEAD_BYTES - source->head_size);
        memcpy(source->head + source->head_size, block.start, (size_t)part);
        source->head_size += part;
        source->after_head = (span){block.start + part, block.end};
    }
    source->head_is_unread = source->head_size > 0;
}

spb_status source_push(byte_source **stack, source_layer layer, spb_error *error) {
    byte_source *top;
    if (ALLOC_ZEROED(top, 1, error) != SPB_OK) {
        if (layer.close)
            layer.close(layer.state);
        return SPB_NO_MEMORY;
    }
    top->layer = layer;
    top->below = *stack;
    *stack = top;
    fill_head(top);
    return source_status(top, error);
}

static spb_status next_of_file(void *state, const char **block, size_t *size, spb_error *error) {
    open_file *file = state;
    ssize_t length = TEMP_FAILURE_RETRY(read(file->descriptor, file->block, sizeof file->block));
    if (length < 0)
        return FAIL(error, SPB_BAD_INPUT, "cannot read: %s", strerror(errno));
    *block = file->block;
    *size = (size_t)length;
    return SPB_OK;
}

static void close_file(void *state) {
    close(((open_file *)state)->descriptor);
    free(state);
}

spb_status source_open(const char *path, byte_source **result, spb_error *error) {
    open_file *file;
    *result = NULL;
    RETURN_IF_FAILED(ALLOC(file, 1, error));
    file->descriptor =
        strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    if (file->descriptor < 0) {
        error_format(error, "cannot open: %s", strerror(errno));
        free(file);
        return SPB_BAD_INPUT;
    }
    struct stat facts;
    bool is_regular = fstat(file->descriptor, &facts) == 0 && S_ISREG(facts.st_mode);
    file->start = lseek(file->descriptor, 0, SEEK_CUR);
    file->size = is_regular ? facts.st_size - file->start : -1;
    source_layer layer = {.next = next_of_file, .close = close_file, .state = file};
    RETURN_IF_FAILED(source_push(result, layer, error));
    (*result)->file = file;
    return SPB_OK;
}

span source_head(const byte_source *source) {
    return (span){source->head, source->head + source->head_size};
}

spb_status source_next(byte_source *source, const char **block, size_t *size, spb_error *error) {
    span next;
    if (source->head_is_unread) {
        next = source_head(source);
        source->head_is_unread = false;
    } else if (span_length(source->after_head) > 0) {
        next = source->after_head;
        source->after_head.start = source->after_head.end;
    } else {
        next = next_of_layer(source);
    }
    *block = next.start;
    *size = (size_t)span_length(next);
    return source_status(source, error);
}

int64_t source_plain_size(const byte_source *source) {
    return source->file ? source->file->size : -1;
}

int source_whole_file(const byte_source *source) {
    return source_plain_size(source) >= 0 && source->file->start == 0 ? source->file->descriptor
                                                                      : -1;
}

spb_status source_read_at(const byte_source *source, int64_t offset, char *to, size_t size,
                          spb_error *error) {
    return descriptor_read_at(source->file->descriptor, source->file->start + offset, to, size,
                              error);
}

spb_status descriptor_read_at(int descriptor, int64_t offset, void *to, size_t size,
                              spb_error *error) {
    for (size_t done = 0; done < size;) {
        ssize_t length = pread(descriptor, (char *)to + done, size - done, offset + (int64_t)done);
        if (length <= 0)
            return FAIL(error, SPB_BAD_INPUT, "cannot read: %s",
                        length < 0 ? strerror(errno) : "the file shrank while it was being read");
        done += (size_t)length;
    }
    return SPB_OK;
}

spb_status source_verify(byte_source *source, int64_t most_bytes, spb_error *error) {
    for (; source; source = source->below) {
        while (!source->file && !source->ended && most_bytes > 0)
            most_bytes -= span_length(next_of_layer(source));
        RETURN_IF_FAILED(source_status(source, error));
    }
    return SPB_OK;
}

void source_close(byte_source *source) {
    for (byte_source *below; source; source = below) {
        below = source->below;
        if (source->layer.close)
            source->layer.close(source->layer.state);
        free(source);
    }
}
