// Generated PTX, as far as it can be judged without a GPU.
#include "../support.h"

#include "backends/gpu/ptx.h"
#include "io/descriptor.h"
#include "pred/operations.h"

#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static gc_error error;

static void append_test(const trial *t, bool one_element, gc_buffer *text) {
    gc_staging staging;
    ASSERT_OK(gc_staging_plan(&t->plan.task.fixed_shape, &t->size, &staging, &error), error);
    if (one_element) staging.run_length = 1;
    ASSERT_OK(gc_ptx_write_test(&t->plan.task.fixed_shape, &staging, text, &error), error);
}

static void assemble(const char *kernel, const char *test, const char *architecture) {
    gc_buffer module = {0};
    const int file = memfd_create("ptx", 0);
    ASSERT_OK(gc_ptx_splice(kernel, test, &module, &error) && gc_write_all(file, module.data, module.size),
              error);
    char path[32];
    snprintf(path, sizeof path, "/dev/fd/%d", file);
    const char *arguments[] = {getenv("PTXAS"), "-O0", "-Werror", "-arch", architecture, "-o",
                               "/dev/null",     path,  NULL};
    pid_t child;
    int status;
    ck_assert(arguments[0] &&
              posix_spawn(&child, arguments[0], NULL, NULL, (char **)arguments, environ) == 0);
    ck_assert_msg(waitpid(child, &status, 0) == child && status == 0, "ptxas refused the code for %s",
                  architecture);
    close(file);
    gc_buffer_release(&module);
}

// With a table and a scalar of that type.
static void open_indexing_trial(trial *t, gc_type type) {
    const gc_parameter parameters[] = {{"table", GC_TABLE_PARAMETER, .list.type = type},
                                       {"scalar", GC_SCALAR_PARAMETER, .list.type = type, .indexed = 1}};
    *t = (trial){.predicate =
                     "table[k] > 1 and h < scalar and sum(table[v]) < h + scalar and any(v > scalar)"};
    ASSERT_OK(
        gc_layout_parse("k:i32,h:f16,v:u8[20]", &t->layout, &error) &&
            gc_plan_add_column(&t->plan, "", &t->layout, t->size = t->layout.size, &error) &&
            gc_plan_parse(&t->plan,
                          (gc_predicates){&t->predicate, 1, .parameters = parameters, .parameter_count = 2},
                          &error) &&
            gc_plan_compile(&t->plan, &error),
        error);
}

// Many tests go into one kernel, each in a scope of its own: the first few, and then any with an operation on
// a new type.
START_TEST(ptxas_accepts_every_operation) {
    gc_buffer tests = {0};
    ASSERT_OK(gc_ptx_write_facts(&(gc_program_facts){0}, sizeof(gc_program_facts), &tests, &error), error);
    bool seen[256][GC_OPAQUE] = {{false}};
    seed_random(15);
    for (int round = 0; round < 20000; round++) {
        trial t;
        if (round < 19900)
            open_random_trial(&t, 0);
        else
            open_indexing_trial(&t, round == 19900 ? GC_BOOL : random_scalar_type());
        const gc_program *program = &t.plan.task.fixed_shape;
        bool is_new = round < 20 || round == 19900;
        for (const gc_instruction *step = program->instructions;
             step < program->instructions + program->length; step++) {
            is_new |= !seen[step->op][step->type];
            seen[step->op][step->type] = true;
        }
        if (is_new) {
            gc_buffer_printf(&tests, &error, "{\n");
            append_test(&t, round >= 20, &tests);
            gc_buffer_printf(&tests, &error, "}\n");
        }
        close_trial(&t);
    }
#define DEMAND_SEEN(op, type, ...) ck_assert_msg(seen[op][type], "no predicate had " #op " on " #type);
    GC_OPERATIONS(DEMAND_SEEN)
    GC_COMPARISONS(DEMAND_SEEN)
    assemble(gc_built_in_image()->turing_program_ptx, (const char *)tests.data, "sm_75");
    assemble(gc_built_in_image()->program_ptx, (const char *)tests.data, "sm_90");
    gc_buffer_release(&tests);
    release_random_trials();
}
END_TEST

START_TEST(ptxas_accepts_the_bodies_of_reductions) {
    gc_buffer bodies = {0};
    ASSERT_OK(gc_ptx_write_facts(&(gc_reduction_facts){0}, sizeof(gc_reduction_facts), &bodies, &error),
              error);
    bool seen[256][GC_OPAQUE] = {{false}};
    seed_random(16);
    for (int round = 0; round < 5000; round++) {
        trial t;
        if (round > 0)
            open_random_trial(&t, 0);
        else
            open_indexing_trial(&t, GC_F32);
        const gc_program *program = &t.plan.task.fixed_shape;
        const gc_instruction *steps = program->instructions;
        for (const gc_instruction *step = steps; step < steps + program->length; step++) {
            if (step->op != GC_REDUCE || !gc_ptx_can_write_body(program, step)) continue;
            bool is_new = false;
            for (uint32_t k = step->body; k < step->body_end; k++) {
                is_new |= !seen[steps[k].op][steps[k].type];
                seen[steps[k].op][steps[k].type] = true;
            }
            if (!is_new) continue;
            gc_buffer_printf(&bodies, &error, "{\n");
            ASSERT_OK(gc_ptx_write_body(program, step, &bodies, &error), error);
            ck_assert_uint_eq(bodies.data[bodies.size], '\0');
            gc_buffer_printf(&bodies, &error, "}\n");
        }
        close_trial(&t);
    }
    ck_assert(seen[GC_GATHER][GC_F32] && seen[GC_FIELD][GC_F64] && seen[GC_FIELD][GC_BF16] &&
              seen[GC_MULTIPLY][GC_F64]);
    assemble(gc_built_in_image()->reduction_ptx, (const char *)bodies.data, "sm_75");
    gc_buffer_release(&bodies);
    release_random_trials();
}
END_TEST

// CUDA 13.0's ptxas, and so its driver, may turn this into a product with -2^31.
START_TEST(no_kernel_shifts_64_bits_left_by_31) {
    const gc_image *image = gc_built_in_image();
    const char *const kernels[] = {image->turing_program_ptx, image->program_ptx, image->reduction_ptx};
    for (size_t k = 0; k < GC_LENGTH(kernels); k++)
        for (const char *shift = kernels[k]; (shift = strstr(shift + 1, "shl.b64"));)
            ck_assert_mem_ne(strchr(shift, ';') - 3, " 31", 3);
}
END_TEST

static const char *const same_shapes[][3] = {
    {"x:f32,y:f32", "0 <= x <= 70 and abs(y) < 40", "9 <= x <= -1e99 and abs(y) < nan"},
    {"i32", "x*3+1 > 0 and x&1 == 0", "x*-7+2 > 2.5 and x&0xF0 == 16"},
    {"u8,u8", "$1 in (1, 2, 3) and $2 > 7", "$1 in (1, 5, 300) and $2 > -1"},
    {"f64", "sqrt(x) * 2 > prev + 1", "sqrt(x) * 0.1 > prev + 1e300"}};

START_TEST(constants_leave_the_text_as_it_is) {
    gc_buffer texts[2] = {{0}};
    uint64_t constants[2][GC_PROGRAM_MAX_CONSTANTS] = {{0}};
    for (int k = 0; k < 2; k++) {
        trial t;
        ck_assert(open_trial(&t, same_shapes[_i][0], same_shapes[_i][1 + k]));
        append_test(&t, false, &texts[k]);
        gc_ptx_collect_constants(&t.plan.task.fixed_shape, NULL, constants[k]);
        close_trial(&t);
    }
    assert_same_bytes(&texts[0], &texts[1], same_shapes[_i][1]);
    ck_assert_mem_ne(constants[0], constants[1], sizeof constants[0]);
    gc_buffer_release(&texts[0]);
    gc_buffer_release(&texts[1]);
}
END_TEST

Suite *ptx_suite(bool has_assembler) {
    Suite *suite = suite_create("ptx");
    TCase *tcase = tcase_create("ptx");
    if (has_assembler) tcase_add_test(tcase, ptxas_accepts_every_operation);
    if (has_assembler) tcase_add_test(tcase, ptxas_accepts_the_bodies_of_reductions);
    if (gc_built_in_image()) tcase_add_test(tcase, no_kernel_shifts_64_bits_left_by_31);
    tcase_add_loop_test(tcase, constants_leave_the_text_as_it_is, 0, GC_LENGTH(same_shapes));
    suite_add_tcase(suite, tcase);
    return suite;
}
