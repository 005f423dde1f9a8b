#include "base/number.h"

#include "base/bits.h"
#include "base/charconv.h"
#include "base/shortest.h"

#include <errno.h>
#include <float.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

static unsigned digit_value(char c) {
    if (c >= '0' && c <= '9') return (unsigned)(c - '0');
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'f' ? (unsigned)((c | 0x20) - 'a' + 10) : 16;
}

static const char *skip_digits(const char *at, const char *end, unsigned base) {
    while (at < end && digit_value(*at) < base)
        at++;
    return at;
}

static const char *skip_sign(const char *at, const char *end) {
    return at + (at < end && (*at == '-' || *at == '+'));
}

static bool is_hex(const char *at, const char *end) {
    return end - at > 2 && at[0] == '0' && (at[1] | 0x20) == 'x';
}

static const char minus[] = "\xE2\x88\x92"; // U+2212

// Copies the token with a hyphen for each minus sign, and returns its new length.
static size_t replace_minus_signs(char copy[GC_MAX_NUMBER], const char *text, size_t length) {
    size_t copied = 0;
    for (size_t k = 0; k < length; k++) {
        const bool is_minus =
            text[k] == *minus && length - k >= strlen(minus) && memcmp(text + k, minus, strlen(minus)) == 0;
        copy[copied++] = (char)(is_minus ? '-' : text[k]);
        if (is_minus) k += strlen(minus) - 1;
    }
    return copied;
}

// Spells the token as C does: with a full stop, and an E for Fortran's D. The copy may be the text itself.
static void respell(char copy[GC_MAX_NUMBER + 1], const char *text, size_t length, char point) {
    const bool hex = is_hex(skip_sign(text, text + length), text + length);
    for (size_t k = 0; k < length; k++)
        copy[k] = (char)(text[k] == point ? '.' : !hex && (text[k] | 0x20) == 'd' ? 'e' : text[k]);
    copy[length] = '\0';
}

// Functions that copy a token stay apart, or every number would pay for pages of stack that few need.
#define COPIES_TOKEN __attribute__((noinline))

COPIES_TOKEN long double gc_number_precise(const char *text, size_t length, char point) {
    char copy[GC_MAX_NUMBER + 1];
    respell(copy, copy, replace_minus_signs(copy, text, length), point);
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    errno = 0;
    const long double value = strtold_l(copy, NULL, plain);
    const bool out_of_range = errno == ERANGE;
    freelocale(plain);
    return out_of_range ? copysignl(isinf(value) ? LDBL_MAX : LDBL_MIN, value) : value;
}

static bool read_integer(const char *at, const char *end, unsigned base, bool negative, gc_number *number) {
    uint64_t magnitude = 0;
    for (; at < end; at++)
        if (__builtin_mul_overflow(magnitude, base, &magnitude) ||
            __builtin_add_overflow(magnitude, digit_value(*at), &magnitude))
            break;
    number->is_long_integer = at < end || (negative && magnitude > UINT64_C(1) << 63);
    if (number->is_long_integer) return false;
    number->is_integer = true;
    number->integer = negative ? -(long double)magnitude : (long double)magnitude;
    number->value = (double)number->integer;
    return true;
}

static bool take_word(const char **at, const char *end, const char *word) {
    if ((size_t)(end - *at) < strlen(word) || strncasecmp(*at, word, strlen(word)) != 0) return false;
    *at += strlen(word);
    return true;
}

// As in C's nan(0x7ff) and Microsoft's -nan(ind).
static bool is_nan_payload(const char *at, const char *end) {
    if (*at != '(' || end[-1] != ')') return false;
    for (at++; at < end - 1; at++)
        if (digit_value(*at) > 9 && !((*at | 0x20) >= 'a' && (*at | 0x20) <= 'z') && *at != '_') return false;
    return true;
}

static bool take_name(double value, bool negative, gc_number *number) {
    *number = (gc_number){.value = negative && isinf(value) ? -value : value, .is_named = true};
    return true;
}

static bool read_word(const char *at, const char *end, bool negative, gc_number *number) {
    if (take_word(&at, end, "nan"))
        return (at == end || is_nan_payload(at, end)) && take_name(NAN, negative, number);
    return (take_word(&at, end, "infinity") || take_word(&at, end, "inf")) && at == end &&
           take_name(INFINITY, negative, number);
}

// What follows the "1." that Microsoft's older C library prints, padded to the precision: #INF, #IND00e+000.
static bool read_windows_word(const char *at, const char *end, bool negative, gc_number *number) {
    const bool is_infinite = take_word(&at, end, "#INF");
    if (!is_infinite && !take_word(&at, end, "#IND") && !take_word(&at, end, "#QNAN") &&
        !take_word(&at, end, "#SNAN"))
        return false;
    at = skip_digits(at, end, 1);
    if (take_word(&at, end, "e+0")) at = skip_digits(at, end, 1);
    return at == end && take_name(is_infinite ? INFINITY : NAN, negative, number);
}

COPIES_TOKEN static bool read_respelled(const char *digits, const char *end, char point, double *value) {
    char copy[GC_MAX_NUMBER + 1];
    respell(copy, digits, (size_t)(end - digits), point);
    return gc_chars_to_double(copy, copy + (end - digits), value);
}

static bool parse_ascii(const char *text, size_t length, char point, gc_number *number) {
    *number = (gc_number){0};
    const char *end = text + length, *digits = skip_sign(text, end);
    const bool negative = *text == '-';
    if (is_hex(digits, end)) {
        if (skip_digits(digits + 2, end, 16) != end) return false;
        if (!read_integer(digits + 2, end, 16, negative, number))
            number->value = (double)gc_number_precise(text, length, point);
        return true;
    }

    const char *at = skip_digits(digits, end, 10);
    if (at == end && at > digits && read_integer(digits, end, 10, negative, number)) return true;
    const bool has_point = at < end && *at == point;
    if (has_point) at = skip_digits(at + 1, end, 10);
    if (at - digits == has_point) return read_word(digits, end, negative, number);
    const bool fortran = at < end && (*at | 0x20) == 'd';
    if (fortran || (at < end && (*at | 0x20) == 'e')) {
        const char *exponent = skip_sign(at + 1, end);
        at = skip_digits(exponent, end, 10);
        if (at == exponent) return false;
    }
    if (at != end)
        return has_point && at - digits == 2 && *digits == '1' &&
               read_windows_word(at, end, negative, number);

    const bool is_in_range = fortran || point != '.' ? read_respelled(digits, end, point, &number->value)
                                                     : gc_chars_to_double(digits, end, &number->value);
    if (!is_in_range) number->value = fabs((double)gc_number_precise(text, length, point));
    if (negative) number->value = -number->value;
    return true;
}

COPIES_TOKEN static bool parse_with_minus_signs(const char *text, size_t length, char point,
                                                gc_number *number) {
    char copy[GC_MAX_NUMBER];
    const size_t shorter = replace_minus_signs(copy, text, length);
    return shorter < length && parse_ascii(copy, shorter, point, number);
}

bool gc_number_parse(const char *text, size_t length, char point, gc_number *number) {
    *number = (gc_number){0};
    if (length == 0 || length > GC_MAX_NUMBER) return false;
    // NA is common, and too short to hold a minus sign, so it is spared the copy.
    return parse_ascii(text, length, point, number) ||
           (length > strlen(minus) && parse_with_minus_signs(text, length, point, number));
}

// Rounding twice can go wrong only if the double lies exactly between two values of a narrower type,
// and then its low bits are all zero.
static bool may_be_a_tie(double value) {
    return (gc_bits_of(GC_F64, value) & gc_low_bits(DBL_MANT_DIG - FLT_MANT_DIG - 1)) == 0;
}

bool gc_number_as(gc_type type, const gc_number *number, const char *text, size_t length, char point,
                  uint64_t *bits) {
    long double value = gc_number_exact(number);
    if (type != GC_F64 && !number->is_integer && !number->is_named &&
        (!gc_is_float(type) || may_be_a_tie(number->value)))
        value = gc_number_precise(text, length, point);
    if (gc_is_float(type)) {
        *bits = gc_bits_of(type, value);
        const long double rounded = gc_value_of(type, *bits);
        return isfinite(rounded) || isnan(value) || rounded == value;
    }
    const size_t value_bits = type == GC_BOOL ? 1 : 8 * gc_type_width(type) - gc_is_signed(type);
    const long double most = (long double)gc_low_bits(value_bits);
    if (!(value <= most && value >= (gc_is_signed(type) ? -most - 1 : 0))) return false;
    *bits = gc_bits_of(type, value);
    return gc_value_of(type, *bits) == value;
}

// --- Numbers to text ---

// As d.ddde+dd, like the library's wider floats.
static char *short_float_to_chars(char *first, gc_type type, uint32_t bits) {
    const gc_decimal decimal = gc_shortest_decimal(type, bits);
    char *end = gc_unsigned_to_chars(first + 1, decimal.digits);
    const int decimals = (int)(end - first) - 2, exponent = decimal.exponent + decimals;
    first[0] = first[1];
    first[1] = '.';
    if (decimals == 0) end = first + 1;
    const char tail[] = {'e', exponent < 0 ? '-' : '+', (char)('0' + abs(exponent) / 10),
                         (char)('0' + abs(exponent) % 10)};
    return mempcpy(end, tail, sizeof tail);
}

// Turns d.ddde+dd into Python's layout, which is positional from 1e-4 to below 1e16.
static char *lay_out(char *out, char *scientific, const char *end) {
    const char *mark = memchr(scientific, 'e', (size_t)(end - scientific));
    int exponent = 0;
    for (const char *at = mark + 2; at < end; at++)
        exponent = exponent * 10 + (*at - '0');
    if (mark[1] == '-') exponent = -exponent;
    if (exponent < -4 || exponent >= 16) return mempcpy(out, scientific, (size_t)(end - scientific));

    if (scientific[1] == '.') {
        scientific[1] = scientific[0];
        scientific++;
    }
    const int digits = (int)(mark - scientific);
    if (exponent < 0)
        return mempcpy(mempcpy(out, "0.000", (size_t)(1 - exponent)), scientific, (size_t)digits);
    for (int k = 0; k < digits || k <= exponent; k++) {
        if (k == exponent + 1) *out++ = '.';
        *out++ = (char)(k < digits ? scientific[k] : '0');
    }
    return out;
}

char *gc_number_format(char *out, gc_type type, uint64_t bits) {
    if (!gc_is_float(type)) {
        const int64_t value = gc_is_signed(type) ? gc_sign_extend(bits, gc_type_width(type)) : 0;
        if (value < 0) *out++ = '-';
        return gc_unsigned_to_chars(out, value < 0         ? -(uint64_t)value
                                         : type == GC_BOOL ? gc_min(bits, 1)
                                                           : bits);
    }
    const double value = (double)gc_value_of(type, bits), magnitude = fabs(value);
    if (isnan(value)) return mempcpy(out, "nan", 3);
    if (signbit(value)) *out++ = '-';
    if (isinf(value)) return mempcpy(out, "inf", 3);

    char scientific[GC_MAX_FORMATTED];
    const bool is_16_bits = gc_type_width(type) == 2 && magnitude != 0;
    const char *end = is_16_bits ? short_float_to_chars(scientific, type, (uint32_t)bits)
                      : type == GC_F32 || gc_is_f8(type) ? gc_float_to_chars(scientific, (float)magnitude)
                                                         : gc_double_to_chars(scientific, magnitude);
    return lay_out(out, scientific, end);
}
