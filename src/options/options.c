#include "options/options.h"

#include "base/error.h"

#include <math.h>
#include <string.h>

const char *const command_names[] = {
    [COMMAND_RUN] = "run",     [COMMAND_INFO] = "info",       [COMMAND_CONVERT] = "convert",
    [COMMAND_SWEEP] = "sweep", [COMMAND_COMPARE] = "compare", [COMMAND_CHECK] = "check",
    [COMMAND_LIST] = "list",   [COMMAND_HELP] = "help",       NULL};

short_text option_usage(const option_row *option) {
    return option->placeholder ? text_printf("--%s=%s", option->name, option->placeholder)
                               : text_printf("--%s", option->name);
}

static spb_status apply(const option_row *option, const char *value, invocation *request,
                        spb_error *error) {
    spb_status status = option->parse(option, value, (char *)request + option->offset, error);
    if (status != SPB_OK)
        error_prefix(error, "--%s", option->name);
    return status;
}

static spb_status find_option(const char *argument, const option_row **match, spb_error *error) {
    if (strcmp(argument, "-h") == 0)
        argument = "--help";
    int length = (int)strcspn(argument, "=");
    const char *name = argument + strspn(argument, "-"), *similar = NULL;
    size_t name_length = strcspn(name, "=");
    for (const option_row *option = option_table; option->name; option++) {
        if (name_length == 0 || strncmp(option->name, name, name_length) != 0)
            continue;
        *match = option;
        if (name == argument + 2 && option->name[name_length] == '\0')
            return SPB_OK;
        similar = option->name;
    }
    if (similar)
        return FAIL(error, SPB_BAD_INPUT, "unknown option '%.*s'; did you mean --%s?", length,
                    argument, similar);
    return FAIL(error, SPB_BAD_INPUT, "unknown option '%.*s'; see spbench --help", length,
                argument);
}

/* Takes the option at argv[*at], and its value. */
static spb_status take_option(const char *const *argv, int *at, invocation *request,
                              const option_row **match, spb_error *error) {
    RETURN_IF_FAILED(find_option(argv[*at], match, error));
    const option_row *option = *match;
    const char *equals = strchr(argv[*at], '=');
    if (!option->placeholder)
        return equals ? FAIL(error, SPB_BAD_INPUT, "--%s takes no value", option->name)
                      : apply(option, NULL, request, error);
    const char *value = equals ? equals + 1 : argv[++*at];
    if (!value || !value[0] || (!equals && strncmp(value, "--", 2) == 0))
        return FAIL(error, SPB_BAD_INPUT, "--%s needs a value: --%s=%s", option->name, option->name,
                    option->placeholder);
    return apply(option, value, request, error);
}

static void take_command_or_operand(char *argument, bool may_be_command, invocation *request) {
    for (int i = COMMAND_RUN + 1; may_be_command && command_names[i]; i++)
        if (strcmp(argument, command_names[i]) == 0) {
            request->command = i;
            return;
        }
    request->operands[request->operand_count++] = argument;
}

static spb_status apply_defaults(invocation *request, spb_error *error) {
    *request = (invocation){.options.warmup = WARMUP_AUTO, .compare.mean = INFINITY};
    for (const option_row *option = option_table; option->name; option++)
        if (option->default_value)
            RETURN_IF_FAILED(apply(option, option->default_value, request, error));
    return SPB_OK;
}

spb_status parse_options(const char *const *words, command_kind call, invocation *request,
                         spb_error *error) {
    static const char *const purposes[] = {[CALL_READ] = "reading a matrix",
                                           [CALL_WRAP] = "wrapping arrays",
                                           [CALL_PREPARE] = "a plan",
                                           [CALL_SPGEMM] = "a product of sparse matrices",
                                           [CALL_SPSV] = "a triangular solve",
                                           [CALL_GAUSS_SEIDEL] = "a Gauss-Seidel sweep",
                                           [CALL_RUN] = "a run through the library",
                                           [CALL_RUN_ON_ARRAYS] = "arrays"};
    RETURN_IF_FAILED(apply_defaults(request, error));
    if (call == CALL_SPSV || call == CALL_GAUSS_SEIDEL)
        request->options.op = op_that_takes(OP_TAKES_TRIANGLE);
    for (int at = 0; words && words[at]; at++) {
        const option_row *option;
        RETURN_IF_FAILED(take_option(words, &at, request, &option, error));
        if (!(option->commands & SPB_BIT(call)))
            return FAIL(error, SPB_BAD_INPUT, "--%s does not apply to %s", option->name,
                        purposes[call]);
    }
    return settings_complete(&request->options, error);
}

spb_status parse_arguments(int argc, char **argv, invocation *request, spb_error *error) {
    RETURN_IF_FAILED(apply_defaults(request, error));
    request->operands = argv + 1;
    const option_row *inapplicable_options[COMMAND_HELP + 1] = {0};
    bool options_ended = false;
    for (int at = 1; at < argc; at++) {
        if (options_ended || argv[at][0] != '-' || argv[at][1] == '\0') {
            bool is_first = request->operand_count == 0 && request->command == COMMAND_RUN;
            take_command_or_operand(argv[at], is_first && !options_ended, request);
            request->trailing_count += options_ended;
        } else if (strcmp(argv[at], "--") == 0) {
            options_ended = true;
        } else {
            const option_row *option;
            RETURN_IF_FAILED(take_option((const char *const *)argv, &at, request, &option, error));
            for (int i = 0; command_names[i]; i++)
                if (!(option->commands & SPB_BIT(i)))
                    inapplicable_options[i] = option;
        }
    }
    if (inapplicable_options[request->command])
        return FAIL(error, SPB_BAD_INPUT, "--%s does not apply to 'spbench %s'%s",
                    inapplicable_options[request->command]->name,
                    request->command == COMMAND_RUN ? "MATRIX" : command_names[request->command],
                    request->command == COMMAND_SWEEP ? "; the benchmark's options follow --" : "");
    if (request->output == OUTPUT_JUNIT && request->command == COMMAND_RUN)
        return FAIL(error, SPB_BAD_INPUT, "--output: only compare and check write junit");
    return settings_complete(&request->options, error);
}
