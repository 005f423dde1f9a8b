// The input is a WAV file.
#include "round_trip.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    demand_round_trip("wav", NULL, data, size);
    return 0;
}
