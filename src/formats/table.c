// Every format. Among equal bidders for an input, the first wins.
#include "schema/format.h"

extern const gc_format gc_npz_format, gc_safetensors_format, gc_ply_format, gc_pcd_format, gc_las_format,
    gc_wav_format;

const gc_format *const gc_formats[] = {
    &gc_text_format, &gc_raw_format, &gc_npy_format, &gc_npz_format, &gc_safetensors_format,
    &gc_ply_format,  &gc_pcd_format, &gc_las_format, &gc_wav_format, NULL};
