// The outputs of --together, and the order of its steps.
#include "run/together/together.h"

#include "base/bits.h"
#include "io/file.h"
#include "run/folder.h"
#include "run/output_files.h"
#include "run/overwrite.h"
#include "run/together/columns.h"

#include <stdlib.h>

// What is written once the rows have been: a member that is copied, or else a scalar in another format.
typedef struct {
    const gc_member *member;
    const gc_named_column *scalar;
    gc_sink *sink;
    gc_output_options options;
} afterword;

typedef struct {
    const gc_config *config;
    gc_job job;
    gc_columns columns;
    gc_output_files files;
    gc_output *outputs; // room for two of each column
    gc_destination *destinations;
    gc_buffer afterwords;
    gc_archive *copies[GC_OUTPUTS]; // those that have the format of the input's archive
} run;

static bool has_values(const gc_config *config, size_t which) {
    return which == GC_REJECTS_OUTPUT || config->emit == GC_EMIT_VALUES;
}

static bool check_request(const gc_config *config, gc_error *error) {
    if (config->fields.count || config->report || config->with_name)
        return gc_fail(error, GC_BAD_REQUEST, "%s does not go with --together; run it on one of the outputs",
                       config->fields.count   ? "--select"
                       : config->with_name    ? "--with-name"
                       : config->report->name ? "--emit summary"
                                              : "--explain");
    for (size_t which = 0; which < GC_OUTPUTS; which++) {
        if (!gc_is_folder(config->output_paths[which])) continue;
        if (!has_values(config, which))
            return gc_fail(
                error, GC_BAD_REQUEST,
                "with --together, a count, index, mask or scan is one result; name a file for it with "
                "--output, not a folder");
        if (gc_archive_format_of(config, which))
            return gc_fail(error, GC_BAD_REQUEST,
                           "with --together, --to %s makes one archive; name a file for it, not a folder",
                           config->output_format->name);
    }
    return true;
}

static const gc_input *mask_of(const run *r) {
    const gc_pipeline *pipeline = &r->job.pipeline;
    return r->config->mask_path ? &pipeline->companions[pipeline->companion_count - 1].input : NULL;
}

static bool add_destination(run *r, size_t which, const gc_input *input, size_t column, gc_sink *sink,
                            const gc_output_options *options, gc_error *error) {
    const gc_output_spec spec = {gc_job_output_kind(r->config, which), .column = (uint32_t)column};
    const size_t number = r->job.pipeline.destination_count++;
    gc_output *output = &r->outputs[number];
    r->destinations[number] = (gc_destination){output, spec};
    return gc_output_open(output, input, sink, options, error) &&
           (gc_output_needs_flags(output) || gc_plan_add_output(&r->job.plan, spec.kind, column, error));
}

static bool add_values(run *r, size_t which, const gc_named_column *column, gc_sink *sink,
                       gc_output_options options, gc_error *error) {
    if (!column->input)
        return gc_buffer_append(&r->afterwords, &(afterword){NULL, column, sink, options}, sizeof(afterword),
                                error);
    if (gc_input_is_carried_text(column->input) && options.format != column->input->format)
        return gc_fail(
            error, GC_BAD_DATA,
            "%s: text that is only carried can't be written as %s; use --output DIR/, without --to",
            gc_input_name(column->input), options.format->name);
    return add_destination(r, which, column->input, column->number, sink, &options, error);
}

// --- A file for each input ---

// Standard input has no file's name, and so goes by its own, as a member does.
static bool place_file(const gc_named_column *column, size_t which, const gc_format *format,
                       gc_config *config, gc_placed_paths *paths, gc_error *error) {
    const gc_member named = {.name = (char *)column->name.data};
    const bool is_nameless = !column->array.member && gc_path_is_standard(column->array.path);
    *config = column->config;
    config->path_count = 0;
    config->output_paths[!which] = NULL;
    if (is_nameless) config->output_format = format;
    return gc_folder_place_outputs(config, is_nameless ? &named : column->array.member, paths, error) &&
           gc_folder_make(paths, error);
}

static bool open_file(run *r, size_t which, const gc_named_column *column, gc_error *error) {
    gc_output_options options = gc_job_output_options(&r->job, which);
    const gc_input *input = column->input;
    if (input && (!options.format || (options.format->writer->is_text && gc_input_is_carried_text(input))))
        options.format = input->format;
    gc_config config;
    gc_placed_paths paths = {0};
    gc_output_file *file = NULL;
    const bool ok =
        place_file(column, which, options.format, &config, &paths, error) &&
        gc_check_overwrite(&config, which, options.format, input, NULL, &options.replaces_input, error) &&
        (file = gc_output_files_add(&r->files, &config, which, NULL, error));
    gc_placed_paths_release(&paths);
    if (!ok) return false;
    file->replaces_input = options.replaces_input;
    options.path = file->sink->target;
    return add_values(r, which, column, file->sink, options, error);
}

// --- One archive ---

static bool keep_for_copy(run *r, gc_archive *archive, const gc_member *member, gc_error *error) {
    size_t axes = 0;
    uint64_t rows = 0;
    if (!member->is_picked && !gc_container_measure(r->columns.archive, member, &axes, &rows, error))
        return false;
    if (axes && rows == r->job.input.promised)
        return gc_fail(
            error, GC_BAD_REQUEST,
            "%s: it has as many rows as the picked members, so a copy would fall out of step; pick it "
            "too with --member, or use --output DIR/",
            gc_container_name(r->columns.archive, member).text);
    const afterword copy = {member, .options.entry = gc_archive_add(archive, member->name, error)};
    return copy.options.entry && gc_buffer_append(&r->afterwords, &copy, sizeof copy, error);
}

// The widest column goes straight to the file, so that the least is written twice.
static const gc_named_column *find_widest(const gc_columns *columns) {
    const gc_named_column *widest = NULL;
    for (size_t k = 0; k < gc_columns_count(columns); k++) {
        const gc_named_column *column = gc_columns_at(columns, k);
        if (column->input &&
            (!widest || gc_input_stored_size(column->input) > gc_input_stored_size(widest->input)))
            widest = column;
    }
    return widest;
}

// A member keeps its name, whatever the predicate calls it.
static bool open_member(run *r, size_t which, gc_output_file *file, const gc_named_column *column, bool waits,
                        gc_error *error) {
    const gc_member *member = column->array.member;
    gc_output_options options = gc_job_output_options(&r->job, which);
    options.format = file->archive.format;
    options.entry =
        gc_archive_add(&file->archive, member ? member->name : (const char *)column->name.data, error);
    if (!options.entry) return false;
    options.entry->waits = waits;
    options.entry->is_compressed = member && member->is_deflated;
    return (!column->input || gc_check_overwrite(&column->config, which, options.format, column->input, NULL,
                                                 &file->replaces_input, error)) &&
           add_values(r, which, column, file->sink, options, error);
}

static bool open_members(run *r, size_t which, gc_output_file *file, gc_error *error) {
    const gc_container *from = r->columns.archive;
    const gc_named_column *widest = find_widest(&r->columns), *column = gc_columns_at(&r->columns, 0);
    const bool copies = from && from->format == file->archive.format;
    if (copies) r->copies[which] = &file->archive;
    bool ok = true;
    for (size_t k = 0; ok && k < (copies ? gc_container_member_count(from) : gc_columns_count(&r->columns));
         k++) {
        const gc_member *member = copies ? gc_container_member(from, k) : NULL;
        const bool is_listed = !copies || member->is_picked;
        ok = !copies || (is_listed && column->input)
                 ? open_member(r, which, file, column, column != widest, error)
                 : keep_for_copy(r, &file->archive, member, error);
        column += is_listed;
    }
    return ok;
}

// For an output that tells of all the inputs.
static gc_output_file *add_shared_file(run *r, size_t which, const gc_format *archive_format,
                                       gc_error *error) {
    gc_config config = *r->config;
    config.is_joined = true;
    return gc_output_files_add(&r->files, &config, which, archive_format, error);
}

static bool open_values(run *r, size_t which, gc_error *error) {
    if (gc_is_folder(r->config->output_paths[which])) {
        bool ok = true;
        for (size_t k = 0; ok && k < gc_columns_count(&r->columns); k++)
            ok = open_file(r, which, gc_columns_at(&r->columns, k), error);
        return ok;
    }
    const bool is_default = r->columns.archive && gc_has_default_format(r->config, which);
    const gc_format *format =
        is_default ? r->columns.archive->format : gc_archive_format_of(r->config, which);
    gc_output_file *file = format ? add_shared_file(r, which, format, error) : NULL;
    if (file && !(is_default && file->sink->is_terminal)) return open_members(r, which, file, error);
    const char *option = which == GC_MAIN_OUTPUT ? "--output" : "--rejects";
    return gc_fail(
        error, GC_BAD_REQUEST,
        "with --together, values go to a folder or to one archive; use %s DIR/, or %s with a name that "
        "ends in .npz or .safetensors",
        option, option);
}

// --- One result ---

static bool open_result(run *r, gc_error *error) {
    const gc_config *config = r->config;
    const gc_format *archive_format = gc_archive_format_of(config, GC_MAIN_OUTPUT);
    gc_output_file *file = NULL;
    if (!gc_check_overwrite(config, GC_MAIN_OUTPUT, NULL, NULL, mask_of(r), &(bool){false}, error) ||
        !(file = add_shared_file(r, GC_MAIN_OUTPUT, archive_format, error)))
        return false;
    if (config->emit == GC_EMIT_COUNT) return true;
    gc_output_options options = gc_job_output_options(&r->job, GC_MAIN_OUTPUT);
    options.is_terminal = file->sink->is_terminal;
    const char *name = config->emit == GC_EMIT_INDEX  ? "index"
                       : config->emit == GC_EMIT_MASK ? "mask"
                                                      : "scan";
    return (!archive_format || (options.entry = gc_archive_add(&file->archive, name, error))) &&
           add_destination(r, GC_MAIN_OUTPUT, &r->job.input, 0, file->sink, &options, error);
}

static bool open_outputs(run *r, gc_error *error) {
    const size_t most = GC_OUTPUTS * gc_columns_count(&r->columns);
    r->outputs = gc_allocate(most, sizeof *r->outputs, error);
    r->job.pipeline.destinations = r->destinations = gc_allocate(most, sizeof *r->destinations, error);
    const bool ok = r->outputs && r->destinations &&
                    (has_values(r->config, GC_MAIN_OUTPUT) ? open_values(r, GC_MAIN_OUTPUT, error)
                                                           : open_result(r, error)) &&
                    (!r->config->output_paths[GC_REJECTS_OUTPUT] || open_values(r, GC_REJECTS_OUTPUT, error));
    r->job.pipeline.reads_on = r->files.has_temporary;
    return ok;
}

// --- After the rows ---

static bool write_element(gc_input *input, gc_output *output, gc_error *error) {
    gc_chunk chunk = {0};
    gc_buffer encoded = {0};
    gc_chunk_read(input, &chunk, input->element_size);
    while (!chunk.count && !chunk.is_last && chunk.error.code == GC_OK)
        gc_chunk_read(input, &chunk, input->element_size);
    gc_buffer packed = {0};
    bool ok = gc_chunk_finish(input, &chunk, error) &&
              gc_buffer_append(&packed, chunk.elements, input->element_size, error);
    const gc_buffer *bytes =
        ok ? gc_output_encode(output, &chunk, (gc_picked){.count = 1}, &packed, &encoded) : NULL;
    ok = ok && gc_chunk_finish(input, &chunk, error) && gc_source_verify(input->reader.source, error) &&
         gc_output_begin(output, error);
    if (ok) gc_output_digest(output, bytes->data, 1, &output->digest);
    ok = ok && gc_output_write(output, bytes->data, bytes->size, 1, error) && gc_output_end(output, error);
    gc_buffer_release(&packed);
    gc_buffer_release(&encoded);
    gc_chunk_release(input, &chunk);
    return ok;
}

static bool write_scalar(const afterword *word, gc_error *error) {
    const gc_input_options *own = &word->scalar->config.input;
    const gc_input_options options = {own->path, own->container, own->member, .is_carried = true,
                                      .limit = GC_UNLIMITED};
    gc_input input;
    gc_output output = {.spool = -1};
    bool ok = gc_input_open(&input, &options, &(gc_references){0}, error) &&
              gc_output_open(&output, &input, word->sink, &word->options, error);
    output.is_scalar = true;
    ok = ok && write_element(&input, &output, error);
    gc_output_release(&output);
    gc_input_close(&input);
    return ok;
}

static bool end_outputs(run *r, gc_error *error) {
    bool ok = r->config->emit != GC_EMIT_COUNT || gc_job_write_count(&r->job, r->files.first->sink, error);
    for (int waits = 0; waits <= 1; waits++)
        for (gc_output *output = r->outputs; ok && output < r->outputs + r->job.pipeline.destination_count;
             output++)
            ok = (output->entry && output->entry->waits) != waits || gc_output_end(output, error);
    for (size_t k = 0; ok && k < GC_COUNT(r->afterwords, afterword); k++) {
        const afterword *word = GC_ITEMS(r->afterwords, const afterword) + k;
        ok = word->scalar
                 ? write_scalar(word, error)
                 : gc_entry_copy_member(word->options.entry, r->columns.archive, word->member, error);
    }
    for (size_t which = 0; ok && which < GC_OUTPUTS; which++)
        ok = !r->copies[which] || gc_archive_copy_metadata(r->copies[which], r->columns.archive, error);
    return ok;
}

// The pipeline counts the bytes of the first input alone.
static void count_companions(const gc_pipeline *pipeline, gc_totals *totals) {
    for (size_t k = 0; k < pipeline->companion_count; k++) {
        const gc_companion *companion = &pipeline->companions[k];
        const gc_input *input = &companion->input;
        if (!companion->first) continue;
        totals->bytes += gc_input_is_text(input) ? input->reader.position - input->start
                                                 : totals->elements * gc_input_stored_size(input);
    }
}

bool gc_run_together(const gc_config *config, gc_resources *resources, gc_run_stats *stats, gc_error *error) {
    run r = {.config = config};
    gc_job_start(&r.job, config, resources);
    const bool ok = check_request(config, error) && gc_columns_open(&r.columns, &r.job, error) &&
                    open_outputs(&r, error) && gc_job_execute(&r.job, stats, error) &&
                    end_outputs(&r, error) && gc_output_files_publish(&r.files, error);
    if (ok) count_companions(&r.job.pipeline, &stats->totals);
    gc_job_close(&r.job);
    gc_output_files_release(&r.files);
    gc_columns_release(&r.columns);
    gc_buffer_release(&r.afterwords);
    free(r.outputs);
    free(r.destinations);
    return ok;
}
