#include "cli/display.h"

#include <math.h>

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

void gc_draw_bar(FILE *out, double fraction, int width) {
    fprintf(out, "%.*s", (int)ceil(fraction * width), GC_FULL_BAR);
}
