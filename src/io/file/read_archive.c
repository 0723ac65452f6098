/*
 * An archive may be a pipe, so it is read once. Each member that is a better candidate than all
 * before it is read on the spot, and replaces them. Two best candidates are a refusal.
 */
#include "io/file/file.h"

#include "io/file_format.h"
#include "io/file_name.h"
#include "io/stream/archive.h"
#include "matrix/matrix.h"

#include <stdio.h>

typedef enum {
    RANK_NONE,
    RANK_ANY_FILE,  /* Without --from, it is read only to say what is wrong with it. */
    RANK_ANY_TEXT,  /* Under --from, it ends in .txt or the like. */
    RANK_SIDE_FILE, /* It is named like Name/Name_b.mtx. */
    RANK_MATRIX,    /* It has a matrix's signature or ending. */
    RANK_NAMED,     /* It is named like Name/Name.rb, or like a loose Name.rb in Name.tar. */
    RANK_NAMED_MTX  /* It is so named and in Matrix Market, which outranks other formats. */
} member_rank;

enum { LONGEST_MEMBER_NAME = 256 };

typedef struct {
    member_rank rank;
    char name[LONGEST_MEMBER_NAME];
    char rival[LONGEST_MEMBER_NAME]; /* This names a second member of the same rank, or is "". */
    spb_status status;
    reading attempt;
} candidate;

static bool is_named_as_in_collection(const file_name *name, const char *archive_path) {
    bool is_loose = span_length(name->folder) == 0 || span_is(name->folder, ".");
    return is_loose ? spans_equal(name->stem, file_name_of(archive_path).stem)
                    : name_matches_folder(name);
}

static member_rank rank_of(const file_name *name, span head, const char *archive_path,
                           const load_options *options) {
    const file_format *requested_format = format_of_options(options);
    const file_format *by_ending = format_of_ending(name->ending);
    const file_format *by_signature = format_of_signature(head);
    bool is_matrix = requested_format
                         ? by_ending == requested_format || by_signature == requested_format
                         : by_ending || by_signature;
    if (!is_matrix && name_is_documentation(name))
        return RANK_NONE;
    if (!is_matrix)
        return requested_format && name_is_any_text(name) ? RANK_ANY_TEXT : RANK_ANY_FILE;
    if (!is_named_as_in_collection(name, archive_path))
        return name_extends_folder(name) ? RANK_SIDE_FILE : RANK_MATRIX;
    bool is_plain_mtx = span_is(name->ending, ".mtx") && span_length(name->compressor) == 0;
    return is_plain_mtx ? RANK_NAMED_MTX : RANK_NAMED;
}

static void consider_member(archive_reader *archive, const char *member, const char *archive_path,
                            const reading *job, candidate *best) {
    file_name name = file_name_of(member);
    if (name_is_hidden(&name))
        return;
    reading attempt = {.options = job->options, .watcher = job->watcher, .name = job->name};
    spb_status status = archive_open_file(archive, &attempt.bytes, &attempt.why.error);
    if (status == SPB_OK)
        status = source_decompress(&attempt.bytes, &attempt.why.error);
    span head = status == SPB_OK ? source_head(attempt.bytes) : span_of("");
    member_rank rank = rank_of(&name, head, archive_path, job->options);
    if (rank == best->rank && !best->rival[0])
        snprintf(best->rival, sizeof best->rival, "%s", member);
    if (rank > best->rank) {
        matrix_free(&best->attempt.loaded.matrix);
        *best = (candidate){.rank = rank,
                            .status = status == SPB_OK ? read_source(member, &attempt) : status};
        best->attempt = attempt;
        snprintf(best->name, sizeof best->name, "%s", member);
    }
    source_close(attempt.bytes);
}

static spb_status refuse_choice(const candidate *best, reading *job) {
    if (best->rank == RANK_NONE && *source_head(job->bytes).start == '\0')
        return REFUSE(&job->why, 0, "starts with NUL bytes: a damaged file, or an empty archive");
    if (best->rank == RANK_NONE)
        return REFUSE(&job->why, 0, "the archive holds no matrix");
    if (best->rank == RANK_ANY_FILE)
        return REFUSE(&job->why, 0,
                      "the archive holds no file with a matrix's signature or ending, only such as "
                      "%s and %s: give the format with --from, or unpack it and name the matrix",
                      best->name, best->rival);
    return REFUSE(&job->why, 0,
                  "the archive holds %s and a second matrix, %s: unpack it and name one",
                  best->name, best->rival);
}

spb_status read_archive(const char *path, reading *job) {
    spb_status status;
    archive_reader *archive = NULL;
    candidate best = {.rank = RANK_NONE};
    TRY(archive_open(job->bytes, &archive, &job->why.error));
    for (const char *member;;) {
        TRY(archive_next_file(archive, &member, &job->why.error));
        if (!member)
            break;
        consider_member(archive, member, path, job, &best);
        if (best.rank >= RANK_NAMED && best.status == SPB_NO_MEMORY)
            break; /* The rest of an archive that large would take minutes. */
    }
    if (best.rank == RANK_NONE || best.rival[0])
        TRY(refuse_choice(&best, job));
    status = best.status;
    if (status != SPB_OK && best.rank < RANK_NAMED)
        error_prefix(&best.attempt.why.error, "in %s", best.name);
    best.attempt.bytes = job->bytes;
    *job = best.attempt;
    best.attempt.loaded.matrix = (spb_matrix){0};
done:
    matrix_free(&best.attempt.loaded.matrix);
    archive_close(archive);
    return status;
}
