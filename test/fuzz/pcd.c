// The input is a PCD file.
#include "round_trip.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    demand_round_trip("pcd", "ply", data, size);
    return 0;
}
