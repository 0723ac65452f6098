/* spbench help [COMMAND], and --help */
#include "base/error.h"
#include "cli/commands.h"
#include "options/usage.h"
#include "report/paragraph.h"

#include <string.h>

enum { FORM_COLUMN = 42, MATRIX_COLUMN = 30, OPTION_COLUMN = 24, CODE_COLUMN = 5 };

/* Leaves the cursor at `column`, on a new line if the term is too long. */
static void print_term(const char *term, int column) {
    if ((int)strlen(term) + 3 < column)
        printf("  %-*s", column - 2, term);
    else
        printf("  %s\n%*s", term, column, "");
}

static void print_rows(const char *heading, const usage_row *row, int column) {
    printf("\n%s:\n", heading);
    for (; row->term; row++) {
        print_term(row->term, column);
        print_wrapped(stdout, column, column, "%s.", row->meaning);
    }
}

static void print_overview(void) {
    puts("spbench " USAGE_SUMMARY ".\n\nUsage:");
    for (int command = 0; command_names[command]; command++) {
        print_term(usage_commands[command].forms[0], FORM_COLUMN);
        puts(usage_commands[command].brief);
    }
    printf("\nExample:\n  %s\n\n", usage_commands[COMMAND_RUN].example);
    puts("A MATRIX is a file, ss:Group/Name of the SuiteSparse collection, or a generated one such "
         "as\n"
         "gen:grid,n=50x50x50.\n\nThe commonest options of a run:");
    for (const option_row *option = option_table; option->name; option++)
        if (option->brief) {
            print_term(option_usage(option).text, OPTION_COLUMN);
            puts(option->brief);
        }
    puts(USAGE_LISTS "\n\n"
                     "'spbench help run' has every option of a run with its default, every kind of "
                     "MATRIX, and the\n"
                     "exit codes.");
}

static void print_options(command_kind command) {
    const char *heading = NULL;
    for (const option_row *option = option_table; option->name; option++) {
        heading = option->heading ? option->heading : heading;
        if (!(option->commands & SPB_BIT(command)))
            continue;
        if (heading)
            printf("\n%s:\n", heading);
        heading = NULL;
        print_term(option_usage(option).text, OPTION_COLUMN);
        print_wrapped(stdout, OPTION_COLUMN, OPTION_COLUMN, "%s%s%s.", option->help,
                      option->default_value ? ". Default: " : "",
                      option->default_value ? option->default_value : "");
    }
}

static void print_command(command_kind command) {
    const command_usage *usage = &usage_commands[command];
    for (const char *const *form = usage->forms; *form; form++)
        printf("%-7s%s\n", form == usage->forms ? "Usage:" : "", *form);
    putchar('\n');
    print_wrapped(stdout, 0, 0, "%s%s", usage->description,
                  command == COMMAND_RUN ? " " USAGE_LISTS : "");
    printf("\nExample:\n  %s\n", usage->example);
    if (usage->takes_matrix)
        print_rows("MATRIX", usage_matrices, MATRIX_COLUMN);
    print_options(command);
    print_rows("Exit codes", usage_exit_codes, CODE_COLUMN);
}

spb_status command_help(const invocation *call, spb_error *error) {
    int command = call->command;
    if (command == COMMAND_HELP && call->operand_count > 1)
        return FAIL(error, SPB_BAD_INPUT, "usage: spbench help [COMMAND]");
    if (command == COMMAND_HELP && call->operand_count == 1)
        RETURN_IF_FAILED(text_to_choice(call->operands[0], command_names, &command, error));
    if (call->operand_count == 0 && (command == COMMAND_RUN || command == COMMAND_HELP))
        print_overview();
    else
        print_command(command);
    return SPB_OK;
}
