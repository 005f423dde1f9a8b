// The CUDA driver's entry points, found at run time: the program needs no CUDA to build its host side or to
// start, and a test can make any call fail.
#pragma once
#include "base/error.h"

#include <stdint.h>

typedef void *gc_handle; // a context, module, function, stream or event

// X(name, suffix, parameters). The suffixes are those that the cuda.h of CUDA 12.0 would add. A device
// address is declared as a pointer, which has the size of CUdeviceptr.
// clang-format off
#define GC_DRIVER_CALLS(X)                                                                 \
    X(cuInit,                       ,    (unsigned))                                       \
    X(cuDriverGetVersion,           ,    (int *))                                          \
    X(cuGetErrorString,             ,    (int, const char **))                             \
    X(cuDeviceGet,                  ,    (int *, int))                                     \
    X(cuDeviceGetName,              ,    (char *, int, int))                               \
    X(cuDeviceGetAttribute,         ,    (int *, int, int))                                \
    X(cuDevicePrimaryCtxSetFlags,   _v2, (int, unsigned))                                  \
    X(cuDevicePrimaryCtxRetain,     ,    (gc_handle *, int))                               \
    X(cuDevicePrimaryCtxRelease,    _v2, (int))                                            \
    X(cuCtxSetCurrent,              ,    (gc_handle))                                      \
    X(cuCtxPushCurrent,             _v2, (gc_handle))                                      \
    X(cuCtxPopCurrent,              _v2, (gc_handle *))                                    \
    X(cuCtxSynchronize,             ,    (void))                                           \
    X(cuModuleLoadData,             ,    (gc_handle *, const void *))                      \
    X(cuModuleUnload,               ,    (gc_handle))                                      \
    X(cuModuleGetFunction,          ,    (gc_handle *, gc_handle, const char *))           \
    X(cuModuleGetGlobal,            _v2, (uint8_t **, size_t *, gc_handle, const char *))  \
    X(cuFuncSetAttribute,           ,    (gc_handle, int, int))                            \
    X(cuMemGetInfo,                 _v2, (size_t *, size_t *))                             \
    X(cuMemAlloc,                   _v2, (uint8_t **, size_t))                             \
    X(cuMemFree,                    _v2, (void *))                                         \
    X(cuMemAllocAsync,              ,    (uint8_t **, size_t, gc_handle))                  \
    X(cuMemFreeAsync,               ,    (void *, gc_handle))                              \
    X(cuMemHostRegister,            _v2, (void *, size_t, unsigned))                       \
    X(cuMemHostUnregister,          ,    (void *))                                         \
    X(cuMemHostGetDevicePointer,    _v2, (uint64_t **, void *, unsigned))                  \
    X(cuMemcpyHtoDAsync,            _v2, (void *, const void *, size_t, gc_handle))        \
    X(cuMemcpyDtoHAsync,            _v2, (void *, const void *, size_t, gc_handle))        \
    X(cuMemcpyDtoDAsync,            _v2, (void *, const void *, size_t, gc_handle))        \
    X(cuMemsetD8Async,              ,    (void *, unsigned char, size_t, gc_handle))       \
    X(cuStreamCreate,               ,    (gc_handle *, unsigned))                          \
    X(cuStreamDestroy,              _v2, (gc_handle))                                      \
    X(cuStreamSynchronize,          ,    (gc_handle))                                      \
    X(cuStreamIsCapturing,          ,    (gc_handle, int *))                               \
    X(cuStreamWaitEvent,            ,    (gc_handle, gc_handle, unsigned))                 \
    X(cuThreadExchangeStreamCaptureMode, , (int *))                                        \
    X(cuEventCreate,                ,    (gc_handle *, unsigned))                          \
    X(cuEventDestroy,               _v2, (gc_handle))                                      \
    X(cuEventRecord,                ,    (gc_handle, gc_handle))                           \
    X(cuEventElapsedTime,           ,    (float *, gc_handle, gc_handle))                  \
    X(cuLaunchKernel,               ,    (GC_LAUNCH_PARAMETERS))
// clang-format on

// The function, the grid's and the block's three sizes, shared bytes, the stream, the arguments, and NULL.
#define GC_LAUNCH_PARAMETERS                                                                                 \
    gc_handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, gc_handle, void **,     \
        void **

typedef struct {
#define GC_ENTRY_POINT(name, suffix, parameters) int(*name) parameters; // NOLINT: a declarator
    GC_DRIVER_CALLS(GC_ENTRY_POINT)
#undef GC_ENTRY_POINT
} gc_driver;

// cuda.h's constants, with a prefix so that the two headers can meet.
enum {
    GC_CUDA_ERROR_OUT_OF_MEMORY = 2,
    GC_CUDA_ERROR_NO_DEVICE = 100,
    GC_CUDA_ERROR_INVALID_DEVICE = 101,
    GC_CUDA_ERROR_NO_BINARY_FOR_GPU = 209,
    GC_CUDA_ERROR_UNSUPPORTED_PTX_VERSION = 222,
    GC_CUDA_ERROR_SYSTEM_DRIVER_MISMATCH = 803,
    GC_CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT = 16,
    GC_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR = 75,
    GC_CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN = 97,
    GC_CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES = 8,
    GC_CU_MEMHOSTREGISTER_DEVICEMAP = 2,
    GC_CU_CTX_SCHED_YIELD = 2,
    GC_CU_STREAM_NON_BLOCKING = 1,
    GC_CU_EVENT_DISABLE_TIMING = 2,
    GC_CU_STREAM_CAPTURE_MODE_RELAXED = 2,
};

#define GC_CU_STREAM_PER_THREAD ((gc_handle)2)

bool gc_driver_load(gc_driver *driver, gc_error *error);
bool gc_driver_check(const gc_driver *driver, const char *call, int result, gc_error *error);

#define GC_CALL(driver, error, name, ...) gc_driver_check(driver, #name, (driver)->name(__VA_ARGS__), error)
