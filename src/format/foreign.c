#include "format/foreign.h"

#include "base/bits.h"
#include "format/format.h"
#include "format/sniff.h"

#include <string.h>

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
    {"lz4", .extensions = {"lz4"}},
    {"lzma", .extensions = {"lzma"}},
    {"tar", .extensions = {"tar", "tgz"}},
    {"NIfTI", .extensions = {"nii"}},
    {"PyTorch checkpoint", .extensions = {"pt", "pth", "ckpt"}},
};
// clang-format on

static bool refuse(const gc_reader *reader, const char *name, const char *remedy, gc_error *error) {
    return gc_fail(error, GC_BAD_DATA,
                   "%s: this looks like a file in the %s format; %s, or use %s--from raw with --type if it "
                   "is a plain array",
                   gc_reader_name(reader), name, remedy, reader->source->compression ? "--decompress " : "");
}

// Its magic is far from the start. A live pipe of plain numbers can't wait for that, so only what was
// compressed is looked at.
static bool refuse_tar(gc_reader *reader, gc_error *error) {
    enum { MAGIC_AT = 257, MAGIC_SIZE = 5 };
    if (!reader->source->compression) return true;
    if (!gc_reader_peek_all(reader, MAGIC_AT + MAGIC_SIZE, error)) return false;
    return gc_reader_ahead_size(reader) < MAGIC_AT + MAGIC_SIZE ||
           memcmp(gc_reader_ahead(reader) + MAGIC_AT, "ustar", MAGIC_SIZE) != 0 ||
           refuse(reader, "tar", "take a member out with 'tar -xOf FILE MEMBER'", error);
}

bool gc_foreign_refuse(gc_reader *reader, bool is_binary, gc_error *error) {
    for (const foreign_format *format = formats; format < formats + GC_LENGTH(formats); format++) {
        if (!is_binary && !format->starts_as_text) continue;
        for (size_t k = 0; k < GC_LENGTH(format->magics) && format->magics[k]; k++) {
            if (!gc_sniff_await_magic(reader, format->magics[k], error)) return false;
            if (gc_sniff_starts_with(reader, format->magics[k]))
                return refuse(reader, format->name, format->remedy, error);
        }
    }
    if (is_binary && !refuse_tar(reader, error)) return false;
    return !is_binary || !gc_sniff_starts_with(reader, "RIFF") ||
           gc_fail(error, GC_BAD_DATA,
                   "%s: this looks like a RIFF file, but not like WAV; pass over its header with "
                   "--skip-bytes, often 44, or use --from raw with --type if it is a plain array",
                   gc_reader_name(reader));
}

const char *gc_foreign_by_name(const char *path) {
    for (const foreign_format *format = formats; format < formats + GC_LENGTH(formats); format++)
        for (size_t k = 0; k < GC_LENGTH(format->extensions) && format->extensions[k]; k++)
            if (gc_path_has_extension(path, format->extensions[k])) return format->name;
    return NULL;
}
