#include "format/foreign.h"

#include "base/bits.h"
#include "format/format.h"
#include "format/sniff.h"

typedef struct {
    const char *name;
    const char *extensions[3];
    const char *magics[3];
    const char *remedy;  // if there is a magic
    bool starts_as_text; // so its magic alone must give it away
} foreign_format;

// clang-format off
static const foreign_format formats[] = {
    {"bzip2", {"bz2"}, {"BZh"}, .remedy = "pipe it through 'bzip2 -dc'"},
    {"zip (or npz, xlsx)", {"zip", "npz", "xlsx"}, {"PK\3\4"}, .remedy = "take a member out with 'unzip -p'"},
    {"HDF5", {"h5", "hdf5"}, {"\x89HDF\r\n"}, .remedy = "take a dataset out with 'h5dump -b LE -d NAME -o FILE'"},
    {"Parquet", {"parquet"}, {"PAR1"}, .remedy = "export it as CSV, with duckdb for instance"},
    {"Arrow", {"arrow", "feather"}, {"ARROW1"}, .remedy = "export it as CSV, with pyarrow for instance"},
    {"LAS", {"las", "laz"}, {"LASF"}, .remedy = "export its points with 'pdal translate FILE points.csv'"},
    {"GGUF", {"gguf"}, {"GGUF"}, .remedy = "save a tensor as npy with Python's gguf package"},
    {"netCDF", {"nc"}, {"CDF\1", "CDF\2", "CDF\5"}, .remedy = "save a variable as npy with Python's netCDF4 or xarray"},
    {"FITS", {"fits"}, {"SIMPLE  ="}, .remedy = "save its data as npy with astropy.io.fits", .starts_as_text = true},
    {"MATLAB", {"mat"}, {"MATLAB 5.0 MAT-file", "MATLAB 7.3 MAT-file"},
     .remedy = "save a variable as npy with scipy.io.loadmat, or h5py for version 7.3", .starts_as_text = true},
    {"safetensors", .extensions = {"safetensors"}},
    {"JSON", .extensions = {"json"}},
};
// clang-format on

bool gc_foreign_refuse(gc_reader *reader, bool is_binary, gc_error *error) {
    for (const foreign_format *format = formats; format < formats + GC_LENGTH(formats); format++) {
        if (!is_binary && !format->starts_as_text) continue;
        for (size_t k = 0; k < GC_LENGTH(format->magics) && format->magics[k]; k++) {
            if (!gc_sniff_await_magic(reader, format->magics[k], error)) return false;
            if (gc_sniff_starts_with(reader, format->magics[k]))
                return gc_fail_with_hint(error, GC_BAD_DATA, GC_HINT_FORCE_RAW,
                                         "%s: this looks like a file in the %s format; %s",
                                         gc_reader_name(reader), format->name, format->remedy);
        }
    }
    return !is_binary || !gc_sniff_starts_with(reader, "RIFF") ||
           gc_fail_with_hint(error, GC_BAD_DATA, GC_HINT_SKIP_RIFF_HEADER,
                             "%s: this looks like a RIFF file, but not like WAV", gc_reader_name(reader));
}

const char *gc_foreign_by_name(const char *path) {
    for (const foreign_format *format = formats; format < formats + GC_LENGTH(formats); format++)
        for (size_t k = 0; k < GC_LENGTH(format->extensions) && format->extensions[k]; k++)
            if (gc_path_has_extension(path, format->extensions[k])) return format->name;
    return NULL;
}
