// What the suites share: seeded random data, and the check of a kernel against the reference evaluator.
#pragma once
#include "base/bits.h"
#include "gpu/queue.h"
#include "stream/job.h"

#include <check.h>

#define ASSERT_OK(call, error) ck_assert_msg((call), "%s", (error).message)

Suite *number_suite(void);
Suite *predicate_suite(void);
Suite *text_suite(void);
Suite *kernel_suite(gc_kernel kernel);
Suite *random_suite(void);
Suite *gpu_suite(void);
Suite *driver_fault_suite(bool on_real_gpu);

// The kernels under test in this run, opened once; NULL for the others.
extern gc_backend *backends[GC_KERNELS];

void seed_random(uint64_t seed);
uint64_t random_bits(void);
size_t random_below(size_t bound);
#define PICK(array) (array)[random_below(GC_LENGTH(array))]
// From the environment, for long runs.
size_t setting(const char *name, size_t otherwise);

// A predicate on data, with the reference's verdicts.
typedef struct {
    const char *type, *predicate;
    gc_layout layout;
    gc_tree tree;
    gc_program program;
    gc_buffer storage, selected, mask;
    uint8_t *elements;
    size_t size, count;
    uint64_t first_index;
    bool invert, has_mask;
} trial;

// False if the predicate is refused.
bool open_trial(trial *t, const char *type, const char *predicate);
// Values are rich in zeros, extremes, NaNs, subnormals and small whole numbers.
void fill_trial(trial *t, size_t count);
void judge_trial(trial *t);
void expected_output(const trial *t, gc_emit emit, bool rejects, gc_buffer *expected);
void check_backend(gc_backend *backend, const trial *t, gc_emit emit, bool wants_rejects);
void close_trial(trial *t);

// Runs a whole job on bytes in memory.
bool run_job(gc_config config, const void *input, size_t size, gc_buffer *output, gc_error *error);
void assert_same_bytes(const gc_buffer *got, const gc_buffer *expected, const char *what);
