// Device arrays in a CUDA graph: nvcc graph.cu $(pkg-config --cflags --libs gcompact)
#include <gcompact.h>

#include <cinttypes>
#include <cstdio>
#include <cstdlib>

static gcompact_error error;

static void check(gcompact_status status) {
    if (status != GCOMPACT_OK) fprintf(stderr, "%s\n", error.message), exit(1);
}

static void check(cudaError_t status) {
    if (status != cudaSuccess) fprintf(stderr, "%s\n", cudaGetErrorString(status)), exit(1);
}

// Stands for the work that changes the data between replays.
__global__ void age(int *ages) {
    const unsigned k = blockIdx.x * blockDim.x + threadIdx.x;
    ages[k] += k % 4;
}

int main() {
    const size_t count = 1 << 20;
    gcompact_plan *plan;
    gcompact_options options = {sizeof options};
    options.on_gpu = 1;
    check(gcompact_plan_new(&plan, &error));
    check(gcompact_add_array(plan, "age", "i32", &error));
    check(gcompact_add_output(plan, GCOMPACT_OUTPUT_INDICES, 0, &error));
    check(gcompact_compile(plan, "age < 4", &options, &error));

    void *ages, *alive;
    uint64_t *kept;
    cudaStream_t stream;
    gcompact_batch batch = {sizeof batch, count, &ages};
    check(cudaStreamCreate(&stream));
    batch.outputs = &alive;
    batch.capacities = &count;
    batch.stream = stream;
    batch.workspace_size = gcompact_workspace_size(plan, count);
    check(cudaMalloc(&batch.workspace, batch.workspace_size));
    check(cudaMalloc(&ages, count * sizeof(int)));
    check(cudaMalloc(&alive, count * sizeof(int64_t)));
    check(cudaMalloc(&kept, sizeof *kept));
    check(cudaMemsetAsync(ages, 0, count * sizeof(int), stream));

    cudaGraph_t graph;
    cudaGraphExec_t replay;
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    age<<<count / 256, 256, 0, stream>>>(static_cast<int *>(ages));
    check(gcompact_enqueue(plan, &batch, kept, &error));
    check(cudaStreamEndCapture(stream, &graph));
    check(cudaGraphInstantiate(&replay, graph));
    gcompact_plan_free(plan);

    for (int step = 1; step <= 4; step++) {
        uint64_t survivors;
        check(cudaGraphLaunch(replay, stream));
        check(cudaMemcpy(&survivors, kept, sizeof survivors, cudaMemcpyDeviceToHost));
        printf("step %d: %" PRIu64 " alive\n", step, survivors);
    }
}
