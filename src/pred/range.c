#include "pred/range.h"

#include "base/bits.h"

// A type's values in order, by rank: for all but NaN, a higher rank is a value at least as high.
typedef struct {
    gc_type type;
    uint64_t ones, sign, flip;
    uint64_t least_key, last_rank;
    long double sign_weight; // what a signed integer's top bit adds to it, if a mask has changed that; or 0
    const gc_monotonic *function; // or NULL; a value then counts as the function's result, times `direction`
    int direction;
} ordering;

static ordering order_of(gc_type type) {
    ordering order = {.type = type, .ones = gc_range_ones(gc_type_width(type))};
    order.sign = order.ones ^ order.ones >> 1;
    order.least_key = gc_is_signed(type) ? order.sign : 0;
    order.last_rank = order.ones;
    if (gc_float_encoding_of(type) == GC_FNU) {
        order.last_rank--;
    } else if (gc_is_float(type)) {
        // Where there is no infinity, its bits are a NaN's that follows the greatest number.
        const uint64_t greatest = gc_bits_of(type, INFINITY) - (gc_float_encoding_of(type) != GC_USUAL);
        order.flip = order.ones >> 1;
        order.least_key = (greatest | order.sign) ^ order.flip;
        order.last_rank = (greatest - order.least_key) & order.ones;
    }
    return order;
}

static long double value_at(const ordering *order, uint64_t rank) {
    const uint64_t key = (order->least_key + rank) & order->ones;
    if (order->sign_weight != 0 && key & order->sign) return order->sign_weight + (key ^ order->sign);
    const uint64_t bits = key & order->sign ? key ^ order->flip : key;
    // A NaN in the place of -0 is ranked as a zero; range_of_ranks takes it out.
    const bool is_nan = gc_float_encoding_of(order->type) == GC_FNUZ && bits == GC_FNUZ_NAN;
    const long double value = is_nan ? 0 : gc_value_of(order->type, bits);
    return order->function ? order->direction * order->function->apply(order->function, value) : value;
}

// How many values lie below the constant, or at most at it.
static unsigned __int128 count_below(const ordering *order, long double constant, bool or_equal) {
    unsigned __int128 low = 0, high = (unsigned __int128)order->last_rank + 1;
    while (low < high) {
        const unsigned __int128 middle = (low + high) / 2;
        const long double value = value_at(order, (uint64_t)middle);
        if (value < constant || (or_equal && value == constant))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

gc_range gc_range_constant(size_t width, bool truth) {
    return (gc_range){.low = !truth, .width = (uint8_t)width};
}

static gc_range arc_of_ranks(const ordering *order, unsigned __int128 first, unsigned __int128 past) {
    const size_t width = gc_type_width(order->type);
    if (first == past) return gc_range_constant(width, false);
    if (past - first > order->ones) return gc_range_constant(width, true);
    return (gc_range){.keep = order->ones,
                      .flip = order->flip,
                      .low = (order->least_key + (uint64_t)first) & order->ones,
                      .span = (uint64_t)(past - first - 1),
                      .width = (uint8_t)width};
}

static void answer_for_nan(gc_range *range, bool answer) {
    range->inverts_nan ^= gc_range_contains(range, GC_FNUZ_NAN, 1) != answer;
}

static gc_range range_of_ranks(const ordering *order, unsigned __int128 first, unsigned __int128 past) {
    gc_range range = arc_of_ranks(order, first, past);
    if (gc_float_encoding_of(order->type) == GC_FNUZ) answer_for_nan(&range, false);
    return range;
}

static gc_range range_in(ordering order, gc_op comparison, long double constant) {
    if (comparison == GC_NOT_EQUAL) return gc_range_opposite(range_in(order, GC_EQUAL, constant));
    unsigned __int128 first = 0, past = (unsigned __int128)order.last_rank + 1;
    if (comparison != GC_LESS && comparison != GC_LESS_EQUAL)
        first = count_below(&order, constant, comparison == GC_GREATER);
    if (comparison != GC_GREATER && comparison != GC_GREATER_EQUAL)
        past = count_below(&order, constant, comparison != GC_LESS);
    return range_of_ranks(&order, first, isnan(constant) ? first : past);
}

gc_range gc_range_for(gc_type type, gc_op comparison, long double constant) {
    return range_in(order_of(type), comparison, constant);
}

// Widening copies the sign into all higher bits, so the mask's bits up there all come and go with the sign.
gc_range gc_range_for_bits(gc_type type, uint64_t mask, gc_type domain, gc_op comparison,
                           long double constant) {
    ordering order = order_of(type);
    const uint64_t from_sign = gc_is_signed(type) ? mask & ~(order.sign - 1) : 0;
    order.sign_weight = gc_value_of(domain, from_sign);
    if (order.sign_weight > 0) order.least_key = 0;
    gc_range range = range_in(order, comparison, constant);
    range.keep &= from_sign ? mask | order.sign : mask;
    return range;
}

// False unless the range holds just the values from one to another, and no NaN.
static bool find_interval(gc_type type, const gc_range *range, long double *least, long double *greatest) {
    const ordering order = order_of(type);
    const uint64_t first = (range->low - order.least_key) & order.ones;
    if (range->keep != order.ones || first > order.last_rank || range->span > order.last_rank - first)
        return false;
    *least = value_at(&order, first);
    *greatest = value_at(&order, first + range->span);
    return true;
}

bool gc_range_preimage(const gc_monotonic *function, const gc_range *of_results, gc_range *of_arguments) {
    long double least, greatest;
    const gc_range opposite = gc_range_opposite(*of_results);
    const bool is_interval = find_interval(function->result, of_results, &least, &greatest);
    if (!is_interval && !find_interval(function->result, &opposite, &least, &greatest)) return false;

    ordering order = order_of(function->argument);
    order.function = function;
    order.direction = 1;
    const bool falls = value_at(&order, 0) > value_at(&order, order.last_rank);
    if (falls) order.direction = -1;
    const gc_range range = range_of_ranks(&order, count_below(&order, falls ? -greatest : least, false),
                                          count_below(&order, falls ? -least : greatest, true));
    *of_arguments = is_interval ? range : gc_range_opposite(range);
    return true;
}

bool gc_range_intersect(gc_range *range, const gc_range *other) {
    if (range->keep != other->keep || range->flip != other->flip || range->width != other->width)
        return false;
    // Turn the circle so that `range` starts at 0.
    const uint64_t ones = gc_range_ones(range->width);
    const uint64_t first = (other->low - range->low) & ones, last = (first + other->span) & ones;
    const bool wraps = last < first, starts_inside = first <= range->span;
    if (wraps && starts_inside) return false;
    const bool both_hold_nan =
        gc_range_contains(range, GC_FNUZ_NAN, 1) && gc_range_contains(other, GC_FNUZ_NAN, 1);
    if (wraps || starts_inside) {
        const uint64_t start = wraps ? 0 : first;
        range->span = gc_min(last, range->span) - start;
        range->low = (range->low + start) & ones;
    } else {
        *range = gc_range_constant(range->width, false);
    }
    if (range->width == 1) answer_for_nan(range, both_hold_nan);
    return true;
}
