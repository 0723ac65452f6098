#include "options/values.h"

#include "base/error.h"
#include "base/text.h"
#include "base/value.h"
#include "matrix/matrix.h"
#include "plan/selection.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

spb_status parse_flag(const option_row *option, const char *text, void *target, spb_error *error) {
    (void)option, (void)text, (void)error;
    *(bool *)target = true;
    return SPB_OK;
}

spb_status parse_text(const option_row *option, const char *text, void *target, spb_error *error) {
    (void)option, (void)error;
    *(const char **)target = text;
    return SPB_OK;
}

spb_status parse_integer(const option_row *option, const char *text, void *target,
                         spb_error *error) {
    return text_to_integer(text, option->least, option->most, target, error);
}

spb_status parse_seconds(const option_row *option, const char *text, void *target,
                         spb_error *error) {
    return text_to_real(text, (double)option->least, (double)option->most, target, error);
}

spb_status parse_scalar(const option_row *option, const char *text, void *target,
                        spb_error *error) {
    (void)option;
    char *end;
    spb_scalar value = {strtod(text, &end), 0};
    bool is_valid = end != text;
    if (is_valid && strcmp(end, "i") == 0) {
        value = (spb_scalar){0, value.re};
    } else if (is_valid && *end) {
        is_valid = *end == '+' || *end == '-';
        value.im = strtod(end, &end);
        is_valid = is_valid && strcmp(end, "i") == 0;
    }
    if (!is_valid || !scalar_is_finite(value))
        return FAIL(error, SPB_BAD_INPUT, "'%s' is not a finite number such as -0.5 or 1+2i", text);
    *(spb_scalar *)target = value;
    return SPB_OK;
}

spb_status parse_choice(const option_row *option, const char *text, void *target,
                        spb_error *error) {
    return text_to_choice(text, option->choices, target, error);
}

spb_status parse_word(const option_row *option, const char *text, void *target, spb_error *error) {
    int choice;
    RETURN_IF_FAILED(text_to_choice(text, option->choices, &choice, error));
    *(const char **)target = option->choices[choice];
    return SPB_OK;
}

static spb_status each_item(option_parser *add, const option_row *option, const char *text,
                            void *list, spb_error *error) {
    for (;; text++) {
        char item[LONGEST_NAME];
        int length = (int)strcspn(text, ",");
        if (length >= LONGEST_NAME)
            return FAIL(error, SPB_BAD_INPUT, "'%.*s' is too long", length, text);
        snprintf(item, sizeof item, "%.*s", length, text);
        RETURN_IF_FAILED(add(option, item, list, error));
        text += length;
        if (!*text)
            return SPB_OK;
    }
}

static spb_status add_number(number_list *list, int64_t number, spb_error *error) {
    if (number_list_has(list, number))
        return SPB_OK;
    if (list->count == LONGEST_LIST)
        return FAIL(error, SPB_BAD_INPUT, "a list holds at most %d values", LONGEST_LIST);
    list->items[list->count++] = number;
    return SPB_OK;
}

static spb_status add_choice(const option_row *option, const char *item, void *list,
                             spb_error *error) {
    int choice;
    RETURN_IF_FAILED(text_to_choice(item, option->choices, &choice, error));
    return add_number(list, choice, error);
}

static spb_status add_format(const option_row *option, const char *item, void *list,
                             spb_error *error) {
    if (strcmp(item, "fastest") == 0)
        return add_number(list, FORMAT_FASTEST, error);
    if (strcmp(item, "all") != 0)
        return add_choice(option, item, list, error);
    for (int i = 0; option->choices[i]; i++)
        RETURN_IF_FAILED(add_number(list, i, error));
    return SPB_OK;
}

static spb_status add_range(const option_row *option, const char *item, void *list,
                            spb_error *error) {
    if (option->choices && strcmp(item, option->choices[0]) == 0)
        return add_number(list, 0, error);
    const char *dots = strstr(item, "..");
    short_text start = text_printf("%.*s", dots ? (int)(dots - item) : LONGEST_NAME, item);
    int64_t first, last;
    RETURN_IF_FAILED(text_to_integer(start.text, option->least, option->most, &first, error));
    RETURN_IF_FAILED(text_to_integer(dots ? dots + 2 : item, first, option->most, &last, error));
    for (; first <= last; first++)
        RETURN_IF_FAILED(add_number(list, first, error));
    return SPB_OK;
}

static spb_status add_name(const option_row *option, const char *item, void *target,
                           spb_error *error) {
    (void)option;
    name_list *list = target;
    if (name_list_has(list, item))
        return SPB_OK;
    if (list->count == MOST_NAMES)
        return FAIL(error, SPB_BAD_INPUT, "a list holds at most %d names", MOST_NAMES);
    snprintf(list->items[list->count++], LONGEST_NAME, "%s", item);
    return SPB_OK;
}

/* Reads a method's algorithm and size. The table writes "bsr 8", and the report "bsr block 8". */
static spb_status read_method_details(char **words, named_method *method, spb_error *error) {
    bool has_size = method->format == SPB_BSR || method->format == SPB_SELL;
    const option_row *size = option_table;
    while (strcmp(size->name, method->format == SPB_BSR ? "block" : "slice") != 0)
        size++;
    for (const char *word; (word = strtok_r(NULL, " ", words));) {
        bool names_size = has_size && strcmp(word, size->name) == 0;
        if (method->size == 0 && (names_size || (has_size && !word[strspn(word, "0123456789")]))) {
            word = names_size ? strtok_r(NULL, " ", words) : word;
            RETURN_IF_FAILED(
                text_to_integer(word ? word : "", size->least, size->most, &method->size, error));
        } else if (method->alg[0]) {
            return FAIL(error, SPB_BAD_INPUT, "'%s' and '%s' cannot both be its algorithm",
                        method->alg, word);
        } else {
            snprintf(method->alg, sizeof method->alg, "%s", word);
        }
    }
    return SPB_OK;
}

/* `words` is overwritten. */
static spb_status read_method(char *words, named_method *method, spb_error *error) {
    char *rest;
    const char *backend = strtok_r(words, " ", &rest), *format = strtok_r(NULL, " ", &rest);
    *method = (named_method){.format = FORMAT_ANY};
    snprintf(method->backend, sizeof method->backend, "%s", backend ? backend : "");
    if (backend && format) {
        RETURN_IF_FAILED(text_to_choice(format, format_names, &method->format, error));
        RETURN_IF_FAILED(read_method_details(&rest, method, error));
    }
    if (!method->alg[0])
        strcpy(method->alg, DEFAULT_ALG);
    return SPB_OK;
}

static spb_status refuse_method(const char *text, spb_error *error) {
    return FAIL(error, SPB_BAD_INPUT, "'%s' is not a back end and a format, such as 'cpu csr'",
                text);
}

static spb_status add_method(const option_row *option, const char *item, void *target,
                             spb_error *error) {
    (void)option;
    method_list *list = target;
    if (list->count == MOST_NAMES)
        return FAIL(error, SPB_BAD_INPUT, "a list holds at most %d methods", MOST_NAMES);
    short_text words = text_printf("%s", item);
    named_method *method = &list->items[list->count++];
    RETURN_IF_FAILED(read_method(words.text, method, error));
    return method->format == FORMAT_ANY ? refuse_method(item, error) : SPB_OK;
}

/* The report also has names such as "best cuSPARSE", "best cpu csr" and "cpu csr threads 1". */
spb_status parse_baseline(const option_row *option, const char *text, void *target,
                          spb_error *error) {
    baseline_choice *choice = target;
    if (strlen(text) >= LONGEST_NAME)
        return FAIL(error, SPB_BAD_INPUT, "'%s' is too long", text);
    text += strspn(text, " ");
    bool is_best = strncmp(text, "best ", strlen("best ")) == 0;
    short_text words = text_printf("%s", is_best ? text + strlen("best ") : text);
    *choice = (baseline_choice){.takes_any_alg = is_best};
    char *threads = strstr(words.text, " threads ");
    if (threads) {
        *threads = '\0';
        RETURN_IF_FAILED(text_to_integer(threads + strlen(" threads "), option->least, option->most,
                                         &choice->threads, error));
    }
    named_method *method = &choice->method;
    RETURN_IF_FAILED(read_method(words.text, method, error));
    if (strcasecmp(method->backend, "cuSPARSE") == 0)
        strcpy(method->backend, "cusparse");
    bool is_whole = method->backend[0] && (is_best || method->format != FORMAT_ANY);
    return is_whole ? SPB_OK : refuse_method(text, error);
}

spb_status parse_methods(const option_row *option, const char *text, void *target,
                         spb_error *error) {
    ((method_list *)target)->count = 0;
    return each_item(add_method, option, text, target, error);
}

spb_status parse_choices(const option_row *option, const char *text, void *target,
                         spb_error *error) {
    ((number_list *)target)->count = 0;
    return each_item(add_choice, option, text, target, error);
}

spb_status parse_formats(const option_row *option, const char *text, void *target,
                         spb_error *error) {
    ((number_list *)target)->count = 0;
    return each_item(add_format, option, text, target, error);
}

spb_status parse_numbers(const option_row *option, const char *text, void *target,
                         spb_error *error) {
    ((number_list *)target)->count = 0;
    return each_item(add_range, option, text, target, error);
}

spb_status parse_names(const option_row *option, const char *text, void *target, spb_error *error) {
    ((name_list *)target)->count = 0;
    return each_item(add_name, option, text, target, error);
}

spb_status parse_paths(const option_row *option, const char *text, void *target, spb_error *error) {
    (void)option;
    path_list *list = target;
    if (list->count == MOST_PATHS)
        return FAIL(error, SPB_BAD_INPUT, "it can be given at most %d times", MOST_PATHS);
    list->items[list->count++] = text;
    return SPB_OK;
}

spb_status parse_label(const option_row *option, const char *text, void *target, spb_error *error) {
    size_t length =
        strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-");
    if (length == 0 || length >= LONGEST_NAME || text[length] != '=' || !text[length + 1])
        return FAIL(error, SPB_BAD_INPUT,
                    "'%s' is not KEY=VALUE, with a KEY of up to %d letters, digits, _, . and -",
                    text, LONGEST_NAME - 1);
    return parse_paths(option, text, target, error);
}
