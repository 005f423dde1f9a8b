#include "backends/gpu/reductions.h"

#include "backends/gpu/jit.h"
#include "backends/gpu/ptx.h"
#include "base/bits.h"

static gc_handle compile(const gc_gpu *gpu, const gc_program *program, const gc_instruction *reduction) {
    const gc_reduction_facts facts = gc_facts_of_reduction(reduction);
    gc_error error = {0};
    gc_buffer text = {0};
    gc_handle function = NULL;
    if (gc_ptx_can_write_body(program, reduction) &&
        gc_ptx_write_facts(&facts, sizeof facts, &text, &error) &&
        gc_ptx_write_body(program, reduction, &text, &error))
        function = gc_jit_function(gpu, (gc_template){"gc_reduce_program", gpu->reduction_ptx},
                                   (const char *)text.data, &error);
    gc_buffer_release(&text);
    return function;
}

gc_reducers gc_reducers_compile(const gc_gpu *gpu, const gc_task *task) {
    const gc_program *program = &task->fixed_shape;
    gc_reducers reducers = {.program = program};
    for (uint32_t k = program->start; k < program->length; k++) {
        const gc_instruction *step = &program->instructions[k];
        if (step->op == GC_REDUCE && step->constant < GC_LENGTH(reducers.generated))
            reducers.generated[step->constant] = compile(gpu, program, step);
    }
    return reducers;
}

uint32_t gc_most_pieces(const gc_task *task) {
    size_t items = 0;
    for (uint32_t k = 0; k < task->fixed_shape.length; k++)
        items = gc_max(items, task->fixed_shape.instructions[k].items);
    return gc_piece_count((uint32_t)items);
}

// False if a field is not aligned, as a generated kernel needs.
static bool find_fields(const gc_program *program, const gc_instruction *reduction, const gc_batch *batch,
                        gc_reduction_params *params) {
    for (uint32_t k = 0; k < reduction->body_end - reduction->body; k++) {
        const gc_instruction *step = &program->instructions[reduction->body + k];
        if (!gc_reads_field(step->op)) continue;
        params->fields[k] = batch->columns[step->column].data + step->offset;
        params->strides[k] = batch->columns[step->column].stride;
        if (((uintptr_t)params->fields[k] | (size_t)params->strides[k]) % step->range.width) return false;
    }
    return true;
}

bool gc_reductions_enqueue(const gc_reducers *reducers, const gc_gpu *gpu, const gc_batch *batch,
                           gc_interpreter_params params, gc_launch launch, gc_error *error) {
    const gc_program *program = reducers->program;
    gc_reduction_params own = {.pieces = params.pieces};
    gc_ptx_collect_constants(program, batch->indexed, own.constants);
    for (params.reduction = program->start; params.reduction < program->length; params.reduction++) {
        const gc_instruction *step = &program->instructions[params.reduction];
        if (step->op != GC_REDUCE) continue;
        const size_t threads = batch->count * gc_piece_count(step->items) * gc_facts_of_reduction(step).lanes;
        const bool is_generated = step->constant < GC_LENGTH(reducers->generated) &&
                                  reducers->generated[step->constant] &&
                                  find_fields(program, step, batch, &own);
        gc_launch chosen = is_generated ? (gc_launch){reducers->generated[step->constant], launch.stream,
                                                      .threads = GC_BLOCK_THREADS}
                                        : launch;
        if (!is_generated) chosen.function = gpu->functions.reduce_rows;
        chosen.blocks = gc_divide_up(threads, chosen.threads);
        if (!gc_gpu_launch(gpu, chosen, (void *[]){is_generated ? (void *)&own : &params}, error))
            return false;
    }
    return true;
}
