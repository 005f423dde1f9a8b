// Writes a program as PTX, for the markers in cuda/fused_program.cu and reduce_program.cu. Constants are read
// from the kernel's parameters, so programs of one shape give the same text.
#pragma once
#include "backends/gpu/staging.h"

// Each appends, and leaves a NUL after the text. What is generated is one line of facts, and then a test or a
// reduction's body.
bool gc_ptx_write_facts(const void *facts, size_t size, gc_buffer *text, gc_error *error);
bool gc_ptx_write_test(const gc_program *program, const gc_staging *staging, gc_buffer *test,
                       gc_error *error);
bool gc_ptx_write_body(const gc_program *program, const gc_instruction *reduction, gc_buffer *text,
                       gc_error *error);
bool gc_ptx_splice(const char *kernel, const char *generated, gc_buffer *module, gc_error *error);

// Whether it is short, and made of arithmetic and tests on numbers and the row's own little-endian fields.
bool gc_ptx_can_write_body(const gc_program *program, const gc_instruction *reduction);

// Whether two programs for the same columns surely give the same text. It is much quicker than writing that.
bool gc_ptx_is_same(const gc_program *a, const gc_program *b);

// Where the indexed arrays lie, and then the instructions' constants. Those past the last that fits are
// written into the text instead.
void gc_ptx_collect_constants(const gc_program *program, const gc_indexed *indexed,
                              uint64_t constants[GC_PROGRAM_MAX_CONSTANTS]);
