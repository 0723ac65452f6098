#include "report/shell.h"

#include <stdbool.h>
#include <string.h>

static const char PLAIN[] =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,:/=@";

static bool needs_escape(unsigned char byte) {
    return byte < ' ' || byte > '~';
}

static void print_escaped(FILE *out, const char *word) {
    fputs("$'", out);
    for (const unsigned char *byte = (const unsigned char *)word; *byte; byte++)
        fprintf(out, needs_escape(*byte) || strchr("\\'!", *byte) ? "\\%03o" : "%c", *byte);
    fputc('\'', out);
}

static void print_quoted(FILE *out, const char *word) {
    fputc('\'', out);
    for (; *word; word++)
        fprintf(out, *word == '\'' ? "'\\%c'" : "%c", *word);
    fputc('\'', out);
}

void print_shell_word(FILE *out, const char *word) {
    const char *rest = word;
    while (!needs_escape(*rest))
        rest++;
    if (*rest)
        print_escaped(out, word);
    else if (!word[0] || word[0] == '=' || word[strspn(word, PLAIN)])
        print_quoted(out, word);
    else
        fputs(word, out);
}

void print_shell_option(FILE *out, const char *name, const char *value) {
    if (!value)
        return;
    fprintf(out, " --%s=", name);
    print_shell_word(out, value);
}
