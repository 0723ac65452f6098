/* Marks an inline function that both C and GPU code call. */
#ifndef BASE_HOST_AND_DEVICE_H
#define BASE_HOST_AND_DEVICE_H

#ifdef __CUDACC__
#define ON_HOST_AND_DEVICE __host__ __device__
#else
#define ON_HOST_AND_DEVICE
#endif

#endif
