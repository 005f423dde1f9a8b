// The CUDA driver's entry points, found at run time: the program needs no CUDA to build its host side or to
// start, and a test can make any call fail.
#pragma once
#include "base/error.h"

#include <stdint.h>

typedef uint64_t gc_device_address;
typedef void *gc_handle; // a context, module, function, stream or event

// X(name, symbol, parameters). The symbols are those that the cuda.h of CUDA 12.0 would choose.
// clang-format off
#define GC_DRIVER_CALLS(X)                                                                                    \
    X(init,               cuInit,                        (unsigned))                                          \
    X(version,            cuDriverGetVersion,            (int *))                                             \
    X(error_string,       cuGetErrorString,              (int, const char **))                                \
    X(get_device,         cuDeviceGet,                   (int *, int))                                        \
    X(device_name,        cuDeviceGetName,               (char *, int, int))                                  \
    X(device_attribute,   cuDeviceGetAttribute,          (int *, int, int))                                   \
    X(context_flags,      cuDevicePrimaryCtxSetFlags_v2, (int, unsigned))                                     \
    X(retain_context,     cuDevicePrimaryCtxRetain,      (gc_handle *, int))                                  \
    X(release_context,    cuDevicePrimaryCtxRelease_v2,  (int))                                               \
    X(set_context,        cuCtxSetCurrent,               (gc_handle))                                         \
    X(load_module,        cuModuleLoadData,              (gc_handle *, const void *))                         \
    X(unload_module,      cuModuleUnload,                (gc_handle))                                         \
    X(get_function,       cuModuleGetFunction,           (gc_handle *, gc_handle, const char *))              \
    X(function_attribute, cuFuncSetAttribute,            (gc_handle, int, int))                               \
    X(memory_info,        cuMemGetInfo_v2,               (size_t *, size_t *))                                \
    X(allocate,           cuMemAlloc_v2,                 (gc_device_address *, size_t))                       \
    X(free,               cuMemFree_v2,                  (gc_device_address))                                 \
    X(pin,                cuMemHostRegister_v2,          (void *, size_t, unsigned))                          \
    X(unpin,              cuMemHostUnregister,           (void *))                                            \
    X(pinned_on_device,   cuMemHostGetDevicePointer_v2,  (gc_device_address *, void *, unsigned))             \
    X(upload,             cuMemcpyHtoDAsync_v2,          (gc_device_address, const void *, size_t, gc_handle)) \
    X(download,           cuMemcpyDtoHAsync_v2,          (void *, gc_device_address, size_t, gc_handle))      \
    X(copy,               cuMemcpyDtoDAsync_v2,          (gc_device_address, gc_device_address, size_t, gc_handle)) \
    X(fill,               cuMemsetD8Async,               (gc_device_address, unsigned char, size_t, gc_handle)) \
    X(create_stream,      cuStreamCreate,                (gc_handle *, unsigned))                             \
    X(destroy_stream,     cuStreamDestroy_v2,            (gc_handle))                                         \
    X(wait_for_stream,    cuStreamSynchronize,           (gc_handle))                                         \
    X(create_event,       cuEventCreate,                 (gc_handle *, unsigned))                             \
    X(destroy_event,      cuEventDestroy_v2,             (gc_handle))                                         \
    X(record_event,       cuEventRecord,                 (gc_handle, gc_handle))                              \
    X(elapsed_time,       cuEventElapsedTime,            (float *, gc_handle, gc_handle))                     \
    X(launch,             cuLaunchKernel,                (GC_LAUNCH_PARAMETERS, void **))                     \
    X(launch_together,    cuLaunchCooperativeKernel,     (GC_LAUNCH_PARAMETERS))
// clang-format on

// The function, the grid's and the block's three sizes, shared bytes, the stream, the arguments.
#define GC_LAUNCH_PARAMETERS                                                                                 \
    gc_handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, gc_handle, void **

typedef struct {
#define GC_ENTRY_POINT(name, symbol, parameters) int(*name) parameters; // NOLINT: a declarator
    GC_DRIVER_CALLS(GC_ENTRY_POINT)
#undef GC_ENTRY_POINT
} gc_driver;

// The values of cuda.h's constants.
enum {
    CUDA_OUT_OF_MEMORY = 2,
    CUDA_NO_DEVICE = 100,
    CUDA_NO_BINARY_FOR_GPU = 209,
    CUDA_UNSUPPORTED_PTX = 222,
    CUDA_COOPERATIVE_LAUNCH_TOO_LARGE = 720,
    CUDA_DRIVER_MISMATCH = 803,
    CUDA_MULTIPROCESSORS = 16,
    CUDA_COOPERATIVE_LAUNCH = 95,
    CUDA_MOST_SHARED_PER_BLOCK = 97,
    CUDA_FUNCTION_DYNAMIC_SHARED = 8,
    CUDA_HOST_MAPPED = 2,
    CUDA_YIELD_WHILE_WAITING = 2,
    CUDA_STREAM_NON_BLOCKING = 1,
};

bool gc_driver_load(gc_driver *driver, gc_error *error);
bool gc_driver_check(const gc_driver *driver, const char *call, int result, gc_error *error);

#define GC_CALL(driver, error, name, ...) gc_driver_check(driver, #name, (driver)->name(__VA_ARGS__), error)
