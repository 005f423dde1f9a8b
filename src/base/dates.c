#include "base/dates.h"

#include "base/bits.h"

#include <ctype.h>
#include <string.h>

static size_t digits_at(gc_string text, size_t at) {
    size_t end = at;
    while (end < text.length && isdigit((uint8_t)text.text[end]))
        end++;
    return end - at;
}

// Fractions of a second sort rightly at any length.
static bool is_in_fraction(gc_string date, size_t at) {
    while (at > 0 && isdigit((uint8_t)date.text[at - 1]))
        at--;
    return at > 0 && date.text[at - 1] == '.' && memchr(date.text, ':', at);
}

bool gc_date_is_sortable(gc_string date) {
    const size_t first = digits_at(date, 0);
    if (first < 4 && !(first == 2 && date.length > 2 && date.text[2] == ':')) return false;
    for (size_t at = first + 1; at < date.length; at++)
        if (strchr("-/.: T", date.text[at - 1]) && digits_at(date, at) == 1 && !is_in_fraction(date, at))
            return false;
    return true;
}

gc_string gc_date_without_zone(gc_string date) {
    const char *time = memchr(date.text, ':', date.length);
    size_t length = time ? (size_t)(time - date.text) : date.length;
    while (length < date.length && strchr("0123456789:.", date.text[length]))
        length++;
    return (gc_string){date.text, length};
}

// As 20240131 is for 2024.
static bool is_compact_date(gc_string text, size_t digits) {
    return digits % 2 == 0 && digits <= 14 &&
           (memcmp(text.text, "19", 2) == 0 || memcmp(text.text, "20", 2) == 0);
}

bool gc_dates_are_alike(gc_string date, gc_string model) {
    const size_t common = gc_min(date.length, model.length);
    for (size_t at = 0; at < common; at++) {
        const uint8_t ours = (uint8_t)date.text[at], theirs = (uint8_t)model.text[at];
        if (ours != theirs && !(isdigit(ours) && isdigit(theirs)) && !(isalpha(ours) && isalpha(theirs)))
            return false;
    }
    // Where one ends, the other's number must end too.
    const gc_string longer = date.length > common ? date : model;
    if (!digits_at(longer, common) || !isdigit((uint8_t)longer.text[common - 1]) ||
        is_in_fraction(longer, common))
        return true;
    return common >= 4 && digits_at(longer, 0) > common && is_compact_date(date, digits_at(date, 0)) &&
           is_compact_date(model, digits_at(model, 0));
}
