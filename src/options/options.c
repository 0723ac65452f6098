#include "options/options.h"

#include "base/error.h"

#include <math.h>
#include <string.h>

const char *const command_names[] = {[COMMAND_RUN] = "",
                                     [COMMAND_INFO] = "info",
                                     [COMMAND_CONVERT] = "convert",
                                     [COMMAND_SWEEP] = "sweep",
                                     [COMMAND_COMPARE] = "compare",
                                     [COMMAND_CHECK] = "check",
                                     [COMMAND_LIST] = "list",
                                     NULL};

short_text option_usage(const option_row *option) {
    return option->placeholder ? text_printf("--%s=%s", option->name, option->placeholder)
                               : text_printf("--%s", option->name);
}

static spb_status apply(const option_row *option, const char *value, invocation *parsed,
                        spb_error *error) {
    spb_status status = option->parse(option, value, (char *)parsed + option->offset, error);
    if (status != SPB_OK)
        error_prefix(error, "--%s", option->name);
    return status;
}

static spb_status find_option(const char *argument, const option_row **found, spb_error *error) {
    if (strcmp(argument, "-h") == 0)
        argument = "--help";
    int length = (int)strcspn(argument, "=");
    const char *name = argument + strspn(argument, "-"), *similar = NULL;
    size_t name_length = strcspn(name, "=");
    for (const option_row *option = option_table; option->name; option++) {
        if (name_length == 0 || strncmp(option->name, name, name_length) != 0)
            continue;
        *found = option;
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
static spb_status take_option(const char *const *argv, int *at, invocation *parsed,
                              const option_row **taken, spb_error *error) {
    RETURN_IF_FAILED(find_option(argv[*at], taken, error));
    const option_row *option = *taken;
    const char *equals = strchr(argv[*at], '=');
    if (!option->placeholder)
        return equals ? FAIL(error, SPB_BAD_INPUT, "--%s takes no value", option->name)
                      : apply(option, NULL, parsed, error);
    const char *value = equals ? equals + 1 : argv[++*at];
    if (!value || !value[0] || (!equals && strncmp(value, "--", 2) == 0))
        return FAIL(error, SPB_BAD_INPUT, "--%s needs a value: --%s=%s", option->name, option->name,
                    option->placeholder);
    return apply(option, value, parsed, error);
}

static void take_operand(char *argument, bool may_be_command, invocation *parsed) {
    for (int i = COMMAND_RUN + 1; may_be_command && command_names[i]; i++)
        if (strcmp(argument, command_names[i]) == 0) {
            parsed->command = i;
            return;
        }
    parsed->operands[parsed->operand_count++] = argument;
}

static spb_status apply_presets(invocation *parsed, spb_error *error) {
    *parsed = (invocation){.wanted.warmup = WARMUP_AUTO, .compare.mean = INFINITY};
    for (const option_row *option = option_table; option->name; option++)
        if (option->preset)
            RETURN_IF_FAILED(apply(option, option->preset, parsed, error));
    return SPB_OK;
}

spb_status parse_options(const char *const *words, command_kind call, invocation *parsed,
                         spb_error *error) {
    static const char *const purposes[] = {[CALL_READ] = "reading a matrix",
                                           [CALL_WRAP] = "wrapping arrays",
                                           [CALL_PREPARE] = "a plan",
                                           [CALL_RUN] = "a run through the library"};
    RETURN_IF_FAILED(apply_presets(parsed, error));
    for (int at = 0; words && words[at]; at++) {
        const option_row *option;
        RETURN_IF_FAILED(take_option(words, &at, parsed, &option, error));
        if (!(option->commands & SPB_BIT(call)))
            return FAIL(error, SPB_BAD_INPUT, "--%s does not apply to %s", option->name,
                        purposes[call]);
    }
    return settings_complete(&parsed->wanted, error);
}

spb_status parse_arguments(int argc, char **argv, invocation *parsed, spb_error *error) {
    RETURN_IF_FAILED(apply_presets(parsed, error));
    parsed->operands = argv + 1;
    const option_row *refused_by[COMMAND_LIST + 1] = {0};
    bool options_ended = false;
    for (int at = 1; at < argc; at++) {
        if (options_ended || argv[at][0] != '-' || argv[at][1] == '\0') {
            bool is_first = parsed->operand_count == 0 && parsed->command == COMMAND_RUN;
            take_operand(argv[at], is_first && !options_ended, parsed);
            parsed->trailing_count += options_ended;
        } else if (strcmp(argv[at], "--") == 0) {
            options_ended = true;
        } else {
            const option_row *option;
            RETURN_IF_FAILED(take_option((const char *const *)argv, &at, parsed, &option, error));
            for (int i = 0; command_names[i]; i++)
                if (!(option->commands & SPB_BIT(i)))
                    refused_by[i] = option;
        }
    }
    if (refused_by[parsed->command])
        return FAIL(error, SPB_BAD_INPUT, "--%s does not apply to 'spbench %s'%s",
                    refused_by[parsed->command]->name, command_names[parsed->command],
                    parsed->command == COMMAND_SWEEP ? "; the benchmark's options follow --" : "");
    if (parsed->output == OUTPUT_JUNIT && parsed->command != COMMAND_COMPARE)
        return FAIL(error, SPB_BAD_INPUT, "--output: only 'spbench compare' writes junit");
    return settings_complete(&parsed->wanted, error);
}
