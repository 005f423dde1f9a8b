#include "format/text/header/names.h"

#include "base/bits.h"
#include "format/text/header/clues.h"

#include <ctype.h>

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

static bool spells(gc_cell cell, char quote, const gc_name *name) {
    size_t matched = 0, at = 0;
    for (; at < cell.length && matched < name->length; at += 1U + (cell.is_quoted && cell.text[at] == quote))
        if (tolower((uint8_t)cell.text[at]) != tolower((uint8_t)name->text[matched++])) return false;
    return at == cell.length && matched == name->length;
}

// True if this finds name number k for the first time.
static bool find_name(const gc_lookahead *h, const gc_cell_iterator *w, size_t k) {
    const gc_name *name = GC_ITEMS(h->mentions->names, gc_name) + k;
    if (h->is_found[k] || !spells(w->cell, w->dialect.quote, name) ||
        (name->is_optional && (h->needed_names || gc_cell_kind(h, w->cell) != GC_WORD_CELL)))
        return false;
    return h->is_found[k] = true;
}

size_t gc_line_count_names(const gc_lookahead *h, const gc_line *l) {
    const gc_name_index *index = &h->mentions->index;
    const size_t count = GC_COUNT(h->mentions->names, gc_name);
    if (count == 0) return 0;
    memset(h->is_found, 0, count * sizeof *h->is_found);
    size_t found = 0;
    gc_cell_iterator w;
    GC_FOR_EACH_CELL(h, l, w) {
        // Doubled quotes hide a name from the index.
        if (w.cell.is_quoted && memchr(w.cell.text, w.dialect.quote, w.cell.length))
            for (size_t k = 0; k < count; k++)
                found += find_name(h, &w, k);
        for (size_t k = gc_name_index_first(index, w.cell.text, w.cell.length); k != GC_NO_NAME;
             k = gc_name_index_next(index, k))
            found += find_name(h, &w, k);
    }
    return found;
}

bool gc_line_holds_names(const gc_lookahead *h, const gc_line *l) {
    return gc_line_count_names(h, l) >= gc_max(h->needed_names, 1);
}

bool gc_line_hides_a_name(const gc_lookahead *h, const gc_line *l) {
    gc_line_count_names(h, l);
    for (size_t k = 0; k < GC_COUNT(h->mentions->names, gc_name); k++) {
        const gc_name *name = GC_ITEMS(h->mentions->names, gc_name) + k;
        if (!name->is_optional && !h->is_found[k] && name->length > 1 && l->exists &&
            memmem(gc_lookahead_at(h, l->start), l->next - l->start, name->text, name->length))
            return true;
    }
    return false;
}

bool gc_line_refuse_names(gc_lookahead *h, const gc_line *likeliest, bool header_may_be_lower) {
    enum { MOST_LISTED = 8 };
    gc_layout seen = {0};
    gc_name_origin origin = {0};
    const bool may_be_split_wrongly = gc_line_hides_a_name(h, likeliest),
               has_all = gc_line_holds_names(h, likeliest);
    gc_error refusal = {0};
    gc_error_set(&refusal, GC_BAD_REQUEST, "%s: no header holds", gc_reader_name(h->reader));
    for (size_t k = 0, listed = 0; k < GC_COUNT(h->mentions->names, gc_name) && listed < MOST_LISTED; k++) {
        const gc_name *name = GC_ITEMS(h->mentions->names, gc_name) + k;
        if (name->is_optional || (h->is_found[k] && !has_all)) continue;
        gc_error_append(&refusal, "%s '%.70s'", listed++ ? " or" : "",
                        gc_show(name->text, name->length).text);
        if (!origin.predicate) origin = GC_ITEMS(h->mentions->origins, gc_name_origin)[k];
    }
    if (!likeliest->exists)
        gc_error_append(&refusal, ", as there are no lines to read; check the input, and any --skip-lines");
    else if (gc_is_binary(gc_lookahead_at(h, likeliest->start),
                          strcspn(gc_lookahead_at(h, likeliest->start), ",;\t\r\n")))
        gc_error_append(&refusal, "; if the input is binary, give its --type");
    else if (gc_line_add_names(h, likeliest, &seen))
        gc_error_append(
            &refusal, "; the names seen are %s; %s%s", gc_layout_list_names(&seen).text,
            may_be_split_wrongly ? "use one of them, in backquotes if it is odd, or give the --delimiter"
            : origin.may_be_text
                ? "use one of them, or if it is text give it quotes of its own, as in -p 'name == \"a\"'"
                : "use one of them",
            header_may_be_lower || has_all ? "; if the header is further down, use --skip-lines" : "");
    gc_layout_release(&seen);
    if (origin.predicate) gc_error_point_at(&refusal, origin.predicate, origin.place);
    return gc_error_pass_on(h->error, &refusal);
}
