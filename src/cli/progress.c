// The bar stands on the line below the cursor. Whatever another command of the pipeline prints then gets a
// clean line, and the next drawing moves the bar down.
#include "cli/progress.h"

#include "base/host.h"
#include "cli/display.h"
#include "cli/messages.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#define ERASE_DOWN "\r\033[J"
#define BACK_UP "\033[A\r"

static const double busy_interval = 0.1, idle_interval = 0.5;

void gc_start_progress(gc_progress *progress, double delay) {
    pthread_mutex_init(&progress->lock, NULL);
    progress->start = gc_seconds();
    progress->first_draw = progress->start + delay;
    progress->totals.total_bytes = GC_UNLIMITED;
}

static void erase(gc_progress *progress) {
    if (progress->is_drawn) (void)!write(STDERR_FILENO, ERASE_DOWN, strlen(ERASE_DOWN));
    progress->is_drawn = false;
}

void gc_end_progress(gc_progress *progress) {
    progress->has_ended = true;
    erase(progress);
}

// How much of the line fits, in whole clauses where it has them.
static int fitting_length(const char *line, int room) {
    const int length = (int)strlen(line);
    if (length <= room) return length;
    for (int end = room; end > 0; end--)
        if (line[end] == ',' || (line[end - 1] == '%' && line[end] == ' ')) return end;
    return room;
}

// A negative fraction means that the total is unknown.
static void draw(gc_progress *progress, double fraction, const char *detail) {
    if (progress->has_ended) return;
    struct winsize window;
    const int columns = ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col ? window.ws_col : 80;
    const int bar_width = columns < 80 ? columns / 4 : 20;
    char line[512];
    fraction = fmin(fraction, 1);
    if (fraction >= 0)
        snprintf(line, sizeof line, "[%-*.*s] %3.0f%%  %s", bar_width, (int)(fraction * bar_width),
                 GC_FULL_BAR, floor(100 * fraction), detail);
    else
        snprintf(line, sizeof line, "%s", detail);
    progress->is_drawn = true;
    // A line that wrapped could not be redrawn.
    fprintf(stderr, ERASE_DOWN "\n%.*s" BACK_UP, fitting_length(line, columns - 1), line);
}

static void draw_totals(gc_progress *progress, double now) {
    const gc_totals *totals = &progress->totals;
    const double bytes = (double)totals->bytes, seconds = now - progress->start;
    char detail[128];
    snprintf(detail, sizeof detail, "%s read, %s/s, %" PRIu64 " kept, %.0f s", gc_show_bytes(bytes).text,
             gc_show_bytes(bytes / seconds).text, totals->kept, floor(seconds));
    draw(progress, totals->total_bytes == GC_UNLIMITED ? -1 : bytes / fmax((double)totals->total_bytes, 1),
         detail);
    progress->last_draw = now;
}

void gc_show_job_progress(void *context, const gc_totals *totals) {
    gc_progress *progress = context;
    pthread_mutex_lock(&progress->lock);
    progress->is_held = !totals;
    const double now = gc_seconds();
    if (totals) progress->totals = *totals;
    if (!totals) {
        erase(progress);
    } else if (totals->bytes &&
               now >= fmax(progress->first_draw, progress->last_input_draw + busy_interval)) {
        draw_totals(progress, progress->last_input_draw = now);
    }
    pthread_mutex_unlock(&progress->lock);
}

static void *run_clock(void *context) {
    gc_progress *progress = context;
    pthread_mutex_lock(&progress->lock);
    while (!progress->has_ended) {
        const double now = gc_seconds();
        const double due =
            fmax(progress->first_draw, fmax(progress->start, progress->last_draw) + idle_interval);
        if (now >= due && !progress->is_held) draw_totals(progress, now);
        const double next = now >= due ? now + idle_interval : due;
        pthread_cond_timedwait(&progress->wake, &progress->lock,
                               &(struct timespec){(time_t)next, (long)((next - floor(next)) * 1e9)});
    }
    pthread_mutex_unlock(&progress->lock);
    return NULL;
}

// If the thread can't start, the bar still moves with the input. Signals are left to the other threads.
void gc_start_progress_clock(gc_progress *progress) {
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&progress->wake, &monotonic);
    pthread_condattr_destroy(&monotonic);
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 256 << 10);
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    progress->has_clock = pthread_create(&progress->clock, &small, run_clock, progress) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&small);
}

void gc_stop_progress(gc_progress *progress) {
    pthread_mutex_lock(&progress->lock);
    gc_end_progress(progress);
    if (progress->has_clock) pthread_cond_signal(&progress->wake);
    pthread_mutex_unlock(&progress->lock);
    if (progress->has_clock) pthread_join(progress->clock, NULL);
}

void gc_show_step_progress(void *context, double fraction, const char *step) {
    gc_progress *progress = context;
    pthread_mutex_lock(&progress->lock);
    draw(progress, fraction, step);
    pthread_mutex_unlock(&progress->lock);
}

void gc_show_warning(void *context, const char *message) {
    gc_progress *progress = context;
    pthread_mutex_lock(&progress->lock);
    erase(progress);
    fprintf(stderr, "gcompact: warning: %s\n", message);
    pthread_mutex_unlock(&progress->lock);
}

void gc_show_failure(void *context, const gc_error *failure) {
    gc_progress *progress = context;
    pthread_mutex_lock(&progress->lock);
    erase(progress);
    gc_print_error(stderr, failure);
    pthread_mutex_unlock(&progress->lock);
}
