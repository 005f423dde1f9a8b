#include "cli/help.h"

#include "backends/gpu/gpu.h"
#include "base/bits.h"
#include "cli/choices.h"
#include "cli/option_table.h"
#include "engine/kernels.h"

static const char examples[] = "Usage: gcompact [OPTION]... [FILE]...\n"
                               "Keep the elements of an array that pass a test, in order and unchanged.\n"
                               "\n"
                               "  seq -3 3 | gcompact --pred '>0'\n"
                               "  gcompact -t f32 -p '>0' dump.bin -o positive.bin\n"
                               "  gcompact -t i16be -p '!= -32768' -c tile.hgt\n"
                               "  gcompact -t x:f32,y:f32,z:f32 -p '0 <= x <= 70 and abs(y) < 40' scan.bin\n"
                               "  gcompact -p isfinite weights.npy -o clean.npy\n"
                               "  gcompact -p 'CHR == \"X\" and P < 5e-8' -s SNP,P results.tsv.gz\n"
                               "  gcompact -p 'classification == 2 and z < 400' tile.las -o ground.las\n"
                               "  gcompact --together -p 'norm(emb) > 0' emb.npy ids.txt -o clean/\n"
                               "  gcompact --info unknown.npz\n"
                               "  gcompact --bench\n";

static const char reference[] =
    "\n"
    "Types       i8 u8 i16 u16 i32 u32 i64 u64 f16 bf16 f32 f64 (i16be is big-endian)\n"
    "            f8e4m3 f8e5m2 f8e4m3fnuz f8e5m2fnuz f8e8m0  c64 c128 ci8 cu8 ci16\n"
    "Names       x (the element), i (its position), $1, energy, pos[0], `Mass (g)`\n"
    "Operators   or and not  < <= > >= == != in  | ^ & << >>  + - * / %  ~  **\n"
    "Functions   abs sqrt floor ceil min max isnan isinf isfinite prev index\n"
    "            log log2 log10 exp hypot atan2 contains startswith endswith\n"
    "Lists       x in (1, 2), name in (\"a\", \"b\"), id in @FILE, id in text(@FILE)\n"
    "\n"
    "Exit status: 0 success, even if nothing is kept; 1 bad data or a failure; 2 a\n"
    "wrong command line. See 'man gcompact', and 'man 5 gcompact' for formats.\n";

void gc_print_help(FILE *out) {
    enum { HELP_COLUMN = 26 };
    fputs(examples, out);
    for (const gc_option *option = gc_options; option < gc_options + GC_LENGTH(gc_options); option++) {
        if (!option->key) {
            fprintf(out, "\n%s:\n", option->help);
            continue;
        }
        const bool is_optional = option->argument[0] == '[';
        int width = option->key < FIRST_LONG_ONLY_OPTION ? fprintf(out, "  -%c, ", option->key)
                                                         : fprintf(out, "      ");
        width +=
            fprintf(out, "--%s%s%s", option->name, is_optional ? "[=" : " ", option->argument + is_optional);
        fprintf(out, "%*s%s\n", HELP_COLUMN - width, "",
                *option->help ? option->help : gc_choices_for(option->key).text);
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
