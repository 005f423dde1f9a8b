// The input is a predicate. If it compiles, every CPU kernel must agree with the reference evaluator on it.
// Its first line is also parsed for a table, with the other lines as the contents of its lists.
#include "fuzz.h"

#include "run/list_files.h"

static const char record[] = "x:f32,y:f64be,h:f16,e:f8e4m3fnuz,g:f8e8m0,b:bf16,s:i8,t:u8,n:i16be,w:u32,p:i64,"
                             "q:u64,ok:bool,pad[3],pos:i32[3],v:f16[20],z:c64,iq:cu8";

static void open_backends(void) {
    for (gc_kernel kernel = 0; kernel < GC_KERNELS; kernel++) {
        if (!gc_kernel_runs_on_this_cpu(kernel)) continue;
        backends[kernel] = gc_kernel_open(kernel, &(gc_error){0});
        DEMAND(backends[kernel]);
    }
}

static void compare_kernels(const char *type, const char *predicate, bool is_well_formed) {
    trial t;
    if (open_trial(&t, type, predicate)) {
        DEMAND(is_well_formed);
        fill_trial(&t, 1 + random_below(70));
        t.first_index = random_below(2) ? 0 : random_bits() >> 20;
        judge_trial(&t);
        for (gc_kernel kernel = 0; kernel < GC_KERNELS; kernel++)
            if (backends[kernel]) check_backend(backends[kernel], &t, GC_OUT_MASK, false);
    }
    close_trial(&t);
}

// As on a table, where fields may be tested as text. Every list that is named holds these bytes.
static void parse_for_table(const char *predicate, const char *list) {
    gc_error error = {0};
    gc_layout layout = {0};
    gc_buffer files = {0};
    gc_plan plan = {0};
    for (const char *name = "abx"; *name; name++)
        DEMAND(gc_layout_add_field(&layout, name, 1, (gc_field){.type = GC_NUMBER, .items = 1}, &error));
    DEMAND(gc_find_list_files(predicate, &files, &error));
    const gc_predicates predicates = {&predicate, 1, .list_files = GC_ITEMS(files, gc_list_file),
                                      .list_file_count = GC_COUNT(files, gc_list_file),
                                      .can_test_text = true};
    for (size_t k = 0; k < predicates.list_file_count; k++)
        gc_list_file_parse(GC_ITEMS(files, gc_list_file) + k, (gc_string){list, strlen(list)});
    DEMAND((gc_plan_parse_for_layout(&plan, predicates, &layout, &error)) ||
           (error.code == GC_BAD_PREDICATE && *error.excerpt));
    gc_plan_release(&plan);
    gc_release_list_files(&files);
    gc_layout_release(&layout);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!backends[GC_SCALAR]) open_backends();
    char *predicate = strndup((const char *)data, size);
    gc_error error = {0};
    gc_references references = {0};
    const bool is_well_formed =
        gc_find_references((gc_predicates){&(const char *){predicate}, 1}, &references, &error);
    DEMAND(is_well_formed || error.code == GC_BAD_PREDICATE);
    gc_references_release(&references);

    // Seeded by the input, so that a saved one fails again.
    uint64_t seed = 0;
    for (size_t k = 0; k < size; k++)
        seed = seed * 31 + data[k];
    seed_random(seed);
    compare_kernels(record, predicate, is_well_formed);
    compare_kernels(random_below(13) ? gc_type_name(random_scalar_type()) : "bool", predicate,
                    is_well_formed);
    char *list = strchr(predicate, '\n');
    if (list) *list++ = '\0';
    parse_for_table(predicate, list ? list : "");
    free(predicate);
    return 0;
}
