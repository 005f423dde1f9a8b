#include "format/wav/chunks.h"

#include "base/bits.h"
#include "format/sniff.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

enum { ID_SIZE = 4 };

static bool is_ahead(const gc_reader *reader, const char *id) {
    return gc_sniff_starts_with(reader, id);
}

bool gc_wav_probe(gc_reader *reader, bool is_named, bool *is_found, gc_error *error) {
    static const char *const containers[] = {"RIFF", "RIFX", "RF64", "BW64"};
    *is_found = false;
    for (size_t k = 0; k < GC_LENGTH(containers) && !*is_found; k++) {
        if (!gc_sniff_await_magic(reader, containers[k], error)) return false;
        if (!is_ahead(reader, containers[k])) {
            *is_found = is_named && gc_sniff_ends_within(reader, containers[k]);
            continue;
        }
        if (!gc_reader_peek_all(reader, GC_RIFF_HEADER_SIZE, error)) return false;
        *is_found = gc_reader_ahead_size(reader) < GC_RIFF_HEADER_SIZE
                        ? is_named
                        : memcmp(gc_reader_ahead(reader) + GC_CHUNK_HEADER_SIZE, "WAVE", ID_SIZE) == 0;
    }
    return true;
}

static bool fail_ending(const gc_reader *reader, const char *where, gc_error *error) {
    return gc_fail(error, GC_BAD_DATA, "%s: the WAV file ends %s; copy or save it again",
                   gc_reader_name(reader), where);
}

static bool fail_damaged(const gc_reader *reader, const char *problem, gc_error *error) {
    return gc_fail(error, GC_BAD_DATA, "%s: byte %" PRIu64 ": %s; copy or save it again",
                   gc_reader_name(reader), reader->position, problem);
}

static bool need(gc_reader *reader, size_t size, gc_error *error) {
    return gc_reader_peek_all(reader, size, error) &&
           (gc_reader_ahead_size(reader) >= size || fail_ending(reader, "before its samples", error));
}

static uint64_t number_ahead(const gc_reader *reader, const gc_wav *wav, size_t offset, size_t width) {
    return gc_load_bits((const uint8_t *)gc_reader_ahead(reader) + offset, width, wav->big_endian);
}

static bool has_id_ahead(const gc_reader *reader) {
    bool is_id = gc_reader_ahead_size(reader) >= ID_SIZE;
    for (size_t k = 0; is_id && k < ID_SIZE; k++)
        is_id = isprint((unsigned char)gc_reader_ahead(reader)[k]);
    return is_id;
}

// A chunk of odd size is followed by a byte of padding, which some writers forget.
static bool skip_padding(gc_reader *reader, uint64_t chunk_size, gc_error *error) {
    if (chunk_size % 2 == 0) return true;
    if (!gc_reader_peek_all(reader, ID_SIZE, error)) return false;
    const bool is_forgotten = has_id_ahead(reader) && isalpha((unsigned char)*gc_reader_ahead(reader));
    if (!is_forgotten) gc_reader_consume(reader, gc_min(1, gc_reader_ahead_size(reader)));
    return true;
}

static bool skip_body(gc_reader *reader, uint64_t size, const char *where, gc_error *error) {
    uint64_t skipped;
    return gc_reader_skip_bytes(reader, size, &skipped, error) &&
           (skipped == size || fail_ending(reader, where, error));
}

// An extensible format has it at the start of a GUID: as 32 bits, or as 16 in SoX's RIFX.
static uint64_t encoding_of(const gc_wav *wav) {
    const uint64_t tag = gc_wav_fmt(wav, GC_FMT_TAG, 2), subformat = gc_wav_fmt(wav, GC_FMT_SUBFORMAT, 4);
    if (tag != GC_WAV_EXTENSIBLE) return tag;
    return wav->big_endian && subformat > UINT16_MAX ? subformat >> 16 : subformat;
}

static bool find_type(gc_wav *wav, bool is_float) {
    const size_t frame_size = gc_wav_fmt(wav, GC_FMT_FRAME_SIZE, 2), bits = gc_wav_fmt(wav, GC_FMT_BITS, 2);
    wav->channels = gc_wav_fmt(wav, GC_FMT_CHANNELS, 2);
    if (!wav->channels || frame_size % wav->channels) return false;
    const size_t size = wav->sample_size = frame_size / wav->channels;
    if (is_float) {
        wav->type = size == 4 ? GC_F32 : GC_F64;
        return bits == 8 * size && (size == 4 || size == 8);
    }
    wav->type = size == 1 ? GC_U8 : size == 2 ? GC_I16 : size == 8 ? GC_I64 : GC_I32;
    // ALSA puts 24 bits in four bytes without saying that the format is extensible.
    wav->is_low_24_bits = bits == 24 && size == 4 && gc_wav_fmt(wav, GC_FMT_TAG, 2) == GC_WAV_PCM;
    return (gc_divide_up(bits, 8) == size || (bits == 24 && size == 4)) &&
           ((size > 0 && size <= 4) || size == 8);
}

static bool read_fmt(gc_reader *reader, uint64_t size, gc_wav *wav, gc_error *error) {
    if (wav->fmt_size) return fail_damaged(reader, "there is a second fmt chunk", error);
    wav->fmt_size = gc_min(size, GC_FMT_SIZE);
    if (!need(reader, wav->fmt_size, error)) return false;
    memcpy(wav->fmt, gc_reader_ahead(reader), wav->fmt_size);
    const bool is_extensible = gc_wav_fmt(wav, GC_FMT_TAG, 2) == GC_WAV_EXTENSIBLE;
    if (size < (is_extensible ? GC_FMT_SIZE : GC_FMT_EXTENSION_SIZE))
        return fail_damaged(reader, "the fmt chunk is too short", error);
    const uint64_t encoding = encoding_of(wav);
    if (encoding != GC_WAV_PCM && encoding != GC_WAV_FLOAT)
        return gc_fail(error, GC_BAD_DATA,
                       "%s: the samples are compressed, in WAV's format 0x%04" PRIX64
                       "; convert them with 'sox FILE -e signed OUT.wav'",
                       gc_reader_name(reader), encoding);
    return find_type(wav, encoding == GC_WAV_FLOAT) ||
           fail_damaged(reader, "the fmt chunk's channels, bits and frame size don't agree", error);
}

// A writer that can't go back to its header leaves one of these sizes there, and foresees no later chunk.
static bool is_placeholder(const gc_wav *wav) {
    const uint64_t by_sox = 0x7FFFF000, size = wav->data_size;
    if (wav->is_rf64) return size >= INT64_MAX || (size == 0 && wav->stated_rest == 0);
    return wav->stated_rest <= size % 2 &&
           (size == 0 || size == UINT32_MAX || size == INT32_MAX || size == UINT64_C(1) << 31 ||
            size == 0x7FFF0000 || size == by_sox || size == by_sox - by_sox % gc_wav_frame_size(wav));
}

// `stated_end` is where the whole says that it ends.
static bool enter_data(const gc_reader *reader, uint64_t stated_end, gc_wav *wav, gc_error *error) {
    if (!wav->fmt_size) return fail_damaged(reader, "no fmt chunk comes before the samples", error);
    wav->data_start = reader->position;
    const uint64_t stated_left = stated_end - gc_min(stated_end, reader->position);
    wav->stated_rest = stated_left - gc_min(stated_left, wav->data_size);
    if (is_placeholder(wav)) wav->data_size = GC_UNLIMITED;
    return true;
}

bool gc_wav_read_header(gc_reader *reader, gc_wav *wav, gc_error *error) {
    const uint64_t after_size = reader->position + GC_CHUNK_HEADER_SIZE;
    if (!need(reader, GC_RIFF_HEADER_SIZE + GC_CHUNK_HEADER_SIZE, error)) return false;
    wav->big_endian = is_ahead(reader, "RIFX");
    wav->is_rf64 = !wav->big_endian && !is_ahead(reader, "RIFF");
    uint64_t whole_size = number_ahead(reader, wav, ID_SIZE, 4);
    gc_reader_consume(reader, GC_RIFF_HEADER_SIZE);
    if (wav->is_rf64) {
        if (!is_ahead(reader, "ds64") || number_ahead(reader, wav, ID_SIZE, 4) < 16)
            return fail_damaged(reader, "RF64 lacks its ds64 chunk", error);
        if (!need(reader, GC_CHUNK_HEADER_SIZE + 16, error)) return false;
        whole_size = gc_min(number_ahead(reader, wav, GC_CHUNK_HEADER_SIZE, 8), INT64_MAX);
        wav->data_size = number_ahead(reader, wav, GC_CHUNK_HEADER_SIZE + 8, 8);
    }
    while (need(reader, GC_CHUNK_HEADER_SIZE, error)) {
        if (!has_id_ahead(reader)) return fail_damaged(reader, "no chunk of WAV starts here", error);
        const bool is_data = is_ahead(reader, "data"), is_fmt = is_ahead(reader, "fmt ");
        wav->has_other_chunks |= !is_data && !is_fmt && !is_ahead(reader, "fact") &&
                                 !is_ahead(reader, "ds64") && !is_ahead(reader, "JUNK");
        const uint64_t size = number_ahead(reader, wav, ID_SIZE, 4);
        gc_reader_consume(reader, GC_CHUNK_HEADER_SIZE);
        if (is_data) {
            if (!wav->is_rf64) wav->data_size = size;
            return enter_data(reader, after_size + whole_size, wav, error);
        }
        if ((is_fmt && !read_fmt(reader, size, wav, error)) ||
            !skip_body(reader, size, "before its samples", error) || !skip_padding(reader, size, error))
            return false;
    }
    return false;
}

// A size of all ones stands for any length.
static void append_way_to_read_all(const gc_wav *wav, gc_error *error) {
    gc_error_append(error,
                    "pipe it in as { head -c %" PRIu64
                    " FILE; printf '\\377\\377\\377\\377'; tail -c +%" PRIu64 " FILE; }",
                    wav->data_start - 4, wav->data_start + 1);
}

bool gc_wav_check_wrapping(const gc_reader *reader, const gc_wav *wav, uint64_t bytes_after,
                           gc_error *error) {
    const uint64_t lost = bytes_after >> 32 << 32;
    if (wav->is_rf64 || !lost) return true;
    gc_error_set(
        error, GC_BAD_DATA,
        "%s: byte %" PRIu64
        ": the size of the samples has wrapped at 4 GiB; to read them all, add --limit %" PRIu64 " and ",
        gc_reader_name(reader), wav->data_start - 4, (wav->data_size + lost) / gc_wav_frame_size(wav));
    append_way_to_read_all(wav, error);
    return false;
}

static bool fail_stray_bytes(const gc_reader *reader, const gc_wav *wav, gc_error *error) {
    const uint64_t frames = wav->data_size / gc_wav_frame_size(wav);
    const bool is_another = is_ahead(reader, "RIFF");
    gc_error_set(error, GC_BAD_DATA,
                 "%s: %s follows the %" PRIu64
                 " frames that the header promises; to read the array alone add --limit %" PRIu64,
                 gc_reader_name(reader), is_another ? "another WAV file" : "something other than chunks",
                 frames, frames);
    if (is_another || wav->is_rf64) return false;
    gc_error_append(error, "; if it is more samples, as when the size has wrapped at 4 GiB, ");
    append_way_to_read_all(wav, error);
    return false;
}

bool gc_wav_read_trailer(gc_reader *reader, const gc_wav *wav, gc_error *error) {
    const uint64_t partial = wav->data_size % gc_wav_frame_size(wav);
    if (!skip_body(reader, partial, "within its samples", error)) return false;
    const uint64_t data_end = reader->position;
    for (uint64_t size = wav->data_size;;) {
        if (!skip_padding(reader, size, error) || !gc_reader_peek_all(reader, GC_CHUNK_HEADER_SIZE, error))
            return false;
        // Taggers append these as they would to an MP3.
        if (is_ahead(reader, "TAG") || (is_ahead(reader, "ID3") && !is_ahead(reader, "ID3 ")))
            return gc_reader_skip_bytes(reader, INT64_MAX, &(uint64_t){0}, error) &&
                   gc_wav_check_wrapping(reader, wav, reader->position - data_end, error);
        if (!has_id_ahead(reader) || is_ahead(reader, "RIFF")) break;
        if (gc_reader_ahead_size(reader) < GC_CHUNK_HEADER_SIZE)
            return fail_ending(reader, "within a chunk", error);
        size = number_ahead(reader, wav, ID_SIZE, 4);
        if (!skip_body(reader, GC_CHUNK_HEADER_SIZE + size, "within a chunk", error)) return false;
    }
    // Zeros that the size of the whole takes in, straight after the data, would be silence that was left out.
    const bool may_be_samples = reader->position - data_end <= wav->data_size % 2 &&
                                partial + wav->stated_rest >= wav->data_size % 2 + gc_wav_frame_size(wav);
    if (!may_be_samples && !gc_sniff_skip_padding(reader, error)) return false;
    return gc_reader_is_exhausted(reader)
               ? gc_wav_check_wrapping(reader, wav, reader->position - data_end, error)
               : fail_stray_bytes(reader, wav, error);
}
