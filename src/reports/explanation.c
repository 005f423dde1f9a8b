// The three steps of a compaction, worked through on a short array for a student to follow.
#include "base/bits.h"
#include "base/prescan.h"
#include "schema/output.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { MOST_EXPLAINED = 64, MOST_CHARACTERS = 24, LABEL_WIDTH = 12 };

typedef struct {
    char text[4 * MOST_CHARACTERS + 1];
    bool is_marked; // an element that is kept, or an entry that was just written
} cell;

typedef struct {
    cell elements[MOST_EXPLAINED];
    size_t count;
} explanation;

// The text being written, all of whose columns have one width.
typedef struct {
    gc_buffer *text;
    size_t width;
    gc_error *error;
} page;

// In UTF-8, a character starts at each byte that does not continue one.
static size_t count_characters(const char *text) {
    size_t count = 0;
    for (; *text; text++)
        count += (*text & 0xC0) != 0x80;
    return count;
}

// The element comes as a line of text, whose tabs become commas.
static bool append_element(gc_buffer *elements, gc_buffer *line, bool is_kept, gc_error *error) {
    char *start = (char *)line->data;
    size_t size = line->size;
    while (size && (start[size - 1] == '\n' || start[size - 1] == '\r'))
        size--;
    for (size_t k = 0; k < size; k++)
        if (start[k] == '\t') start[k] = ',';
    gc_shown shown = gc_show(start, size);
    const bool is_long = count_characters(shown.text) > MOST_CHARACTERS;
    while (is_long && count_characters(shown.text) > MOST_CHARACTERS - 3) {
        size_t last = strlen(shown.text) - 1;
        while ((shown.text[last] & 0xC0) == 0x80)
            last--;
        shown.text[last] = '\0';
    }
    cell element = {.is_marked = is_kept};
    snprintf(element.text, sizeof element.text, is_long ? "%.84s..." : "%.96s", shown.text);
    return gc_buffer_append(elements, &element, sizeof element, error);
}

static bool check_count(size_t count, gc_error *error) {
    return count <= MOST_EXPLAINED || gc_fail(error, GC_BAD_REQUEST,
                                              "only %d elements can be explained, and the input has more; "
                                              "take the first few, as with --limit 16",
                                              MOST_EXPLAINED);
}

// Every element is spelled, kept or not, and each on its own, since a row may hold a line break.
static const gc_buffer *encode(const gc_output *output, gc_chunk *chunk, gc_picked picked, gc_buffer *packed,
                               gc_buffer *encoded) {
    const size_t size = output->input->element_size;
    gc_error error = {0};
    gc_buffer line = {0};
    bool ok = check_count(chunk->count, &error);
    encoded->size = 0;
    for (size_t k = 0; ok && k < chunk->count; k++) {
        const gc_picked one = {&(uint64_t){UINT64_C(1) << k}, false, 1, picked.first_index};
        packed->size = 0;
        ok = (!gc_input_is_packed(output->input) ||
              gc_buffer_append(packed, chunk->elements + k * size, size, &error)) &&
             append_element(encoded, gc_output_encode_elements(output, chunk, one, packed, &line),
                            gc_flag(picked.flags, k), &error);
    }
    gc_buffer_release(&line);
    if (!ok) gc_chunk_fail(chunk, &error);
    return encoded;
}

static bool take(void *state, const uint8_t *bytes, size_t size, gc_error *error) {
    explanation *self = state;
    if (!check_count(self->count + size / sizeof(cell), error)) return false;
    if (size) memcpy(self->elements + self->count, bytes, size);
    self->count += size / sizeof(cell);
    return true;
}

// A failure stays in the page's error.
static void say(const page *p, const char *words) {
    gc_buffer_printf(p->text, p->error, "%s\n", words);
}

static void put_row(const page *p, const char *label, const cell *cells, size_t count, bool shows_marks) {
    gc_buffer_printf(p->text, p->error, "%s", label);
    size_t blanks = LABEL_WIDTH - strlen(label);
    for (size_t k = 0; k < count; k++) {
        const bool has_mark = shows_marks && cells[k].is_marked;
        blanks += 1 + p->width - count_characters(cells[k].text);
        gc_buffer_printf(p->text, p->error, "%*s%s%s", (int)blanks, "", cells[k].text, has_mark ? "*" : "");
        blanks = !has_mark;
    }
    say(p, "");
}

// Marks the last of every `marked_every` numbers, or none if that is 0.
static void put_numbers(const page *p, const char *label, const uint64_t *numbers, size_t count,
                        size_t marked_every) {
    cell cells[MOST_EXPLAINED];
    for (size_t k = 0; k < count; k++) {
        snprintf(cells[k].text, sizeof cells[k].text, "%" PRIu64, numbers[k]);
        cells[k].is_marked = marked_every && (k + 1) % marked_every == 0;
    }
    put_row(p, label, cells, count, true);
}

static void show_selection(const page *p, const explanation *self, uint64_t *selection) {
    uint64_t positions[MOST_EXPLAINED];
    for (size_t k = 0; k < self->count; k++) {
        positions[k] = k;
        selection[k] = self->elements[k].is_marked;
    }
    say(p, "1. Predicate: each element gets a 1 if it is kept.\n");
    put_numbers(p, "position", positions, self->count, 0);
    put_row(p, "input", self->elements, self->count, false);
    put_numbers(p, "selection", selection, self->count, 0);
}

// Turns the selection array into offsets, and returns its sum.
static size_t show_prescan(const page *p, uint64_t *tree, size_t count) {
    size_t leaves = 1;
    while (leaves < count)
        leaves *= 2;
    say(p, "\n2. Prescan: each element learns how many are kept before it. A * marks what a level writes.");
    if (leaves > count) say(p, "Zeros pad the selection array to a power of two.");
    say(p, "Going up, the right entry of each pair adds the left one, and the root gets the total.\n");
    char label[40];
    unsigned level = 0;
    for (size_t stride = 1; stride < leaves; stride *= 2) {
        gc_sweep_up(tree, leaves, stride);
        snprintf(label, sizeof label, "up-sweep %u", ++level);
        put_numbers(p, label, tree, leaves, 2 * stride);
    }
    const size_t sum = tree[leaves - 1];
    tree[leaves - 1] = 0;
    put_numbers(p, "clear root", tree, leaves, leaves);

    say(p, "\nGoing down, the left entry takes the right one's value, and the right one takes their sum.\n");
    level = 0;
    for (size_t stride = leaves / 2; stride > 0; stride /= 2) {
        gc_sweep_down(tree, leaves, stride);
        snprintf(label, sizeof label, "down-sweep %u", ++level);
        put_numbers(p, label, tree, leaves, stride);
    }
    put_numbers(p, "offsets", tree, count, 0);
    return sum;
}

static void show_scatter(const page *p, const explanation *self, const uint64_t *offsets, size_t kept) {
    cell places[MOST_EXPLAINED], output[MOST_EXPLAINED] = {0};
    for (size_t k = 0; k < self->count; k++) {
        places[k] = (cell){.text = "."};
        if (!self->elements[k].is_marked) continue;
        snprintf(places[k].text, sizeof places[k].text, "%" PRIu64, offsets[k]);
        output[offsets[k]] = self->elements[k];
    }
    gc_buffer_printf(p->text, p->error,
                     "\n3. Scatter: each kept element goes to its offset. Kept: %zu of %zu.\n\n", kept,
                     self->count);
    put_row(p, "goes to", places, self->count, false);
    put_row(p, "output", output, kept, false);
}

static bool finish(const void *state, gc_buffer *text, gc_error *error) {
    const explanation *self = state;
    if (self->count == 0) return gc_buffer_printf(text, error, "There are no elements, so none is kept.\n");
    page p = {text, self->count < 10 ? 1 : 2, error};
    for (size_t k = 0; k < self->count; k++)
        p.width = gc_max(p.width, count_characters(self->elements[k].text));
    uint64_t tree[MOST_EXPLAINED] = {0};
    show_selection(&p, self, tree);
    const size_t kept = show_prescan(&p, tree, self->count);
    show_scatter(&p, self, tree, kept);
    return error->code == GC_OK;
}

static void *open_explanation(const gc_output *output, gc_isa isa, gc_error *error) {
    (void)isa;
    if (!gc_layout_has(output->layout, GC_OPAQUE)) return gc_allocate(1, sizeof(explanation), error);
    gc_error_set(
        error, GC_BAD_REQUEST,
        "a field that holds no plain number can't be shown; choose some that hold numbers with --select");
    return NULL;
}

const gc_report gc_explanation_report = {
    .noun = "an explanation", .open = open_explanation, .encode = encode, .take = take, .finish = finish};
