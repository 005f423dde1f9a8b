// Figures for people: sizes, times and bars.
#pragma once
#include <stdio.h>

#define GC_FULL_BAR "########################################"

typedef struct {
    char text[32];
} gc_figure;

gc_figure gc_show_bytes(double bytes);
gc_figure gc_show_seconds(double seconds);
void gc_draw_bar(FILE *out, double fraction, int width);
