#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

#include "bench/platform.h"
#include "cli/console.h"
#include "kernels/registry/list.h"
#include "options/options.h"

/* This is the whole program. Tests call it with kernels of their own. */
exit_code cli_main(int argc, char **argv, const kernel_list *kernels);

exit_code command_run(const invocation *call, const kernel_list *kernels);
exit_code command_sweep(const invocation *call, const kernel_list *kernels);
exit_code command_check(const invocation *call, const kernel_list *kernels);
exit_code command_compare(const invocation *call);
spb_status command_info(const invocation *call, spb_error *error);
spb_status command_convert(const invocation *call, spb_error *error);
spb_status command_list(const invocation *call, const kernel_list *kernels, spb_error *error);
spb_status command_list_fields(const invocation *call, const kernel_list *kernels,
                               spb_error *error);
spb_status command_help(const invocation *call, spb_error *error);

/* Makes a crash or exit() name the plug-in at work. Until it is disarmed, exit() gives code 1. */
void exit_guard_arm(void);
void exit_guard_disarm(void);

#endif
