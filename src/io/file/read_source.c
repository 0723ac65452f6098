#include "io/file/file.h"

#include "base/arithmetic.h"
#include "io/file_format.h"
#include "io/file_name.h"
#include "matrix/assemble/coo_to_csr.h"

/* Where nothing tells, the Matrix Market reader says what the file looks like. */
static const file_format *choose_format(const char *path, const reading *job) {
    const file_format *format = format_of_options(job->options);
    if (!format)
        format = format_of_signature(source_head(job->bytes));
    if (!format)
        format = format_of_ending(file_name_of(path).ending);
    return format ? format : &mtx_format;
}

static void warn_of_idle_options(const file_format *format, reading *job) {
    const load_options *options = job->options;
    const struct {
        const char *name;
        unsigned bit;
        bool is_given;
    } uses[] = {
        {"reader", HEEDS_READER, options->reader != READER_FAST},
        {"variable", HEEDS_VARIABLE, options->variable != NULL},
        {"base", HEEDS_BASE, options->base != BASE_AUTO},
        {"undirected", HEEDS_UNDIRECTED, options->undirected},
        {"columns", HEEDS_TABLE, options->columns != NULL},
        {"first-line", HEEDS_TABLE, options->first_line != FIRST_LINE_AUTO},
        {"rectangular", HEEDS_TABLE, options->rectangular},
        {"renumber", HEEDS_TABLE, options->renumber},
        {"petsc-scalar", HEEDS_SCALAR, options->scalar != SCALAR_AUTO},
        {"petsc-storage", HEEDS_SCALAR, options->storage != STORAGE_AUTO},
    };
    for (int i = 0; i < COUNT_OF(uses); i++)
        if (uses[i].is_given && !(format->heeds & uses[i].bit))
            reading_warn(job, 0, "--%s has no effect on this format (%s)", uses[i].name,
                         format->title);
}

spb_status prefer_damage(spb_status status, reading *job) {
    if (status != SPB_OK && status != SPB_BAD_INPUT)
        return status;
    /* A few megabytes can unpack to gigabytes, and a refusal must not wait for those. */
    enum { BYTES_AFTER_REFUSAL = 32 << 20 };
    spb_status verdict = source_verify(
        job->bytes, status == SPB_OK ? INT64_MAX : BYTES_AFTER_REFUSAL, &job->why.error);
    if (verdict == SPB_OK)
        return status;
    job->why.line = 0;
    return verdict;
}

/* A reader that fails on another kind of file cannot know that this is the cause. */
static void name_other_kind(const file_format *format, reading *job) {
    span head = source_head(job->bytes);
    const file_format *actual_format = format_of_signature(head);
    if (actual_format && actual_format != format)
        error_prefix(&job->why.error,
                     "--from=%s was given, but the signature is that of %s (--from=%s)",
                     format->name, actual_format->title, actual_format->name);
    else if (!actual_format && format != &mtx_format && lookalike_by_magic(head))
        (void)REFUSE(&job->why, 0, "%s", lookalike_by_magic(head));
}

spb_status read_source(const char *path, reading *job) {
    if (span_length(source_head(job->bytes)) == 0)
        return REFUSE(&job->why, 0, "the file is empty");
    const file_format *format = choose_format(path, job);
    job->loaded.reader = format->name;
    warn_of_idle_options(format, job);
    spb_status status = format->read(job);
    if (status == SPB_BAD_INPUT)
        name_other_kind(format, job);
    RETURN_IF_FAILED(prefer_damage(status, job));
    if (!job->has_checked_finite && first_not_finite(&job->loaded.matrix) >= 0)
        reading_warn(job, 0, "a value is NaN or infinite; results can be verified only without it");
    return SPB_OK;
}
