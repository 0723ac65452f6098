#include "base/system_file.h"

#include <stdlib.h>
#include <string.h>

const char *system_root = "";

FILE *system_open(const char *folder, const char *name) {
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s%s/%s", system_root, folder, name);
    return fopen(path, "re");
}

bool system_text(const char *folder, const char *name, const char *key, char *value, size_t size) {
    FILE *file = system_open(folder, name);
    if (!file)
        return false;
    char line[PATH_MAX];
    bool has_key = false;
    while (!has_key && fgets(line, sizeof line, file))
        has_key = strncmp(line, key, strlen(key)) == 0;
    fclose(file);
    if (has_key) {
        const char *rest = line + strlen(key);
        rest += strspn(rest, ": \t");
        snprintf(value, size, "%.*s", (int)strcspn(rest, "\n"), rest);
    }
    return has_key;
}

double system_number(const char *folder, const char *name, const char *key, int column,
                     double fallback) {
    char text[128], *end;
    if (!system_text(folder, name, key, text, sizeof text))
        return fallback;
    const char *word = text;
    for (; column > 0; column--) {
        word += strcspn(word, " ");
        word += strspn(word, " ");
    }
    double number = strtod(word, &end);
    return end == word ? fallback : number;
}
