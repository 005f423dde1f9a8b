#include "formats/text/simd.h"

#if defined(__x86_64__) || defined(__aarch64__)
#include "formats/text/vector.h"

#include <math.h>

// A double holds any 15 digits, and the powers of ten to 10^22, exactly. One product or quotient of two
// such is therefore correctly rounded (Clinger, 1990).
enum { EXACT_DIGITS = 15, EXACT_POWER = 22, MOST_POWER = 59, WINDOW = 32, TWO_WINDOWS = 64 };

#define TEN(head) head##0, head##1, head##2, head##3, head##4, head##5, head##6, head##7, head##8, head##9
#define SIXTY(head) TEN(head##0), TEN(head##1), TEN(head##2), TEN(head##3), TEN(head##4), TEN(head##5)
static const double powers_of_ten[2][MOST_POWER + 1] = {{SIXTY(1e+0)}, {SIXTY(1e-0)}};

// From its first 15 digits, a number is known to within one unit of the last; the rounding of the estimate,
// and of the true double, adds under half a unit. If no constant is within two units, the estimate stands
// to every constant as the true double does, and may stand in for it.
GC_INLINE bool can_stand_in(const gc_use *use, double magnitude, double unit) {
    if (use->needs_value) return false;
    for (size_t k = 0; k < use->constant_count; k++)
        if (fabs(fabs(use->constants[k]) - magnitude) <= 2 * unit) return false;
    return true;
}

// Reads "e-07" and the like: `length` bytes, all but the first two known to be digits.
GC_INLINE bool read_exponent(const char *at, size_t length, uint64_t non_digits, int *exponent) {
    const size_t first = at[1] == '-' || at[1] == '+' ? 2 : 1;
    if ((*at | 0x20) != 'e' || length <= first || length > first + 3 ||
        (non_digits & gc_low_bits(length)) >> first)
        return false;
    int magnitude = 0;
    for (size_t k = first; k < length; k++)
        magnitude = 10 * magnitude + (at[k] - '0');
    *exponent += at[1] == '-' ? -magnitude : magnitude;
    return true;
}

// For a number with an exponent or many digits: `whole` times ten to the `exponent`, or an estimate of it.
GC_INLINE bool scale(const gc_use *use, double whole, bool is_whole_exact, int exponent, double *magnitude) {
    const int power = exponent < 0 ? -exponent : exponent;
    if (power > MOST_POWER) return false;
    const double unit = powers_of_ten[exponent < 0][power];
    const bool is_exact = is_whole_exact && power <= EXACT_POWER;
    *magnitude = is_exact && exponent < 0 ? whole / powers_of_ten[0][power] : whole * unit;
    return is_exact || can_stand_in(use, *magnitude, unit);
}

GC_INLINE double leading_digits(const char *digits, size_t count, size_t before_point) {
    return (double)(int64_t)gc_digits_value(digits, gc_digit_places(count, before_point));
}

// The token is the window's first `length` bytes, fewer than all. The byte after it can't be in a number.
GC_INLINE bool read_number(const gc_use *use, char point, const char *token, size_t length, gc_window window,
                           uint8_t *out) {
    const size_t negative = *token == '-';
    const char *digits = token + negative;
    length -= negative;
    const uint64_t non_digits = gc_non_digits(window) >> negative;
    const uint64_t first_non_digit = non_digits & -non_digits;
    const uint64_t point_bit = first_non_digit & (gc_bytes_equal(window, point) >> negative);
    const size_t before_point = gc_lowest_bit(non_digits),
                 mantissa_end = gc_lowest_bit(non_digits ^ point_bit);
    const size_t count = mantissa_end - (point_bit != 0);
    if (count == 0) return false;

    double magnitude;
    if (mantissa_end == length && count <= EXACT_DIGITS) {
        magnitude = leading_digits(digits, count, before_point) / powers_of_ten[0][count - before_point];
    } else {
        const size_t taken = gc_min(count, EXACT_DIGITS);
        int exponent = (int)before_point - (int)taken;
        if ((mantissa_end != length && !read_exponent(digits + mantissa_end, length - mantissa_end,
                                                      non_digits >> mantissa_end, &exponent)) ||
            !scale(use, leading_digits(digits, taken, before_point), taken == count, exponent, &magnitude))
            return false;
    }

    uint64_t bits;
    memcpy(&bits, &magnitude, sizeof bits);
    bits |= (uint64_t)negative << 63;
    memcpy(out, &bits, sizeof bits);
    if (use->needs_residual) memset(out + sizeof bits, 0, sizeof(double));
    return true;
}

GC_INLINE bool read_cell(const gc_text *text, const gc_use *use, const gc_cell *cell, uint8_t *out) {
    return cell->length > 0 && cell->length < WINDOW &&
           read_number(use, text->point, cell->text, cell->length, gc_load_window(cell->text), out);
}

static const char *read_rows(const gc_text *text, const gc_cell *cells, size_t rows, gc_text_scan *scan,
                             gc_error *error) {
    return gc_read_rows(text, cells, rows, scan, read_cell, error);
}

static void read_flat(const gc_text *text, gc_text_scan *shared) {
    // Local copies stay in registers: the compiler must assume that the stores below could change the
    // originals.
    gc_text_scan scan = *shared;
    const gc_use use = *GC_ITEMS(text->uses, gc_use);
    const char delimiter = text->dialect.delimiter, point = text->point;
    const size_t size = text->element_size;
    const char *at = scan.at;
    while (at < scan.end && scan.count < scan.room) {
        const gc_window window = gc_load_window(at);
        const uint32_t ends = ~gc_bytes_above(window, ' ') | gc_bytes_equal(window, delimiter);
        if (ends & 1 && *at == ' ') {
            at++;
            continue;
        }
        if (ends & 1 || !ends) break;
        const size_t length = gc_lowest_bit(ends);
        const char ending = at[length];
        if ((ending != '\n' && ending != delimiter && ending != '\r') ||
            !read_number(&use, point, at, length, window, scan.elements + scan.count * size))
            break;
        scan.spans[scan.count++] = gc_span_of(&scan, at, length);
        scan.at_line_start = ending != delimiter;
        at += length + 1;
        if (__builtin_expect(ending == '\r', 0)) at += *at == '\n';
        scan.at = at;
    }
    // Only what changed, so that no other field takes up a register in the loop.
    shared->at = scan.at;
    shared->at_line_start = scan.at_line_start;
    shared->count = scan.count;
}

GC_INLINE uint64_t find_bytes(gc_window first, gc_window second, char byte) {
    return gc_bytes_equal(first, byte) | (uint64_t)gc_bytes_equal(second, byte) << WINDOW;
}

GC_INLINE uint64_t find_line_ends(gc_window first, gc_window second) {
    return gc_line_ends(first) | (uint64_t)gc_line_ends(second) << WINDOW;
}

// The quotes of 64 bytes, with a bit for each byte.
typedef struct {
    uint64_t inside;
    uint64_t may_precede; // bytes that an opening quote may follow
    uint64_t closing;
    uint64_t irregular; // quotes that open elsewhere, text after a closing one, and line ends inside quotes
} quoting;

static const quoting at_line_start = {.may_precede = UINT64_MAX};

// Up to the first irregular byte, a byte is inside quotes if an odd number of them has come.
GC_INLINE quoting follow_quotes(quoting before, uint64_t quotes, uint64_t stops, uint64_t line_ends) {
    uint64_t inside = quotes ^ before.inside >> 63;
    for (int shift = 1; shift < 64; shift *= 2)
        inside ^= inside << shift;
    const uint64_t may_precede = stops | quotes, may_open = may_precede << 1 | before.may_precede >> 63;
    const uint64_t closing = quotes & ~inside, after_closing = closing << 1 | before.closing >> 63;
    return (quoting){inside, may_precede, closing,
                     (inside & (line_ends | (quotes & ~may_open))) | (after_closing & ~may_precede)};
}

static const char *find_irregular_quote(const gc_dialect *dialect, const char *start, const char *end) {
    const char delimiter = dialect->delimiter, quote = dialect->quote;
    quoting quoted = at_line_start;
    for (const char *at = start; at < end; at += TWO_WINDOWS) {
        const gc_window first = gc_load_window(at), second = gc_load_window(at + WINDOW);
        const uint64_t line_ends = find_line_ends(first, second);
        quoted = follow_quotes(quoted, find_bytes(first, second, quote),
                               line_ends | find_bytes(first, second, delimiter), line_ends);
        if (!quoted.irregular) continue;
        const char *irregular = at + gc_lowest_bit(quoted.irregular);
        return irregular < end ? irregular - gc_is_line_end(*irregular) : NULL;
    }
    return NULL;
}

GC_INLINE gc_cell unquoted_cell(const gc_dialect *dialect, char quote, const char *start, const char *end) {
    gc_cell cell = gc_trimmed(dialect, start, end);
    if (!quote || *cell.text != quote || cell.text[cell.length - 1] != quote) return cell;
    cell = gc_trimmed(dialect, cell.text + 1, cell.text + cell.length - 1);
    cell.is_quoted = true;
    return cell;
}

// How far a row has been split.
typedef struct {
    const size_t *column; // the next that is tested
    gc_cell *cell;        // for that
    const char *open_field;
    size_t fields;
    quoting quoted;
} splitting;

typedef enum { ROW_GOES_ON, ROW_ENDS, ROW_IS_IRREGULAR } progress;

// Fields are counted two windows at a time; only the tested ones are looked for. Moves *place past them, or
// to the row's line end.
GC_INLINE progress split_windows(const gc_text *text, char quote, splitting *s, const char **place) {
    const size_t *last_column = GC_ITEMS(text->columns, size_t) + GC_COUNT(text->columns, size_t);
    const char delimiter = text->dialect.delimiter, *at = *place;
    const gc_window first = gc_load_window(at), second = gc_load_window(at + WINDOW);
    const uint64_t line_ends = find_line_ends(first, second);
    const uint64_t in_row = line_ends ^ (line_ends - 1); // up to and with the first line end
    const uint64_t quotes = quote ? find_bytes(first, second, quote) & in_row : 0;
    uint64_t stops = line_ends | find_bytes(first, second, delimiter);
    if (delimiter == ' ') stops |= find_bytes(first, second, '\t');
    if (quotes || s->quoted.inside || s->quoted.closing) {
        s->quoted = follow_quotes(s->quoted, quotes, stops, line_ends);
        if (s->quoted.irregular & in_row) return ROW_IS_IRREGULAR;
        stops &= ~s->quoted.inside;
    } else {
        s->quoted.may_precede = stops;
    }

    uint64_t field_ends = stops & in_row;
    const uint64_t after_a_stop = stops << 1 | (s->open_field == at);
    if (delimiter == ' ') field_ends &= ~after_a_stop; // a run of blanks ends one field
    size_t field = s->fields;
    for (s->fields += gc_popcount(field_ends); s->column < last_column && *s->column < s->fields;
         s->column++) {
        for (; field < *s->column; field++)
            field_ends &= field_ends - 1;
        const uint64_t below_its_end = (field_ends - 1) & ~field_ends, before = stops & below_its_end;
        *s->cell++ =
            unquoted_cell(&text->dialect, quote, before ? at + gc_highest_bit(before) + 1 : s->open_field,
                          at + gc_lowest_bit(field_ends));
    }
    if (line_ends) {
        *place = at + gc_lowest_bit(line_ends);
        return s->fields == text->model.fields && s->column == last_column ? ROW_ENDS : ROW_IS_IRREGULAR;
    }
    if (stops) s->open_field = at + gc_highest_bit(stops) + 1;
    *place = at + TWO_WINDOWS;
    return ROW_GOES_ON;
}

// The first step has a copy of its own, in which the state is constant. Most rows need no other.
GC_INLINE const char *split_row(const gc_text *text, char quote, const char *at, const char *end,
                                gc_cell *cells) {
    splitting s = {GC_ITEMS(text->columns, size_t), cells, at, .quoted = at_line_start};
    progress state = split_windows(text, quote, &s, &at);
    while (state == ROW_GOES_ON)
        state = split_windows(text, quote, &s, &at);
    return state == ROW_ENDS ? gc_past_line_end(at, end) : NULL;
}

GC_INLINE size_t split_rows_quoted_by(const gc_text *text, char quote, const gc_text_scan *scan, size_t most,
                                      gc_cell *cells) {
    const size_t tested = GC_COUNT(text->columns, size_t);
    size_t rows = 0;
    for (const char *at = scan->at, *next; rows < most && at < scan->end; at = next, rows++) {
        const char first = *gc_skip_blanks(&text->dialect, at);
        const bool may_be_no_row =
            first == text->dialect.comment || (uint8_t)first <= ' ' || gc_may_repeat_header(text, at);
        next = may_be_no_row ? NULL : split_row(text, quote, at, scan->end, cells + rows * tested);
        if (!next || next - at > GC_MAX_ROW) break;
        scan->spans[scan->count + rows] = gc_span_of(scan, at, (size_t)(next - at));
    }
    return rows;
}

// The usual quote gets a copy of the loop in which it is a constant.
static size_t split_rows(const gc_text *restrict text, const gc_text_scan *restrict scan, size_t most,
                         gc_cell *cells) {
    return text->dialect.quote == '"' ? split_rows_quoted_by(text, '"', scan, most, cells)
                                      : split_rows_quoted_by(text, text->dialect.quote, scan, most, cells);
}

const gc_text_kernels gc_text_simd_kernels = {read_flat, find_irregular_quote, split_rows, read_cell,
                                              read_rows};
#else
const gc_text_kernels gc_text_simd_kernels; // never chosen
#endif
