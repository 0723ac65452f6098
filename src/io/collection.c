#include "io/collection.h"

#include "base/arithmetic.h"
#include "base/error.h"
#include "io/file_format.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The first of these variables that is set gives the folder. */
static const struct {
    const char *variable, *below;
} folders[] = {
    {"SPBENCH_MATRICES", ""}, {"XDG_CACHE_HOME", "/spbench"}, {"HOME", "/.cache/spbench"}};

/* A name must not leave the folder, or mean something to the shell in the fetch command. */
static bool is_group_and_name(const char *name) {
    static const char allowed[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-+.";
    size_t group = strspn(name, allowed);
    if (group == 0 || name[0] == '.' || name[group] != '/')
        return false;
    const char *rest = name + group + 1;
    return rest[0] && rest[0] != '.' && rest[strspn(rest, allowed)] == '\0';
}

/* Looks for Group/Name.ENDING, and for Group/Name/Name.ENDING as ssget and tar leave it. */
static bool find_with_ending(const char *stem, const char *ending, const char *compressor,
                             char path[PATH_MAX]) {
    const char *inner[] = {"", strrchr(stem, '/')};
    for (int i = 0; i < COUNT_OF(inner); i++)
        if (snprintf(path, PATH_MAX, "%s%s%s%s", stem, inner[i], ending, compressor) < PATH_MAX &&
            access(path, F_OK) == 0)
            return true;
    return false;
}

static bool find_file(const char *stem, char path[PATH_MAX]) {
    if (find_with_ending(stem, ".tar", ".gz", path))
        return true;
    for (const file_format *const *format = file_formats; *format; format++)
        if (find_with_ending(stem, (*format)->endings[0], ".gz", path) ||
            find_with_ending(stem, (*format)->endings[0], "", path))
            return true;
    return false;
}

spb_status collection_find(const char *name, char path[PATH_MAX], spb_error *error) {
    if (!is_group_and_name(name))
        return FAIL(error, SPB_BAD_INPUT, "ss:%s: expected ss:Group/Name, such as ss:HB/1138_bus",
                    name);
    for (int i = 0; i < COUNT_OF(folders); i++) {
        const char *root = getenv(folders[i].variable), *below = folders[i].below;
        if (!root || !root[0])
            continue;
        char stem[PATH_MAX];
        if (snprintf(stem, sizeof stem, "%s%s/%s", root, below, name) < PATH_MAX &&
            find_file(stem, path))
            return SPB_OK;
        return FAIL(error, SPB_BAD_INPUT,
                    "ss:%s: not found in %s%s; fetch it with spbench-fetch or, in a checkout, "
                    "scripts/fetch.sh ss:%s",
                    name, root, below, name);
    }
    return FAIL(error, SPB_BAD_INPUT, "ss:%s: set SPBENCH_MATRICES to the collection's folder",
                name);
}
