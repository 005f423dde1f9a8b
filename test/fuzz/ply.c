// The input is a PLY file.
#include "round_trip.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    demand_round_trip("ply", "pcd", data, size);
    return 0;
}
