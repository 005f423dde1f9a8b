#include "run/together/columns.h"

#include "base/bits.h"
#include "io/file.h"
#include "run/mask.h"
#include "run/together/names.h"
#include "run/together/types.h"

#include <stdlib.h>

static bool add_array(gc_columns *columns, gc_array *array, const gc_config *config, gc_error *error) {
    const gc_named_column column = {*array, .config = gc_array_config(array, config)};
    if (gc_buffer_append(&columns->list, &column, sizeof column, error)) return true;
    gc_array_release(array);
    return false;
}

static bool open_archive(gc_columns *columns, gc_arrays *arrays, gc_error *error) {
    gc_container *container = gc_arrays_open_file(arrays, error);
    if (!container) return false;
    if (!gc_container_is_archive(container)) return true;
    columns->archive = container;
    if (arrays->end_path == 1) return gc_container_make_seekable(container, error);
    return gc_fail(error, GC_BAD_REQUEST,
                   "%s: --together takes files of one array each, or the members of one archive; take this "
                   "one's out first, with -p true --rows -o DIR/",
                   container->name.text);
}

static bool list_arrays(gc_columns *columns, const gc_config *config, gc_error *error) {
    gc_config carrying = *config;
    carrying.input.is_carried = true;
    gc_arrays arrays = gc_arrays_of(&carrying, 0, gc_config_path_count(config));
    bool ok = true;
    for (gc_array array; ok && (arrays.file || arrays.next_path < arrays.end_path);)
        ok = open_archive(columns, &arrays, error) &&
             gc_arrays_next(&arrays, &array, error) == GC_FOUND_ARRAY &&
             add_array(columns, &array, config, error);
    gc_arrays_close_file(&arrays);
    return error->code == GC_OK;
}

// Gives each array that has rows a place for its input. The mask's is the last.
static bool place_inputs(gc_columns *columns, gc_job *job, gc_error *error) {
    gc_pipeline *pipeline = &job->pipeline;
    columns->companions = gc_allocate(gc_columns_count(columns), sizeof(gc_companion), error);
    if (!columns->companions) return false;
    size_t count = 0;
    for (size_t k = 0; k < gc_columns_count(columns); k++) {
        gc_named_column *column = gc_columns_at(columns, k);
        size_t axes = 1;
        if (columns->archive &&
            !gc_container_measure(columns->archive, column->array.member, &axes, &(uint64_t){0}, error))
            return false;
        if (!axes) continue;
        column->number = count++;
        column->input = column->number ? &columns->companions[column->number - 1].input : &job->input;
        if (column->number) columns->companions[column->number - 1].first = &job->input;
    }
    if (!count)
        return gc_fail(error, GC_BAD_DATA, "%s: there is no array with rows; --info lists what it holds",
                       gc_show_string(gc_file_name(job->config->input.path)).text);
    pipeline->companions = columns->companions;
    pipeline->companion_count = count - 1 + (job->config->mask_path != NULL);
    return true;
}

static gc_input_options options_for(const gc_named_column *column, const gc_own_references *own) {
    gc_input_options options = gc_job_input_options(&column->config);
    const bool is_text = options.container->format->takes_text_options;
    options.names = NULL;
    options.rows = true;
    options.is_carried = !is_text || !own->is_tested;
    options.text.is_one_name = own->is_named_whole && !own->fields.names.size;
    options.text.refuse_quoted_breaks &= column->number == 0;
    if (!is_text) options.text = (gc_text_options){.isa = options.text.isa};
    if (is_text && options.text.header == GC_HEADER_GUESS && gc_is_spreadsheet_name(options.path))
        options.text.header = GC_HEADER_YES;
    if (options.text.is_one_name && options.text.header == GC_HEADER_GUESS)
        options.text.header = GC_HEADER_NO;
    return options;
}

static bool fail_not_first(const gc_named_column *column, gc_error *error) {
    return gc_fail(
        error, GC_BAD_REQUEST,
        "%s: with --together, only the first input may be text that is parsed; put this one first, or "
        "convert it with --to npy",
        column->config.input.container->name.text);
}

static bool open_input(const gc_named_column *column, const gc_references *all, gc_error *error) {
    const gc_input *input = column->input;
    gc_own_references own = {0};
    bool ok = gc_find_own_references(all, column, &own, error);
    const gc_input_options options = options_for(column, &own);
    ok = ok && (options.is_carried || column->number == 0 || fail_not_first(column, error)) &&
         gc_input_open(column->input, &options, &own.fields, error) &&
         (column->number == 0 || !gc_input_is_text(input) || gc_input_is_carried_text(input) ||
          fail_not_first(column, error));
    gc_references_release(&own.fields);
    if (ok && own.is_tested && input->type_advice)
        return gc_fail(error, GC_BAD_REQUEST, "%s: this array holds bytes of no type; %s",
                       gc_input_name(input), input->type_advice);
    return ok && (!input->shape.lengths || input->shape.axes ||
                  gc_fail(error, GC_BAD_DATA, "%s: this array has no axes, and so no rows; leave it out",
                          gc_input_name(input)));
}

// GC_UNLIMITED unless it is known before the rows are read. A broken row is left for the reader to report.
static uint64_t count_rows(const gc_input *input, uint64_t limit) {
    if (input->promised != GC_UNLIMITED) return gc_min(input->promised, limit);
    if (!gc_input_is_packed(input) || !gc_reader_is_seekable(&input->reader)) return GC_UNLIMITED;
    const uint64_t size = gc_input_bytes_left(input);
    return size % input->element_size ? GC_UNLIMITED : size / input->element_size;
}

static bool open_inputs(const gc_columns *columns, const gc_references *references, gc_error *error) {
    const gc_input *counted = NULL;
    uint64_t count = GC_UNLIMITED;
    for (size_t k = 0; k < gc_columns_count(columns); k++) {
        const gc_named_column *column = gc_columns_at(columns, k);
        if (!column->input) continue;
        if (!open_input(column, references, error)) return false;
        const uint64_t rows = count_rows(column->input, column->config.input.limit);
        if (rows == GC_UNLIMITED || rows == count) continue;
        if (counted) return gc_fail_unequal_rows(column->input, "", rows, counted, "", count, error);
        counted = column->input;
        count = rows;
    }
    return true;
}

static bool open_mask(gc_job *job, gc_error *error) {
    gc_companion *mask = &job->pipeline.companions[job->pipeline.companion_count - 1];
    return gc_mask_open(mask, job->config->mask_path, error) &&
           gc_mask_bind(mask, &job->input, &job->plan, error);
}

bool gc_columns_open(gc_columns *columns, gc_job *job, gc_error *error) {
    const gc_config *config = job->config;
    if (!list_arrays(columns, config, error) || !place_inputs(columns, job, error)) return false;
    const gc_predicates predicates = gc_job_predicates(config);
    gc_references references = {0};
    const bool ok =
        gc_hand_out_types(columns, config, error) && gc_name_inputs(columns, config->input.names, error) &&
        gc_find_references(predicates, &references, error) && open_inputs(columns, &references, error) &&
        gc_bind_columns(columns, job, predicates, error) && (!config->mask_path || open_mask(job, error));
    gc_references_release(&references);
    return ok;
}

void gc_columns_release(gc_columns *columns) {
    for (size_t k = 0; k < gc_columns_count(columns); k++) {
        gc_buffer_release(&gc_columns_at(columns, k)->name);
        gc_array_release(&gc_columns_at(columns, k)->array);
    }
    gc_buffer_release(&columns->list);
    free(columns->companions);
}
