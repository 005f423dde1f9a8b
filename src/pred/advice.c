#include "pred/advice.h"

#include "base/bits.h"

const char *gc_advice_on(gc_token token, const char *otherwise) {
    static const char no_strings[] =
        "only numbers can be tested, not strings; quote a field's name as `a name`";
    static const struct {
        const char *spelling, *advice;
    } mistakes[] = {
        {"\"", no_strings},
        {"'", no_strings},
        {"=>", "write this as '>='"},
        {"=<", "write this as '<='"},
        {"<>", "write this as '!='"},
        {"AND", "write this in lower case, as 'and'"},
        {"OR", "write this in lower case, as 'or'"},
        {"**", "there is no power operator; multiply, as in x*x"},
        {"//", "there is no floor division; write floor(x / 2)"},
        {",", "a comma can't stand here; write a number as 1234.5, and join tests with 'and'"},
    };
    for (size_t k = 0; k < GC_LENGTH(mistakes); k++)
        if (gc_token_is(token, mistakes[k].spelling)) return mistakes[k].advice;
    return otherwise;
}
