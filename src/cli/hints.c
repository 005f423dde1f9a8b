// The words for each hint, with the options that it refers to.
#include "cli/hints.h"

// A %s stands for the error's hint_value.
static const char *hint_text(gc_hint hint) {
    switch (hint) {
    case GC_NO_HINT:
    case GC_HINT_UNKNOWN_NAME: break;

    case GC_HINT_USE_LESS_MEMORY: return "lower --threads or --chunk-size";
    case GC_HINT_USE_OTHER_KERNEL: return "use --kernel %s";
    case GC_HINT_USE_BLELLOCH: return "use --kernel blelloch";
    case GC_HINT_INSTALL_DRIVER: return "install NVIDIA's driver, or use --backend cpu";
    case GC_HINT_UPDATE_DRIVER: return "update the driver, or use --backend cpu";
    case GC_HINT_MATCH_DRIVER: return "update it, rebuild with an older nvcc, or use --backend cpu";
    case GC_HINT_RESTART_FOR_DRIVER:
        return "restart the machine after updating the driver, or use --backend cpu";
    case GC_HINT_USE_CPU: return "or use --backend cpu";
    case GC_HINT_FREE_GPU_MEMORY:
        return "lower --threads or --chunk-size, free some of its memory, or use --backend cpu";
    case GC_HINT_NO_VISIBLE_GPU: return "check CUDA_VISIBLE_DEVICES, or use --backend cpu";
    case GC_HINT_GPU_TOO_OLD: return "the kernels need compute capability 7.5 or more, so use --backend cpu";
    case GC_HINT_GPU_IS_SHARED: return "use --kernel blelloch on a share of a card, or use --backend cpu";
    case GC_HINT_CHECK_GPU: return "check nvidia-smi, or use --backend cpu";

    case GC_HINT_READ_AS_INTEGERS:
        return "read the text as such with --from text --type i64, or join conditions with 'and' and 'or'";
    case GC_HINT_TEST_OTHER_FIELD: return "name another, or use --mask";
    case GC_HINT_GIVE_PREDICATE: return "give the test with --pred";
    case GC_HINT_SHORTEN_PREDICATE: return "shorten it, or use --mask";
    case GC_HINT_TEST_ON_CPU: return "or use --backend cpu";
    case GC_HINT_MAKE_MASK: return "make one with --emit mask";
    case GC_HINT_MASK_TOO_SHORT: return "give one flag for each, or use --limit";
    case GC_HINT_MASK_TOO_LONG: return "give one flag for each (with --rows, for each row)";
    case GC_HINT_MASK_SHAPE: return "save the mask in the input's shape, or flattened";

    case GC_HINT_SKIP_FEWER_BYTES: return "lower --skip-bytes";
    case GC_HINT_SKIP_FEWER_LINES: return "lower --skip-lines";
    case GC_HINT_GIVE_TYPE: return "add --type, as in --type f32";
    case GC_HINT_OMIT_TYPE: return "leave --type out";
    case GC_HINT_READ_AS_BF16: return "if its two bytes are a bfloat16, read it with --type bf16";
    case GC_HINT_OMIT_FORMAT: return "leave out --from %s";
    case GC_HINT_OMIT_TEXT_OPTIONS:
        return "--no-header, --header-lines, --keep-preamble, --comment, --quote, --na and "
               "--decimal-comma are for text; leave them out, or add --from text";
    case GC_HINT_FORCE_RAW: return "or use --from raw with --type if it is a plain array";
    case GC_HINT_FORCE_UNPACKED_RAW:
        return "or use --decompress --from raw with --type if it is a plain array";
    case GC_HINT_DECOMPRESS: return "add --decompress to unpack them";
    case GC_HINT_SKIP_RIFF_HEADER:
        return "pass over its header with --skip-bytes, often 44, or use --from raw with --type if it is a "
               "plain array";
    case GC_HINT_TEXT_OR_RAW: return "--type reads binary, so add --from text, or --from raw if it is binary";
    case GC_HINT_RAW_OR_TEXT:
        return "give its element type, as in --from raw --type f32, or add --from text if it is text";
    case GC_HINT_CONVERT_UTF16:
        return "pipe it through 'iconv -f UTF-16 -t UTF-8', or if it is binary give its --type";
    case GC_HINT_PARTIAL_ELEMENT: return "check --type, or use --skip-bytes or --limit";
    case GC_HINT_LIMIT_TO_ARRAY: return "to read the array alone add --limit %s";
    case GC_HINT_CORRECT_OR_SAVE: return "correct it, or save the file again";

    case GC_HINT_OPERANDS_ARE_INPUTS:
        return "check the name; a predicate goes after -p, in quotes, and an output after -o";
    case GC_HINT_OUTPUT_TO_FOLDER: return "give each input its own output with --output DIR/";
    case GC_HINT_REJECTS_TO_FOLDER: return "name one, as in --rejects DIR/";
    case GC_HINT_OMIT_MEMBER: return "leave out --member, which is for npz and safetensors";
    case GC_HINT_LIST_MEMBERS: return "--info lists what it holds";
    case GC_HINT_PICK_ONE_MEMBER: return "name one with --member";
    case GC_HINT_PICK_MEMBER_OR_ALL:
        return "name one with --member, or do them all with --count or --output DIR/";
    case GC_HINT_CONVERT_TO_NUMBERS: return "convert it with astype and save it again";

    case GC_HINT_ROW_OR_COMMENT: return "add --comment '' if it is a row, or --comment '#' if not";
    case GC_HINT_COMMENT_OR_HEADER:
        return "for this one use its names or leave out --header, and for that add --comment '#'";
    case GC_HINT_DISTANT_COMMENT:
        return "if units stand under it add --header-lines, or else test a column as $1, $2, or add "
               "--no-header";
    case GC_HINT_FIND_HEADER: return "if the header is further down, use --skip-lines";
    case GC_HINT_SPLIT_HEADER:
        return "give the --delimiter if the header is split wrongly, or quote a whole name as `a-b`";
    case GC_HINT_CHECK_NAME: return "use one of them";
    case GC_HINT_NAME_OR_TEXT:
        return "use one of them, or if it is text give it quotes of its own, as in -p 'name == \"a\"'";
    case GC_HINT_NO_LINES: return "check the input, and any --skip-lines";
    case GC_HINT_FEWER_HEADER_LINES: return "lower --header-lines";
    case GC_HINT_EMPTY_TABLE: return "if it is the header of an empty table, add --header";
    case GC_HINT_HEADER_OR_ROW: return "add --header or --no-header";
    case GC_HINT_LONG_PREAMBLE: return "remove them, or use --skip-lines";
    case GC_HINT_MISSING_COLUMN:
        return "correct that, give the --delimiter, or pass over a title with --skip-lines";
    case GC_HINT_SHORT_ROW: return "fill it in, give the --delimiter, or pass over a title with --skip-lines";
    case GC_HINT_UNEVEN_ROW:
        return "quote fields that hold the separator, give the --delimiter, or pass over a title with "
               "--skip-lines";
    case GC_HINT_UNITS_OR_UNEVEN:
        return "if it holds units or a count add --header-lines %s, or else fill it in or give the "
               "--delimiter";
    case GC_HINT_OPEN_QUOTE:
        return "close it or double it, or if quotes are ordinary characters add --quote ''";
    case GC_HINT_QUOTE_SPANS_ROWS:
        return "add --quote '' if quotes are ordinary characters, or --quote '\"' if this is one field";
    case GC_HINT_BLANK_IS_MISSING: return "add --na '' if they are missing values";
    case GC_HINT_SKIP_COUNT_LINE: return "if it is a count, pass over it with --skip-lines";
    case GC_HINT_YEARS: return "add --header if they are the columns' names, or --no-header if not";
    case GC_HINT_ALL_COMMENTS: return "add --comment '' if they are rows, or --comment '#' if not";
    case GC_HINT_OPEN_QUOTE_IN_SHARD:
        return "--shard can't be used with quoted line breaks; if quotes are ordinary characters, add "
               "--quote ''";
    case GC_HINT_OMIT_SHARD: return "run without --shard";

    case GC_HINT_COMMA_IN_NUMBER:
        return "add --delimiter , if commas separate numbers, or --decimal-comma (thousands separators must "
               "be removed first)";
    case GC_HINT_DECIMAL_COMMA:
        return "add --decimal-comma if that is what its comma is; thousands separators must be removed first";
    case GC_HINT_DECIMAL_POINT:
        return "with --decimal-comma a full stop can't be read; thousands separators must be removed first";
    case GC_HINT_BLANKS_AND_COMMAS:
        return "add --decimal-comma if blanks separate the numbers; thousands separators must be removed "
               "first";
    case GC_HINT_THOUSANDS: return "remove any thousands separators, or give the --delimiter";
    case GC_HINT_BINARY_BYTES: return "if the input is binary, give its --type";
    case GC_HINT_NOT_ASCII:
        return "it holds a character outside ASCII, such as a dash, a no-break space or a byte-order mark; "
               "correct it, or name it with --na";
    case GC_HINT_OTHER_SEPARATOR:
        return "correct it, give the --delimiter, or pass over a title with --skip-lines";
    case GC_HINT_NOT_A_NUMBER: return "correct it, or name it with --na if it marks a missing value";
    case GC_HINT_HEADER_OR_TITLE:
        return "correct it, or name it with --na if it marks a missing value; for a header add --header, for "
               "a title --skip-lines";
    case GC_HINT_UNITS_OR_MISSING:
        return "if this row holds units add --header-lines %s, or else correct it or name it with --na";
    case GC_HINT_PERCENT_SIGN: return "remove the percent sign, as with tr -d %%";
    case GC_HINT_CURRENCY_SIGN: return "remove the currency sign";
    case GC_HINT_WIDER_TYPE: return "use a --type that holds it";
    case GC_HINT_HUGE_INTEGER: return "read it with --from text --type i64 (or u64, or f64 to round it)";
    case GC_HINT_LONG_INTEGER: return "to round it, read it with --from text --type f64";

    case GC_HINT_SPELL_SELECT:
        return "write it as in --select 'i,$2,mass', where the quotes keep the shell from taking $2";
    case GC_HINT_SELECT_BY_NUMBER: return "write numbers as in --select '$1,$3', and such a name as '`2024`'";
    case GC_HINT_SELECT_LISTED: return "give --select some of those, or index() for the position";
    case GC_HINT_SPELL_NAMES: return "write it as in --names x,y,z";
    case GC_HINT_OMIT_NAMES: return "leave out --names";
    case GC_HINT_NAMES_OR_HEADER:
        return "leave out --names, or pass over the header with --skip-lines instead of --header";
    case GC_HINT_NAMES_NEED_ROWS:
        return "--names needs rows: a 2-D array, or raw input with a --type such as 'f32[4]'";
    case GC_HINT_COUNT_NAMES: return "give --names one for each";
    case GC_HINT_HEADER_NEEDS_TEXT:
        return "--header puts the names above such text; add --to text, or --from text if the input is text, "
               "or leave it out";

    case GC_HINT_SHARD_NEEDS_FILE: return "--shard needs a file that it can seek in; save the stream first";
    case GC_HINT_SHARD_NEEDS_UNPACKING: return "--shard needs a file that it can seek in; unpack it first";
    case GC_HINT_REPLACE_BY_NAME: return "to replace the input, name it with --output";
    case GC_HINT_OUTPUT_NOT_WRITABLE: return "open it for writing, or name a file with --output";
    case GC_HINT_WRITE_AS_TEXT: return "write it with --to text";
    case GC_HINT_WRITE_AS_BINARY: return "use --to npy or --to raw";
    case GC_HINT_WRITE_AS_RAW_OR_TEXT: return "write it with --to raw or --to text";
    case GC_HINT_CHOOSE_FORMAT: return "change the name, or choose the format with --to";
    case GC_HINT_CONVERT: return "use --to text, --to npy or --to raw";
    case GC_HINT_SELECT_OR_CONVERT: return "choose other fields with --select, or use --to npy or --to raw";
    case GC_HINT_NAME_FIELDS:
        return "name the columns with --names, or a record's fields as in --type x:f32,y:f32,z:f32";
    case GC_HINT_POINTS_ALONE: return "write the points alone with --to pcd, --to npy or --to text";
    case GC_HINT_KEEP_PREAMBLE: return "add --keep-preamble to copy them";
    case GC_HINT_SELECT_NUMBERS: return "choose some that hold numbers with --select";
    case GC_HINT_EXPLAIN_FEWER: return "take the first few, as with --limit 16";
    }
    return NULL;
}

gc_sentence gc_spell_error(const gc_error *error) {
    char hint[400] = "";
    const char *words = hint_text(error->hint);
    if (words) snprintf(hint, sizeof hint, words, error->hint_value);
    const char *subject = error->code == GC_BAD_TYPE        ? "--type: "
                          : error->code == GC_BAD_PREDICATE ? "predicate: "
                                                            : "";
    gc_sentence sentence;
    snprintf(sentence.text, sizeof sentence.text, "%s%s%s%s", subject, error->message, words ? "; " : "",
             hint);
    return sentence;
}

void gc_print_error(FILE *out, const gc_error *error) {
    // One call, so that the messages of several processes don't mix.
    fprintf(out, "gcompact: %s%s%s\n", gc_spell_error(error).text, error->excerpt[0] ? "\n" : "",
            error->excerpt);
}

void gc_print_warning(FILE *out, const char *message, gc_hint hint) {
    const char *words = hint_text(hint);
    fprintf(out, "gcompact: warning: %s%s%s\n", message, words ? "; " : "", words ? words : "");
}

int gc_exit_status(const gc_error *error) {
    switch (error->code) {
    case GC_OK: return 0;
    case GC_BAD_REQUEST:
    case GC_BAD_TYPE:
    case GC_BAD_PREDICATE: return 2;
    default: return 1;
    }
}
