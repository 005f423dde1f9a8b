// What the GPU benchmarks share: the open GPU, checks, the clock and random bits.
#pragma once
#include <algorithm>
#include <cstdio>
#include <string>
#include <thrust/equal.h>
#include <thrust/execution_policy.h>
#include <thrust/tabulate.h>
#include <vector>

extern "C" {
#include "backends/gpu/queue.h"
#include "engine/plan.h"
}

static constexpr size_t GIB = size_t{1} << 30;
static gc_error error;
static gc_gpu *gpu;

static void require(bool ok, const char *what) {
    if (ok) return;
    fprintf(stderr, "%s: %s %s\n", what, error.message, cudaGetErrorString(cudaGetLastError()));
    exit(1);
}

#define CUDA(call) require((call) == cudaSuccess, #call)

template <typename Work> static double median_ms(cudaStream_t stream, size_t bytes, Work work) {
    cudaEvent_t start, stop;
    CUDA(cudaEventCreate(&start));
    CUDA(cudaEventCreate(&stop));
    std::vector<float> times(bytes >= GIB / 4 ? 15 : 101);
    work();
    for (float &time : times) {
        CUDA(cudaEventRecord(start, stream));
        work();
        CUDA(cudaEventRecord(stop, stream));
        CUDA(cudaEventSynchronize(stop));
        CUDA(cudaEventElapsedTime(&time, start, stop));
    }
    CUDA(cudaEventDestroy(start));
    CUDA(cudaEventDestroy(stop));
    std::sort(times.begin(), times.end());
    return times[times.size() / 2];
}

__device__ static uint64_t mix(uint64_t bits) {
    bits = (bits + 1) * 0x9E3779B97F4A7C15;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
    return bits ^ bits >> 31;
}
