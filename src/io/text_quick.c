#include "io/text_quick.h"

#if GC_HAS_QUICK_TEXT
#include "io/text_simd.h"

// A double holds any 15 digits, and the powers of ten to 10^22, exactly. One product or quotient of two
// such is therefore correctly rounded (Clinger, 1990).
enum { EXACT_DIGITS = 15, EXACT_POWER = 22, MOST_POWER = 59, WINDOW = 32 };

#define TEN_POWERS(tens)                                                                                     \
    1e##tens##0, 1e##tens##1, 1e##tens##2, 1e##tens##3, 1e##tens##4, 1e##tens##5, 1e##tens##6, 1e##tens##7,  \
        1e##tens##8, 1e##tens##9
static const double powers_of_ten[MOST_POWER + 1] = {TEN_POWERS(0), TEN_POWERS(1), TEN_POWERS(2),
                                                     TEN_POWERS(3), TEN_POWERS(4), TEN_POWERS(5)};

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

// The token is the window's first `length` bytes, fewer than all.
GC_INLINE bool read_number(const gc_use *use, char point, const char *token, size_t length, gc_window window,
                           uint8_t *out) {
    const size_t negative = *token == '-';
    const char *digits = token + negative;
    length -= negative;
    const uint64_t non_digits =
        (uint64_t)(gc_bytes_above(window, '9') | ~gc_bytes_above(window, '0' - 1)) >> negative |
        UINT64_MAX << length;
    const size_t before_point = gc_lowest_bit(non_digits), has_point = digits[before_point] == point;
    const size_t mantissa_end = gc_lowest_bit(non_digits & (non_digits - has_point));
    const size_t count = mantissa_end - has_point, taken = gc_min(count, EXACT_DIGITS);

    int exponent = (int)before_point - (int)taken;
    if (count == 0 || (mantissa_end != length && !read_exponent(digits + mantissa_end, length - mantissa_end,
                                                                non_digits >> mantissa_end, &exponent)))
        return false;
    const int power = exponent < 0 ? -exponent : exponent;
    if (power > MOST_POWER) return false;
    const double whole = (double)(int64_t)gc_digits_value(digits, gc_digit_places(taken, before_point)),
                 scale = powers_of_ten[power];
    const double magnitude = exponent <= 0 ? whole / scale : whole * scale;
    if ((count > EXACT_DIGITS || power > EXACT_POWER) &&
        !can_stand_in(use, magnitude, exponent <= 0 ? 1 / scale : scale))
        return false;

    uint64_t bits;
    memcpy(&bits, &magnitude, sizeof bits);
    bits |= (uint64_t)negative << 63;
    memcpy(out, &bits, sizeof bits);
    if (use->needs_residual) memset(out + sizeof bits, 0, sizeof(double));
    return true;
}

bool gc_quick_cell(const gc_text *text, const gc_use *use, gc_cell cell, uint8_t *out) {
    return cell.length > 0 && cell.length < WINDOW &&
           read_number(use, text->point, cell.text, cell.length, gc_load_window(cell.text), out);
}

void gc_quick_flat(const gc_text *text, gc_text_scan *shared) {
    // Copies, which the stores below can't be taken to change.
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
        scan.spans[scan.count++] = (gc_span){(uint32_t)(at - scan.base), (uint32_t)length};
        scan.at_line_start = ending != delimiter;
        at += length + 1;
        if (__builtin_expect(ending == '\r', 0)) at += *at == '\n';
        scan.at = at;
    }
    *shared = scan;
}

bool gc_quick_row(const gc_text *text, const char *start, const char *end, gc_cell *cells, gc_row *row) {
    const size_t *column = GC_ITEMS(text->columns, size_t),
                 *last_column = column + GC_COUNT(text->columns, size_t);
    const char delimiter = text->dialect.delimiter, *field = start;
    size_t fields = 0;
    for (const char *at = start;; at += WINDOW) {
        const gc_window window = gc_load_window(at);
        const uint32_t line_ends = gc_bytes_equal(window, '\n') | gc_bytes_equal(window, '\r');
        const uint32_t in_row = line_ends ^ (line_ends - 1);
        uint32_t stops = line_ends | gc_bytes_equal(window, delimiter);
        if (delimiter == ' ') stops |= gc_bytes_equal(window, '\t');
        if (gc_bytes_equal(window, '"') & in_row) return false;

        for (stops &= in_row; stops; stops &= stops - 1) {
            const char *stop = at + gc_lowest_bit(stops);
            if (delimiter != ' ' || stop > field) {
                if (column < last_column && *column == fields) {
                    *cells++ = gc_trimmed(&text->dialect, field, stop);
                    column++;
                }
                fields++;
            }
            field = stop + 1;
        }
        if (line_ends) {
            *row = (gc_row){.next = gc_past_line_end(field - 1, end), .fields = fields, .filled = fields};
            return fields == text->model.fields && column == last_column;
        }
    }
}
#endif
