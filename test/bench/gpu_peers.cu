// One comparison on plain numbers: gcompact's kernels beside CUB, Thrust and a copy, on data that is already
// on the device. Prints a line of JSON for each case. Every output is compared with CUB's before its time
// counts. gpu-peers [cells|patterns|sizes|bytes]
#include "gpu_timing.cuh"

#include <cub/device/device_select.cuh>
#include <thrust/copy.h>

static uint8_t *input, *output, *expected;

static void poison(size_t bytes) {
    CUDA(cudaMemset(output, 0xA5, bytes));
    CUDA(cudaDeviceSynchronize());
}

static void compare(size_t kept_bytes, size_t expected_bytes, const char *who) {
    require(kept_bytes == expected_bytes &&
                thrust::equal(thrust::device, output, output + kept_bytes, expected),
            who);
}

static double time_ours(gc_gpu_method method, const char *type, const char *predicate, size_t count,
                        size_t expected_bytes) {
    gc_layout layout = {};
    gc_plan plan = {};
    gc_queue queue;
    require(gc_layout_parse(type, &layout, &error) &&
                gc_plan_add_column(&plan, "", &layout, layout.size, &error) &&
                gc_plan_parse(&plan, {&predicate, 1}, &error) &&
                gc_plan_add_output(&plan, GC_OUT_KEPT, 0, &error) && gc_plan_compile(&plan, &error),
            predicate);
    const gc_column column = {input, ptrdiff_t(layout.size)};
    const gc_output_buffer kept = {output, count};
    const gc_batch batch = {&column, &kept, count};
    require(gc_queue_open(&queue, gpu, &plan.task, method, &error), "opening a queue");
    poison(count * layout.size);
    const double time = median_ms(static_cast<cudaStream_t>(queue.stream), count * layout.size,
                                  [&] { require(gc_queue_compact(&queue, &batch, &error), "launching"); });
    compare(*queue.kept * layout.size, expected_bytes, predicate);
    gc_queue_close(&queue);
    gc_plan_release(&plan);
    gc_layout_release(&layout);
    return time;
}

template <typename T, typename Keep>
static void run_case(const char *group, const std::string &label, const char *type, const char *predicate,
                     size_t count, Keep keep) {
    const T *in = reinterpret_cast<T *>(input);
    const size_t bytes = count * sizeof(T);
    cudaStream_t stream;
    CUDA(cudaStreamCreate(&stream));
    int64_t *kept_on_device, kept;
    void *scratch = nullptr;
    size_t scratch_size = 0;
    CUDA(cudaMalloc(&kept_on_device, sizeof kept));
    const auto select = [&] {
        CUDA(cub::DeviceSelect::If(scratch, scratch_size, in, reinterpret_cast<T *>(expected), kept_on_device,
                                   count, keep, stream));
    };
    select();
    CUDA(cudaMalloc(&scratch, scratch_size));
    const double cub = median_ms(stream, bytes, select);
    CUDA(cudaMemcpy(&kept, kept_on_device, sizeof kept, cudaMemcpyDeviceToHost));
    const size_t kept_bytes = kept * sizeof(T);

    T *out = reinterpret_cast<T *>(output), *end = nullptr;
    poison(bytes);
    const double thrust = median_ms(stream, bytes, [&] {
        end = thrust::copy_if(thrust::cuda::par.on(stream), in, in + count, out, keep);
    });
    compare((end - out) * sizeof(T), kept_bytes, "thrust");
    const double copy = median_ms(stream, bytes, [&] {
        CUDA(cudaMemcpyAsync(output, input, bytes, cudaMemcpyDeviceToDevice, stream));
    });
    const double blelloch = time_ours(GC_THREE_STEPS, type, predicate, count, kept_bytes),
                 fused = time_ours(GC_ONE_PASS, type, predicate, count, kept_bytes);
    printf("{\"group\": \"%s\", \"label\": \"%s\", \"gpu\": \"%s\", \"bytes\": %zu, \"kept_bytes\": %zu, "
           "\"copy\": %.5f, \"floor\": %.5f, "
           "\"cub\": %.5f, \"thrust\": %.5f, \"blelloch\": %.5f, \"fused\": %.5f}\n",
           group, label.c_str(), gpu->name, bytes, kept_bytes, copy,
           copy * (bytes + kept_bytes) / (2.0 * bytes), cub, thrust, blelloch, fused);
    CUDA(cudaFree(scratch));
    CUDA(cudaFree(kept_on_device));
    CUDA(cudaStreamDestroy(stream));
}

enum Pattern { RANDOM, CLUSTERED, ALTERNATING };

// Values from 0 to below 100, so that `x < k` keeps k percent.
template <typename T> static void generate(size_t count, Pattern pattern) {
    T *in = reinterpret_cast<T *>(input);
    thrust::tabulate(thrust::device, in, in + count, [=] __device__(size_t k) {
        const double fraction = (mix(k) >> 40) * 0x1p-24;
        const uint64_t half = pattern == CLUSTERED ? mix(k / 10007) % 2 : k % 2;
        return T(pattern == RANDOM ? 100 * fraction : 50 * half + 49 * fraction);
    });
}

template <typename T>
static void run_below(const char *group, const char *type, const std::string &label, size_t count,
                      int percent) {
    run_case<T>(group, type + (" " + label), type, ("x < " + std::to_string(percent)).c_str(), count,
                [bound = T(percent)] __device__(T x) -> bool { return x < bound; });
}

template <typename T> static void run_type(const std::string &group, const char *type) {
    const size_t count = GIB / sizeof(T);
    generate<T>(count, RANDOM);
    if (group == "cells")
        for (int percent : {1, 10, 50, 90, 99})
            run_below<T>("cells", type, std::to_string(percent) + "%", count, percent);
    for (size_t small = 1 << 10; group == "sizes" && small <= 1 << 24; small *= 4)
        run_below<T>("sizes", type, std::to_string(small), small, 50);
    for (Pattern pattern : {CLUSTERED, ALTERNATING}) {
        if (group != "patterns") break;
        generate<T>(count, pattern);
        run_below<T>("patterns", type, pattern == CLUSTERED ? "clustered" : "alternating", count, 50);
    }
}

// Of random bytes, each of these tests keeps just over half. A bound above zero needs the keys' flip, and
// with fnuz the test for NaN too.
template <gc_type TYPE> static void run_f8(const char *type) {
    thrust::tabulate(thrust::device, input, input + GIB, [] __device__(size_t k) { return uint8_t(mix(k)); });
    run_case<uint8_t>(
        "bytes", type + std::string(" x < 0.01"), type, "x < 0.01", GIB,
        [] __device__(uint8_t x) -> bool { return gc_f32_from_bits(gc_widen_to_f32_bits(TYPE, x)) < 0.01F; });
}

static void run_bytes() {
    run_f8<GC_F8E4M3>("f8e4m3");
    run_f8<GC_F8E4M3FNUZ>("f8e4m3fnuz");
    run_below<uint8_t>("bytes", "u8", "x < 134", GIB, 134);
}

int main(int argc, char **argv) {
    const gc_gpu_options options = {};
    gpu = gc_gpu_open(&options, &error);
    require(gpu != nullptr, "opening the GPU");
    for (uint8_t **buffer : {&input, &output, &expected})
        CUDA(cudaMalloc(buffer, GIB));
    for (const std::string group : {"cells", "patterns", "sizes"}) {
        if (argc > 1 && group != argv[1]) continue;
        run_type<uint8_t>(group, "u8");
        run_type<int16_t>(group, "i16");
        run_type<float>(group, "f32");
        run_type<double>(group, "f64");
    }
    if (argc == 1 || argv[1] == std::string("bytes")) run_bytes();
}
