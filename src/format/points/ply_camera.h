// The element "camera" that PCL writes after a PLY's points. It refers to none of them, but its viewport is
// the size of the cloud.
#pragma once
#include "format/output.h"

// Start from zero, and release the buffer.
typedef struct {
    gc_buffer values;
} gc_ply_camera;

// Reads the next property. If that is missing or no number of its type, this is false with no error.
bool gc_ply_camera_read_value(gc_ply_camera *camera, gc_reader *reader, const char *name, gc_field field,
                              bool is_text, gc_error *error);
// Apart from the viewport.
bool gc_ply_camera_is_same(const gc_ply_camera *a, const gc_ply_camera *b);
// After the output's points, which become one row.
bool gc_ply_camera_write(const gc_ply_camera *camera, gc_output *output, const char *line_end,
                         gc_error *error);
