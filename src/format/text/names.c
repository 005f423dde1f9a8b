#include "format/text/names.h"

#include "format/text/clues.h"

#include <ctype.h>
#include <stdio.h>

bool gc_line_add_names(const gc_lookahead *h, const gc_line *l, gc_layout *layout) {
    gc_buffer name = {0};
    bool ok = true;
    gc_cell_iterator w;
    GC_FOR_EACH_CELL(h, l, w) {
        if (!ok || w.column >= l->row.filled) break;
        if (w.cell.is_quoted) {
            ok = gc_unquote((gc_string){w.cell.text, w.cell.length}, w.dialect.quote, &name, h->error);
            w.cell = (gc_cell){(const char *)name.data, name.size, false};
        }
        ok = ok && gc_layout_add_field(layout, w.cell.text, w.cell.length,
                                       (gc_field){.type = h->text->type, .items = 1}, h->error);
    }
    gc_buffer_release(&name);
    return ok;
}

static bool is_in_word(char c) {
    return isalnum((uint8_t)c) || c == '_' || c == '.' || c & 0x80;
}

// As "mass" is in "site|mass" and in "mass (g)".
static bool is_part_of_a_name(const gc_lookahead *h, const gc_line *l, const gc_name *name) {
    const char *start = gc_lookahead_at(h, l->start), *end = gc_lookahead_at(h, l->next);
    for (const char *at = start;
         name->length && (at = memmem(at, (size_t)(end - at), name->text, name->length)); at += name->length)
        if ((at == start || !is_in_word(at[-1])) && !is_in_word(at[name->length])) return true;
    return false;
}

bool gc_line_hides_a_name(const gc_lookahead *h, const gc_line *l) {
    if (!l->exists || gc_line_find_names(h, l)) return false;
    for (size_t k = 0; k < GC_COUNT(h->mentions->names, gc_name); k++) {
        const gc_name *name = GC_ITEMS(h->mentions->names, gc_name) + k;
        if (!name->is_optional && is_part_of_a_name(h, l, name)) return true;
    }
    return false;
}

static bool has_readable_name(const gc_layout *layout) {
    for (size_t k = 0; k < GC_COUNT(layout->fields, gc_field); k++) {
        const char *name = GC_ITEMS(layout->fields, gc_field)[k].name;
        if (name && *name && !gc_is_binary(name, strlen(name))) return true;
    }
    return false;
}

static void refuse_listing(gc_lookahead *h, const gc_line *likeliest, const char *missing, const char *hint) {
    const char *input = gc_reader_name(h->reader);
    gc_layout seen = {0};
    if (gc_line_add_names(h, likeliest, &seen)) {
        if (has_readable_name(&seen))
            gc_error_set(h->error, GC_BAD_REQUEST, "%s: no header holds%s; the names seen are %s; %s", input,
                         missing, gc_layout_list_names(&seen).text, hint);
        else
            gc_error_set(h->error, GC_BAD_REQUEST, "%s: no header holds%s; %s", input, missing,
                         seen.items ? "if the input is binary, give its --type"
                                    : "if the header is further down, use --skip-lines");
    }
    gc_layout_release(&seen);
}

bool gc_line_refuse_names(gc_lookahead *h, const gc_line *likeliest, bool gave_up) {
    enum { MOST_LISTED = 8 };
    const bool has_some = gc_line_find_names(h, likeliest) > 0;
    const bool may_be_title =
        gave_up || gc_line_has_number(h, likeliest) || (!has_some && likeliest->row.filled < 2);
    const char *hint = may_be_title ? "if the header is further down, use --skip-lines" : NULL;
    char missing[MOST_LISTED * 80] = "", *end = missing; // gc_show keeps each short enough
    gc_name_origin origin = {0};
    for (size_t k = 0, listed = 0; k < GC_COUNT(h->mentions->names, gc_name) && listed < MOST_LISTED; k++) {
        const gc_name *name = GC_ITEMS(h->mentions->names, gc_name) + k;
        if (name->is_optional || h->is_found[k]) continue;
        end += sprintf(end, "%s '%.70s'", listed++ ? " or" : "", gc_show(name->text, name->length).text);
        if (!origin.predicate) origin = GC_ITEMS(h->mentions->origins, gc_name_origin)[k];
        if (likeliest->exists && is_part_of_a_name(h, likeliest, name))
            hint = "give the --delimiter if the header is split wrongly, or quote a whole name as `a-b`";
    }
    // A title or a comment may hold every name, and yet not be the header.
    if (!*missing)
        return GC_FAIL_AT(h, likeliest, GC_BAD_REQUEST,
                          "no header holds the names; '%s' has them, but does not fit the rows; if the "
                          "header is further down, use --skip-lines",
                          gc_line_show(h, likeliest).text);
    if (!hint)
        hint = origin.may_be_text
                   ? "use one of them, or if it is text give it quotes of its own, as in -p 'name == \"a\"'"
                   : "use one of them";
    if (!likeliest->exists)
        return gc_fail(
            h->error, GC_BAD_REQUEST,
            "%s: no header holds%s, as there are no lines to read; check the input, and any --skip-lines",
            gc_reader_name(h->reader), missing);
    refuse_listing(h, likeliest, missing, hint);
    if (origin.predicate && h->error->code == GC_BAD_REQUEST)
        gc_error_point_at(h->error, origin.predicate, origin.place);
    return false;
}
