// One cell of text to one value: the path that handles every spelling, and explains every failure.
#include "format/text/text.h"

#include "base/bits.h"
#include "base/number.h"

#include <math.h>
#include <strings.h>

bool gc_cell_is_number(const gc_text *text, gc_cell cell) {
    gc_number number;
    return gc_number_parse(cell.text, cell.length, text->point, &number);
}

const char *gc_cell_truth(gc_cell cell) {
    if (cell.length == strlen("true") && strncasecmp(cell.text, "true", cell.length) == 0) return "1";
    return cell.length == strlen("false") && strncasecmp(cell.text, "false", cell.length) == 0 ? "0" : NULL;
}

bool gc_cell_is_missing(const gc_text *text, gc_cell cell) {
    if (text->is_vcf && cell.length == 1 && *cell.text == '.') return true;
    static const char *const usual[] = {"", "NA", "N/A", "#N/A", "<NA>", "null", "None"};
    for (size_t k = 0; k < GC_LENGTH(usual); k++)
        if (strlen(usual[k]) == cell.length && strncasecmp(usual[k], cell.text, cell.length) == 0)
            return true;
    for (size_t k = 0; k < text->options.missing_count; k++)
        if (strlen(text->options.missing[k]) == cell.length &&
            memcmp(text->options.missing[k], cell.text, cell.length) == 0)
            return true;
    return false;
}

// If -999 marks a missing value, so does -999.0.
static bool is_missing_value(const gc_text *text, const gc_number *number) {
    for (size_t k = 0; k < GC_COUNT(text->missing_values, long double); k++)
        if (GC_ITEMS(text->missing_values, long double)[k] == gc_number_exact(number)) return true;
    return false;
}

static bool is_ascii(gc_cell cell) {
    for (size_t k = 0; k < cell.length; k++)
        if (cell.text[k] & 0x80) return false;
    return true;
}

static bool holds_only(gc_cell cell, const char *characters) {
    for (size_t k = 0; k < cell.length; k++)
        if (!strchr(characters, cell.text[k])) return false;
    return true;
}

// A number with this sign before or after it.
static bool has_sign(const gc_text *text, gc_cell cell, const char *sign) {
    const size_t length = strlen(sign);
    if (cell.length <= length) return false;
    const char *end = cell.text + cell.length;
    return (memcmp(cell.text, sign, length) == 0 &&
            gc_cell_is_number(text, gc_trimmed(&text->dialect, cell.text + length, end))) ||
           (memcmp(end - length, sign, length) == 0 &&
            gc_cell_is_number(text, gc_trimmed(&text->dialect, cell.text, end - length)));
}

// For a cell that is a number with something amiss; else NULL.
static const char *remedy_for_number(const gc_text *text, gc_cell cell) {
    gc_number number;
    if (text->point == '.' && gc_number_parse(cell.text, cell.length, ',', &number))
        return "add --decimal-comma if that is what its comma is; thousands separators must be removed first";
    if (text->point == ',' && gc_number_parse(cell.text, cell.length, '.', &number))
        return "with --decimal-comma a full stop can't be read; thousands separators must be removed first";
    if (has_sign(text, cell, "%")) return "remove the percent sign, as with tr -d %";
    static const char *const currencies[] = {"$", "\u20AC", "\u00A3", "\u00A5"};
    for (size_t k = 0; k < GC_LENGTH(currencies); k++)
        if (has_sign(text, cell, currencies[k])) return "remove the currency sign";
    if (!text->has_header && gc_is_binary(cell.text, cell.length))
        return "if the input is binary, give its --type";
    // Commas cut "1,5 2,5" into pieces such as "5 2".
    if (text->dialect.delimiter == ',' && !text->options.delimiter && memchr(cell.text, ' ', cell.length) &&
        holds_only(cell, "0123456789+-eE "))
        return "add --decimal-comma if blanks separate the numbers; thousands separators must be removed "
               "first";
    const bool is_grouped = holds_only(cell, "0123456789+-.,' ") && !holds_only(cell, "0123456789+-.");
    return is_grouped ? "remove any thousands separators, or give the --delimiter" : NULL;
}

static const char *remedy_for_word(gc_cell cell) {
    if (!is_ascii(cell))
        return "it holds a character outside ASCII, such as a dash, a no-break space or a byte-order mark; "
               "correct it, or name it with --na";
    for (const char *separator = "\t;,| "; *separator; separator++)
        if (memchr(cell.text, *separator, cell.length))
            return "correct it, give the --delimiter, or pass over a title with --skip-lines";
    return "correct it, or name it with --na if it marks a missing value";
}

static bool refuse_word(const gc_text *text, const gc_use *use, gc_cell cell, gc_error *error) {
    const char *remedy = remedy_for_number(text, cell);
    const bool may_be_text = !remedy && *use->quoted_form && !text->dialect.is_flat;
    return gc_fail_because(error, GC_BAD_DATA, remedy ? GC_OTHER_CAUSE : GC_NOT_NUMBERS,
                           "'%s' is not a number%s%s%s; %s", gc_show(cell.text, cell.length).text,
                           may_be_text ? " (to test the field as text, write " : "",
                           may_be_text ? use->quoted_form : "", may_be_text ? ")" : "",
                           gc_text_remedy(text, remedy ? remedy : remedy_for_word(cell)));
}

bool gc_cell_parse(const gc_text *text, const gc_use *use, gc_cell cell, uint8_t *out, gc_error *error) {
    const gc_type type = use->field.type;
    if (cell.length > GC_MAX_NUMBER)
        return gc_fail(error, GC_BAD_DATA,
                       "'%s' is longer than the limit of 4 KiB for a number; check the separator",
                       gc_show(cell.text, cell.length).text);
    gc_number number;
    const bool is_number = gc_number_parse(cell.text, cell.length, text->point, &number);
    if (!is_number && !gc_cell_is_missing(text, cell)) {
        const char *digit = gc_cell_truth(cell);
        return digit ? gc_cell_parse(text, use, (gc_cell){digit, 1, false}, out, error)
                     : refuse_word(text, use, cell, error);
    }
    if (!is_number || is_missing_value(text, &number)) {
        if (!gc_is_float(type) || text->options.refuse_missing)
            return gc_fail(error, GC_BAD_DATA, "a value is missing ('%s'), which %s can't hold; fill it in%s",
                           gc_show(cell.text, cell.length).text,
                           gc_is_float(type) ? "a mask" : gc_type_name(type),
                           gc_is_float(type) ? "" : ", or use a float type");
        number = (gc_number){.value = NAN, .is_named = true};
    }

    if (type != GC_NUMBER) {
        uint64_t bits;
        if (!gc_number_as(type, &number, cell.text, cell.length, text->point, &bits))
            return gc_fail(error, GC_BAD_DATA, "'%s' does not fit %s; %s",
                           gc_show(cell.text, cell.length).text, gc_type_name(type),
                           gc_text_remedy(text, "use a --type that holds it"));
        gc_store_bits(out, bits, gc_type_width(type), use->field.big_endian);
        return true;
    }
    if (use->in_arithmetic && number.is_integer && fabsl(number.integer) > 0x1p53L)
        return gc_fail(error, GC_BAD_DATA,
                       "'%s' is beyond 2^53, where a double loses digits; read it with --from text --type "
                       "i64 (or u64, or f64 to round it)",
                       gc_show(cell.text, cell.length).text);
    if (use->in_arithmetic && number.is_long_integer)
        return gc_fail(error, GC_BAD_DATA,
                       "'%s' is beyond 2^53, where a double loses digits, and too long for 64 bits; to round "
                       "it, read it with --from text --type f64",
                       gc_show(cell.text, cell.length).text);
    const double parts[2] = {number.value, number.is_integer ? (double)(number.integer - number.value) : 0};
    memcpy(out, &parts[0], 8);
    if (use->needs_residual) memcpy(out + 8, &parts[1], 8);
    return true;
}
