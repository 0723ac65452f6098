/* spbench MATRIX... */
#include "base/error.h"
#include "base/machine.h"
#include "bench/benchmark.h"
#include "cli/commands.h"
#include "record/fields.h"
#include "report/group.h"
#include "report/table.h"

#include <stdlib.h>

/* CSV and JSON go out as they come. A table, or --format=fastest, needs all of a matrix's records.
 */
typedef struct {
    output_kind form;
    bool keeps_fastest;
    record *held;
    int held_count;
    int64_t printed, ran;
    exit_code code;
} printer;

static spb_status hold(printer *to, const record *result, spb_error *error) {
    record *grown = realloc(to->held, (to->held_count + 1) * sizeof *grown);
    if (!grown)
        return FAIL(error, SPB_NO_MEMORY, "no memory for the records");
    to->held = grown;
    to->held[to->held_count++] = *result;
    return SPB_OK;
}

static spb_status print_record(printer *to, const record *result, spb_error *error) {
    console_clear_progress();
    if (to->printed++ == 0 && to->form == OUTPUT_CSV)
        print_csv_header(stdout);
    RETURN_IF_FAILED(to->form == OUTPUT_CSV ? print_csv(stdout, result, error)
                                            : print_json(stdout, result, error));
    return flush_output(error);
}

static spb_status deliver(void *receiver, const record *result, spb_error *error) {
    printer *to = receiver;
    bool ran = result->status != CASE_UNSUPPORTED && result->status != CASE_NO_MEMORY;
    to->ran += ran;
    if (ran && result->status != CASE_OK)
        to->code = EXIT_WRONG;
    return to->form == OUTPUT_TABLE || to->keeps_fastest ? hold(to, result, error)
                                                         : print_record(to, result, error);
}

/* The cases that were not verified stay, since they explain the exit code or a missing rival. */
static spb_status print_fastest(printer *to, int count, spb_error *error) {
    const record *end = to->held + count;
    for (const record *result = to->held; result < end; result++)
        if (result->status != CASE_OK || group_of(to->held, end, result).fastest == result)
            RETURN_IF_FAILED(print_record(to, result, error));
    return SPB_OK;
}

static spb_status print_held(printer *to, const benchmark *setup, spb_error *error) {
    int count = to->held_count;
    if (count == 0)
        return SPB_OK;
    to->held_count = 0;
    if (to->form != OUTPUT_TABLE)
        return print_fastest(to, count, error);
    console_clear_progress();
    if (to->printed > 0)
        putchar('\n');
    to->printed += count;
    cache_sizes caches = {.cpu = machine_cache_bytes(), .gpu = setup->machine->gpu.cache_bytes};
    print_table(stdout, to->held, count, caches, setup->wanted);
    return flush_output(error);
}

static spb_status check_usage(const invocation *call, spb_error *error) {
    const char *save_y = call->wanted.save_y;
    if (call->operand_count == 0)
        return FAIL(error, SPB_BAD_INPUT, "no matrix given; see spbench --help");
    if (save_y && call->operand_count > 1)
        return FAIL(error, SPB_BAD_INPUT, "--save-y takes one matrix only");
    return SPB_OK;
}

static spb_status nothing_ran(const settings *wanted, const char *matrix, spb_error *error) {
    bool is_native = wanted->trans != SPB_N && wanted->transpose == TRANSPOSE_NATIVE;
    return FAIL(error, SPB_UNAVAILABLE, "%s: none of the cases asked for could run%s", matrix,
                is_native ? "; --transpose=native needs cuSPARSE, or --format=csc on the CPU" : "");
}

/* A bad matrix does not stop the others. Returns false if the output is lost. */
static bool run_matrix(const benchmark *setup, const char *matrix, printer *to) {
    spb_error error, print_error;
    int64_t ran_before = to->ran;
    spb_status status = benchmark_matrix(setup, matrix, NULL, &error);
    if (status == SPB_OK && to->ran == ran_before)
        status = nothing_ran(setup->wanted, matrix, &error);
    spb_status printed = print_held(to, setup, &print_error);
    to->code = graver_exit(to->code, console_report(printed, &print_error));
    to->code = graver_exit(to->code, console_report(status, &error));
    return printed == SPB_OK && status != SPB_CANNOT_WRITE;
}

exit_code command_run(const invocation *call, const kernel_list *kernels) {
    spb_status status;
    spb_error error;
    platform machine = {0};
    printer to = {.form = call->output, .keeps_fastest = call->wanted.wants_fastest};
    benchmark setup = {.wanted = &call->wanted,
                       .machine = &machine,
                       .watcher = &console,
                       .deliver = deliver,
                       .receiver = &to};
    TRY(check_usage(call, &error));
    TRY(platform_open(&machine, &call->wanted, kernels, &error));
    platform_explain_absences(&machine, &console_notes);
    for (int i = 0; i < call->operand_count; i++)
        if (!run_matrix(&setup, call->operands[i], &to))
            break;
done:
    platform_close(&machine);
    free(to.held);
    return graver_exit(to.code, console_report(status, &error));
}
