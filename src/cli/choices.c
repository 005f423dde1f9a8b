#include "cli/choices.h"

#include "cli/option_table.h"
#include "run/config.h"

#include <stdio.h>

static void add(gc_choices *choices, const char *name, int value) {
    choices->items[choices->count++] = (gc_choice){name, value};
}

static void add_all(gc_choices *choices, int option_key) {
    switch (option_key) {
    case 'f':
    case OPTION_TO:
        for (int k = 0; gc_formats[k]; k++)
            if (option_key == 'f' || gc_formats[k]->writer) add(choices, gc_formats[k]->name, k);
        break;
    case 'e':
        add(choices, "values", GC_EMIT_VALUES);
        add(choices, "index", GC_EMIT_INDEX);
        add(choices, "mask", GC_EMIT_MASK);
        add(choices, "scan", GC_EMIT_SCAN);
        add(choices, "count", GC_EMIT_COUNT);
        for (int k = 0; gc_reports[k]; k++)
            if (gc_reports[k]->name) add(choices, gc_reports[k]->name, GC_EMIT_REPORT + k);
        break;
    case 'b':
        add(choices, "auto", GC_USE_AUTO);
        add(choices, "cpu", GC_USE_CPU);
        add(choices, "gpu", GC_USE_GPU);
        break;
    case 'k':
        for (gc_kernel kernel = 0; kernel < GC_KERNELS; kernel++)
            add(choices, gc_kernel_name(kernel), (int)kernel);
        break;
    default: break;
    }
}

gc_choices gc_choices_for(int option_key) {
    gc_choices choices = {0};
    add_all(&choices, option_key);
    for (size_t k = 0; k < choices.count; k++) {
        const size_t used = strlen(choices.text);
        const char *before = k == 0 ? "" : k + 1 == choices.count ? " or " : ", ";
        snprintf(choices.text + used, sizeof choices.text - used, "%s%s", before, choices.items[k].name);
    }
    return choices;
}
