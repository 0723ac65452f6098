/* spbench MATRIX... */
#include "base/error.h"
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
    const settings *wanted;
    record *held;
    int held_count;
    int64_t printed;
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
    if (case_has_run(result) && result->status != CASE_OK)
        to->code = EXIT_WRONG;
    return to->form == OUTPUT_TABLE || to->wanted->wants_fastest ? hold(to, result, error)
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

static spb_status print_held(printer *to, spb_error *error) {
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
    print_table(stdout, to->held, count, to->wanted);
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

/* A bad matrix does not stop the others. Returns false if the output is lost. */
static bool run_matrix(const benchmark *setup, const char *matrix, printer *to) {
    spb_error error, print_error;
    spb_status status = benchmark_matrix(setup, matrix, NULL, &error);
    spb_status printed = print_held(to, &print_error);
    to->code = graver_exit(to->code, console_report(printed, &print_error));
    to->code = graver_exit(to->code, console_report(status, &error));
    return printed == SPB_OK && status != SPB_CANNOT_WRITE;
}

exit_code command_run(const invocation *call, const kernel_list *kernels) {
    spb_status status;
    spb_error error;
    platform machine = {0};
    printer to = {.form = call->output, .wanted = &call->wanted};
    benchmark setup = {.wanted = &call->wanted,
                       .machine = &machine,
                       .watcher = &console,
                       .deliver = deliver,
                       .receiver = &to,
                       .requires_a_case = true};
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
