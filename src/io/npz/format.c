#include "io/npz/npz.h"
#include "io/stream/archive.h"

/* A zip member's header has two bytes for its name's length, and the name, at these offsets. */
enum { NAME_LENGTH_AT = 26, NAME_AT = 30 };

static bool starts_with_npy_member(span head) {
    if (!is_zip(head) || span_length(head) < NAME_AT)
        return false;
    const unsigned char *bytes = (const unsigned char *)head.start;
    int name_end = NAME_AT + (bytes[NAME_LENGTH_AT] | bytes[NAME_LENGTH_AT + 1] << 8);
    return name_end <= span_length(head) &&
           span_ends_with((span){head.start + NAME_AT, head.start + name_end}, ".npy");
}

const file_format npz_format = {
    .name = "npz",
    .title = "SciPy's .npz",
    .endings = (const char *const[]){".npz", NULL},
    .has_signature = starts_with_npy_member,
    .read = npz_read,
    .write = npz_write,
};
