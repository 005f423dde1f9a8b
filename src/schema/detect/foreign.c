#include "schema/detect/foreign.h"

#include "base/bits.h"
#include "base/types.h"
#include "schema/detect/sniff.h"
#include "schema/format.h"

#include <string.h>

typedef struct {
    const char *name;
    const char *extensions[3];
    const char *magics[3];
    const char *remedy;                                          // if its content shows it
    bool starts_as_text;                                         // so its magic alone must give it away
    bool (*is_ahead)(const gc_reader *reader, const char *path); // for a mark that is no plain magic
} foreign_format;

static bool has_at(const gc_reader *reader, size_t offset, const char *bytes, size_t size) {
    return gc_reader_ahead_size(reader) >= offset + size &&
           memcmp(gc_reader_ahead(reader) + offset, bytes, size) == 0;
}

#define HAS_AT(reader, offset, literal) has_at(reader, offset, literal, sizeof(literal) - 1)

// It has no magic: the usual settings come first, and after the dictionary's size a length that is mostly
// unknown. Small integers can start so too, unless the dictionary's size is one that encoders choose.
static bool is_lzma(const gc_reader *reader, const char *path) {
    if (!HAS_AT(reader, 0, "\x5D\0") || !HAS_AT(reader, 13, "\0")) return false;
    const uint64_t dictionary = gc_load_bits((const uint8_t *)gc_reader_ahead(reader) + 1, 4, false);
    return gc_path_has_extension(path, "lzma") ||
           (gc_popcount(dictionary) == 1 && HAS_AT(reader, 5, "\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF"));
}

static bool is_tar(const gc_reader *reader, const char *path) {
    (void)path;
    return HAS_AT(reader, 257, "ustar\0") || HAS_AT(reader, 257, "ustar  \0");
}

// Version 1 starts with its header's size, 348, in either byte order.
static bool is_nifti(const gc_reader *reader, const char *path) {
    (void)path;
    return HAS_AT(reader, 4, "n+2\0\r\n\x1A\n") ||
           ((HAS_AT(reader, 0, "\x5C\1\0\0") || HAS_AT(reader, 0, "\0\0\1\x5C")) &&
            (HAS_AT(reader, 344, "n+1\0") || HAS_AT(reader, 344, "ni1\0")));
}

// The older kind starts with a pickled number, which from protocol 4 on stands in a frame. The newer is a
// zip.
static bool is_checkpoint(const gc_reader *reader, const char *path) {
    static const char number[] = "\x8A\x0A\x6C\xFC\x9C\x46\xF9\x20\x6A\xA8\x50\x19";
    (void)path;
    return HAS_AT(reader, 2, number) || HAS_AT(reader, 11, number);
}

// clang-format off
static const foreign_format formats[] = {
    {"bzip2", {"bz2"}, {"BZh"}, .remedy = "pipe it through 'bzip2 -dc'"},
    {"zip (or npz, xlsx)", {"zip", "xlsx"}, {"PK\3\4"}, .remedy = "take a member out with 'unzip -p'"},
    {"HDF5", {"h5", "hdf5"}, {"\x89HDF\r\n"}, .remedy = "take a dataset out with 'h5dump -b LE -d NAME -o FILE'"},
    {"Parquet", {"parquet"}, {"PAR1"}, .remedy = "export it as CSV, with duckdb for instance"},
    {"Arrow", {"arrow", "feather"}, {"ARROW1"}, .remedy = "export it as CSV, with pyarrow for instance"},
    {"LAZ (for that, pipe LAS to 'laszip -stdin -o FILE')", .extensions = {"laz"}},
    {"GGUF", {"gguf"}, {"GGUF"}, .remedy = "save a tensor as npy with Python's gguf package"},
    {"netCDF", {"nc"}, {"CDF\1", "CDF\2", "CDF\5"}, .remedy = "save a variable as npy with Python's netCDF4 or xarray"},
    {"FITS", {"fits"}, {"SIMPLE  ="}, .remedy = "save its data as npy with astropy.io.fits", .starts_as_text = true},
    {"MATLAB", {"mat"}, {"MATLAB 5.0 MAT-file", "MATLAB 7.3 MAT-file"},
     .remedy = "save a variable as npy with scipy.io.loadmat, or h5py for version 7.3", .starts_as_text = true},
    {"JSON", .extensions = {"json"}},
    {"lz4", {"lz4"}, {"\x04\x22\x4D\x18", "\x02\x21\x4C\x18"}, .remedy = "pipe it through 'lz4 -dc'"},
    {"tar", {"tar", "tgz"}, .remedy = "take a member out with 'tar -xOf FILE MEMBER'", .is_ahead = is_tar},
    {"lzma", {"lzma"}, .remedy = "pipe it through 'xz -dc'", .is_ahead = is_lzma},
    {"NIfTI", {"nii"}, .remedy = "save its data as npy with nibabel, or pass over its header with --skip-bytes, often 352",
     .is_ahead = is_nifti},
    {"PyTorch checkpoint", {"pt", "pth", "ckpt"}, .remedy = GC_CHECKPOINT_REMEDY, .is_ahead = is_checkpoint},
};
// clang-format on

static bool refuse(const gc_reader *reader, const char *name, const char *remedy, gc_error *error) {
    return gc_fail(error, GC_BAD_DATA,
                   "%s: this looks like a file in the %s format; %s, or use %s--from raw with --type if it "
                   "is a plain array",
                   gc_reader_name(reader), name, remedy, reader->source->compression ? "--decompress " : "");
}

bool gc_foreign_refuse(gc_reader *reader, const char *path, bool is_binary, gc_error *error) {
    // A live pipe of plain numbers can't wait for marks that lie far from the start.
    if (is_binary && reader->source->compression && !gc_reader_peek_all(reader, GC_SNIFFED_BYTES, error))
        return false;
    for (const foreign_format *format = formats; format < formats + GC_LENGTH(formats); format++) {
        if (!is_binary && !format->starts_as_text) continue;
        if (format->is_ahead && format->is_ahead(reader, path))
            return refuse(reader, format->name, format->remedy, error);
        for (size_t k = 0; k < GC_LENGTH(format->magics) && format->magics[k]; k++) {
            if (!gc_sniff_await_magic(reader, format->magics[k], error)) return false;
            if (gc_sniff_starts_with(reader, format->magics[k]))
                return refuse(reader, format->name, format->remedy, error);
        }
    }
    return !is_binary || !gc_sniff_starts_with(reader, "RIFF") ||
           gc_fail(error, GC_BAD_DATA,
                   "%s: this looks like a RIFF file, but not like WAV; pass over its header with "
                   "--skip-bytes, often 44, or use --from raw with --type if it is a plain array",
                   gc_reader_name(reader));
}

bool gc_refuse_lfs_pointer(gc_reader *reader, gc_error *error) {
    static const char magic[] = "version https://git-lfs";
    return gc_sniff_peek(reader, error) && gc_sniff_await_magic(reader, magic, error) &&
           (!gc_sniff_starts_with(reader, magic) ||
            gc_fail(error, GC_BAD_DATA,
                    "%s: this is only a pointer of Git LFS; fetch the file with 'git lfs pull'",
                    gc_reader_name(reader)));
}

const char *gc_foreign_by_name(const char *path) {
    for (const foreign_format *format = formats; format < formats + GC_LENGTH(formats); format++)
        for (size_t k = 0; k < GC_LENGTH(format->extensions) && format->extensions[k]; k++)
            if (gc_path_has_extension(path, format->extensions[k])) return format->name;
    return NULL;
}
