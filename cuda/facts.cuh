// What a generated kernel knows when the driver compiles it: backends/gpu/ptx.c writes it at the marker.
#pragma once
#include <cstdint>
#include <utility>

template <typename Facts, size_t... K> __device__ inline Facts read_facts(std::index_sequence<K...>) {
    asm volatile(".reg .b32 fact<%0>;\n// GC_GENERATED_FACTS" ::"n"(sizeof...(K)));
    const auto read = [](auto k) {
        uint32_t value;
        asm volatile("mov.b32 %0, fact%1;" : "=r"(value) : "n"(k.value));
        return value;
    };
    const uint32_t words[] = {read(std::integral_constant<size_t, K>{})...};
    Facts facts;
    memcpy(&facts, words, sizeof facts);
    return facts;
}

template <typename Facts> __device__ inline Facts read_facts() {
    return read_facts<Facts>(std::make_index_sequence<sizeof(Facts) / sizeof(uint32_t)>{});
}
