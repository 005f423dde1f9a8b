#include "pred/list.h"

gc_constant gc_constant_of(const gc_number *number, const char *text, size_t length) {
    const long double exact = number->is_integer || number->is_named ? gc_number_exact(number)
                                                                     : gc_number_precise(text, length, '.');
    return (gc_constant){exact, number->value, number->is_integer};
}

gc_constant gc_list_item(const gc_list *list, size_t index) {
    if (list->type == GC_NUMBER) return ((const gc_constant *)list->items)[index];
    const long double value =
        gc_value_of(list->type, gc_load_bits((const uint8_t *)list->items + 8 * index, 8, false));
    return (gc_constant){value, (double)value, list->type != GC_F64};
}
