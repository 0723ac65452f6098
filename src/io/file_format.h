/* --from, the help, a sweep's endings and `convert` all follow from this list of file formats. */
#ifndef IO_FILE_FORMAT_H
#define IO_FILE_FORMAT_H

#include "io/reading.h"
#include "io/stream/output.h"

/* Each NAME is a `file_format` called NAME_format. Signatures are tried in this order. */
#define EACH_FILE_FORMAT(X) X(mtx) X(npz) X(mat) X(petsc) X(rb) X(edges) X(metis) X(smtx)

/* Each bit stands for options that only some formats heed. */
enum {
    HEEDS_READER = 1,
    HEEDS_VARIABLE = 2,
    HEEDS_BASE = 4,
    HEEDS_UNDIRECTED = 8,
    HEEDS_SCALAR = 16, /* It covers --petsc-scalar and --petsc-storage. */
    HEEDS_TABLE = 32   /* It covers --columns, --first-line, --rectangular and --renumber. */
};

typedef struct {
    const char *name;           /* --from takes this name. */
    const char *title;          /* Messages use this title. */
    const char *const *endings; /* They are in lower case, have the dot, and end with NULL. */
    unsigned heeds;             /* The HEEDS_ bits say which options apply. */

    /* This optional test says whether a file that starts with `head` can only be of this format. */
    bool (*has_signature)(span head);
    spb_status (*read)(reading *job);
    /* Writing is optional. `csr` is on the host, and has no 16-bit values. */
    spb_status (*write)(output *to, const spb_matrix *csr, spb_error *error);
} file_format;

#define DECLARE_FILE_FORMAT(name) extern const file_format name##_format;
EACH_FILE_FORMAT(DECLARE_FILE_FORMAT)

/* The list ends with NULL. */
extern const file_format *const file_formats[];

/* The choices of --from are "auto" and each format's name, and end with NULL. */
extern const char *const from_names[];

/* FILE_FORMAT_NAMES is the string literal " mtx, npz, ...,". */
#define LISTED_FILE_FORMAT(name) " " #name ","
#define FILE_FORMAT_NAMES EACH_FILE_FORMAT(LISTED_FILE_FORMAT)

/* Each of these returns NULL if no format applies. */
const file_format *format_of_options(const load_options *options);
const file_format *format_of_signature(span head);
const file_format *format_of_ending(span ending);

#endif
