#include "cli/sweep/ending.h"

#include "cli/console.h"
#include "report/baseline.h"
#include "report/shell.h"
#include "report/summary.h"

#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

/* A checkout has the script beside its build folder, and an installation has it as a command. */
static void print_report_program(void) {
    char program[PATH_MAX], script[2 * PATH_MAX];
    if (realpath("/proc/self/exe", program)) {
        snprintf(script, sizeof script, "%s/scripts/report.py", dirname(dirname(program)));
        if (access(script, X_OK) == 0) {
            print_shell_word(stdout, script);
            return;
        }
    }
    fputs("spbench-report", stdout);
}

static void print_report_command(const char *path, const baseline_choice *choice,
                                 const phrase *stand_in) {
    fputs("This command writes the full report to report.html:\n  ", stdout);
    print_report_program();
    fputs(path[0] == '-' ? " ./" : " ", stdout);
    print_shell_word(stdout, path);
    if (baseline_is_named(choice) || stand_in->text[0])
        print_shell_option(stdout, "baseline",
                           stand_in->text[0] ? stand_in->text : baseline_name(choice).text);
    /* The report has a name with a size or threads only if it splits its methods by those. */
    phrase splits = {""};
    if (choice->method.size)
        phrase_append(&splits, ",", choice->method.format == SPB_BSR ? "block" : "slice");
    phrase_append(&splits, ",", choice->threads ? "threads" : "");
    print_shell_option(stdout, "split", splits.text[0] ? splits.text : NULL);
    putchar('\n');
}

void print_sweep_ending(journal *log, const baseline_choice *choice) {
    spb_status status;
    spb_error error;
    results_pool pool = {0};
    results file = {0};
    phrase stand_in;
    TRY(journal_read_results(log, &pool, &file, &error));
    TRY(print_summary(stdout, &file, choice, &stand_in, &error));
    if (file.count > 0)
        print_report_command(log->path, choice, &stand_in);
    TRY(flush_output(&error));
done:
    if (status != SPB_OK)
        console_say("the records are complete, but their summary is not: %s", error.message);
    free(file.runs);
    results_pool_free(&pool);
}
