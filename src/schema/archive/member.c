#include "schema/archive/member.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool gc_members_fail_too_many(const char *file, gc_error *error) {
    return gc_fail(error, GC_BAD_DATA, "%s: it has more members than the limit of a million; split the file",
                   file);
}

bool gc_member_set_text(char **field, const char *text, size_t length, gc_error *error) {
    *field = gc_allocate(length + 1, 1, error);
    if (*field) memcpy(*field, text, length);
    return *field != NULL;
}

gc_member *gc_member_add(gc_buffer *members, const char *name, size_t length, const char *file,
                         gc_error *error) {
    const size_t count = GC_COUNT(*members, gc_member);
    const gc_member blank = {.extent.end_of_whole = GC_UNLIMITED};
    if (count == GC_MAX_MEMBERS) gc_members_fail_too_many(file, error);
    if (count == GC_MAX_MEMBERS || !gc_buffer_append(members, &blank, sizeof blank, error)) return NULL;
    gc_member *member = GC_ITEMS(*members, gc_member) + count;
    return gc_member_set_text(&member->name, name, length, error) ? member : NULL;
}

void gc_members_release(gc_buffer *members) {
    for (size_t k = 0; k < GC_COUNT(*members, gc_member); k++) {
        const gc_member *member = GC_ITEMS(*members, gc_member) + k;
        free(member->name);
        free(member->unreadable_type);
        free(member->shape);
    }
    gc_buffer_release(members);
}

gc_member_names gc_members_list_names(const gc_buffer *members, bool only_picked) {
    enum { MOST_LISTED = 10, ROOM_FOR_ONE = sizeof(gc_shown) + 32 };
    gc_member_names names = {"none"};
    size_t used = 0, listed = 0, unlisted = 0;
    for (size_t k = 0; k < GC_COUNT(*members, gc_member); k++) {
        const gc_member *member = GC_ITEMS(*members, gc_member) + k;
        if (only_picked && !member->is_picked) continue;
        if (listed == MOST_LISTED || used + ROOM_FOR_ONE > sizeof names.text)
            unlisted++;
        else
            used += (size_t)sprintf(names.text + used, "%s%s", listed++ ? ", " : "",
                                    gc_show_string(member->name).text);
    }
    if (unlisted) sprintf(names.text + used, " and %zu more", unlisted);
    return names;
}

static size_t pick(const gc_buffer *members, const char *pattern, bool as_glob) {
    size_t found = 0;
    for (size_t k = 0; k < GC_COUNT(*members, gc_member); k++) {
        gc_member *member = GC_ITEMS(*members, gc_member) + k;
        if (pattern && (as_glob ? fnmatch(pattern, member->name, 0) : strcmp(pattern, member->name)) != 0)
            continue;
        member->is_picked = true;
        found++;
    }
    return found;
}

bool gc_members_pick(const gc_buffer *members, const gc_input_options *options, const char *file,
                     bool *is_exact, bool *has_match, gc_error *error) {
    *is_exact = options->member_pattern_count > 0;
    *has_match = !options->member_pattern_count;
    if (*has_match) pick(members, NULL, false);
    for (size_t k = 0; k < options->member_pattern_count; k++) {
        const char *pattern = options->member_patterns[k];
        const bool is_name = pick(members, pattern, false),
                   is_glob = !is_name && pick(members, pattern, true);
        *is_exact &= !is_glob;
        *has_match |= is_name || is_glob;
        if (options->pattern_has_matched)
            options->pattern_has_matched[k] |= is_name || is_glob;
        else if (!is_name && !is_glob)
            return gc_fail(error, GC_BAD_REQUEST,
                           "%s: no member matches '%s'; it has %s; --info lists what it holds", file,
                           gc_show_string(pattern).text, gc_members_list_names(members, false).text);
    }
    return true;
}

bool gc_members_span_files(gc_input_options *options, size_t files, gc_error *error) {
    if (files < 2 || !options->member_pattern_count) return true;
    options->pattern_has_matched = gc_allocate(options->member_pattern_count, sizeof(bool), error);
    return options->pattern_has_matched != NULL;
}

bool gc_members_check_matched(const gc_input_options *options, gc_error *error) {
    for (size_t k = 0; options->pattern_has_matched && k < options->member_pattern_count; k++)
        if (!options->pattern_has_matched[k])
            return gc_fail(error, GC_BAD_REQUEST,
                           "no member matches '%s' in any of the files; --info lists what they hold",
                           gc_show_string(options->member_patterns[k]).text);
    return true;
}

const char *gc_advice_for_untyped(const char *type, size_t length) {
    if (memmem(type, length, "V2'", 3)) return "if its two bytes are a bfloat16, read it with --type bf16";
    if (memmem(type, length, "f1'", 3)) return "if it holds float8_e5m2, read it with --type f8e5m2";
    return memmem(type, length, "V1'", 3)
               ? "if it holds 8-bit floats, say which with --type: f8e4m3, f8e5m2, "
                 "f8e4m3fnuz, f8e5m2fnuz or f8e8m0"
               : NULL;
}
