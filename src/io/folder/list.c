#include "base/error.h"
#include "io/folder/folder.h"

#include <errno.h>
#include <fts.h>

static int by_name(const FTSENT **a, const FTSENT **b) {
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

spb_status folder_each_matrix(const char *folder, const load_options *options,
                              const observer *notes, path_visitor *visit, void *context,
                              spb_error *error) {
    spb_status status = SPB_OK;
    bool has_candidate = false;
    FTS *tree = fts_open((char *[]){(char *)folder, NULL}, FTS_LOGICAL, by_name);
    if (!tree)
        return FAIL(error, SPB_BAD_INPUT, "%s: %s", folder, strerror(errno));
    for (FTSENT *entry; (entry = fts_read(tree));) {
        int kind = entry->fts_info;
        const char *path = entry->fts_path;
        if (entry->fts_level > 0 && entry->fts_name[0] == '.') {
            fts_set(tree, entry, FTS_SKIP);
        } else if (kind == FTS_DNR || kind == FTS_ERR || kind == FTS_NS) {
            if (entry->fts_level == 0)
                TRY(FAIL(error, SPB_BAD_INPUT, "%s: %s", path, strerror(entry->fts_errno)));
            observer_warn(notes, "%s: left out: %s", path, strerror(entry->fts_errno));
        } else if ((kind == FTS_F || kind == FTS_SLNONE) && has_matrix_name(path, options)) {
            const char *reason = reason_to_leave_out(path, options);
            has_candidate = true;
            if (reason)
                observer_warn(notes, "%s: left out: %s", path, reason);
            else
                TRY(visit(context, path, error));
        }
    }
    if (!has_candidate)
        TRY(FAIL(error, SPB_BAD_INPUT,
                 "%s: it holds no file with the ending of a matrix or an archive%s", folder,
                 format_of_options(options) ? ""
                                            : "; .txt and .csv files count only under --from"));
done:
    fts_close(tree);
    return status;
}
