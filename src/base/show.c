#include "base/show.h"

#include <stdio.h>
#include <string.h>

size_t gc_utf8_length(const char *text, size_t available) {
    const unsigned char *bytes = (const unsigned char *)text;
    const unsigned lead = bytes[0];
    if (lead < 0x80) return 1;
    const size_t length = lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : 2;
    if (lead < 0xC2 || lead > 0xF4 || length > available) return 0;
    // The second byte's range rules out overlong forms, surrogates and values past U+10FFFF.
    if (bytes[1] < (lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80)) return 0;
    if (bytes[1] > (lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF)) return 0;
    for (size_t k = 2; k < length; k++)
        if ((bytes[k] & 0xC0) != 0x80) return 0;
    return length;
}

bool gc_is_binary(const char *text, size_t length) {
    size_t invalid = 0;
    for (size_t at = 0; at < length;) {
        const unsigned char byte = (unsigned char)text[at];
        if ((byte < ' ' && byte != '\t' && byte != '\n' && byte != '\r') || byte == 0x7F) return true;
        const size_t character = gc_utf8_length(text + at, length - at);
        invalid += !character;
        at += character ? character : 1;
    }
    return 3 * invalid > length + 1;
}

// Those beyond ASCII: C1, and the marks that turn text round.
static bool is_control(const unsigned char *bytes, size_t length) {
    if (length == 2) return (bytes[0] == 0xC2 && bytes[1] < 0xA0) || (bytes[0] == 0xD8 && bytes[1] == 0x9C);
    const unsigned code =
        length == 3 ? (bytes[0] & 0xFU) << 12 | (bytes[1] & 0x3FU) << 6 | (bytes[2] & 0x3FU) : 0;
    return code == 0x200E || code == 0x200F || (code >= 0x2028 && code <= 0x202E) ||
           (code >= 0x2066 && code <= 0x2069);
}

static gc_shown show(const char *text, size_t length, size_t room) {
    gc_shown shown = {{0}};
    size_t used = 0, at = 0;
    while (at < length && used < room) {
        const unsigned char byte = (unsigned char)text[at];
        const size_t character = gc_utf8_length(text + at, length - at);
        if (character == 0 || byte < ' ' || byte == 0x7F ||
            is_control((const unsigned char *)text + at, character)) {
            used += (size_t)snprintf(shown.text + used, sizeof "\\x00", "\\x%02x", byte);
            at++;
        } else {
            memcpy(shown.text + used, text + at, character);
            used += character;
            at += character;
        }
    }
    if (at < length) memcpy(shown.text + used, "...", sizeof "...");
    return shown;
}

gc_shown gc_show(const char *text, size_t length) {
    return show(text, length, 60);
}

gc_shown gc_show_string(const char *text) {
    return show(text, strlen(text), 240);
}
