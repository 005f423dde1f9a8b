#include "cli/json.h"

#include "base/show.h"

#include <string.h>

void gc_print_json_text(FILE *out, const char *text, size_t length) {
    fputc('"', out);
    for (const char *end = text + length; text < end;) {
        const size_t character = gc_utf8_length(text, (size_t)(end - text));
        if (character == 0 || (unsigned char)*text < ' ' || *text == '"' || *text == '\\')
            fprintf(out, "\\u%04x", character ? (unsigned)*text : 0xFFFD);
        else
            fwrite(text, 1, character, out);
        text += character ? character : 1;
    }
    fputc('"', out);
}

void gc_print_json_string(FILE *out, const char *before, const char *text) {
    fputs(before, out);
    if (text)
        gc_print_json_text(out, text, strlen(text));
    else
        fputs("null", out);
}
