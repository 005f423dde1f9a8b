#include "run/job.h"

#include "base/bits.h"
#include "io/file.h"
#include "run/array_name.h"
#include "run/blank_lines.h"
#include "run/choose.h"
#include "run/mask.h"
#include "run/overwrite.h"
#include "run/together/advice.h"
#include "schema/joining.h"

bool gc_job_find_references(const gc_config *config, gc_references *references, gc_error *error) {
    return gc_find_references(gc_job_predicates(config), references, error) &&
           gc_projection_find_references(config->fields, references, error);
}

bool gc_job_check_spelling(const gc_config *config, gc_error *error) {
    gc_references references = {0};
    gc_layout type = {0};
    const bool ok = gc_job_find_references(config, &references, error) &&
                    (!config->input.type || gc_layout_parse(config->input.type, &type, error));
    gc_layout_release(&type);
    gc_references_release(&references);
    return ok;
}

static gc_isa isa_of(const gc_config *config) {
    return config->preference == GC_USE_KERNEL ? gc_kernel_isa(config->kernel) : gc_isa_best();
}

// Parses the predicates for the input's elements, which become the plan's first column.
static bool bind_input(gc_input *input, gc_predicates predicates, gc_plan *plan, gc_error *error) {
    const gc_buffer *uses = &plan->tree.uses;
    predicates.can_test_text = gc_input_is_text(input);
    if (!gc_input_is_packed(input)) predicates.decoded_items = gc_element_items(&input->layout);
    if (gc_plan_parse_for_layout(plan, predicates, &input->layout, error))
        return gc_input_bind(input, GC_ITEMS(*uses, const gc_use), GC_COUNT(*uses, gc_use),
                             GC_ITEMS(plan->locations, gc_location), error) &&
               gc_plan_add_column(plan, "", NULL, input->element_size, error);
    if (input->type_advice && (error->cause == GC_NOT_NUMBERS || error->cause == GC_NO_DEFAULT_TEST)) {
        gc_error_append(error, "; %s", input->type_advice);
        error->cause = GC_OTHER_CAUSE;
    }
    return false;
}

gc_predicates gc_job_predicates(const gc_config *config) {
    // With no `x` spelled, so that a comment such as "# x y" is not taken for a header.
    static const char *const default_predicate = "!= 0";
    const bool keeps_all = config->report && config->report->choose_fields;
    if (!config->predicates.count && !config->mask_path && !config->fields.count && !keeps_all)
        return (gc_predicates){.texts = &default_predicate, .count = 1, .is_implied = true};
    return config->predicates;
}

gc_input_options gc_job_input_options(const gc_config *config) {
    gc_input_options options = config->input;
    options.warnings = config->warnings;
    options.is_copied = config->emit == GC_EMIT_VALUES || config->output_paths[GC_REJECTS_OUTPUT];
    options.is_joined = config->is_joined;
    options.text.isa = isa_of(config);
    options.text.refuse_quoted_breaks = config->shard.parts > 1;
    return options;
}

static bool open_mask(const gc_config *config, gc_companion *mask, gc_input *input, gc_error *error) {
    return gc_mask_open(mask, config->mask_path, error) &&
           (config->input.rows || config->input.names ||
            gc_mask_choose_elements(mask, input, config->input.limit, error));
}

bool gc_job_open_input(const gc_config *config, gc_input *input, gc_companion *mask, gc_plan *plan,
                       gc_error *error) {
    const gc_predicates predicates = gc_job_predicates(config);
    const gc_input_options options = gc_job_input_options(config);
    *input = (gc_input){0};
    gc_references own = {0};
    const gc_references *references = config->references ? config->references : &own;
    const bool ok = (config->references || gc_job_find_references(config, &own, error)) &&
                    gc_input_open(input, &options, references, error) &&
                    (!mask || open_mask(config, mask, input, error)) &&
                    bind_input(input, predicates, plan, error) &&
                    (!mask || gc_mask_bind(mask, input, plan, error));
    if (!ok) gc_advise_together(config, references, error);
    gc_references_release(&own);
    return ok;
}

void gc_job_start(gc_job *j, const gc_config *config, gc_resources *resources) {
    *j = (gc_job){.config = config, .resources = resources, .plan.invert = config->invert};
    j->pipeline = (gc_pipeline){.input = &j->input,
                                .companions = &j->mask,
                                .destinations = j->destinations,
                                .pool = &resources->pool,
                                .max_count = config->max_count,
                                .on_progress = config->on_progress,
                                .context = config->context};
}

bool gc_job_open(gc_job *j, const gc_config *config, gc_resources *resources, gc_error *error) {
    gc_job_start(j, config, resources);
    j->pipeline.companion_count = config->mask_path != NULL;
    return gc_job_open_input(config, &j->input, config->mask_path ? &j->mask : NULL, &j->plan, error);
}

static gc_audience audience_of(const gc_config *config) {
    gc_audience audience = {0};
    for (size_t k = 0; k < (config->is_joined ? gc_config_path_count(config) : 1); k++) {
        const char *path = config->is_joined ? gc_config_path(config, k) : config->input.path;
        struct stat status;
        if (gc_file_status(path, &status) && S_ISREG(status.st_mode))
            gc_audience_narrow(&audience, gc_path_is_standard(path) ? "/dev/stdin" : path, &status);
    }
    return audience;
}

gc_sink *gc_job_open_sink(const gc_config *config, const char *path, gc_error *error) {
    gc_sink *sink =
        gc_sink_open(path, path ? audience_of(config) : (gc_audience){0}, config->temporaries, error);
    if (!sink || !gc_check_direct_write(config, sink, error)) {
        gc_sink_free(sink);
        return NULL;
    }
    if (sink->has_narrower_rights)
        gc_warn(config->warnings,
                "%s: its group or access list can't be kept, so fewer people will have access; write to it "
                "with > to keep them",
                sink->name.text);
    return sink;
}

gc_output_kind gc_job_output_kind(const gc_config *config, size_t which) {
    if (which == GC_REJECTS_OUTPUT) return GC_OUT_REJECTS;
    switch (config->emit) {
    case GC_EMIT_INDEX: return GC_OUT_INDEX;
    case GC_EMIT_MASK: return GC_OUT_MASK;
    case GC_EMIT_SCAN: return GC_OUT_SCAN;
    default: return GC_OUT_KEPT;
    }
}

gc_output_options gc_job_output_options(const gc_job *j, size_t which) {
    const gc_config *config = j->config;
    const gc_output_kind kind = gc_job_output_kind(config, which);
    return (gc_output_options){.path = config->output_paths[which],
                               .input_path = config->input.path,
                               .replaces_input = j->replaces_input[which],
                               .format = config->output_format,
                               .has_values = gc_output_has_rows(kind),
                               .number_type = kind == GC_OUT_MASK ? GC_BOOL : GC_I64,
                               .fields = config->fields,
                               .delimiter = config->input.text.delimiter,
                               .omits_header = config->shard.part > 1,
                               .report = which == GC_MAIN_OUTPUT ? config->report : NULL,
                               .uses = &j->plan.tree.uses,
                               .isa = isa_of(config),
                               .entry = j->entries[which],
                               .is_shared = config->is_joined};
}

static bool has_sink(const gc_config *config, size_t which) {
    return which == GC_MAIN_OUTPUT ? !config->omits_count : config->output_paths[which] != NULL;
}

bool gc_job_check_overwrites(gc_job *j, gc_error *error) {
    const gc_config *config = j->config;
    for (size_t which = 0; which < GC_OUTPUTS; which++) {
        if (!has_sink(config, which) || !gc_is_read(config, config->output_paths[which])) continue;
        const gc_output_options options = gc_job_output_options(j, which);
        const gc_format *format = gc_output_choose_format(&j->input, &options, &(gc_error){0});
        if (!gc_check_overwrite(config, which, format, config->is_joined ? NULL : &j->input,
                                config->mask_path ? &j->mask.input : NULL, &j->replaces_input[which], error))
            return false;
    }
    return true;
}

bool gc_job_open_sinks(gc_job *j, gc_error *error) {
    const gc_config *config = j->config;
    if (!gc_job_check_overwrites(j, error)) return false;
    j->pipeline.reads_on = config->writes_files;
    for (size_t which = 0; which < GC_OUTPUTS; which++) {
        if (!has_sink(config, which)) continue;
        j->sinks[which] = gc_job_open_sink(config, config->output_paths[which], error);
        if (!j->sinks[which]) return false;
        j->pipeline.reads_on |= j->sinks[which]->temporary != NULL;
    }
    return !j->sinks[0] || !j->sinks[1] || !gc_sink_is_same(j->sinks[0], j->sinks[1]) ||
           gc_fail(error, GC_BAD_REQUEST, "%s: the output and the rejects are one file; give each its own",
                   j->sinks[1]->name.text);
}

static bool open_output(gc_job *j, gc_job *first, size_t which, gc_error *error) {
    const gc_output_kind kind = gc_job_output_kind(j->config, which);
    gc_sink *sink = j->entries[which]            ? j->entries[which]->archive->sink
                    : has_sink(j->config, which) ? (first ? first : j)->sinks[which]
                                                 : j->config->report_sink;
    gc_output_options options = gc_job_output_options(j, which);
    options.is_terminal = sink->is_terminal;
    options.joined = first ? &first->outputs[which] : NULL;
    gc_buffer *name = &j->names[which];
    if (j->config->with_name &&
        !(gc_append_array_name(j->config, which, name, error) && gc_buffer_append(name, "", 1, error)))
        return false;
    options.naming =
        (gc_naming){(const char *)name->data, j->config->headers ? &j->config->headers[which] : NULL};
    gc_output *output = &j->outputs[which];
    j->destinations[j->pipeline.destination_count++] = (gc_destination){output, {.kind = kind}};
    if (!gc_output_open(output, &j->input, sink, &options, error)) return false;
    j->pipeline.writes_positions |= output->projection && output->projection->has_position;
    return gc_output_needs_flags(output) || gc_plan_add_output(&j->plan, kind, 0, error);
}

static bool check_names_are_written(const gc_job *j, gc_error *error) {
    bool has_text = false;
    for (size_t which = 0; which < j->pipeline.destination_count; which++) {
        const gc_output *output = j->destinations[which].output;
        has_text |= output->has_values && output->format->writer->is_text;
    }
    return has_text || !j->input.wants_names ||
           gc_fail(error, GC_BAD_REQUEST,
                   "%s: this is read as binary, and no values are written as text; --header puts the names "
                   "above such text; add --to text, or --from text if the input is text, or leave it out",
                   gc_input_name(&j->input));
}

static bool open_outputs(gc_job *j, gc_job *first, gc_error *error) {
    const gc_config *config = j->config;
    return (config->emit == GC_EMIT_COUNT || open_output(j, first, GC_MAIN_OUTPUT, error)) &&
           (!config->output_paths[GC_REJECTS_OUTPUT] || open_output(j, first, GC_REJECTS_OUTPUT, error));
}

static bool prepare(gc_job *j, gc_error *error) {
    const gc_config *config = j->config;
    gc_pipeline *pipeline = &j->pipeline;
    // The flags also show where in a chunk the last wanted element is.
    bool needs_flags = config->max_count != GC_UNLIMITED;
    for (size_t which = 0; which < pipeline->destination_count; which++)
        needs_flags |= gc_output_needs_flags(pipeline->destinations[which].output);
    j->plan.is_for_cpu = !gc_may_choose_gpu(config, &j->input);
    if ((needs_flags && !gc_plan_add_output(&j->plan, GC_OUT_FLAGS, 0, error)) ||
        !gc_plan_compile(&j->plan, error) ||
        !gc_buffer_reset(&pipeline->previous, gc_task_element_size(&j->plan.task), error))
        return false;
    pipeline->task = &j->plan.task;
    pipeline->limit = gc_input_is_text(&j->input) ? config->input.limit : GC_UNLIMITED;
    return gc_watch_for_blank_lines(pipeline, &j->plan, error);
}

// The index of an element of text is known only by going through those before it, writing nothing.
static bool pass_over_text(gc_pipeline *pipeline, uint64_t begin, gc_error *error) {
    gc_pipeline dry = *pipeline;
    dry.destination_count = 0;
    dry.writes_positions = true; // so that they are counted
    gc_task counting = *dry.task;
    counting.output_count = 0;
    dry.task = &counting;
    dry.totals.total_bytes = begin - pipeline->input->start;
    pipeline->input->stop = begin;
    const bool ok = gc_pipeline_run(&dry, error);
    pipeline->next_index = dry.next_index;
    return ok;
}

static bool pass_over_records(gc_pipeline *pipeline, uint64_t begin, gc_error *error) {
    gc_input *input = pipeline->input;
    const size_t size = gc_input_stored_size(input);
    pipeline->next_index = (begin - input->start) / size;
    gc_chunk before = {0};
    gc_reader_seek(&input->reader, begin - size);
    gc_chunk_read(input, &before, size);
    bool ok = gc_chunk_finish(input, &before, error);
    uint8_t *previous = ok ? mempcpy(pipeline->previous.data, before.elements, input->element_size) : NULL;
    for (gc_companion *c = pipeline->companions; ok && c < pipeline->companions + pipeline->companion_count;
         c++) {
        gc_companion_take(c, pipeline->next_index - 1, NULL, error);
        ok = error->code == GC_OK && gc_companion_take(c, 1, &before, error);
        if (ok) previous = mempcpy(previous, before.elements, c->input.element_size);
    }
    gc_chunk_release(input, &before);
    return ok;
}

static bool move_to_part(gc_pipeline *pipeline, uint64_t begin, uint64_t end, gc_error *error) {
    gc_input *input = pipeline->input;
    const bool must_count = begin != input->start && gc_depends_on_position(pipeline);
    if (must_count && !(gc_input_is_text(input) ? pass_over_text : pass_over_records)(pipeline, begin, error))
        return false;
    gc_input_move(input, begin, end);
    return true;
}

static bool compact(gc_job *j, gc_run_stats *stats, gc_error *error) {
    const gc_config *config = j->config;
    gc_pipeline *pipeline = &j->pipeline;
    uint64_t begin = j->input.start, end = j->input.stop;
    if (config->shard.parts && !gc_shard_find(&j->input, config->shard, &begin, &end, error)) return false;
    const uint64_t last = gc_min(gc_min(end, j->input.end), j->input.reader.source->size);
    pipeline->totals.total_bytes = last == GC_UNLIMITED ? last : last - begin;
    if (!gc_choose_backend(config, j->resources, pipeline, stats, error)) return false;
    if (!move_to_part(pipeline, begin, end, error)) return false;

    gc_pipeline_report_progress(pipeline, NULL); // a header may go to the terminal
    for (size_t which = 0; which < pipeline->destination_count; which++)
        if (!pipeline->destinations[which].output->joined &&
            !gc_output_begin(pipeline->destinations[which].output, error))
            return false;
    if (!gc_pipeline_run(pipeline, error)) return false;
    const bool saw_all =
        pipeline->totals.kept < config->max_count && config->shard.part == config->shard.parts;
    // The limit is for the inputs, and not for a mask.
    for (gc_companion *c = pipeline->companions;
         saw_all && c < pipeline->companions + pipeline->companion_count; c++)
        if (!(c->first && c->taken == config->input.limit) && !gc_companion_check_end(c, error)) return false;
    return true;
}

// A run that has ended early has not come to the checksums.
static bool verify(const gc_job *j, gc_error *error) {
    const gc_pipeline *pipeline = &j->pipeline;
    bool ok =
        !pipeline->reads_on || j->config->shares_checksum || gc_source_verify(j->input.reader.source, error);
    for (size_t k = 0; ok && pipeline->reads_on && k < pipeline->companion_count; k++)
        ok = gc_source_verify(pipeline->companions[k].input.reader.source, error);
    return ok;
}

bool gc_job_execute(gc_job *j, gc_run_stats *stats, gc_error *error) {
    const bool ok = prepare(j, error) && compact(j, stats, error) && verify(j, error);
    stats->totals = j->pipeline.totals;
    return ok;
}

bool gc_job_compact(gc_job *j, gc_job *first, gc_run_stats *stats, gc_error *error) {
    if (first) j->pipeline.reads_on = first->pipeline.reads_on;
    return (!first || gc_inputs_check_alike(&first->input, &j->input, error)) &&
           open_outputs(j, first, error) && check_names_are_written(j, error) &&
           gc_job_execute(j, stats, error);
}

bool gc_job_write_count(const gc_job *j, const gc_sink *sink, gc_error *error) {
    gc_buffer line = {0};
    const bool ok = gc_append_count(j->config, j->config->with_name, j->pipeline.totals.kept, &line, error) &&
                    gc_sink_write(sink, line.data, line.size, error);
    gc_buffer_release(&line);
    return ok;
}

bool gc_job_publish(gc_job *j, gc_sink *held[GC_OUTPUTS], gc_error *error) {
    if (j->config->emit == GC_EMIT_COUNT && !j->config->omits_count &&
        !gc_job_write_count(j, j->sinks[GC_MAIN_OUTPUT], error))
        return false;
    for (size_t which = 0; which < j->pipeline.destination_count; which++)
        if (!gc_output_end(j->destinations[which].output, error)) return false;
    // An output that replaces the only copy of the data goes last, once all of them are on the disk.
    const bool is_in_place = j->replaces_input[GC_MAIN_OUTPUT] || j->replaces_input[GC_REJECTS_OUTPUT];
    gc_sink *in_order[GC_OUTPUTS];
    size_t count = 0;
    for (size_t k = 0; k < GC_OUTPUTS; k++) {
        gc_sink *sink = j->sinks[(j->replaces_input[GC_MAIN_OUTPUT] + k) % GC_OUTPUTS];
        if (!sink) continue;
        if (!gc_sink_close(sink, is_in_place && sink->temporary, error)) return false;
        in_order[count++] = sink;
    }
    if (!held) return !count || gc_sinks_publish(in_order, count, error);
    memcpy(held, in_order, count * sizeof(gc_sink *));
    memset(j->sinks, 0, sizeof j->sinks);
    return true;
}

void gc_job_close(gc_job *j) {
    for (size_t which = 0; which < j->pipeline.destination_count; which++)
        gc_output_release(j->pipeline.destinations[which].output);
    for (size_t which = 0; which < GC_OUTPUTS; which++) {
        gc_sink_free(j->sinks[which]);
        gc_buffer_release(&j->names[which]);
    }
    for (size_t k = 0; k < j->pipeline.companion_count; k++)
        gc_companion_close(&j->pipeline.companions[k]);
    gc_buffer_release(&j->pipeline.previous);
    gc_plan_release(&j->plan);
    gc_input_close(&j->input);
}

bool gc_job_run(const gc_config *config, gc_resources *resources, gc_sink *held[GC_OUTPUTS],
                gc_run_stats *stats, gc_error *error) {
    gc_job j;
    const bool ok = gc_job_open(&j, config, resources, error) && gc_job_open_sinks(&j, error) &&
                    gc_job_compact(&j, NULL, stats, error) && gc_job_publish(&j, held, error);
    gc_job_close(&j);
    return ok;
}
