/* What a plug-in is being asked to do, so that it can be named if it ends the process. */
#ifndef KERNELS_REGISTRY_ACTIVITY_H
#define KERNELS_REGISTRY_ACTIVITY_H

enum { PLUGIN_ACTIVITY_BYTES = 512 };

/* Keeps the text in zeroed memory that a parent process shares, and can read after a crash. */
void plugin_activity_set_buffer(char buffer[PLUGIN_ACTIVITY_BYTES]);

void plugin_activity_begin(const char *format, ...) __attribute__((format(printf, 1, 2)));
void plugin_activity_end(void);

/* The text is empty while no plug-in is at work. A signal handler may call this. */
const char *plugin_activity(void);

#endif
