#include "backends/gpu/counts.h"

#include "base/host.h"

#include <sched.h>

static const uint64_t NOT_YET = UINT64_MAX - 1;
// Polling saves a few microseconds. A longer wait is left to the driver, which also notices faults.
static const double POLLING_SECONDS = 1e-3;

static bool is_on_loan(const gc_count_slots *slots, size_t slot) {
    return slot < GC_LOANS && __atomic_load_n(&slots->on_host[GC_COUNT_SLOTS + slot], __ATOMIC_ACQUIRE);
}

size_t gc_take_count_slot(const gc_gpu *gpu, size_t least) {
    for (;; sched_yield())
        for (size_t slot = least; slot < GC_COUNT_SLOTS; slot++) {
            if (__atomic_test_and_set(&gpu->counts->is_taken[slot], __ATOMIC_ACQUIRE)) continue;
            if (!is_on_loan(gpu->counts, slot)) return slot;
            gc_give_count_slot_back(gpu, slot);
        }
}

void gc_give_count_slot_back(const gc_gpu *gpu, size_t slot) {
    __atomic_clear(&gpu->counts->is_taken[slot], __ATOMIC_RELEASE);
}

static bool arrives_soon(const uint64_t *count) {
    const double deadline = gc_seconds() + POLLING_SECONDS;
    while (__atomic_load_n(count, __ATOMIC_ACQUIRE) == NOT_YET)
        if (gc_seconds() > deadline) return false;
    return true;
}

// Its flag is set until the kernel, or `end_loan`, clears it.
static gc_loan *lend(const gc_count_slots *slots, size_t slot, gc_loan *loan) {
    if (slot >= GC_LOANS) return NULL;
    *loan = (gc_loan){slots->loans + slot * GC_LOAN_BYTES, slots->on_device + GC_COUNT_SLOTS + slot, false};
    slots->on_host[GC_COUNT_SLOTS + slot] = true;
    return loan;
}

static void end_loan(const gc_count_slots *slots, size_t slot) {
    if (slot < GC_LOANS) slots->on_host[GC_COUNT_SLOTS + slot] = false;
}

bool gc_run_and_wait(const gc_device_task *task, gc_device_run run, bool only_for_count, uint64_t *kept,
                     gc_error *error) {
    const gc_gpu *gpu = task->gpu;
    const gc_count_slots *slots = gpu->counts;
    const size_t slot = gc_take_count_slot(gpu, 0);
    gc_loan loan = {0};
    run.loan = lend(slots, slot, &loan);
    run.kept = slots->on_device + slot;
    slots->on_host[slot] = NOT_YET;
    bool ok = gc_device_task_enqueue(task, run, error);
    if (!(ok && only_for_count && loan.is_taken && arrives_soon(&slots->on_host[slot]))) {
        // Even after a failure, some of the work may be under way.
        ok = GC_CALL(&gpu->driver, error, cuStreamSynchronize, run.stream) && ok;
        end_loan(slots, slot);
    }
    *kept = slots->on_host[slot];
    gc_give_count_slot_back(gpu, slot);
    return ok;
}

bool gc_run_later(const gc_device_task *task, gc_device_run run, gc_error *error) {
    const gc_gpu *gpu = task->gpu;
    int is_capturing = 0;
    if (!GC_CALL(&gpu->driver, error, cuStreamIsCapturing, run.stream, &is_capturing)) return false;
    // A graph runs again and again, so it can't borrow.
    if (is_capturing) return gc_device_task_enqueue(task, run, error);
    const size_t slot = gc_take_count_slot(gpu, 0);
    gc_loan loan = {0};
    run.loan = lend(gpu->counts, slot, &loan);
    const bool ok = gc_device_task_enqueue(task, run, error);
    if (!loan.is_taken) end_loan(gpu->counts, slot);
    gc_give_count_slot_back(gpu, slot);
    return ok;
}
