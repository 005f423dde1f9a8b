#include "run/results.h"

#include "run/array_name.h"

#include <stdlib.h>

// Any number may wait behind a slow job, so they are kept small.
struct gc_result {
    gc_result *next;
    bool is_ready;
    gc_buffer line;
    gc_error *failure; // or NULL
};

static void stop(gc_results *results, const gc_error *cause) {
    gc_error_pass_on(&results->fatal, cause);
    results->has_stopped = true;
}

gc_result *gc_results_reserve(gc_results *results) {
    pthread_mutex_lock(&results->lock);
    gc_result *result = gc_allocate(1, sizeof *result, &results->fatal);
    if (result) {
        *(results->first ? &results->last->next : &results->first) = result;
        results->last = result;
    } else {
        results->has_stopped = true;
    }
    pthread_mutex_unlock(&results->lock);
    return result;
}

gc_buffer *gc_result_text(gc_result *result) {
    return &result->line;
}

static void give_out(gc_results *results, const gc_result *result) {
    const gc_config *config = results->run_totals->config;
    if (result->failure && result->failure->code == GC_UNAVAILABLE) {
        stop(results, result->failure);
    } else if (result->failure) {
        results->failures++;
        config->on_failure(config->context, result->failure);
    } else if (result->line.size) {
        gc_buffer text = result->line;
        if (results->has_heading) text = gc_lines_after_first(&text);
        results->has_heading = config->report != NULL;
        results->has_stopped =
            !gc_run_totals_write(results->run_totals, results->counts, &text, &results->fatal);
    }
}

// `trouble` is what went wrong in making the result, if anything did.
static void hand_in(gc_results *results, gc_result *result, const gc_error *trouble) {
    pthread_mutex_lock(&results->lock);
    if (trouble->code != GC_OK) stop(results, trouble);
    result->is_ready = true;
    for (gc_result *due; (due = results->first) && due->is_ready; free(due)) {
        if (!results->has_stopped) give_out(results, due);
        results->first = due->next;
        gc_buffer_release(&due->line);
        free(due->failure);
    }
    pthread_mutex_unlock(&results->lock);
}

void gc_results_set_count(gc_results *results, gc_result *result, const gc_array *array, uint64_t kept) {
    gc_error trouble = {0};
    const gc_config job = gc_array_config(array, results->run_totals->config);
    if (!results->counts || gc_append_count(&job, true, kept, &result->line, &trouble)) return;
    pthread_mutex_lock(&results->lock);
    stop(results, &trouble);
    pthread_mutex_unlock(&results->lock);
}

void gc_results_succeed(gc_results *results, gc_result *result) {
    hand_in(results, result, &(gc_error){0});
}

void gc_results_withdraw(gc_results *results, gc_result *result) {
    result->line.size = 0;
    gc_results_succeed(results, result);
}

void gc_results_fail(gc_results *results, gc_result *result, const gc_error *failure) {
    gc_error trouble = {0};
    result->failure = gc_allocate(1, sizeof *failure, &trouble);
    if (result->failure) *result->failure = *failure;
    hand_in(results, result, &trouble);
}
