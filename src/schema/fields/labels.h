// What an output calls the fields that it writes.
#pragma once
#include "base/layout.h"

// In place of an item's number.
#define GC_POSITION SIZE_MAX

// "i", unless a field hides that.
const char *gc_position_name(const gc_layout *layout);
// Appends all of a name, with its control bytes escaped.
bool gc_append_escaped(gc_buffer *label, const char *name, gc_error *error);
// Appends what a predicate would call an item of the layout, or GC_POSITION: energy, pos[1], $3, x, i.
// Control bytes are escaped.
bool gc_append_label(const gc_layout *layout, size_t item, gc_buffer *label, gc_error *error);
// Appends the apostrophe that keeps a spreadsheet from running this name as a formula, if it would.
bool gc_append_formula_guard(gc_buffer *line, const char *name, gc_error *error);
// As a field of RFC 4180.
bool gc_append_quoted(gc_buffer *line, const char *text, size_t length, char quote, gc_error *error);
// Appends a text and the separator. The text is quoted if a reader would otherwise split it or pass it over.
bool gc_append_cell(const char *text, char separator, gc_buffer *line, gc_error *error);
// Likewise for an item's label.
bool gc_append_heading(const gc_layout *layout, size_t item, char separator, bool is_for_spreadsheet,
                       gc_buffer *line, gc_error *error);
