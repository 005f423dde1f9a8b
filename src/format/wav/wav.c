// WAV, with its variants RIFX and RF64. A frame is an element, with an item for each channel.
#include "base/bits.h"
#include "format/output.h"
#include "format/wav/chunks.h"
#include "format/wav/int24.h"

#include <inttypes.h>
#include <stdlib.h>

extern const gc_format gc_wav_format;

static bool probe(gc_reader *reader, const gc_input_options *options, bool *is_found, gc_error *error) {
    return gc_wav_probe(reader, gc_format_suits_name(&gc_wav_format, options->path), is_found, error);
}

static bool has_trailer(const gc_reader *reader, const gc_wav *wav) {
    if (wav->data_size == GC_UNLIMITED) return false;
    return gc_reader_is_seekable(reader)
               ? reader->source->size - reader->position > gc_round_up(wav->data_size, 2)
               : wav->stated_rest > wav->data_size % 2;
}

static void extend_signs(const gc_input *input, gc_chunk *chunk) {
    const gc_wav *wav = input->state;
    const size_t size = chunk->count * input->element_size, top = wav->big_endian ? 0 : 3,
                 next = wav->big_endian ? 1 : 2;
    uint8_t *bytes = chunk->bytes;
    for (size_t at = 0; at < size; at += 4) {
        const uint8_t sign = (uint8_t) - (bytes[at + next] >> 7);
        if (bytes[at + top] && bytes[at + top] != sign) {
            chunk->count = at / input->element_size;
            gc_error_set(&chunk->error, GC_BAD_DATA,
                         "%s: byte %" PRIu64
                         ": this sample has more than the 24 bits that the header states; to read "
                         "all 32, use --from raw --skip-bytes %" PRIu64 " --type 'i32%s[%zu]'",
                         gc_input_name(input), chunk->offset + at, wav->data_start,
                         wav->big_endian ? "be" : "", wav->channels);
            return;
        }
        bytes[at + top] = sign;
    }
}

// Some writers state the size of the whole file, or of its RIFF chunk, as that of the samples.
static const char *explain_shortfall(const gc_input *input, uint64_t found) {
    const gc_wav *wav = input->state;
    const uint64_t header_sizes[] = {wav->data_start, wav->data_start - GC_CHUNK_HEADER_SIZE};
    for (size_t k = 0; k < GC_LENGTH(header_sizes); k++)
        if (wav->data_size - header_sizes[k] == found * gc_wav_frame_size(wav))
            return "the size of the samples includes the header";
    return NULL;
}

static bool open_wav(gc_input *input, const gc_open_request *request, gc_error *error) {
    gc_wav *wav = input->state = gc_allocate(1, sizeof *wav, error);
    if (!wav || !gc_input_check_format(input, request->options, error) ||
        !gc_wav_read_header(&input->reader, wav, error))
        return false;
    const bool is_widened = wav->sample_size == 3;
    const gc_field frame = {
        .type = wav->type, .big_endian = wav->big_endian && !is_widened, .items = wav->channels};
    if (!gc_layout_add_field(&input->layout, "", 0, frame, error) ||
        !gc_input_check_type(input, request->type, error))
        return false;
    input->partial_element = "frame";
    if (wav->is_low_24_bits) input->normalise = extend_signs;
    if (wav->has_other_chunks || has_trailer(&input->reader, wav))
        input->unwritten = "its other chunks, such as tags";
    uint64_t samples = GC_UNLIMITED;
    if (wav->data_size != GC_UNLIMITED) {
        gc_input_promise(input, wav->data_size / gc_wav_frame_size(wav));
        samples = input->promised * wav->channels;
        const uint64_t left =
            gc_reader_is_seekable(&input->reader) ? input->reader.source->size - wav->data_start : 0;
        if (request->options->limit > input->promised &&
            !gc_wav_check_wrapping(&input->reader, wav, left - gc_min(left, wav->data_size), error))
            return false;
    }
    return !is_widened || gc_int24_stack(&input->reader, samples, wav->big_endian, error);
}

static bool read_trailer(gc_input *input, gc_error *error) {
    const gc_wav *wav = input->state;
    if (!gc_wav_read_trailer(&input->reader, wav, error)) return false;
    if (wav->data_size % gc_wav_frame_size(wav)) gc_input_warn_of_partial_element(input);
    return true;
}

static const char *difference(const gc_input *a, const gc_input *b) {
    const gc_wav *ours = a->state, *theirs = b->state;
    if (gc_wav_fmt(ours, GC_FMT_RATE, 4) != gc_wav_fmt(theirs, GC_FMT_RATE, 4)) return "header's sample rate";
    return ours->sample_size == theirs->sample_size && ours->big_endian == theirs->big_endian &&
                   ours->is_low_24_bits == theirs->is_low_24_bits &&
                   gc_wav_fmt(ours, GC_FMT_BITS, 2) == gc_wav_fmt(theirs, GC_FMT_BITS, 2)
               ? NULL
               : "header's sample format";
}

static bool describe(const gc_input *input, gc_buffer *details, gc_error *error) {
    const gc_wav *wav = input->state;
    return gc_buffer_printf(details, error, "%" PRIu64 " Hz, %" PRIu64 " bits",
                            gc_wav_fmt(wav, GC_FMT_RATE, 4), gc_wav_fmt(wav, GC_FMT_BITS, 2));
}

// --- Writing ---

// Only the input can say how fast the frames go.
static bool open_writer(gc_output *output, gc_error *error) {
    const gc_input *input = output->input;
    if (input->format != &gc_wav_format)
        return gc_fail(
            error, GC_BAD_REQUEST,
            "%s: this has no sample rate, so it can't be written as WAV; use --to text, --to npy or --to raw",
            gc_input_name(input));
    if (!output->has_values || (output->projection && output->projection->has_position))
        return gc_fail(error, GC_BAD_REQUEST,
                       "WAV holds samples, but no positions or flags; use --to text, --to npy or --to raw");
    const gc_wav *wav = input->state;
    const size_t channels = gc_element_items(output->layout);
    if (channels * wav->sample_size > UINT16_MAX)
        return gc_fail(error, GC_BAD_REQUEST,
                       "WAV can't hold %zu such channels; use --to text, --to npy or --to raw", channels);
    output->recoding.from_size = gc_element_size(output->layout);
    for (size_t k = 0; k < channels; k++)
        if (!gc_recoding_add(&output->recoding, gc_layout_item(output->layout, k), wav->type,
                             wav->sample_size, wav->big_endian, error))
            return false;
    // The header grows where RIFF must give way to RF64.
    const bool is_small = !output->is_shared && input->promised <= INT32_MAX / output->recoding.to_size;
    output->largest_count = wav->is_rf64 ? INT64_MAX / 2 / output->recoding.to_size
                            : is_small   ? input->promised
                                         : 0;
    return true;
}

static uint8_t *put_number(uint8_t *at, uint64_t value, size_t width, const gc_wav *wav) {
    gc_store_bits(at, value, width, wav->big_endian);
    return at + width;
}

static uint8_t *put_chunk_header(uint8_t *at, const char *id, uint64_t size, const gc_wav *wav) {
    return put_number(mempcpy(at, id, 4), size, 4, wav);
}

// Chosen channels belong to no known speakers.
static uint8_t *put_fmt(uint8_t *at, size_t size, const gc_output *output) {
    const gc_wav *wav = output->input->state;
    const size_t frame_size = output->recoding.to_size;
    uint8_t *fmt = memcpy(put_chunk_header(at, "fmt ", size, wav), wav->fmt, GC_FMT_SIZE);
    put_number(fmt + GC_FMT_CHANNELS, frame_size / wav->sample_size, 2, wav);
    put_number(fmt + GC_FMT_BYTE_RATE, frame_size * gc_wav_fmt(wav, GC_FMT_RATE, 4), 4, wav);
    put_number(fmt + GC_FMT_FRAME_SIZE, frame_size, 2, wav);
    put_number(fmt + GC_FMT_EXTENSION_SIZE, size == GC_FMT_SIZE ? GC_FMT_SIZE - GC_FMT_EXTENSION_SIZE - 2 : 0,
               2, wav);
    if (output->projection) put_number(fmt + GC_FMT_SPEAKERS, 0, 4, wav);
    return fmt + size;
}

// The input's other chunks are left out: times, cues and peaks no longer hold once frames are dropped.
static bool format_header(const gc_output *output, uint64_t count, gc_buffer *header, gc_error *error) {
    enum { FACT_SIZE = 4, MOST = 128 };
    const gc_wav *wav = output->input->state;
    const uint64_t tag = gc_wav_fmt(wav, GC_FMT_TAG, 2), data_size = count * output->recoding.to_size;
    const bool is_plain = tag == GC_WAV_PCM; // which needs no extension, and no fact chunk
    const size_t fmt_size =
        tag == GC_WAV_EXTENSIBLE ? GC_FMT_SIZE : GC_FMT_EXTENSION_SIZE + (is_plain ? 0 : 2);
    const uint64_t whole_size = 4 + GC_CHUNK_HEADER_SIZE + fmt_size +
                                (is_plain ? 0 : GC_CHUNK_HEADER_SIZE + FACT_SIZE) + GC_CHUNK_HEADER_SIZE +
                                gc_round_up(data_size, 2);
    const bool is_rf64 = wav->is_rf64 || whole_size >= UINT32_MAX;
    if (is_rf64 && wav->big_endian)
        return gc_fail(error, GC_BAD_DATA,
                       "big-endian WAV can't hold more than 4 GiB; use --to text, --to npy or --to raw");
    if (!gc_buffer_reserve(header, MOST, error)) return false;

    const char *container = is_rf64 ? "RF64" : wav->big_endian ? "RIFX" : "RIFF";
    uint8_t *at =
        mempcpy(put_chunk_header(header->data, container, is_rf64 ? UINT32_MAX : whole_size, wav), "WAVE", 4);
    if (is_rf64) {
        at = put_chunk_header(at, "ds64", GC_DS64_SIZE, wav);
        at = put_number(at, whole_size + GC_CHUNK_HEADER_SIZE + GC_DS64_SIZE, 8, wav);
        at = put_number(put_number(put_number(at, data_size, 8, wav), count, 8, wav), 0, 4, wav);
    }
    at = put_fmt(at, fmt_size, output);
    if (!is_plain)
        at = put_number(put_chunk_header(at, "fact", FACT_SIZE, wav), gc_min(count, UINT32_MAX), 4, wav);
    header->size =
        (size_t)(put_chunk_header(at, "data", is_rf64 ? UINT32_MAX : data_size, wav) - header->data);
    return true;
}

// A chunk's size is even.
static bool write_trailer(gc_output *output, gc_error *error) {
    return output->size % 2 == 0 || gc_output_write(output, &(uint8_t){0}, 1, 0, error);
}

const gc_format gc_wav_format = {.name = "wav",
                                 .extensions = {"wav"},
                                 .family = "sound",
                                 .probe = probe,
                                 .open = open_wav,
                                 .read_trailer = read_trailer,
                                 .explain_shortfall = explain_shortfall,
                                 .close = free,
                                 .difference = difference,
                                 .describe = describe,
                                 .writer = &(const gc_writer){.states_count = true,
                                                              .open = open_writer,
                                                              .format_header = format_header,
                                                              .write_trailer = write_trailer}};
