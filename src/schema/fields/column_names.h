// Names that the user gives to columns that have none.
#pragma once
#include "schema/fields/field_list.h"

// Names each item of a row. The input's name, and whether it is packed, serve only for messages.
bool gc_name_columns(gc_layout *layout, const gc_field_entry *names, size_t count, bool is_packed,
                     const char *input_name, gc_error *error);
