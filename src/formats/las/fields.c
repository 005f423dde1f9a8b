// The fields of each point format and of the extra bytes, under laspy's names.
#include "base/bits.h"
#include "formats/las/las.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

// Sets of point formats, with a bit for each.
enum {
    LEGACY = 0x3F,
    EXTENDED = 0x7C0,
    ALL = LEGACY | EXTENDED,
    TIMED = ALL & ~(1 << 0 | 1 << 2),
    COLOURED = 1 << 2 | 1 << 3 | 1 << 5 | 1 << 7 | 1 << 8 | 1 << 10,
    INFRARED = 1 << 8 | 1 << 10,
    WAVED = 1 << 4 | 1 << 5 | 1 << 9 | 1 << 10,
};

// Those that follow X, Y and Z, in order and without gaps. A byte is filled from its lowest bit.
static const struct {
    const char *name;
    unsigned formats;
    gc_type type;
    uint8_t bit_count;
} standard_fields[] = {
    {"intensity", ALL, GC_U16, 0},
    {"return_number", LEGACY, GC_U8, 3},
    {"number_of_returns", LEGACY, GC_U8, 3},
    {"scan_direction_flag", LEGACY, GC_U8, 1},
    {"edge_of_flight_line", LEGACY, GC_U8, 1},
    {"classification", LEGACY, GC_U8, 5},
    {"return_number", EXTENDED, GC_U8, 4},
    {"number_of_returns", EXTENDED, GC_U8, 4},
    {"synthetic", ALL, GC_U8, 1},
    {"key_point", ALL, GC_U8, 1},
    {"withheld", ALL, GC_U8, 1},
    {"overlap", EXTENDED, GC_U8, 1},
    {"scanner_channel", EXTENDED, GC_U8, 2},
    {"scan_direction_flag", EXTENDED, GC_U8, 1},
    {"edge_of_flight_line", EXTENDED, GC_U8, 1},
    {"classification", EXTENDED, GC_U8, 0},
    {"scan_angle_rank", LEGACY, GC_I8, 0},
    {"user_data", ALL, GC_U8, 0},
    {"scan_angle", EXTENDED, GC_I16, 0},
    {"point_source_id", ALL, GC_U16, 0},
    {"gps_time", TIMED, GC_F64, 0},
    {"red", COLOURED, GC_U16, 0},
    {"green", COLOURED, GC_U16, 0},
    {"blue", COLOURED, GC_U16, 0},
    {"nir", INFRARED, GC_U16, 0},
    {"wavepacket_index", WAVED, GC_U8, 0},
    {"wavepacket_offset", WAVED, GC_U64, 0},
    {"wavepacket_size", WAVED, GC_U32, 0},
    {"return_point_wave_location", WAVED, GC_F32, 0},
    {"x_t", WAVED, GC_F32, 0},
    {"y_t", WAVED, GC_F32, 0},
    {"z_t", WAVED, GC_F32, 0},
};

// A descriptor of extra bytes, and the bits of its options.
enum { TYPE = 2, OPTIONS = 3, NAME = 4, NAME_SIZE = 32, SCALES = 112, OFFSETS = 136, DESCRIPTOR_SIZE = 192 };
enum { HAS_LEAST = 2, HAS_GREATEST = 4, HAS_SCALE = 8, HAS_OFFSET = 16 };

static const char not_finite[] = "a scale or an offset is no finite number";

static bool add_coordinates(gc_input *input, const gc_las *las, gc_error *error) {
    static const char *const names[] = {"x", "y", "z", "X", "Y", "Z"};
    for (size_t k = 0; k < GC_LENGTH(names); k++) {
        const size_t axis = k % 3, scale_at = GC_LAS_SCALES + 8 * axis, offset_at = GC_LAS_OFFSETS + 8 * axis;
        const gc_formula formula = {4 * axis,
                                    GC_I32,
                                    .is_scaled = k < 3,
                                    .is_redundant = k >= 3,
                                    .scale = gc_las_double(las->header.data + scale_at),
                                    .offset = gc_las_double(las->header.data + offset_at)};
        if (!isfinite(formula.scale) || !isfinite(formula.offset))
            return gc_las_fail(input, las->base + (isfinite(formula.scale) ? offset_at : scale_at),
                               not_finite, error);
        if (!gc_computed_add_field(&input->computed, &input->layout, names[k], &formula, 1, error))
            return false;
    }
    return true;
}

static bool add_standard_fields(gc_input *input, gc_las *las, size_t *size, gc_error *error) {
    size_t bit = sizeof(int32_t[3]) * 8;
    for (size_t k = 0; k < GC_LENGTH(standard_fields); k++) {
        if (!(standard_fields[k].formats >> las->point_format & 1)) continue;
        const char *name = standard_fields[k].name;
        const gc_formula formula = {bit / 8, standard_fields[k].type, (uint8_t)(bit % 8),
                                    .bit_count = standard_fields[k].bit_count};
        if (!gc_computed_add_field(&input->computed, &input->layout, name, &formula, 1, error)) return false;
        if (strcmp(name, "gps_time") == 0) las->time_at = formula.at;
        bit += formula.bit_count ? formula.bit_count : 8 * gc_type_width(formula.type);
    }
    las->has_wave_packets = WAVED >> las->point_format & 1;
    *size = bit / 8;
    return true;
}

static bool is_taken(const gc_layout *layout, const char *name) {
    size_t item, items;
    return gc_layout_find(layout, name, strlen(name), &item, &items) &&
           strcmp(gc_layout_item(layout, item).name, name) == 0;
}

// A name that is taken gets a number, since neither field could be used otherwise.
static bool add_extra(gc_input *input, const char *stem, const gc_formula *formulas, size_t items,
                      gc_error *error) {
    char name[NAME_SIZE + 16];
    snprintf(name, sizeof name, "%.*s", NAME_SIZE, stem);
    for (unsigned number = 2; is_taken(&input->layout, name); number++)
        snprintf(name, sizeof name, "%.*s_%u", NAME_SIZE, stem, number);
    return gc_computed_add_field(&input->computed, &input->layout, name, formulas, items, error);
}

static bool add_plain_bytes(gc_input *input, const char *name, size_t *at, size_t count, gc_error *error) {
    if (!count) return true;
    gc_formula *formulas = gc_allocate(count, sizeof *formulas, error);
    for (size_t k = 0; formulas && k < count; k++)
        formulas[k] = (gc_formula){.at = (*at)++, .type = GC_U8};
    const bool ok = formulas && add_extra(input, name, formulas, count, error);
    free(formulas);
    return ok;
}

// Types 1 to 10 are single numbers, and the next two tens their pairs and triples. For type 0, the options
// are a count of bytes.
static bool add_described(gc_input *input, const uint8_t *descriptor, uint64_t position, size_t *at,
                          gc_error *error) {
    static const gc_type types[] = {GC_U8,  GC_I8,  GC_U16, GC_I16, GC_U32,
                                    GC_I32, GC_U64, GC_I64, GC_F32, GC_F64};
    const size_t code = descriptor[TYPE], options = descriptor[OPTIONS];
    const char *name = descriptor[NAME] ? (const char *)descriptor + NAME : "ExtraBytes";
    if (code == 0) return add_plain_bytes(input, name, at, options, error);
    gc_formula formulas[3];
    const size_t items = gc_divide_up(code, GC_LENGTH(types));
    if (items > GC_LENGTH(formulas))
        return gc_las_fail(input, position + TYPE, "these extra bytes have no known type", error);
    const gc_type type = types[(code - 1) % GC_LENGTH(types)];
    for (size_t k = 0; k < items; k++, *at += gc_type_width(type)) {
        formulas[k] =
            (gc_formula){*at, type, .is_scaled = options & (HAS_SCALE | HAS_OFFSET),
                         .scale = options & HAS_SCALE ? gc_las_double(descriptor + SCALES + 8 * k) : 1,
                         .offset = options & HAS_OFFSET ? gc_las_double(descriptor + OFFSETS + 8 * k) : 0};
        if (!isfinite(formulas[k].scale) || !isfinite(formulas[k].offset))
            return gc_las_fail(input, position + SCALES, not_finite, error);
    }
    return add_extra(input, name, formulas, items, error);
}

bool gc_las_add_fields(gc_input *input, gc_las *las, gc_error *error) {
    size_t at;
    if (!add_coordinates(input, las, error) || !add_standard_fields(input, las, &at, error)) return false;
    if (las->point_size < at)
        return gc_las_fail(input, las->base + GC_LAS_POINT_SIZE, "the points are too small for their format",
                           error);
    // Programs that strip the extra bytes may leave their descriptors.
    if (las->point_size == at) las->descriptors.size = 0;
    if (las->descriptors.size % DESCRIPTOR_SIZE)
        return gc_las_fail(input, las->descriptors_position, "a descriptor of extra bytes is incomplete",
                           error);
    for (size_t done = 0; done < las->descriptors.size; done += DESCRIPTOR_SIZE) {
        const uint64_t position = las->descriptors_position + done;
        if (!add_described(input, las->header.data + las->descriptors.start + done, position, &at, error))
            return false;
        if (at > las->point_size)
            return gc_las_fail(input, position, "the points are too small for these extra bytes", error);
    }
    input->computed.stored_size = las->point_size;
    return add_plain_bytes(input, "ExtraBytes", &at, las->point_size - at, error);
}

void gc_las_forget_ranges(const gc_las *las, uint8_t *header) {
    for (size_t done = 0; done < las->descriptors.size; done += DESCRIPTOR_SIZE) {
        uint8_t *descriptor = header + las->descriptors.start + done;
        if (descriptor[TYPE]) descriptor[OPTIONS] &= (uint8_t) ~(HAS_LEAST | HAS_GREATEST);
    }
}
