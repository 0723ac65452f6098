#include "base/core_wait.h"

#include "base/machine.h"
#include "base/system_file.h"
#include "base/text.h"

#include <dirent.h>
#include <math.h>
#include <stdlib.h>

/* A schedstat file has the nanoseconds spent running, then those spent waiting. */
enum { WAITING_COLUMN = 1 };

void core_waits_read(core_waits *waits) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/proc/self/task", system_root);
    DIR *tasks = opendir(path);
    waits->count = 0;
    waits->now_us = machine_now_us();
    if (!tasks)
        return;
    for (struct dirent *task; waits->count < MOST_WATCHED_THREADS && (task = readdir(tasks));) {
        long id = strtol(task->d_name, NULL, 10);
        if (id <= 0)
            continue;
        short_text name = text_printf("%ld/schedstat", id);
        waits->threads[waits->count].id = id;
        waits->threads[waits->count++].waited_us =
            1e-3 * system_number("/proc/self/task", name.text, "", WAITING_COLUMN, NAN);
    }
    closedir(tasks);
}

static double waited_by(const core_waits *waits, long id) {
    for (int i = 0; i < waits->count; i++)
        if (waits->threads[i].id == id)
            return waits->threads[i].waited_us;
    return 0; /* The thread started after that reading. */
}

double core_wait_share(const core_waits *before) {
    core_waits after;
    double longest_us = NAN;
    core_waits_read(&after);
    for (int i = 0; i < after.count; i++)
        longest_us =
            fmax(longest_us, after.threads[i].waited_us - waited_by(before, after.threads[i].id));
    double share = longest_us / (after.now_us - before->now_us);
    return share > 1 ? 1 : share;
}
