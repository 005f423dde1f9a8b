#include "pred/constant.h"

#include <math.h>

gc_constant gc_constant_of(const gc_number *number, const char *text, size_t length) {
    const long double exact = number->is_integer || number->is_named ? gc_number_exact(number)
                                                                     : gc_number_precise(text, length, '.');
    return (gc_constant){exact, number->value, .is_integer = number->is_integer};
}

gc_constant gc_list_item(const gc_list *list, size_t index) {
    if (list->type == GC_NUMBER) return ((const gc_constant *)list->items)[index];
    const long double value =
        gc_value_of(list->type, gc_load_bits((const uint8_t *)list->items + 8 * index, 8, false));
    return (gc_constant){value, (double)value, list->type != GC_F64, list->precision};
}

gc_type gc_constant_meets(gc_constant constant, gc_type type) {
    if (gc_is_f8(type)) type = GC_F32;
    if (!gc_is_float(type) || constant.precision <= gc_type_width(type)) return type;
    return constant.precision == 8 ? GC_F64 : GC_F32;
}

long double gc_constant_as(gc_constant constant, gc_type type) {
    if (!gc_is_float(type)) return constant.exact;
    return gc_type_width(type) == 8 ? constant.rounded : gc_value_of(type, gc_bits_of(type, constant.exact));
}

long double gc_constant_to_compare(gc_constant constant, gc_type other) {
    if (other == GC_NUMBER && constant.is_integer) return constant.exact;
    const long double rounded = gc_constant_as(constant, gc_constant_meets(constant, other));
    return isinf(rounded) || rounded == 0 ? constant.exact : rounded;
}

bool gc_is_huge_integer(long double constant) {
    return fabsl(constant) >= 0x1p53L && fabsl(constant) <= 0x1p64L;
}
