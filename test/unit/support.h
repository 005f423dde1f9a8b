// What the suites share: seeded random data, and the check of a kernel against the reference evaluator.
#pragma once
#include "backends/gpu/backend.h"
#include "backends/gpu/queue.h"
#include "base/bits.h"
#include "run/job.h"

#include <check.h>

#define ASSERT_OK(call, error) ck_assert_msg((call), "%s", (error).message)

Suite *number_suite(void);
Suite *cgroup_suite(void);
Suite *predicate_suite(void);
Suite *text_suite(void);
Suite *kernel_suite(gc_kernel kernel);
Suite *random_suite(void);
Suite *column_suite(gc_kernel kernel);
Suite *source_suite(void);
Suite *ptx_suite(bool has_assembler);
Suite *gpu_suite(void);
Suite *library_run_suite(gc_kernel kernel);
Suite *library_table_suite(gc_kernel kernel);
Suite *library_call_suite(void);
Suite *library_stream_suite(gc_kernel kernel);
Suite *driver_fault_suite(bool on_real_gpu);

// The kernels under test in this run, opened once; NULL for the others.
extern gc_backend *backends[GC_KERNELS];

// The product's allocations so far, and the number of the one that is to fail.
extern _Atomic int allocations, failing_allocation;
// Check's assertions upset this count, so compare it only across code that has none.
extern _Atomic int blocks_held;

void seed_random(uint64_t seed);
uint64_t random_bits(void);
size_t random_below(size_t bound);
#define PICK(array) (array)[random_below(GC_LENGTH(array))]
// From the environment, for long runs.
size_t setting(const char *name, size_t otherwise);

// The main output of a run; NO_OUTPUT only counts.
#define NO_OUTPUT ((gc_output_kind)GC_OUTPUT_KINDS)
const gc_format *format_named(const char *name);
gc_type random_scalar_type(void);
// Rich in zeros, extremes, NaNs, subnormals and small whole numbers.
uint64_t random_value(gc_type type);

// A predicate on one column of data, with the reference's verdicts.
typedef struct {
    const char *type, *predicate;
    gc_layout layout;
    gc_plan plan; // compiled, with the kept rows as its output
    gc_buffer storage, selected, mask;
    uint8_t *elements; // after the one before them
    size_t size, count;
    uint64_t first_index;
    bool invert, has_mask;
    gc_error refusal;
    gc_column columns[2];
} trial;

// False if the predicate is refused.
gc_predicates predicates_of(const trial *t);
bool open_trial(trial *t, const char *type, const char *predicate);
// Its texts last until the next is opened.
void open_random_trial(trial *t, size_t count);
void release_random_trials(void);
void fill_trial(trial *t, size_t count);
void judge_trial(trial *t);
// A plan that follows the trial's `invert` and `has_mask`, and a batch for it that still lacks outputs.
void make_trial_plan(const trial *t, gc_output_kind kind, bool wants_rejects, gc_plan *plan);
gc_batch trial_batch(trial *t);
// What an output gets, given a verdict for each element of the batch.
void expected_items(const gc_task *task, size_t output, const gc_batch *batch, const uint8_t *selected,
                    gc_buffer *expected);
void expected_output(trial *t, gc_output_kind kind, gc_buffer *expected);
void check_backend(const gc_backend *backend, trial *t, gc_output_kind kind, bool wants_rejects);
void close_trial(trial *t);

// Runs a whole job on bytes in memory.
bool run_job(gc_config config, const void *input, size_t size, gc_buffer *output, gc_error *error);
void assert_same_bytes(const gc_buffer *got, const gc_buffer *expected, const char *what);
