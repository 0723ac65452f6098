/* Reads Matrix Market. Symmetry is expanded, and duplicates keep the order of the file. */
#include "io/file_format.h"
#include "io/mtx/mtx.h"

static const char *const oddity_warnings[ODDITIES] = {
    [ODDITY_NOT_FINITE] = "a value is NaN or infinite; results can be verified only without it",
    [ODDITY_NOT_INTEGER] = "a value in an 'integer' file has a fraction; it is read as it stands",
};

static bool has_banner(span head) {
    while (span_length(head) > 0) {
        span line = span_take_line(&head);
        if (is_banner(line))
            return true;
        if (fields_of_data(line).count > 0)
            break;
    }
    return false;
}

static spb_status read_mtx(reading *job) {
    spb_status status = SPB_OK;
    line_reader lines = {.source = job->bytes};
    header file = {0};
    collector entries = {0};
    bool uses_mmio = job->options->reader == READER_MMIO;
    job->loaded.reader = mtx_reader_names[job->options->reader];
    job->has_checked_finite = true;
    TRY(header_read(&lines, &file, &job->why));
    TRY(collector_open(&entries, &file, lines_bytes_left(&lines), &job->why));
    TRY(uses_mmio ? read_entries_mmio(&lines, &entries, &job->why)
                  : read_entries_fast(&lines, &entries, job));
    TRY(collector_finish(&entries, &job->loaded.matrix, &job->why));
    for (int i = 0; i < ODDITIES; i++)
        if (entries.oddity_line[i])
            reading_warn(job, entries.oddity_line[i], "%s", oddity_warnings[i]);
done:
    collector_close(&entries);
    return status;
}

const file_format mtx_format = {
    .name = "mtx",
    .title = "Matrix Market",
    .endings = (const char *const[]){".mtx", ".mm", NULL},
    .heeds = HEEDS_READER,
    .has_signature = has_banner,
    .read = read_mtx,
    .write = mtx_write_csr,
};
