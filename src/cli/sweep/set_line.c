#include "cli/sweep/set_line.h"

#include "base/error.h"

#include <string.h>

static const char spaces[] = " \t\r\n";

/* Unquotes the word at `*rest` in place, and moves past it. Returns false if a quote stays open. */
static bool unquote_word(char **rest) {
    char *from = *rest, *to = from, quote = '\0';
    for (; *from && (quote || !strchr(spaces, *from)); from++) {
        if (*from == quote)
            quote = '\0';
        else if (!quote && (*from == '"' || *from == '\''))
            quote = *from;
        else if (*from == '\\' && from[1] && (!quote || (quote == '"' && strchr("\"\\", from[1]))))
            *to++ = *++from;
        else
            *to++ = *from;
    }
    *rest = *from ? from + 1 : from;
    *to = '\0';
    return !quote;
}

spb_status split_set_line(char *line, word_list *words, spb_error *error) {
    for (;;) {
        char *word = line += strspn(line, spaces);
        if (!*word || *word == '#')
            return SPB_OK;
        if (!unquote_word(&line))
            return FAIL(error, SPB_BAD_INPUT, "a quote is not closed");
        RETURN_IF_FAILED(words_add(words, word, error));
    }
}
