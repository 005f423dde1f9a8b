// The public functions that declare and set parameters.
#include "api/plan.h"

#include <stdlib.h>

void gc_public_release_parameter(const gc_parameter *parameter) {
    free((void *)parameter->name);
    free((void *)parameter->list.items);
}

static const char *kind_in_words(gc_parameter_kind kind) {
    static const char *const words[] = {[GC_INTEGER_PARAMETER] = "an integer",
                                        [GC_FLOAT_PARAMETER] = "a float",
                                        [GC_LIST_PARAMETER] = "a list",
                                        [GC_SCALAR_PARAMETER] = "a scalar of each batch",
                                        [GC_TABLE_PARAMETER] = "a table"};
    return words[kind];
}

static gc_parameter *find(const gcompact_plan *plan, const char *name) {
    gc_parameter *parameters = GC_ITEMS(plan->parameters, gc_parameter);
    for (size_t k = 0; k < GC_COUNT(plan->parameters, gc_parameter); k++)
        if (strcmp(parameters[k].name, name) == 0) return &parameters[k];
    return NULL;
}

static void swap(gc_parameter *a, gc_parameter *b) {
    const gc_parameter held = *a;
    *a = *b;
    *b = held;
}

// Leaves in `spare` whichever parameter the plan doesn't keep.
static void exchange(gcompact_plan *plan, gc_parameter *spare, gc_error *error) {
    gc_parameter *known = find(plan, spare->name);
    if (!known) {
        if (GC_REQUIRE(!plan->ready, error,
                       "there is no parameter '%s'; set it before compiling, to declare it",
                       gc_show_string(spare->name).text) &&
            gc_buffer_append(&plan->parameters, spare, sizeof *spare, error))
            *spare = (gc_parameter){0};
    } else if (GC_REQUIRE(known->kind == spare->kind, error,
                          "'%s' was declared as %s, and can't be set to %s", gc_show_string(known->name).text,
                          kind_in_words(known->kind), kind_in_words(spare->kind))) {
        spare->list.precision = known->list.precision;
        swap(known, spare);
        if (plan->ready && !gc_public_compile(plan, error)) swap(known, spare);
    }
}

static gcompact_status set(gcompact_plan *plan, gc_parameter given, gcompact_error *error) {
    gc_error failure = {0};
    if (GC_REQUIRE_POINTER(plan, &failure) &&
        GC_REQUIRE(given.name && *given.name, &failure, "a parameter needs a name")) {
        given.name = gc_duplicate(given.name, strlen(given.name) + 1, &failure);
        given.list.items = given.list.count
                               ? gc_duplicate(given.list.items, given.list.count * sizeof(uint64_t), &failure)
                               : NULL;
        if (given.name && failure.code == GC_OK) exchange(plan, &given, &failure);
        gc_public_release_parameter(&given);
    }
    return gc_public_status(&failure, error);
}

gcompact_status gcompact_set_integer(gcompact_plan *plan, const char *name, int64_t value,
                                     gcompact_error *error) {
    return set(plan, (gc_parameter){name, GC_INTEGER_PARAMETER, .value = (long double)value}, error);
}

gcompact_status gcompact_set_unsigned(gcompact_plan *plan, const char *name, uint64_t value,
                                      gcompact_error *error) {
    return set(plan, (gc_parameter){name, GC_INTEGER_PARAMETER, .value = (long double)value}, error);
}

gcompact_status gcompact_set_float(gcompact_plan *plan, const char *name, double value,
                                   gcompact_error *error) {
    return set(plan, (gc_parameter){name, GC_FLOAT_PARAMETER, .value = value}, error);
}

gcompact_status gcompact_set_list(gcompact_plan *plan, const char *name, const char *type, const void *values,
                                  size_t count, gcompact_error *error) {
    gc_error failure = {0};
    gc_list list = {.items = values, .count = count};
    if (GC_REQUIRE_POINTER(type, &failure) && (count == 0 || GC_REQUIRE_POINTER(values, &failure)) &&
        GC_REQUIRE(count <= INT32_MAX, &failure, "a list of %zu values is past the limit of 2^31", count) &&
        ((gc_type_find(type, strlen(type), &list.type) && gc_type_width(list.type) == 8) ||
         gc_fail(&failure, GC_BAD_TYPE, "'%s' is no type for a list; use i64, u64 or f64",
                 gc_show_string(type).text)))
        return set(plan, (gc_parameter){name, GC_LIST_PARAMETER, .list = list}, error);
    return gc_public_status(&failure, error);
}

static gcompact_status add_indexed(gcompact_plan *plan, const char *name, gc_parameter_kind kind,
                                   const char *type, gcompact_error *error) {
    gc_error failure = {0};
    gc_field number;
    if (!gc_public_check_uncompiled(plan, &failure) || !GC_REQUIRE_POINTER(name, &failure) ||
        !gc_public_parse_number_type(type, &number, &failure))
        return gc_public_status(&failure, error);
    uint32_t earlier = 0;
    for (size_t k = 0; k < GC_COUNT(plan->parameters, gc_parameter); k++)
        earlier += gc_is_indexed(GC_ITEMS(plan->parameters, const gc_parameter)[k].kind);
    // Whether an integer parameter is signed depends on its value, and a u64's would not be known.
    if (number.big_endian || (kind == GC_SCALAR_PARAMETER && number.type == GC_U64))
        gc_error_set(&failure, GC_BAD_TYPE, "%s can't be of the type '%s'; convert it", kind_in_words(kind),
                     gc_show_string(type).text);
    else if (GC_REQUIRE(!find(plan, name), &failure, "there is a parameter '%s' already; rename one",
                        gc_show_string(name).text) &&
             GC_REQUIRE(earlier < GC_MAX_INDEXED, &failure,
                        "a plan has at most %d tables and scalars; make a second, with the first one's mask",
                        GC_MAX_INDEXED))
        return set(plan, (gc_parameter){name, kind, .list.type = number.type, .indexed = earlier}, error);
    return gc_public_status(&failure, error);
}

gcompact_status gcompact_add_table(gcompact_plan *plan, const char *name, const char *type,
                                   gcompact_error *error) {
    return add_indexed(plan, name, GC_TABLE_PARAMETER, type, error);
}

gcompact_status gcompact_add_scalar(gcompact_plan *plan, const char *name, const char *type,
                                    gcompact_error *error) {
    return add_indexed(plan, name, GC_SCALAR_PARAMETER, type, error);
}

gcompact_status gcompact_set_precision(gcompact_plan *plan, const char *name, const char *type,
                                       gcompact_error *error) {
    gc_error failure = {0};
    if (gc_public_check_uncompiled(plan, &failure) && GC_REQUIRE_POINTER(name, &failure) &&
        GC_REQUIRE_POINTER(type, &failure)) {
        gc_parameter *known = find(plan, name);
        gc_type found;
        if (!known || gc_is_indexed(known->kind))
            gc_error_set(&failure, GC_BAD_REQUEST, "there is no parameter '%s'; set its value first",
                         gc_show_string(name).text);
        else if (!gc_type_find(type, strlen(type), &found) || (found != GC_F32 && found != GC_F64))
            gc_error_set(&failure, GC_BAD_TYPE, "'%s' is no precision; use f32 or f64",
                         gc_show_string(type).text);
        else
            known->list.precision = (uint8_t)gc_type_width(found);
    }
    return gc_public_status(&failure, error);
}
