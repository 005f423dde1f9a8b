// The public functions that describe a plan's arrays and outputs.
#include "api/plan.h"

#include "base/bits.h"

#include <stdlib.h>

gcompact_status gcompact_plan_new(gcompact_plan **plan, gcompact_error *error) {
    gc_error failure = {0};
    if (GC_REQUIRE_POINTER(plan, &failure)) *plan = gc_allocate(1, sizeof **plan, &failure);
    return gc_public_status(&failure, error);
}

static size_t array_count(const gcompact_plan *plan) {
    return GC_COUNT(plan->arrays, gc_public_array);
}

static gc_public_array *array_at(const gcompact_plan *plan, size_t number) {
    return GC_ITEMS(plan->arrays, gc_public_array) + number;
}

void gcompact_plan_free(gcompact_plan *plan) {
    if (!plan) return;
    gc_ready_plan_free(plan->ready);
    for (size_t k = 0; k < array_count(plan); k++)
        gc_layout_release(&array_at(plan, k)->fields);
    for (size_t k = 0; k < GC_COUNT(plan->parameters, gc_parameter); k++)
        gc_public_release_parameter(GC_ITEMS(plan->parameters, gc_parameter) + k);
    gc_buffer_release(&plan->arrays);
    gc_buffer_release(&plan->outputs);
    gc_buffer_release(&plan->parameters);
    free(plan->predicate);
    free(plan);
}

static bool add_array(gcompact_plan *plan, const gc_public_array *array, gc_error *error) {
    return gc_public_check_uncompiled(plan, error) &&
           GC_REQUIRE(array_count(plan) < GC_MAX_ARRAYS, error,
                      "a plan has at most %d arrays; make a second, with the first one's mask",
                      GC_MAX_ARRAYS) &&
           GC_REQUIRE(array->fields.size <= INT32_MAX, error,
                      "rows of %zu bytes are past the limit of 2 GiB; take the indices, and copy by them",
                      array->fields.size) &&
           gc_buffer_append(&plan->arrays, array, sizeof *array, error);
}

// The field must end within `room` bytes of the row's start.
static bool add_field(gc_layout *fields, const char *name, const char *type, size_t offset, size_t room,
                      gc_error *error) {
    gc_layout parsed = {0};
    const gc_field untestable = {.type = GC_OPAQUE, .items = 1};
    const bool ok =
        (type ? gc_layout_parse(type, &parsed, error)
              : gc_layout_add_field(&parsed, "", 0, untestable, error)) &&
        GC_REQUIRE(offset <= room && parsed.size <= room - offset, error,
                   "%zu bytes at offset %zu don't fit in rows of %zu bytes", parsed.size, offset, room) &&
        gc_layout_nest(fields, name ? name : "", &parsed, offset, error);
    gc_layout_release(&parsed);
    return ok;
}

gcompact_status gcompact_add_array(gcompact_plan *plan, const char *name, const char *type,
                                   gcompact_error *error) {
    gc_error failure = {0};
    gc_public_array array = {0};
    if (!GC_REQUIRE_POINTER(type, &failure) || !add_field(&array.fields, name, type, 0, SIZE_MAX, &failure) ||
        !add_array(plan, &array, &failure))
        gc_layout_release(&array.fields);
    return gc_public_status(&failure, error);
}

gcompact_status gcompact_add_rows(gcompact_plan *plan, size_t row_size, gcompact_error *error) {
    gc_error failure = {0};
    add_array(plan, &(gc_public_array){.fields.size = row_size}, &failure);
    return gc_public_status(&failure, error);
}

bool gc_public_parse_number_type(const char *type, gc_field *number, gc_error *error) {
    gc_layout parsed = {0};
    const bool ok = GC_REQUIRE_POINTER(type, error) && gc_layout_parse(type, &parsed, error) &&
                    ((parsed.items == 1 && gc_layout_item(&parsed, 0).type != GC_OPAQUE &&
                      parsed.size == gc_type_width(gc_layout_item(&parsed, 0).type)) ||
                     gc_fail(error, GC_BAD_TYPE, "'%s' is not one real number; use a type such as i32",
                             gc_show_string(type).text));
    if (ok) *number = gc_layout_item(&parsed, 0);
    number->name = NULL;
    gc_layout_release(&parsed);
    return ok;
}

gcompact_status gcompact_add_typed_mask(gcompact_plan *plan, const char *type, gcompact_error *error) {
    gc_error failure = {0};
    gc_field number;
    if (GC_REQUIRE(!plan || !gc_public_has_mask(plan), &failure,
                   "the plan has a mask already; add another as an array, and name it in the predicate") &&
        gc_public_parse_number_type(type, &number, &failure))
        add_array(plan,
                  &(gc_public_array){.fields.size = gc_type_width(number.type),
                                     .is_mask = true,
                                     .mask = {.type = number.type, .big_endian = number.big_endian}},
                  &failure);
    return gc_public_status(&failure, error);
}

gcompact_status gcompact_add_mask(gcompact_plan *plan, gcompact_error *error) {
    return gcompact_add_typed_mask(plan, "bool", error);
}

gcompact_status gcompact_add_field(gcompact_plan *plan, const char *name, const char *type, size_t offset,
                                   gcompact_error *error) {
    gc_error failure = {0};
    if (gc_public_check_uncompiled(plan, &failure) &&
        GC_REQUIRE(array_count(plan) && !array_at(plan, array_count(plan) - 1)->is_mask, &failure,
                   "add the rows just before their fields")) {
        gc_layout *fields = &array_at(plan, array_count(plan) - 1)->fields;
        add_field(fields, name, type, offset, fields->size, &failure);
    }
    return gc_public_status(&failure, error);
}

static bool find_output_kind(gcompact_output kind, gc_output_kind *found, gc_error *error) {
    static const gc_output_kind kinds[] = {
        [GCOMPACT_OUTPUT_KEPT] = GC_OUT_KEPT,      [GCOMPACT_OUTPUT_REJECTS] = GC_OUT_REJECTS,
        [GCOMPACT_OUTPUT_INDICES] = GC_OUT_INDEX,  [GCOMPACT_OUTPUT_MASK] = GC_OUT_MASK,
        [GCOMPACT_OUTPUT_SCAN] = GC_OUT_SCAN,      [GCOMPACT_OUTPUT_COORDINATES] = GC_OUT_COORDINATES,
        [GCOMPACT_OUTPUT_OFFSETS] = GC_OUT_OFFSETS};
    if ((size_t)kind >= GC_LENGTH(kinds))
        return gc_fail(error, GC_BAD_REQUEST, "%d is no gcompact_output", (int)kind);
    *found = kinds[kind];
    return true;
}

static bool read_detail(const gcompact_plan *plan, size_t detail, gc_output_spec *spec, gc_error *error) {
    if (gc_output_has_rows(spec->kind)) {
        spec->column = (uint32_t)detail;
        return GC_REQUIRE(detail < array_count(plan), error,
                          "there is no array %zu; add it before its output", detail);
    }
    if (spec->kind != GC_OUT_COORDINATES && spec->kind != GC_OUT_OFFSETS) return true;
    for (size_t k = 0; k < GC_COUNT(plan->outputs, gc_output_spec); k++)
        if (GC_ITEMS(plan->outputs, const gc_output_spec)[k].kind == spec->kind)
            return gc_fail(error, GC_BAD_REQUEST,
                           "output %zu is of that kind already; for another, make a second plan", k);
    spec->size = (uint32_t)(spec->kind == GC_OUT_OFFSETS ? detail : detail * sizeof(int64_t));
    return spec->kind == GC_OUT_OFFSETS
               ? GC_REQUIRE(detail == 4 || detail == 8, error, "offsets take 4 or 8 bytes each, not %zu",
                            detail)
               : GC_REQUIRE(detail >= 1 && detail <= GC_MAX_COORDINATES, error,
                            "coordinates have from 1 to %d axes, not %zu; take the indices",
                            GC_MAX_COORDINATES, detail);
}

gcompact_status gcompact_add_output(gcompact_plan *plan, gcompact_output kind, size_t detail,
                                    gcompact_error *error) {
    gc_error failure = {0};
    gc_output_spec spec = {0};
    if (gc_public_check_uncompiled(plan, &failure) && find_output_kind(kind, &spec.kind, &failure) &&
        read_detail(plan, detail, &spec, &failure) &&
        GC_REQUIRE(GC_COUNT(plan->outputs, gc_output_spec) < GC_MAX_ARRAYS, &failure,
                   "a plan has at most %d outputs; make a second, with the first one's mask", GC_MAX_ARRAYS))
        gc_buffer_append(&plan->outputs, &spec, sizeof spec, &failure);
    return gc_public_status(&failure, error);
}
