// Jobs that need a generated kernel, beside their counterparts in CUB with the predicate compiled in. Prints
// a line of JSON for each. Every output is compared with CUB's. gpu-jobs [WORD]: only the jobs whose label
// holds that word.
#include "gpu_timing.cuh"

#include <chrono>
#include <cub/device/device_partition.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <cub/device/device_select.cuh>
#include <functional>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/reverse.h>

static std::string wanted, group = "jobs";
static uint8_t *input, *mask, *output, *expected, *scratch;
static int64_t *peer_kept, *peer_indices;
static size_t scratch_size = GIB / 4;
static double copy_ms_per_byte;

struct Column {
    const char *name, *type;
    const uint8_t *data;
};

// Each output stands at the same offset in `output` as the peer's does in `expected`.
struct Output {
    gc_output_kind kind;
    size_t column, offset;
};

struct Job {
    std::string label;
    size_t count;
    std::vector<Column> columns;
    const char *predicate; // or null, for the mask
    std::vector<Output> outputs;
    std::function<void()> peer;
    std::function<double(double kept)> bytes_moved;
    std::function<void(size_t kept)> arrange_expected = [](size_t) {};
};

static void make_plan(const Job &job, gc_plan &plan, std::vector<gc_column> &columns) {
    for (const Column &column : job.columns) {
        gc_layout layout = {};
        require(gc_layout_parse(column.type, &layout, &error) &&
                    gc_plan_add_column(&plan, column.name, &layout, layout.size, &error),
                column.type);
        columns.push_back({column.data, ptrdiff_t(layout.size)});
        gc_layout_release(&layout);
    }
    require(gc_plan_parse(&plan, {&job.predicate, job.predicate != nullptr}, &error) &&
                (job.predicate || gc_plan_add_mask(&plan, {GC_BOOL, false}, &error)),
            "parsing");
    columns.push_back({mask, 1});
    for (const Output &out : job.outputs)
        require(gc_plan_add_output(&plan, out.kind, out.column, &error), "an output");
    require(gc_plan_compile(&plan, &error), "compiling");
}

static double time_ours(const Job &job, gc_gpu_method method, size_t kept, double *prepare_seconds) {
    gc_plan plan = {};
    std::vector<gc_column> columns;
    std::vector<gc_output_buffer> outputs;
    make_plan(job, plan, columns);
    for (const Output &out : job.outputs)
        outputs.push_back({output + out.offset, gc_output_items(out.kind, job.count, kept)});
    const gc_batch batch = {columns.data(), outputs.data(), job.count};

    gc_queue queue;
    const auto start = std::chrono::steady_clock::now();
    require(gc_queue_open(&queue, gpu, &plan.task, method, &error) && queue.task.method == method,
            "opening a queue");
    *prepare_seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    CUDA(cudaMemset(output, 0xA5, 2 * GIB));
    CUDA(cudaDeviceSynchronize());
    const double time = median_ms(static_cast<cudaStream_t>(queue.stream), GIB,
                                  [&] { require(gc_queue_compact(&queue, &batch, &error), "launching"); });
    require(*queue.kept == kept, "the count");
    for (size_t k = 0; k < outputs.size(); k++) {
        const uint8_t *ours = outputs[k].data;
        require(thrust::equal(thrust::device, ours,
                              ours + outputs[k].capacity * gc_output_item_size(&plan.task, k),
                              expected + job.outputs[k].offset),
                job.label.c_str());
    }
    gc_queue_close(&queue);
    gc_plan_release(&plan);
    return time;
}

static void run(const Job &job) {
    if (job.label.find(wanted) == std::string::npos) return;
    const double cub = median_ms(nullptr, GIB, job.peer);
    size_t kept;
    CUDA(cudaMemcpy(&kept, peer_kept, sizeof kept, cudaMemcpyDeviceToHost));
    job.arrange_expected(kept);
    double compile_seconds, unused;
    const double fused = time_ours(job, GC_ONE_PASS, kept, &compile_seconds),
                 blelloch = time_ours(job, GC_THREE_STEPS, kept, &unused);
    printf("{\"group\": \"%s\", \"label\": \"%s\", \"gpu\": \"%s\", \"cub_version\": %d, \"kept_share\": "
           "%.3f, \"floor\": %.5f, \"cub\": %.5f, "
           "\"blelloch\": %.5f, \"fused\": %.5f, \"compile_seconds\": %.3f}\n",
           group.c_str(), job.label.c_str(), gpu->name, CUB_VERSION, double(kept) / job.count,
           copy_ms_per_byte * job.bytes_moved(kept), cub, blelloch, fused, compile_seconds);
    fflush(stdout);
}

template <typename T> static T *as(uint8_t *bytes) {
    return reinterpret_cast<T *>(bytes);
}

__device__ static float fraction(size_t k) {
    return (mix(k) >> 40) * 0x1p-24F;
}

template <typename T, typename Make> static void fill(uint8_t *bytes, size_t count, Make make) {
    thrust::tabulate(thrust::device, as<T>(bytes), as<T>(bytes) + count, make);
}

// Floats from -100 to 100.
static void fill_floats() {
    fill<float>(input, GIB / 4, [] __device__(size_t k) { return 200 * fraction(k) - 100; });
}

template <typename T, typename Keep>
static void run_select(const char *label, const char *type, const char *predicate, Keep keep) {
    const size_t count = GIB / sizeof(T);
    run({label,
         count,
         {{"", type, input}},
         predicate,
         {{GC_OUT_KEPT}},
         [=] {
             CUDA(cub::DeviceSelect::If(scratch, scratch_size, as<T>(input), as<T>(expected), peer_kept,
                                        count, keep));
         },
         [=](double kept) { return (count + kept) * sizeof(T); }});
}

struct Event {
    uint8_t bytes[13];
};

static void run_records() {
    fill_floats();
    run_select<float4>("Box crop, 16-byte records", "x:f32,y:f32,z:f32,r:f32", "0<=x<=70 and abs(y)<80",
                       [] __device__(float4 p) -> bool { return 0 <= p.x && p.x <= 70 && fabsf(p.y) < 80; });
    run_select<float3>("Sphere crop, 12-byte records", "x:f32,y:f32,z:f32", "sqrt(x*x+y*y+z*z) < 100",
                       [] __device__(float3 p) -> bool {
                           return sqrtf(__fadd_rn(__fadd_rn(__fmul_rn(p.x, p.x), __fmul_rn(p.y, p.y)),
                                                  __fmul_rn(p.z, p.z))) < 100;
                       });
    fill<uint64_t>(input, GIB / 8, [] __device__(size_t k) { return mix(k); });
    run_select<int32_t>("Arithmetic on i32", "i32", "x*3+1 > 0 and x&1 == 0",
                        [] __device__(int32_t x) -> bool { return int64_t{x} * 3 + 1 > 0 && (x & 1) == 0; });
    run_select<Event>("13-byte records", "ch:u8,t:u64,e:i16,pad[2]", "ch < 200 and e > 800",
                      [] __device__(Event e) -> bool {
                          return e.bytes[0] < 200 && int16_t(e.bytes[9] | e.bytes[10] << 8) > 800;
                      });
}

static void run_masks() {
    const size_t count = GIB / 4;
    const auto flagged = [=] {
        CUDA(cub::DeviceSelect::Flagged(scratch, scratch_size, as<float>(input), mask, as<float>(expected),
                                        peer_kept, count));
    };
    fill_floats();
    fill<uint8_t>(mask, count, [] __device__(size_t k) { return uint8_t(mix(~k) & 1); });
    run({"f32 by a byte mask, half kept",
         count,
         {{"", "f32", input}},
         nullptr,
         {{GC_OUT_KEPT}},
         flagged,
         [=](double kept) { return 5 * count + 4 * kept; }});
    fill<uint8_t>(mask, count, [] __device__(size_t k) { return uint8_t(mix(k / 10007) % 100 == 0); });
    run({"f32 by a clustered mask, 1% kept",
         count,
         {{"", "f32", input}},
         nullptr,
         {{GC_OUT_KEPT}},
         flagged,
         [=](double kept) { return count + 8 * kept; }});
}

static void run_other_outputs() {
    const size_t count = GIB / 4;
    const float *x = as<float>(input);
    const std::vector<Column> floats = {{"", "f32", input}};
    const auto is_large = [=] __device__(int64_t k) -> bool { return x[k] > 96; };
    const auto is_positive = [] __device__(float value) -> bool { return value > 0; };
    const auto one_if_positive = [] __device__(float value) -> uint32_t { return value > 0; };
    fill_floats();
    run({"Indices, 2% kept",
         count,
         floats,
         "x > 96",
         {{GC_OUT_INDEX}},
         [=] {
             CUDA(cub::DeviceSelect::If(scratch, scratch_size, thrust::counting_iterator<int64_t>(0),
                                        as<int64_t>(expected), peer_kept, count, is_large));
         },
         [=](double kept) { return 4 * count + 8 * kept; }});
    // CUB leaves the rejects after the kept, in reverse.
    run({"f32 with rejects",
         count,
         floats,
         "x > 0",
         {{GC_OUT_KEPT}, {GC_OUT_REJECTS, 0, GIB}},
         [=] {
             CUDA(cub::DevicePartition::If(scratch, scratch_size, x, as<float>(expected), peer_kept, count,
                                           is_positive));
         },
         [=](double) { return 8.0 * count; },
         [=](size_t kept) {
             thrust::reverse_copy(thrust::device, as<float>(expected) + kept, as<float>(expected) + count,
                                  as<float>(expected + GIB));
         }});
    CUDA(cudaMemset(peer_kept, 0, sizeof *peer_kept));
    run({"Count only",
         count,
         floats,
         "x > 0",
         {},
         [=] {
             CUDA(cub::DeviceReduce::TransformReduce(scratch, scratch_size, x,
                                                     reinterpret_cast<uint32_t *>(peer_kept), uint32_t(count),
                                                     cuda::std::plus<>(), one_if_positive, 0U));
         },
         [=](double) { return 4.0 * count; }});
    fill<int32_t>(input, count, [] __device__(size_t k) { return int32_t(mix(k) & 1); });
    run({"x != prev on i32",
         count,
         {{"", "i32", input}},
         "x != prev",
         {{GC_OUT_KEPT}},
         [=] {
             CUDA(cub::DeviceSelect::Unique(scratch, scratch_size, as<int32_t>(input), as<int32_t>(expected),
                                            peer_kept, count));
         },
         [=](double kept) { return 4 * (count + kept); }});
}

// The peer's second step. The count stays on the device, and the width is compiled in.
template <typename Unit, unsigned UNITS>
__global__ void gather(const Unit *rows, const int64_t *indices, const int64_t *kept, Unit *out) {
    const size_t total = *kept * UNITS, step = size_t{gridDim.x} * blockDim.x;
#pragma unroll 4
    for (size_t k = blockIdx.x * blockDim.x + threadIdx.x; k < total; k += step)
        out[k] = __ldg(rows + __ldg(indices + k / UNITS) * UNITS + k % UNITS);
}

template <typename Unit, unsigned UNITS> static void gather_at(size_t offset) {
    gather<Unit, UNITS>
        <<<8192, 256>>>(as<Unit>(input + offset), peer_indices, peer_kept, as<Unit>(expected + offset));
}

static void run_gathers() {
    const size_t rows = 1 << 22, wide_rows = GIB / 8192;
    const float *opacity = as<float>(input);
    const auto is_visible = [=] __device__(int64_t k) -> bool { return opacity[k] > -80; };
    const char *const types[] = {"f32", "f32[3]", "f32[3]", "f32[45]", "f32[3]", "f32[4]"};
    const size_t floats_before[] = {0, 1, 4, 7, 52, 55};
    Job six = {"Six arrays, 90% kept", rows, {}, "opacity > -80"};
    for (size_t k = 0; k < 6; k++) {
        six.columns.push_back({k ? "" : "opacity", types[k], input + 4 * rows * floats_before[k]});
        six.outputs.push_back({GC_OUT_KEPT, k, 4 * rows * floats_before[k]});
    }
    six.peer = [=, at = six.outputs] {
        CUDA(cub::DeviceSelect::If(scratch, scratch_size, thrust::counting_iterator<int64_t>(0), peer_indices,
                                   peer_kept, rows, is_visible));
        gather_at<float, 1>(at[0].offset);
        for (size_t k : {1, 2, 4})
            gather_at<float, 3>(at[k].offset);
        gather_at<float, 45>(at[3].offset);
        gather_at<float4, 1>(at[5].offset);
    };
    six.bytes_moved = [=](double kept) { return 4 * rows + (232 + 236) * kept; };
    fill_floats();
    run(six);

    fill<uint8_t>(mask, wide_rows, [] __device__(size_t k) { return uint8_t(mix(~k) & 1); });
    run({"Rows of 8 KiB by a mask, half kept",
         wide_rows,
         {{"", "f32[2048]", input}},
         nullptr,
         {{GC_OUT_KEPT}},
         [=] {
             CUDA(cub::DeviceSelect::Flagged(scratch, scratch_size, thrust::counting_iterator<int64_t>(0),
                                             mask, peer_indices, peer_kept, wide_rows));
             gather_at<float4, 512>(0);
         },
         [=](double kept) { return wide_rows + 2 * 8192 * kept; }});
}

// The peer reduces each row, selects the rows by those results, and gathers them in units of that type.
template <typename Item, unsigned ITEMS, typename Unit, typename Value, typename Map, typename Join,
          typename Keep>
static void run_reduction(const char *label, const char *type, const char *predicate, Map map, Join join,
                          Value first, Keep keep) {
    constexpr size_t ROW = ITEMS * sizeof(Item), COUNT = GIB / ROW;
    const auto values = thrust::make_transform_iterator(as<Item>(input), map);
    Value *reduced = as<Value>(mask);
    run({label,
         COUNT,
         {{"", type, input}},
         predicate,
         {{GC_OUT_KEPT}},
         [=] {
             CUDA(cub::DeviceSegmentedReduce::Reduce(scratch, scratch_size, values, reduced, COUNT, ITEMS,
                                                     join, first));
             CUDA(cub::DeviceSelect::FlaggedIf(scratch, scratch_size, thrust::counting_iterator<int64_t>(0),
                                               reduced, peer_indices, peer_kept, COUNT, keep));
             gather_at<Unit, ROW / sizeof(Unit)>(0);
         },
         [=](double kept) { return (COUNT + kept) * ROW; }});
}

// About half of the rows are kept.
static void run_rows() {
    group = "reductions";
    const auto is_set = [] __host__ __device__(int flag) -> bool { return flag; };
    fill_floats();
    run_reduction<float, 80, float4>("`max > t` on 80 f32", "f32[80]", "max > 98.25", cuda::std::identity(),
                                     cuda::maximum<>(), -INFINITY,
                                     [] __host__ __device__(float most) -> bool { return most > 98.25F; });
    run_reduction<float, 3, float>(
        "`norm < t` on 3 f32", "f32[3]", "norm < 100",
        [] __host__ __device__(float x) -> double { return double(x) * x; }, cuda::std::plus<>(), 0.0,
        [] __host__ __device__(double sum) -> bool { return sqrt(sum) < 100; });
    fill<float>(input, GIB / 4, [] __device__(size_t k) { return mix(~k) % 1108 ? fraction(k) : NAN; });
    run_reduction<float, 768, float4>(
        "`all(isfinite)` on 768 f32", "f32[768]", "all(isfinite)",
        [] __host__ __device__(float x) -> int { return fabsf(x) < INFINITY; }, cuda::std::bit_and<>(), 1,
        is_set);
    fill<uint16_t>(input, GIB / 2,
                   [] __device__(size_t k) { return uint16_t(mix(k / 4096) & 1 ? mix(k) : 0); });
    run_reduction<uint16_t, 4096, float4>(
        "`any(!= 0)` on 4,096 bf16", "bf16[4096]", "any(!= 0)",
        [] __host__ __device__(uint16_t x) -> int { return (x & 0x7FFF) != 0; }, cuda::std::bit_or<>(), 0,
        is_set);
}

int main(int argc, char **argv) {
    const gc_gpu_options options = {};
    wanted = argc > 1 ? argv[1] : "";
    gpu = gc_gpu_open(&options, &error);
    require(gpu != nullptr, "opening the GPU");
    for (uint8_t **buffer : {&input, &mask, &output, &expected, &scratch})
        CUDA(cudaMalloc(buffer, 2 * GIB));
    CUDA(cudaMalloc(&peer_kept, sizeof *peer_kept));
    CUDA(cudaMalloc(&peer_indices, GIB));
    fill_floats();
    copy_ms_per_byte =
        median_ms(nullptr, GIB, [] { CUDA(cudaMemcpyAsync(output, input, GIB, cudaMemcpyDeviceToDevice)); }) /
        (2.0 * GIB);
    run_records();
    run_masks();
    run_other_outputs();
    run_gathers();
    run_rows();
}
