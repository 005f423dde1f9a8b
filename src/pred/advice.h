// Advice on tokens that people bring from other languages.
#pragma once
#include "pred/lexer.h"

// What to write in place of this token, if it is one of them; else `otherwise`.
const char *gc_advice_on(gc_token token, const char *otherwise);
