/* What a plug-in is being asked to do, so that it can be named if it ends the process. */
#ifndef KERNELS_REGISTRY_ACTIVITY_H
#define KERNELS_REGISTRY_ACTIVITY_H

enum { PLUGIN_ACTIVITY_BYTES = 512 };

/* For a parent process that shares the memory, and outlives a crash. It must be zeroed. */
void plugin_activity_keep_in(char room[PLUGIN_ACTIVITY_BYTES]);

void plugin_activity_begin(const char *format, ...) __attribute__((format(printf, 1, 2)));
void plugin_activity_end(void);

/* Empty while there is none. A signal handler may call this. */
const char *plugin_activity(void);

#endif
