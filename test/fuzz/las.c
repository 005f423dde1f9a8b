// The input is a LAS file.
#include "round_trip.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    demand_round_trip("las", "pcd", data, size);
    return 0;
}
