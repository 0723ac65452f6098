#include "base/text.h"
#include "cli/commands.h"
#include "options/usage.h"
#include "report/paragraph.h"

#include <string.h>

enum { COMMAND_COLUMN = 32, OPTION_COLUMN = 23, CODE_COLUMN = 5 };

/* Leaves the cursor at `column`, on a new line if the term is too long. */
static void print_term(const char *term, int column) {
    if ((int)strlen(term) + 2 < column)
        printf("  %-*s", column - 2, term);
    else
        printf("  %s\n%*s", term, column, "");
}

static void print_rows(const char *heading, const usage_row *row, int column) {
    printf("\n%s:\n", heading);
    for (; row->term; row++) {
        print_term(row->term, column);
        print_wrapped(stdout, column, column, "%s", row->meaning);
    }
}

void command_help(void) {
    puts("spbench " USAGE_SUMMARY ".");
    print_rows("Usage", usage_commands, COMMAND_COLUMN);
    puts("\nExample:\n  " USAGE_EXAMPLE);
    print_rows("MATRIX", usage_matrices, COMMAND_COLUMN);
    puts("\nOptions (" USAGE_LISTS "):");
    for (const option_row *option = option_table; option->name; option++) {
        print_term(option_usage(option).text, OPTION_COLUMN);
        print_wrapped(stdout, OPTION_COLUMN, OPTION_COLUMN, "%s%s%s", option->help,
                      option->default_value ? ". Default: " : "",
                      option->default_value ? option->default_value : "");
    }
    print_rows("Exit codes", usage_exit_codes, CODE_COLUMN);
}
