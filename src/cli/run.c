/* spbench MATRIX... */
#include "base/error.h"
#include "bench/benchmark.h"
#include "cli/commands.h"
#include "io/growing.h"
#include "record/fields.h"
#include "report/group.h"
#include "report/markdown.h"
#include "report/table.h"

#include <stdlib.h>

typedef struct {
    const invocation *call;
    GROWING(record) held;  /* A table or --format=fastest needs all of a matrix's records. */
    spb_error first_error; /* Markdown holds this and every record, as its verdict comes first. */
    int64_t printed_count;
    table_key key;
    exit_code code;
} record_printer;

static spb_status print_record(record_printer *printer, const record *result, spb_error *error) {
    bool is_csv = printer->call->output == OUTPUT_CSV;
    console_clear_progress();
    if (printer->printed_count++ == 0 && is_csv)
        print_csv_header(stdout);
    RETURN_IF_FAILED(is_csv ? print_csv(stdout, result, error) : print_json(stdout, result, error));
    return flush_output(error);
}

static spb_status print_or_hold(void *receiver, const record *result, spb_error *error) {
    record_printer *printer = receiver;
    if (case_has_run(result) && result->status != CASE_OK)
        printer->code = EXIT_WRONG;
    bool is_data = printer->call->output == OUTPUT_CSV || printer->call->output == OUTPUT_JSON;
    if (is_data && !printer->call->options.wants_fastest)
        return print_record(printer, result, error);
    RETURN_IF_FAILED(MAKE_ROOM(&printer->held, 1, error));
    printer->held.items[printer->held.count++] = *result;
    return SPB_OK;
}

static spb_status print_held(record_printer *printer, spb_error *error) {
    const record *records = printer->held.items;
    int count = (int)printer->held.count;
    if (printer->call->output == OUTPUT_MARKDOWN)
        return SPB_OK;
    printer->held.count = 0;
    if (count > 0 && printer->call->output == OUTPUT_TABLE) {
        console_clear_progress();
        if (printer->printed_count > 0)
            putchar('\n');
        printer->printed_count += count;
        print_table(stdout, records, count, &printer->call->options, &printer->key);
        return flush_output(error);
    }
    /* Unverified cases stay beside the fastest, as they explain the exit code or a missing rival.
     */
    for (int i = 0; i < count; i++)
        if (records[i].status != CASE_OK ||
            group_of(records, records + count, &records[i]).fastest == &records[i])
            RETURN_IF_FAILED(print_record(printer, &records[i], error));
    return SPB_OK;
}

/* A bad matrix does not stop the others. This returns false only if the output is lost. */
static bool run_matrix(const benchmark *setup, const char *matrix, record_printer *printer) {
    spb_error error, print_error;
    spb_status status = benchmark_matrix(setup, matrix, NULL, &error);
    if (status != SPB_OK && !printer->first_error.message[0])
        printer->first_error = error;
    spb_status print_status = print_held(printer, &print_error);
    printer->code = graver_exit(printer->code, console_report(print_status, &print_error));
    printer->code = graver_exit(printer->code, console_report(status, &error));
    return print_status == SPB_OK && status != SPB_CANNOT_WRITE;
}

exit_code command_run(const invocation *call, const kernel_list *kernels) {
    spb_status status;
    spb_error error;
    platform machine = {0};
    record_printer printer = {.call = call};
    benchmark setup = {.options = &call->options,
                       .machine = &machine,
                       .watcher = &console,
                       .deliver = print_or_hold,
                       .receiver = &printer,
                       .requires_a_case = true};
    if (call->operand_count == 0)
        TRY(FAIL(&error, SPB_BAD_INPUT, "no matrix given; see spbench --help"));
    if (call->options.save_y && call->operand_count > 1)
        TRY(FAIL(&error, SPB_BAD_INPUT, "--save-y takes one matrix only"));
    TRY(platform_open(&machine, &call->options, kernels, &error));
    platform_explain_absences(&machine, &console_notes);
    for (int i = 0; i < call->operand_count; i++)
        if (!run_matrix(&setup, call->operands[i], &printer))
            break;
    if (call->output == OUTPUT_MARKDOWN) {
        const char *failure = printer.first_error.message;
        TRY(print_run_markdown(stdout, printer.held.items, (int)printer.held.count,
                               failure[0] ? failure : NULL, &error));
        TRY(flush_output(&error));
    }
done:
    platform_close(&machine);
    free(printer.held.items);
    return graver_exit(printer.code, console_report(status, &error));
}
