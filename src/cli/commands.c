#include "cli/commands.h"

#include <signal.h>
#include <stdio.h>

static exit_code run_command(const invocation *call, const kernel_list *kernels) {
    spb_status status = SPB_OK;
    spb_error error;
    if (call->help || call->command == COMMAND_HELP)
        status = command_help(call, &error);
    else if (call->version)
        puts("spbench " SPB_VERSION);
    else if (call->command == COMMAND_RUN)
        return command_run(call, kernels);
    else if (call->command == COMMAND_CHECK)
        return command_check(call, kernels);
    else if (call->command == COMMAND_SWEEP)
        return command_sweep(call, kernels);
    else if (call->command == COMMAND_COMPARE)
        return command_compare(call);
    else if (call->command == COMMAND_INFO)
        status = command_info(call, &error);
    else if (call->command == COMMAND_CONVERT)
        status = command_convert(call, &error);
    else if (call->fields.count > 0)
        status = command_list_fields(call, kernels, &error);
    else
        status = command_list(call, kernels, &error);
    return console_report(status == SPB_OK ? flush_output(&error) : status, &error);
}

exit_code cli_main(int argc, char **argv, const kernel_list *kernels) {
    invocation call;
    spb_error error;
    signal(SIGXFSZ, SIG_IGN); /* A write past the size limit then fails, and can be cleaned up. */
    spb_status status = parse_arguments(argc, argv, &call, &error);
    if (status != SPB_OK)
        return console_report(status, &error);
    settings_limit_threads(&call.options);
    exit_guard_arm();
    exit_code code = run_command(&call, kernels);
    exit_guard_disarm();
    return code;
}
