/* The calling thread's CUDA context. Neither function loads the driver, starts it or uses a GPU. */
#ifndef DEVICE_CONTEXT_H
#define DEVICE_CONTEXT_H

/* Returns NULL if the thread has no context. */
void *gpu_context_current(void);

/* Unlike cudaSetDevice, this can leave the thread without a context, and creates none. */
void gpu_context_restore(void *context);

#endif
