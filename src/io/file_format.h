/* The file formats. --from, the help, a sweep's endings and `convert` all follow from their list.
 */
#ifndef IO_FILE_FORMAT_H
#define IO_FILE_FORMAT_H

#include "io/reading.h"
#include "io/stream/output.h"

/* Each NAME is a `file_format` called NAME_format. Signatures are tried in this order. */
#define EACH_FILE_FORMAT(X) X(mtx) X(npz) X(mat) X(petsc) X(rb) X(edges) X(metis) X(smtx)

/* The options that only some formats heed. */
enum {
    HEEDS_READER = 1,
    HEEDS_VARIABLE = 2,
    HEEDS_BASE = 4,
    HEEDS_UNDIRECTED = 8,
    HEEDS_SCALAR = 16, /* --petsc-scalar and --petsc-storage */
    HEEDS_TABLE = 32   /* --columns, --first-line, --rectangular and --renumber */
};

typedef struct {
    const char *name;           /* for --from */
    const char *title;          /* for messages */
    const char *const *endings; /* in lower case, with the dot; ends with NULL */
    unsigned heeds;             /* HEEDS_* */

    /* Optional. Whether a file that starts with `head` can only be of this format. */
    bool (*has_signature)(span head);
    spb_status (*read)(reading *job);
    /* Optional. `csr` is on the host, and has no 16-bit values. */
    spb_status (*write)(output *to, const spb_matrix *csr, spb_error *error);
} file_format;

#define DECLARE_FILE_FORMAT(name) extern const file_format name##_format;
EACH_FILE_FORMAT(DECLARE_FILE_FORMAT)

/* Ends with NULL. */
extern const file_format *const file_formats[];

/* The choices of --from: "auto", each format's name, and NULL. */
extern const char *const from_names[];

/* " mtx, npz, ...," as a string literal. */
#define LISTED_FILE_FORMAT(name) " " #name ","
#define FILE_FORMAT_NAMES EACH_FILE_FORMAT(LISTED_FILE_FORMAT)

/* Each of these returns NULL if no format applies. */
const file_format *format_of_options(const load_options *options);
const file_format *format_of_signature(span head);
const file_format *format_of_ending(span ending);

#endif
