/* A sweep ends with a summary of its results file, and the command that makes the full report. */
#ifndef CLI_SWEEP_ENDING_H
#define CLI_SWEEP_ENDING_H

#include "cli/sweep/journal.h"

/* The records are the sweep's result, so a summary that fails does not change the exit code. */
void print_sweep_ending(journal *log, const baseline_choice *choice);

#endif
