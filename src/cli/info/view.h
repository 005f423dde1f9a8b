// The two ways to print descriptions: for people, and as JSON.
#pragma once
#include "reports/description.h"

typedef struct {
    const char *path; // NULL for standard input
    const gc_container *container;
    const char *format, *compression; // the second may be NULL
    uint64_t bytes;                   // as stored, or GC_UNLIMITED
} gc_file_facts;

// `number` counts the files, or the file's arrays, that have been printed.
typedef struct {
    const char *opening, *closing;
    void (*begin_file)(const gc_file_facts *file, size_t number);
    // The member is NULL for a file's only array. The description is NULL for a member that can't be read.
    void (*print_array)(const gc_member *member, const gc_description *description, size_t number,
                        int name_width);
    const char *file_closing;
} gc_info_view;

extern const gc_info_view gc_plain_view, gc_json_view;

typedef struct {
    char text[32];
} gc_type_text;

// As --type spells it, or else as NumPy does. Empty for untyped text.
gc_type_text gc_spell_field_type(const gc_field *field);
// Likewise for an element that is one number with no name, real or complex. Empty for any other.
gc_type_text gc_spell_plain_type(const gc_layout *layout);
