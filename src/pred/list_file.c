#include "pred/list_file.h"

#include "base/bits.h"
#include "base/text_test.h"

#include <ctype.h>
#include <stdlib.h>

// --- In predicates ---

bool gc_list_file_is(const gc_list_file *file, gc_token token) {
    return file->token.length == token.length && memcmp(file->token.text, token.text, token.length) == 0;
}

static char *copy_path(gc_token token, gc_error *error) {
    const char first = token.text[1];
    const bool is_quoted = first == '"' || first == '\'';
    gc_buffer plain = {0};
    char *path = NULL;
    if (is_quoted ? gc_unquote((gc_string){token.text + 2, token.length - 3}, first, &plain, error)
                  : gc_buffer_append(&plain, token.text + 1, token.length - 1, error))
        path = gc_allocate(plain.size + 1, 1, error);
    if (path) memcpy(path, plain.data, plain.size);
    gc_buffer_release(&plain);
    return path;
}

static gc_list_file *find_or_add(gc_token token, gc_buffer *files, gc_error *error) {
    const size_t count = GC_COUNT(*files, gc_list_file);
    for (size_t k = 0; k < count; k++)
        if (gc_list_file_is(GC_ITEMS(*files, gc_list_file) + k, token))
            return GC_ITEMS(*files, gc_list_file) + k;
    const gc_list_file file = {.token = token, .path = copy_path(token, error)};
    if (file.path && gc_buffer_append(files, &file, sizeof file, error))
        return GC_ITEMS(*files, gc_list_file) + count;
    free(file.path);
    return NULL;
}

bool gc_find_list_files(const char *predicate, gc_buffer *files, gc_error *error) {
    gc_token before = {0};
    for (gc_token token = gc_next_token(predicate); token.kind != GC_TOKEN_END;
         before = token, token = gc_next_token(token.text + token.length)) {
        if (token.kind != GC_TOKEN_FILE) continue;
        gc_list_file *file = find_or_add(token, files, error);
        if (!file) return false;
        file->is_wanted_as_text |= gc_token_is(before, "(");
    }
    return true;
}

void gc_list_file_release(gc_list_file *file) {
    free(file->path);
    gc_string_set_release(&file->texts);
    gc_buffer_release(&file->items);
}

// --- Lines ---

typedef struct {
    const char *at, *end;
    size_t line;
    gc_string value; // without its blanks and quotes, as a table's field is
    bool is_quoted;
} cursor;

static bool is_blank(char c) {
    return c == ' ' || c == '\t';
}

static gc_string trimmed(const char *start, const char *end) {
    while (start < end && is_blank(*start))
        start++;
    while (end > start && is_blank(end[-1]))
        end--;
    return (gc_string){start, (size_t)(end - start)};
}

// Passes over blank lines.
GC_INLINE bool next_value(cursor *c) {
    for (c->value.length = 0; c->value.length == 0; c->line++) {
        if (c->at == c->end) return false;
        const char *stop = c->at;
        while (stop < c->end && *stop != '\n' && *stop != '\r')
            stop++;
        c->value = trimmed(c->at, stop);
        c->at = stop + (stop < c->end) + (c->end - stop >= 2 && stop[0] == '\r' && stop[1] == '\n');
    }
    const char *first = c->value.text, *last = first + c->value.length - 1;
    c->is_quoted = first < last && *first == '"' && *last == '"';
    if (c->is_quoted) c->value = trimmed(first + 1, last);
    return true;
}

// Most texts show by their first byte that they are no number.
static bool parse_number(gc_string value, gc_number *number) {
    if (!value.length) return false;
    const char first = *value.text, letter = (char)(first | 0x20);
    return (first <= '9' || letter == 'i' || letter == 'n') && value.length <= GC_MAX_NUMBER &&
           gc_number_parse(value.text, value.length, '.', number);
}

static bool is_separator(char c) {
    return c == ',' || c == ';' || c == ' ';
}

static bool is_single_value(const cursor *c) {
    for (size_t k = 0; !c->is_quoted && k < c->value.length; k++)
        if (strchr(",;\t", c->value.text[k])) return false;
    return true;
}

// Such as "1, 2" or a row with tabs. Taken as text, it would quietly match nothing.
static bool looks_like_row(const cursor *c) {
    const char *start = c->value.text, *end = start + c->value.length;
    if (memchr(start, '\t', c->value.length)) return true;
    if (c->is_quoted) return false;
    size_t numbers = 0;
    for (const char *stop = start; start < end; start = ++stop) {
        while (stop < end && !is_separator(*stop))
            stop++;
        if (stop > start && !parse_number((gc_string){start, (size_t)(stop - start)}, &(gc_number){0}))
            return false;
        numbers += stop > start;
    }
    return numbers > 0;
}

static void note(gc_list_line *first, const cursor *c) {
    if (!first->line) *first = (gc_list_line){c->line, gc_show(c->value.text, c->value.length)};
}

// --- Passes over the lines ---

// Notes what kinds of value there are. Meanwhile it gathers the numbers, as long as all are i64.
static bool survey(gc_list_file *file, cursor c, size_t *count) {
    for (*count = 0; next_value(&c); ++*count) {
        gc_number number;
        if (!parse_number(c.value, &number)) {
            note(&file->first_text, &c);
            file->has_single_value = file->has_single_value || is_single_value(&c);
            if (looks_like_row(&c)) note(&file->first_row, &c);
            continue;
        }
        note(&file->first_number, &c);
        const bool is_padded = number.is_integer && c.value.length > 1 && *c.value.text == '0' &&
                               isdigit((uint8_t)c.value.text[1]);
        if (is_padded || number.is_long_integer) note(&file->first_id, &c);
        if (!number.is_integer || number.integer > INT64_MAX || GC_COUNT(file->items, int64_t) < *count)
            continue;
        if (!gc_buffer_append(&file->items, &(int64_t){(int64_t)number.integer}, sizeof(int64_t),
                              &file->error))
            return false;
    }
    return *count <= GC_MAX_LIST_VALUES ||
           gc_fail(&file->error, GC_BAD_PREDICATE,
                   "this list passes the limit of 10 million values; split it");
}

static bool take_numbers(gc_list_file *file, cursor c, size_t count) {
    file->numbers = (gc_list){GC_I64, file->items.data, .count = count};
    if (GC_COUNT(file->items, int64_t) == count) return true;
    if (!gc_buffer_reset(&file->items, count * sizeof(gc_constant), &file->error)) return false;
    gc_number number;
    for (gc_constant *item = GC_ITEMS(file->items, gc_constant);
         next_value(&c) && parse_number(c.value, &number); item++)
        *item = gc_constant_of(&number, c.value.text, c.value.length);
    file->numbers = (gc_list){GC_NUMBER, file->items.data, .count = count};
    return true;
}

static bool take_texts(gc_list_file *file, cursor c) {
    gc_buffer plain = {0};
    bool ok = true;
    while (ok && next_value(&c)) {
        if (c.is_quoted) {
            ok = gc_unquote(c.value, '"', &plain, &file->error);
            c.value = (gc_string){(const char *)plain.data, plain.size};
        }
        file->encodings |= gc_encoding_of(c.value);
        ok = ok && gc_string_set_add(&file->texts, c.value, &file->error);
    }
    gc_buffer_release(&plain);
    return ok && gc_string_set_index(&file->texts, &file->error);
}

static bool starts_with(gc_string contents, const char *mark) {
    return contents.length >= strlen(mark) && memcmp(contents.text, mark, strlen(mark)) == 0;
}

bool gc_list_check_is_text(gc_string contents, gc_error *error) {
    if (starts_with(contents, "\xFF\xFE") || starts_with(contents, "\xFE\xFF"))
        return gc_fail(error, GC_BAD_PREDICATE,
                       "this list looks like UTF-16; convert it with 'iconv -f UTF-16 -t UTF-8'");
    return !memchr(contents.text, '\0', contents.length) ||
           gc_fail(error, GC_BAD_PREDICATE, "this list is binary; give it as text, with one value a line");
}

void gc_list_file_parse(gc_list_file *file, gc_string contents) {
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    cursor start = {.at = contents.text, .end = contents.text + contents.length};
    if (starts_with(contents, byte_order_mark)) start.at += strlen(byte_order_mark);
    size_t count;
    if (!gc_list_check_is_text(contents, &file->error) || !survey(file, start, &count)) return;
    if (!file->first_text.line && !take_numbers(file, start, count)) return;
    if (!file->first_number.line || file->is_wanted_as_text) take_texts(file, start);
}
