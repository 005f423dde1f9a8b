#include "cli/display.h"

#include "base/host.h"

#include <inttypes.h>
#include <sys/ioctl.h>
#include <unistd.h>

gc_figure gc_show_bytes(double bytes) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    size_t unit = 0;
    for (; bytes >= 1024 && unit < 6; unit++)
        bytes /= 1024;
    gc_figure figure;
    snprintf(figure.text, sizeof figure.text, "%.*f %s", bytes < 100 && bytes != floor(bytes), bytes,
             units[unit]);
    return figure;
}

gc_figure gc_show_seconds(double seconds) {
    const double scale = seconds >= 1 ? 1 : seconds >= 1e-3 ? 1e3 : 1e6, value = seconds * scale;
    gc_figure figure;
    snprintf(figure.text, sizeof figure.text, "%.*f %s", value < 10 ? 2 : value < 100, value,
             scale == 1     ? "s"
             : scale == 1e3 ? "ms"
                            : "us");
    return figure;
}

static const char full_bar[] = "########################################";

void gc_draw_bar(FILE *out, double fraction, int width) {
    fprintf(out, "%.*s", (int)ceil(fraction * width), full_bar);
}

void gc_start_progress(gc_progress *progress, double delay) {
    progress->start = gc_seconds();
    progress->next_draw = progress->start + delay;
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
    struct winsize window;
    const int columns = ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col ? window.ws_col : 80;
    const int bar_width = columns < 80 ? columns / 4 : 20;
    char line[512];
    fraction = fmin(fraction, 1);
    if (fraction >= 0)
        snprintf(line, sizeof line, "[%-*.*s] %3.0f%%  %s", bar_width, (int)(fraction * bar_width), full_bar,
                 floor(100 * fraction), detail);
    else
        snprintf(line, sizeof line, "%s", detail);
    progress->is_drawn = true;
    // A line that wrapped could not be redrawn.
    fprintf(stderr, "\r%.*s\033[K", fitting_length(line, columns - 1), line);
}

void gc_show_job_progress(void *context, const gc_totals *totals) {
    gc_progress *progress = context;
    if (!totals) {
        gc_erase_progress(progress);
        return;
    }
    const double now = gc_seconds(), bytes = (double)totals->bytes;
    if (now < progress->next_draw) return;
    progress->next_draw = now + 0.1;
    char detail[128];
    snprintf(detail, sizeof detail, "%s read, %s/s, %" PRIu64 " kept", gc_show_bytes(bytes).text,
             gc_show_bytes(bytes / (now - progress->start)).text, totals->kept);
    draw(progress, totals->total_bytes == GC_UNLIMITED ? -1 : bytes / fmax((double)totals->total_bytes, 1),
         detail);
}

void gc_show_step_progress(void *progress, double fraction, const char *step) {
    draw(progress, fraction, step);
}

void gc_erase_progress(gc_progress *progress) {
    static const char erasure[] = "\r\033[K";
    if (progress->is_drawn) (void)!write(STDERR_FILENO, erasure, sizeof erasure - 1);
    progress->is_drawn = false;
}
