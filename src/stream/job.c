#include "stream/job.h"

#include "base/bits.h"
#include "base/host.h"
#include "cpu/cpu.h"
#include "gpu/queue.h"
#include "io/descriptor.h"
#include "pred/compile.h"
#include "stream/choose.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct {
    const gc_config *config;
    gc_sink *sinks;
    size_t sink_count;
    gc_input input;
    gc_tree tree;
    gc_program program;
    gc_mask mask;
    gc_output outputs[GC_OUTPUTS];
    gc_pipeline pipeline;
} job;

bool gc_prepare_input(const gc_config *config, gc_input *input, gc_tree *tree, gc_error *error) {
    // With no `x` spelled, so that a comment such as "# x y" is not taken for a header.
    static const char *const default_predicate = "!= 0";
    const gc_predicates predicates = config->predicates.count || config->mask_path
                                         ? config->predicates
                                         : (gc_predicates){&default_predicate, 1};
    gc_input_options options = config->input;
    options.text.use_simd = gc_best_cpu_kernel() != GC_SCALAR &&
                            !(config->preference == GC_USE_KERNEL && config->kernel == GC_SCALAR);
    options.text.refuse_quoted_breaks = config->shard.parts > 1;

    *input = (gc_input){.source = {.fd = -1, .wake = -1}};
    gc_mentions mentions = {0};
    const bool ok = gc_find_mentions(predicates, &mentions, error) &&
                    gc_input_open(input, &options, &mentions, error) &&
                    gc_bind_predicates(input, predicates, tree, error);
    gc_mentions_release(&mentions);
    return ok;
}

static bool overwrites(const gc_sink *sink, const gc_reader *source) {
    return sink->existed && S_ISREG(sink->status.st_mode) && gc_is_same_file(&sink->status, &source->status);
}

static bool open_sinks(job *j, gc_error *error) {
    const size_t wanted = j->config->output_paths[GC_REJECTS_OUTPUT] ? 2 : 1;
    while (j->sink_count < wanted) {
        gc_sink *sink = &j->sinks[j->sink_count];
        if (!gc_sink_open(sink, j->config->output_paths[j->sink_count++], error)) return false;
        const bool is_read = overwrites(sink, &j->input.source) ||
                             (j->pipeline.mask && overwrites(sink, &j->mask.input.source));
        if (is_read && j->config->shard.parts > 1 && sink->temporary[0])
            return gc_misuse(
                error,
                "%s: one part would replace a file that the others need; give each part its own output",
                sink->name.text);
        if (is_read && !sink->temporary[0])
            return gc_fail(
                error, "%s: the output is also the input file; to replace the input, name it with --output",
                sink->name.text);
    }
    return wanted == 1 || !gc_sink_is_same(&j->sinks[0], &j->sinks[1]) ||
           gc_misuse(error, "%s: the output and the rejects are one file; give each its own",
                     j->sinks[1].name.text);
}

static gc_format output_format(const job *j, size_t which) {
    const gc_format by_name = gc_format_by_name(j->config->output_paths[which]);
    if (j->config->output_format != GC_FORMAT_UNKNOWN) return j->config->output_format;
    return by_name != GC_FORMAT_UNKNOWN  ? by_name
           : j->sinks[which].is_terminal ? GC_FORMAT_TEXT
                                         : j->input.format;
}

static void plan_outputs(job *j) {
    const gc_config *config = j->config;
    for (size_t which = 0; which < j->sink_count; which++) {
        const gc_emit emit = which == GC_MAIN_OUTPUT ? config->emit : GC_EMIT_VALUES;
        if (emit == GC_EMIT_COUNT) continue;
        const char by_name = gc_has_extension(config->output_paths[which], "csv") ? ',' : '\t';
        j->outputs[which] = (gc_output){
            .sink = &j->sinks[which],
            .format = output_format(j, which),
            .input = &j->input,
            .has_values = emit == GC_EMIT_VALUES,
            .number_type = emit == GC_EMIT_MASK ? GC_BOOL : GC_I64,
            .separator = (char)(config->input.text.delimiter ? config->input.text.delimiter : by_name),
            .wants_header = config->shard.part <= 1,
            .spool = -1};
        j->pipeline.outputs[which] = &j->outputs[which];
    }
}

// Elements of text are copied from their spans by the flags, so the back end packs only binary ones.
static gc_task plan_task(const job *j) {
    const gc_config *config = j->config;
    const bool is_text = j->input.format == GC_FORMAT_TEXT, has_rejects = j->sink_count > 1;
    const bool copies_spans = is_text && config->emit == GC_EMIT_VALUES;
    return (gc_task){.program = &j->program,
                     .element_size = j->input.element_size,
                     .invert = config->invert,
                     .emit = copies_spans ? GC_EMIT_COUNT : config->emit,
                     .wants_rejects = has_rejects && !is_text,
                     .wants_flags =
                         copies_spans || (is_text && has_rejects) || config->max_count != GC_UNLIMITED};
}

static bool open_job(job *j, gc_error *error) {
    const gc_config *config = j->config;
    gc_pipeline *pipeline = &j->pipeline;
    if (!gc_prepare_input(config, &j->input, &j->tree, error) || !gc_compile(&j->tree, &j->program, error))
        return false;
    if (config->mask_path) {
        pipeline->mask = &j->mask;
        if (!gc_mask_open(&j->mask, config->mask_path, error)) return false;
    }
    if (!open_sinks(j, error) || !gc_buffer_reset(&pipeline->previous, j->input.element_size, error))
        return false;
    if (gc_program_uses_previous(&j->program)) memset(pipeline->previous.data, 0, pipeline->previous.size);
    plan_outputs(j);
    pipeline->task = plan_task(j);
    // A binary input applies its own limit, in bytes.
    pipeline->limit = j->input.format == GC_FORMAT_TEXT ? config->input.limit : GC_UNLIMITED;
    return true;
}

// The position of an element of text is known only by going through those before it, writing nothing.
static bool pass_over_text(gc_pipeline *pipeline, uint64_t begin, gc_error *error) {
    gc_pipeline dry = *pipeline;
    dry.outputs[GC_MAIN_OUTPUT] = dry.outputs[GC_REJECTS_OUTPUT] = NULL;
    dry.totals.total_bytes = begin - pipeline->input->start;
    pipeline->input->stop = begin;
    const bool ok = gc_pipeline_run(&dry, error);
    pipeline->next_index = dry.next_index;
    pipeline->input->carry.size = pipeline->input->retry_size = 0;
    pipeline->input->is_mid_line = false;
    return ok;
}

static bool pass_over_binary(gc_pipeline *pipeline, uint64_t begin, gc_error *error) {
    gc_input *input = pipeline->input;
    pipeline->next_index = (begin - input->start) / input->element_size;
    if (pipeline->mask &&
        gc_mask_take(pipeline->mask, pipeline->next_index, NULL, error) < pipeline->next_index)
        return false;
    gc_chunk before = {0};
    gc_reader_seek(&input->source, begin - input->element_size);
    gc_chunk_read(input, &before, input->element_size);
    const bool ok = gc_chunk_finish(input, &before, error);
    if (ok) memcpy(pipeline->previous.data, before.elements, input->element_size);
    gc_chunk_release(&before);
    return ok;
}

static bool move_to_part(gc_pipeline *pipeline, uint64_t begin, uint64_t end, gc_error *error) {
    gc_input *input = pipeline->input;
    if (begin == input->start || !gc_depends_on_place(pipeline))
        input->uncounted_end = begin;
    else if (!(input->format == GC_FORMAT_TEXT ? pass_over_text : pass_over_binary)(pipeline, begin, error))
        return false;
    if (begin != input->source.position) gc_reader_seek(&input->source, begin);
    input->stop = end;
    return true;
}

// What is cut from the last page of a mapped file reads as zeros, with no signal.
static bool check_mapping(const gc_input *input, gc_error *error) {
    return !input->fortran.map || gc_check_whole(&input->source, error);
}

static bool compact(job *j, gc_report *report, gc_error *error) {
    const gc_config *config = j->config;
    gc_pipeline *pipeline = &j->pipeline;
    uint64_t begin = j->input.start, end = j->input.stop;
    if (config->shard.parts && !gc_shard_find(&j->input, config->shard, &begin, &end, error)) return false;
    const uint64_t last = gc_min(end, j->input.source.size);
    pipeline->totals.total_bytes = last == GC_UNLIMITED ? last : last - begin;
    if (!gc_choose_backend(config, pipeline, report, error) || !move_to_part(pipeline, begin, end, error))
        return false;
    report->is_single_pass = gc_is_single_pass(report->kernel, &pipeline->task, pipeline->mask != NULL);

    for (size_t which = 0; which < GC_OUTPUTS; which++)
        if (pipeline->outputs[which] && !gc_output_begin(pipeline->outputs[which], error)) return false;
    if (!gc_pipeline_run(pipeline, error) || !check_mapping(&j->input, error) ||
        (pipeline->mask && !check_mapping(&pipeline->mask->input, error)))
        return false;
    const bool saw_all =
        pipeline->totals.kept < config->max_count && config->shard.part == config->shard.parts;
    return !pipeline->mask || !saw_all || gc_mask_check_end(pipeline->mask, error);
}

static bool publish(job *j, gc_error *error) {
    if (j->config->emit == GC_EMIT_COUNT) {
        char line[32];
        const int length = snprintf(line, sizeof line, "%" PRIu64 "\n", j->pipeline.totals.kept);
        if (!gc_sink_write(&j->sinks[GC_MAIN_OUTPUT], line, (size_t)length, error)) return false;
    }
    // An output that replaces the only copy of the data goes last, once all of them are on the disk.
    size_t last = 0;
    bool replaces_input = false;
    for (size_t which = 0; which < j->sink_count; which++)
        if (overwrites(&j->sinks[which], &j->input.source)) {
            last = which;
            replaces_input = true;
        }
    for (size_t which = 0; which < j->sink_count; which++) {
        gc_output *output = j->pipeline.outputs[which];
        gc_sink *sink = &j->sinks[which];
        if ((output && !gc_output_end(output, error)) ||
            !gc_sink_close(sink, replaces_input && sink->temporary[0], error))
            return false;
    }
    for (size_t k = 1; k <= j->sink_count; k++)
        if (!gc_sink_publish(&j->sinks[(last + k) % j->sink_count], error)) return false;
    return true;
}

static void close_job(job *j) {
    for (size_t which = 0; which < j->sink_count; which++) {
        if (j->pipeline.outputs[which]) gc_output_release(j->pipeline.outputs[which]);
        gc_sink_abandon(&j->sinks[which]);
    }
    if (j->pipeline.backend) j->pipeline.backend->close(j->pipeline.backend);
    if (j->pipeline.mask) gc_mask_close(j->pipeline.mask);
    gc_buffer_release(&j->pipeline.previous);
    gc_program_release(&j->program);
    gc_tree_release(&j->tree);
    gc_input_close(&j->input);
}

bool gc_job_run(const gc_config *config, gc_sink sinks[GC_OUTPUTS], gc_report *report, gc_error *error) {
    const double start = gc_seconds();
    job j = {.config = config, .sinks = sinks};
    j.pipeline = (gc_pipeline){.input = &j.input,
                               .max_count = config->max_count,
                               .on_progress = config->on_progress,
                               .context = config->context};
    const bool ok = open_job(&j, error) && compact(&j, report, error) && publish(&j, error);
    report->totals = j.pipeline.totals;
    report->seconds = gc_seconds() - start;
    close_job(&j);
    return ok;
}
