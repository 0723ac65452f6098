#include "report/info/advice.h"

#include "base/error.h"
#include "base/text.h"
#include "io/file_format.h"
#include "kernels/cuda/spmv/choice/packing.h"
#include "report/shell.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    command_start start;
    advice_list *advice;
    spb_error *error;
} adviser;

/* A bare word could be taken for one of spbench's commands, and a leading dash for an option. */
static bool needs_folder(const char *matrix) {
    bool is_word = !matrix[strspn(matrix, "abcdefghijklmnopqrstuvwxyz")];
    return is_word || (matrix[0] == '-' && matrix[1]);
}

static void print_start(FILE *out, command_start start) {
    const load_options *loading = start.loading;
    print_shell_word(out, start.program);
    fputs(needs_folder(start.matrix) ? " ./" : " ", out);
    print_shell_word(out, start.matrix);
    if (loading->tile > 1)
        fprintf(out, " --tile=%" PRId64, loading->tile);
    if (loading->seed != 1)
        fprintf(out, " --seed=%" PRId64, loading->seed);
    print_shell_option(out, "from", loading->from ? from_names[loading->from] : NULL);
    print_shell_option(out, "variable", loading->variable);
    print_shell_option(out, "base", loading->base ? base_names[loading->base] : NULL);
    print_shell_option(out, "petsc-scalar", loading->scalar ? scalar_names[loading->scalar] : NULL);
    print_shell_option(out, "petsc-storage",
                       loading->storage ? storage_names[loading->storage] : NULL);
    print_shell_option(out, "columns", loading->columns);
    print_shell_option(out, "first-line",
                       loading->first_line ? first_line_names[loading->first_line] : NULL);
    print_shell_option(out, "reader", loading->reader ? mtx_reader_names[loading->reader] : NULL);
    fputs(loading->undirected ? " --undirected" : "", out);
    fputs(loading->rectangular ? " --rectangular" : "", out);
    fputs(loading->renumber ? " --renumber" : "", out);
}

static spb_status add(const adviser *to, const char *why, const char *options) {
    size_t size;
    int at = to->advice->count++;
    to->advice->items[at].why = why;
    FILE *out = open_memstream(&to->advice->items[at].command, &size);
    if (out) {
        print_start(out, to->start);
        fprintf(out, " %s", options);
    }
    return out && fclose(out) == 0 ? SPB_OK
                                   : FAIL(to->error, SPB_NO_MEMORY, "no memory for a command");
}

static spb_status advise_on_format(const adviser *to, const diagnosis *found) {
    if (found->blocks.are_aligned)
        return add(to, "Store one index for each block",
                   text_printf("--format=bsr,tuned --block=%" PRId64, found->blocks.size).text);
    if (found->blocks.size > 1)
        return add(to, "tuned can let rows share their columns, where BSR would pad",
                   "--format=csr,tuned");
    if (found->balance == ROWS_EVEN)
        return add(to, "Rows of one length suit sliced layouts", "--format=sell,tuned");
    return add(to, "Rows of many lengths need kernels that share out entries, not rows",
               "--format=csr,coo,tuned --alg=all");
}

/* NULL if the values promise nothing. */
static const char *reason_to_pack(const diagnosis *found) {
    if (found->csr->nnz <= DICTIONARY_SIZE)
        return NULL;
    if (found->distinct_values <= DICTIONARY_SIZE)
        return "On a GPU, so few distinct values need a byte each at most";
    for (int type = 0; type < TYPE_COUNT; type++)
        if (type_is_narrower(type, found->csr->type) && found->fits[type].rounded == 0)
            return "On a GPU, store the values in a narrower type that holds them exactly";
    if (found->twins.matching > found->csr->nnz / 2 && found->blocks.size > 1)
        return "On a GPU, read only one of each two blocks that mirror each other";
    return NULL;
}

/* A type is worth a try if it loses no value outright. `storage_err` then shows the rest. */
static spb_status advise_on_types(const adviser *to, const diagnosis *found) {
    spb_type wide = found->csr->type;
    short_text options = text_printf("--format=tuned --type=%s", type_names[wide]);
    bool any = false;
    for (int type = 0; type < TYPE_COUNT; type++)
        if (type_is_narrower(type, wide) && found->fits[type].overflowing == 0 &&
            found->fits[type].vanishing == 0) {
            options = text_printf("%s,%s", options.text, type_names[type]);
            any = true;
        }
    return any ? add(to, "See what a narrower type gains, and what it costs in accuracy",
                     options.text)
               : SPB_OK;
}

spb_status advise(const diagnosis *found, command_start start, advice_list *advice,
                  spb_error *error) {
    adviser to = {.start = start, .advice = advice, .error = error};
    *advice = (advice_list){0};
    if (found->csr->nnz == 0)
        return SPB_OK;
    if (rcm_helps(found))
        RETURN_IF_FAILED(
            add(&to, "Reordering makes the reads of x local", "--format=tuned --reorder=none,rcm"));
    if (reason_to_pack(found))
        RETURN_IF_FAILED(add(&to, reason_to_pack(found), "--format=tuned,packed"));
    RETURN_IF_FAILED(advise_on_format(&to, found));
    return advise_on_types(&to, found);
}

void advice_free(advice_list *advice) {
    for (int i = 0; i < advice->count; i++)
        free(advice->items[i].command);
    advice->count = 0;
}
