// Arrays in host memory: cc host.c $(pkg-config --cflags --libs gcompact)
#include <gcompact.h>

#include <inttypes.h>
#include <stdio.h>

enum { COUNT = 6 };

static const float opacity[COUNT] = {0.9F, 0.05F, 0.4F, 0.7F, 0.01F, 0.6F};
static const float xyz[COUNT][3] = {{0, 0, 1}, {1, 0, 2}, {2, 0, 3}, {3, 0, 40}, {4, 0, 5}, {5, 0, 6}};

// One array, in one call.
static gcompact_status print_visible(gcompact_error *error) {
    float visible[COUNT];
    size_t kept = 0;
    const gcompact_status status =
        gcompact_filter("f32", "> 0.1", opacity, COUNT, visible, COUNT, &kept, error);
    for (size_t k = 0; k < kept; k++)
        printf("opacity %g\n", visible[k]);
    return status;
}

// Two arrays under one test, with a threshold that changes. Each call returns 0 if it succeeds.
static int print_near_points(gcompact_plan *plan, gcompact_error *error) {
    if (gcompact_add_array(plan, "opacity", "f32", error) ||
        gcompact_add_array(plan, "xyz", "f32[3]", error) ||
        gcompact_add_output(plan, GCOMPACT_OUTPUT_KEPT, 1, error) ||
        gcompact_add_output(plan, GCOMPACT_OUTPUT_INDICES, 0, error) ||
        gcompact_set_float(plan, "t", 0, error) ||
        gcompact_compile(plan, "opacity > t and xyz[2] < 9", NULL, error))
        return 1;

    float points[COUNT][3];
    int64_t indices[COUNT];
    const gcompact_batch batch = {.struct_size = sizeof batch,
                                  .count = COUNT,
                                  .arrays = (const void *[]){opacity, xyz},
                                  .outputs = (void *[]){points, indices},
                                  .capacities = (size_t[]){COUNT, COUNT}};
    for (int step = 1; step <= 2; step++) {
        size_t kept;
        if (gcompact_set_float(plan, "t", 0.25 * step, error) || gcompact_run(plan, &batch, &kept, error))
            return 1;
        for (size_t k = 0; k < kept; k++)
            printf("above %g: point %" PRId64 ", at height %g\n", 0.25 * step, indices[k], points[k][2]);
    }
    return 0;
}

int main(void) {
    gcompact_error error;
    gcompact_plan *plan = NULL;
    const int failed =
        print_visible(&error) || gcompact_plan_new(&plan, &error) || print_near_points(plan, &error);
    if (failed) fprintf(stderr, "%s\n", error.message);
    gcompact_plan_free(plan);
    return failed;
}
