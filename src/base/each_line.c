#include "base/each_line.h"

#include "base/error.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

spb_status each_line(const char *path, line_taker *take, void *context, spb_error *error) {
    FILE *file = fopen(path, "r");
    if (!file)
        return FAIL(error, SPB_BAD_INPUT, "%s: %s", path, strerror(errno));
    spb_status status = SPB_OK;
    char *line = NULL;
    size_t room = 0;
    ssize_t length;
    for (long number = 1; status == SPB_OK && (length = getline(&line, &room, file)) > 0;
         number++) {
        status = take(context, line, length, error);
        if (status != SPB_OK)
            error_prefix(error, "%s:%ld", path, number);
    }
    if (status == SPB_OK && !feof(file))
        status = FAIL(error, errno == ENOMEM ? SPB_NO_MEMORY : SPB_BAD_INPUT, "%s: %s", path,
                      strerror(errno));
    free(line);
    fclose(file);
    return status;
}
