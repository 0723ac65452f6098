/* Which GPUs a build can serve. */
#ifndef DEVICE_GENERATION_H
#define DEVICE_GENERATION_H

/* Says what to do when the GPU cannot run this build. 70 is sm_70, and 13000 is CUDA 13.0. */
static inline const char *advice_for_gpu(int capability, int toolkit) {
    enum { OLDEST_GPU = 70, OLDEST_FOR_CUDA_13 = 75, CUDA_13 = 13000 };
    if (capability < OLDEST_GPU)
        return "spbench needs sm_70, a V100, or later";
    if (capability < OLDEST_FOR_CUDA_13 && toolkit >= CUDA_13)
        return "CUDA 13 has dropped it: run make on this machine with CUDA 12";
    return "run make on this machine";
}

#endif
