#include "cli/help.h"

#include "backends/gpu/gpu.h"
#include "base/bits.h"
#include "cli/arguments.h"
#include "cli/choices.h"
#include "engine/kernels.h"

static const char introduction[] =
    "Usage: gcompact [OPTION]... [FILE]...\n"
    "Keep the elements of an array that pass a test, in order and unchanged.\n"
    "\n"
    "  seq -3 3 | gcompact --pred '>0'\n"
    "  gcompact -t x:f32,y:f32,z:f32 -p '0 <= x <= 70 and abs(y) < 40' scan.bin\n"
    "  gcompact -p 'CHR == \"X\" and P < 5e-8' -s SNP,P results.tsv.gz\n"
    "  gcompact -H -p 'not isfinite' -s coords,x model.safetensors\n"
    "  gcompact --together -p 'all(isfinite(emb))' emb.npy ids.txt -o clean/\n";

// With the introduction, these must fit a screen of 24 lines.
static const int most_used[] = {'p', 'v', 't', OPTION_TOGETHER, 'o',        OPTION_TO, 's',
                                'H', 'e', 'c', OPTION_REJECTS,  OPTION_INFO};

static const char reference[] =
    "\n"
    "Types       i8 u8 i16 u16 i32 u32 i64 u64 f16 bf16 f32 f64 (i16be is big-endian)\n"
    "            f8e4m3 f8e5m2 f8e4m3fnuz f8e5m2fnuz f8e8m0  c64 c128 ci8 cu8 ci16\n"
    "Names       x (the element), i (its position), $1, energy, pos[0], `Mass (g)`\n"
    "Operators   or and not  < <= > >= == != in  | ^ & << >>  + - * / %  ~  **\n"
    "Functions   abs sqrt floor ceil min max isnan isinf isfinite prev index random\n"
    "            log log2 log10 exp sigmoid hypot atan2 contains startswith endswith\n"
    "Over a row  any all sum mean norm min max: all(isfinite), norm(x[:3]) < 50\n"
    "Lists       x in (1, 2), name in (\"a\", \"b\"), id in @FILE, id in text(@FILE)\n"
    "\n"
    "Exit status: 0 success, even if nothing is kept; 1 bad data or a failure; 2 a\n"
    "wrong command line. See 'man gcompact', and 'man 5 gcompact' for formats.\n";

static void print_option(FILE *out, const gc_option *option) {
    enum { HELP_COLUMN = 26 };
    const bool is_optional = option->argument[0] == '[';
    int width =
        option->key < FIRST_LONG_ONLY_OPTION ? fprintf(out, "  -%c, ", option->key) : fprintf(out, "      ");
    width += fprintf(out, "--%s%s%s", option->name, is_optional ? "[=" : " ", option->argument + is_optional);
    fprintf(out, "%*s%s\n", HELP_COLUMN - width, "",
            *option->help ? option->help : gc_choices_for(option->key).text);
}

void gc_print_help(FILE *out) {
    fprintf(out, "%s\n", introduction);
    for (size_t k = 0; k < GC_LENGTH(most_used); k++)
        print_option(out, gc_option_with_key(most_used[k]));
    fputs("\nFor every option, type and function, see 'gcompact --help=all'.\n", out);
}

void gc_print_full_help(FILE *out) {
    fputs(introduction, out);
    for (const gc_option *option = gc_options; option < gc_options + GC_LENGTH(gc_options); option++) {
        if (option->key)
            print_option(out, option);
        else
            fprintf(out, "\n%s:\n", option->help);
    }
    fputs(reference, out);
}

void gc_print_version(FILE *out) {
    fputs("gcompact " GC_VERSION_TEXT "\nkernels:", out);
    for (gc_kernel kernel = 0; kernel < GC_KERNELS; kernel++)
        if (gc_kernel_is_built(kernel)) fprintf(out, " %s", gc_kernel_name(kernel));
    fputc('\n', out);
    if (gc_why_no_image()) fprintf(out, "no GPU kernels: %s\n", gc_why_no_image());
}
