/* Writes the manual page, or the tables of bash's completion, from the option table. */
#include "kernels/registry/list.h"
#include "options/options.h"
#include "options/usage.h"
#include "options/values.h"

#include <stdio.h>
#include <string.h>

static void print_roff(const char *text) {
    for (; *text; text++)
        if (*text == '-' || *text == '\'' || *text == '~')
            fputs(*text == '-' ? "\\-" : *text == '~' ? "\\(ti" : "\\(aq", stdout);
        else
            putchar(*text);
}

static void print_term(const char *macro, const char *term) {
    printf("%s\n\\fB", macro);
    print_roff(term);
    fputs("\\fR\n", stdout);
}

static void print_item(const char *term, const char *meaning, const char *default_value) {
    print_term(".TP", term);
    print_roff(meaning);
    if (default_value) {
        fputs(". Default: ", stdout);
        print_roff(default_value);
    }
    puts(".");
}

static void print_section(const char *heading, const usage_row *row) {
    printf(".SH %s\n", heading);
    for (; row->term; row++)
        print_item(row->term, row->meaning, NULL);
}

static void print_commands(void) {
    puts(".SH SYNOPSIS");
    for (int command = 0; command_names[command]; command++) {
        const command_usage *usage = &usage_commands[command];
        for (const char *const *form = usage->forms; *form; form++)
            print_term(form == usage->forms ? ".TP" : ".TQ", *form);
        print_roff(usage->description);
        putchar('\n');
    }
}

static void print_option(const option_row *option) {
    if (option->heading)
        printf(".SS %s\n", option->heading);
    print_item(option_usage(option).text, option->help, option->default_value);
    const char *separator = "Commands: ";
    for (int command = 0; command_names[command]; command++)
        if (option->commands & SPB_BIT(command)) {
            printf("%s%s", separator, command_names[command]);
            separator = ", ";
        }
    puts(".");
}

static void print_manual(void) {
    puts(".TH SPBENCH 1 \"\" \"spbench " SPB_VERSION "\"\n.SH NAME\nspbench \\- " USAGE_SUMMARY);
    print_commands();
    print_section("MATRIX", usage_matrices);
    puts(".SH OPTIONS\n" USAGE_LISTS);
    for (const option_row *option = option_table; option->name; option++)
        print_option(option);
    print_section("EXIT STATUS", usage_exit_codes);
    puts(".SH EXAMPLES\n.nf");
    for (int command = 0; command_names[command]; command++) {
        print_roff(usage_commands[command].example);
        putchar('\n');
    }
    print_roff(".fi\n.SH SEE ALSO\n"
               "The --help of spbench-sweep, spbench-fetch, spbench-regress and spbench-report,\n"
               "and the full manual, in share/spbench/README.md under the same prefix.\n");
}

static void print_words(const char *const *words) {
    for (; words && *words; words++)
        printf(" %s", *words);
}

static bool takes_file(const option_row *option) {
    return strlen(option->placeholder) > 1 &&
           strstr("[NAME=]FILE PATH MATRIX VECTOR", option->placeholder);
}

static void print_values(const option_row *option) {
    printf("    [%s]='", option->name);
    print_words(option->choices);
    for (int i = 0; strcmp(option->name, "backend") == 0 && builtin_backends[i].name; i++)
        printf(" %s", builtin_backends[i].name);
    if (option->parse == parse_formats)
        fputs(" all", stdout);
    if (strcmp(option->name, "alg") == 0)
        fputs(" default all", stdout);
    if (strcmp(option->placeholder, "VECTOR") == 0)
        fputs(" random ones zeros ", stdout);
    puts(takes_file(option) ? "FILE'" : "'");
}

static void print_completion(void) {
    puts("declare -gA _spbench_options=(");
    for (int command = 0; command_names[command]; command++) {
        printf("    [%s]='", command_names[command]);
        for (const option_row *option = option_table; option->name; option++)
            if (option->commands & SPB_BIT(command))
                printf(" --%s%s", option->name, option->placeholder ? "=" : "");
        puts("'");
    }
    puts(")\ndeclare -gA _spbench_values=(");
    for (const option_row *option = option_table; option->name; option++)
        if (option->placeholder)
            print_values(option);
    fputs(")\n_spbench_commands='", stdout);
    print_words(command_names + 1);
    puts("'");
}

int main(int argc, char **argv) {
    if (argc != 2 || (strcmp(argv[1], "man") != 0 && strcmp(argv[1], "bash") != 0)) {
        fputs("usage: describe man|bash\n", stderr);
        return 2;
    }
    if (argv[1][0] == 'm')
        print_manual();
    else
        print_completion();
    return fflush(stdout) != 0 || ferror(stdout);
}
