#include "base/error.h"
#include "io/file_format.h"
#include "kernels/common/packing.h"
#include "report/info/info.h"
#include "report/shell.h"

#include <inttypes.h>
#include <string.h>

/* A bare word could be taken for one of spbench's commands, and a leading dash for an option. */
static bool needs_folder(const char *matrix) {
    bool is_word = !matrix[strspn(matrix, "abcdefghijklmnopqrstuvwxyz")];
    return is_word || (matrix[0] == '-' && matrix[1]);
}

/* Choice 0 is the default, which needs no option. */
static void print_choice(FILE *out, const char *name, const char *const *names, int choice) {
    print_shell_option(out, name, choice ? names[choice] : NULL);
}

static void print_command(FILE *out, const char *program, const char *matrix,
                          const load_options *loading) {
    print_shell_word(out, program);
    fputs(needs_folder(matrix) ? " ./" : " ", out);
    print_shell_word(out, matrix);
    if (loading->tile > 1)
        fprintf(out, " --tile=%" PRId64, loading->tile);
    if (loading->seed != 1)
        fprintf(out, " --seed=%" PRId64, loading->seed);
    print_choice(out, "from", from_names, loading->from);
    print_shell_option(out, "variable", loading->variable);
    print_choice(out, "base", base_names, loading->base);
    print_choice(out, "petsc-scalar", scalar_names, loading->scalar);
    print_choice(out, "petsc-storage", storage_names, loading->storage);
    print_shell_option(out, "columns", loading->columns);
    print_choice(out, "first-line", first_line_names, loading->first_line);
    print_choice(out, "reader", mtx_reader_names, loading->reader);
    fputs(loading->undirected ? " --undirected" : "", out);
    fputs(loading->rectangular ? " --rectangular" : "", out);
    fputs(loading->renumber ? " --renumber" : "", out);
}

static void suggest(matrix_info *info, const char *reason, const char *options) {
    info->advice[info->advice_count++] = (suggestion){reason, text_printf("%s", options)};
}

static void suggest_formats(matrix_info *info) {
    block_structure blocks = info->findings.blocks;
    if (blocks.are_aligned)
        suggest(info, "Store one index for each block",
                text_printf("--format=bsr,tuned --block=%" PRId64, blocks.size).text);
    else if (blocks.size > 1)
        suggest(info, "tuned can let rows share their columns, where BSR would pad",
                "--format=csr,tuned");
    else if (info->findings.balance == ROWS_EVEN)
        suggest(info, "Rows of one length suit sliced layouts", "--format=sell,tuned");
    else
        suggest(info, "Rows of many lengths need kernels that share out entries, not rows",
                "--format=csr,coo,tuned --alg=all");
}

/* Returns NULL if packing the values promises no gain. */
static const char *reason_to_pack(const diagnosis *findings) {
    if (findings->csr->nnz <= DICTIONARY_SIZE)
        return NULL;
    if (findings->distinct_values <= DICTIONARY_SIZE)
        return "There are so few distinct values that packed needs at most a byte for each entry";
    for (int type = 0; type < TYPE_COUNT; type++)
        if (type_is_narrower(type, findings->csr->type) && findings->fits[type].rounded == 0)
            return "A narrower type holds the values exactly, so packed can store them in it";
    const symmetry_counts *symmetry = &findings->symmetry;
    int64_t mirrored = symmetry->is_exact_to_rounding ? symmetry->paired : symmetry->matching;
    if (mirrored > findings->csr->nnz / 2 && findings->blocks.size > 1)
        return "The triangles mirror each other, so packed can store about half of the matrix";
    return NULL;
}

/* A type is worth a try if it loses no value outright. `storage_err` then shows the rest. */
static void suggest_types(matrix_info *info) {
    const type_fit *fits = info->findings.fits;
    spb_type wide_type = info->findings.csr->type;
    short_text narrow_types = {""};
    for (int type = 0; type < TYPE_COUNT; type++)
        if (type_is_narrower(type, wide_type) && fits[type].overflowing + fits[type].vanishing == 0)
            narrow_types = text_printf("%s,%s", narrow_types.text, type_names[type]);
    if (narrow_types.text[0])
        suggest(info, "See what a narrower type gains, and what it costs in accuracy",
                text_printf("--format=tuned --type=%s%s", type_names[wide_type], narrow_types.text)
                    .text);
}

spb_status advise(matrix_info *info, const char *program, const load_options *loading,
                  spb_error *error) {
    if (info->findings.csr->nnz == 0)
        return SPB_OK;
    if (rcm_helps(&info->findings))
        suggest(info, "Reordering makes the reads of x local", "--format=tuned --reorder=none,rcm");
    if (reason_to_pack(&info->findings))
        suggest(info, reason_to_pack(&info->findings), "--format=tuned,packed");
    suggest_formats(info);
    suggest_types(info);
    size_t size;
    FILE *out = open_memstream(&info->command, &size);
    if (out)
        print_command(out, program, info->name, loading);
    return out && fclose(out) == 0 ? SPB_OK : FAIL(error, SPB_NO_MEMORY, "no memory for a command");
}
