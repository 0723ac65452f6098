#include "bench/case_ranges.h"

#include "base/text.h"
#include "device/ranges.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    char text[256];
} range_name;

static void add_word(range_name *name, const char *word) {
    size_t used = strlen(name->text);
    if (word)
        snprintf(name->text + used, sizeof name->text - used, "%s%s", used ? " " : "", word);
}

static void add_unless(range_name *name, const char *word, const char *usual) {
    if (word && strcmp(word, usual) != 0)
        add_word(name, word);
}

static void add_count(range_name *name, const char *prefix, int64_t count) {
    if (count != NO_COUNT)
        add_word(name, text_printf("%s%" PRId64, prefix, count).text);
}

void case_ranges_begin(const record *about) {
    range_name setting = {""}, method = {""};
    add_word(&setting, about->op);
    add_word(&setting, about->type);
    add_count(&setting, "i", about->index);
    add_count(&setting, "nrhs", about->layout ? about->nrhs : NO_COUNT);
    add_word(&setting, about->layout);
    add_unless(&setting, about->reorder, "none");
    range_begin(setting.text);

    add_word(&method, about->backend);
    add_word(&method, about->format);
    add_count(&method, "", about->block);
    add_count(&method, "", about->slice);
    add_unless(&method, about->alg, "default");
    add_word(&method, about->transpose);
    range_begin(method.text);
}

void case_ranges_end(void) {
    range_end();
    range_end();
}
