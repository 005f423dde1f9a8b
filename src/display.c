#include "display.h"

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

gc_progress gc_start_progress(double delay) {
    const double now = gc_seconds();
    return (gc_progress){.start = now, .next_draw = now + delay};
}

// A negative fraction means that the total is unknown.
static void draw(gc_progress *progress, double fraction, const char *detail) {
    enum { BAR_WIDTH = 20 };
    char line[512];
    const int filled = (int)(fmin(fraction, 1) * BAR_WIDTH);
    if (fraction >= 0)
        snprintf(line, sizeof line, "[%-*.*s] %3.0f%%  %s", BAR_WIDTH, filled, full_bar,
                 floor(100 * fraction), detail);
    else
        snprintf(line, sizeof line, "%s", detail);
    // A line that wrapped could not be redrawn.
    struct winsize window;
    const int columns = ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col ? window.ws_col : 80;
    fprintf(stderr, "\r%.*s\033[K", columns - 1, line);
    progress->is_drawn = true;
}

void gc_show_job_progress(void *context, const gc_totals *totals) {
    gc_progress *progress = context;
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
    if (progress->is_drawn) fputs("\r\033[K", stderr);
    progress->is_drawn = false;
}
