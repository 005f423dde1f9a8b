// One thread of the library beside Google's Highway, with both held to the instruction set that this file is
// compiled for. Outputs are compared before a time counts. Prints each case as a line of JSON.
//
// highway-native [cache]   with that word, leaves out the slower cases from memory
#include "gcompact.h"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <hwy/contrib/algo/copy-inl.h>
#include <hwy/highway.h>
#include <random>
#include <sys/mman.h>
#include <vector>

namespace {
namespace hn = hwy::HWY_NAMESPACE;

const char *const kernel = HWY_TARGET <= HWY_AVX3 ? "avx512" : HWY_TARGET == HWY_AVX2 ? "avx2" : nullptr;
constexpr size_t IN_CACHE = 128 << 10, FROM_MEMORY = 512 << 20, HUGE_PAGE = 2 << 20;

void require(bool holds, const char *complaint) {
    if (holds) return;
    std::fprintf(stderr, "%s\n", complaint);
    std::exit(1);
}

// Huge pages keep the luck of small ones, in caches and the TLB, out of the times.
void *allocate(size_t bytes) {
    bytes = (bytes / HUGE_PAGE + 1) * HUGE_PAGE;
    void *memory = std::aligned_alloc(HUGE_PAGE, bytes);
    require(memory, "out of memory");
    madvise(memory, bytes, MADV_HUGEPAGE);
    return std::memset(memory, 0, bytes);
}

struct Arrays {
    std::vector<size_t> sizes; // in bytes, rising
    void *input = allocate(sizes.back()), *ours = allocate(sizes.back()), *theirs = allocate(sizes.back());
};

// The pattern is too long for a branch predictor to learn.
template <class T> void fill(T *values, size_t count) {
    constexpr size_t period = (1 << 20) + 1;
    std::mt19937_64 random(1);
    std::normal_distribution<double> normal(0, 3);
    for (size_t k = 0; k < std::min(period, count); k++)
        values[k] = hwy::IsFloat<T>() ? T(normal(random)) : T(random());
    for (size_t k = period; k < count; k++)
        values[k] = values[k - period];
}

struct Positive {
    template <class D> HWY_INLINE hn::Mask<D> operator()(D d, hn::Vec<D> x) const {
        return hn::Gt(x, hn::Zero(d));
    }
};

// Integers are widened until they can't wrap, as gcompact's don't.
template <class Wide> struct Cubic {
    template <class D> static HWY_INLINE hn::Mask<D> test(D d, hn::Vec<D> x) {
        return hn::Gt(hn::Sub(hn::Mul(hn::Mul(x, x), x), hn::Mul(hn::Set(d, 9), x)), hn::Set(d, 1));
    }

    template <class D> HWY_INLINE hn::Mask<D> operator()(D d, hn::Vec<D> x) const {
        using T = hn::TFromD<D>;
        if constexpr (sizeof(T) == sizeof(Wide)) {
            return test(d, x);
        } else {
            const hn::CappedTag<Wide, hn::MaxLanes(D())> wide;
            HWY_ALIGN T lanes[hn::MaxLanes(D())];
            hn::Store(x, d, lanes);
            uint64_t flags = 0;
            for (size_t k = 0; k < hn::Lanes(d); k += hn::Lanes(wide)) {
                auto some = hn::PromoteTo(hn::Rebind<int32_t, decltype(wide)>(),
                                          hn::Load(hn::Rebind<T, decltype(wide)>(), lanes + k));
                uint64_t bits = 0;
                if constexpr (sizeof(Wide) == sizeof(int32_t))
                    hn::StoreMaskBits(wide, test(wide, some), reinterpret_cast<uint8_t *>(&bits));
                else
                    hn::StoreMaskBits(wide, test(wide, hn::PromoteTo(wide, some)),
                                      reinterpret_cast<uint8_t *>(&bits));
                flags |= bits << k;
            }
            return hn::LoadMaskBits(d, reinterpret_cast<const uint8_t *>(&flags));
        }
    }
};

template <class T, class Test> HWY_NOINLINE size_t copy_if(const T *input, size_t count, T *output) {
    return hn::CopyIf(hn::ScalableTag<T>(), input, count, output, Test()) - output;
}

// Unlike CopyIf and gcompact, this writes past what it keeps. That is much faster where masked stores are
// slow.
template <class T, class Test> HWY_NOINLINE size_t compress_store(const T *input, size_t count, T *output) {
    const hn::ScalableTag<T> d;
    size_t kept = 0;
    for (size_t k = 0; k < count; k += hn::Lanes(d)) {
        const auto x = hn::LoadU(d, input + k);
        kept += hn::CompressStore(x, Test()(d, x), d, output + kept);
    }
    return kept;
}

gcompact_plan *make_plan(const char *type, const char *predicate) {
    gcompact_plan *plan;
    gcompact_error error;
    gcompact_options options = {};
    options.struct_size = sizeof options;
    options.kernel = kernel;
    require(!gcompact_plan_new(&plan, &error) && !gcompact_add_array(plan, nullptr, type, &error) &&
                !gcompact_add_output(plan, GCOMPACT_OUTPUT_KEPT, 0, &error) &&
                !gcompact_compile(plan, predicate, &options, &error),
            error.message);
    return plan;
}

size_t run_plan(const gcompact_plan *plan, const void *input, size_t count, void *output) {
    gcompact_batch batch = {};
    batch.struct_size = sizeof batch;
    batch.count = count;
    batch.arrays = &input;
    batch.outputs = &output;
    batch.capacities = &count;
    batch.threads = 1;
    size_t kept;
    gcompact_error error;
    require(!gcompact_run(plan, &batch, &kept, &error), error.message);
    return kept;
}

// Median seconds for a call. The contenders take turns.
std::vector<double> race(const std::vector<std::function<size_t()>> &contenders, size_t bytes) {
    const size_t rounds = bytes == IN_CACHE ? 101 : 3, calls = bytes == IN_CACHE ? 20 : 1;
    std::vector<std::vector<double>> times(contenders.size());
    for (size_t round = 0; round < rounds; round++)
        for (size_t k = 0; k < contenders.size(); k++) {
            const auto start = std::chrono::steady_clock::now();
            for (size_t call = 0; call < calls; call++)
                contenders[k]();
            times[k].push_back(
                std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
        }
    std::vector<double> medians;
    for (auto &samples : times) {
        std::sort(samples.begin(), samples.end());
        medians.push_back(samples[rounds / 2] / double(calls));
    }
    return medians;
}

template <class T, class Test> void compare(const Arrays &arrays, const char *type, const char *predicate) {
    gcompact_plan *plan = make_plan(type, predicate);
    const T *input = static_cast<const T *>(arrays.input);
    T *theirs = static_cast<T *>(arrays.theirs);
    for (const size_t bytes : arrays.sizes) {
        const size_t count = bytes / sizeof(T);
        const std::vector<std::function<size_t()>> contenders = {
            [&] { return run_plan(plan, input, count, arrays.ours); },
            [&] { return copy_if<T, Test>(input, count, theirs); },
            [&] { return compress_store<T, Test>(input, count, theirs); }};
        const size_t kept = contenders[0]();
        for (size_t k = 1; k < contenders.size(); k++)
            require(contenders[k]() == kept && !std::memcmp(arrays.ours, theirs, kept * sizeof(T)),
                    "the outputs differ");
        const std::vector<double> seconds = race(contenders, bytes);
        std::printf(R"({"group": "highway", "label": "%s `%s`, %s", "host": "%s", "kept": %.3f, )"
                    R"("seconds": {"gcompact": %.4g, "CopyIf": %.4g, "CompressStore": %.4g}})"
                    "\n",
                    type, predicate, bytes == IN_CACHE ? "in cache" : "from memory",
                    hwy::TargetName(HWY_TARGET), double(kept) / double(count), seconds[0], seconds[1],
                    seconds[2]);
    }
    gcompact_plan_free(plan);
}

template <class T, class Wide> void compare_on(const Arrays &arrays, const char *type) {
    fill(static_cast<T *>(arrays.input), arrays.sizes.back() / sizeof(T));
    compare<T, Positive>(arrays, type, "x > 0");
    compare<T, Cubic<Wide>>(arrays, type, "x*x*x - 9*x > 1");
}
} // namespace

int main(int argc, char **argv) {
    const bool only_in_cache = argc > 1 && !std::strcmp(argv[1], "cache");
    const Arrays arrays = {only_in_cache ? std::vector{IN_CACHE} : std::vector{IN_CACHE, FROM_MEMORY}};
    compare_on<int8_t, int32_t>(arrays, "i8");
    compare_on<int16_t, double>(arrays, "i16");
    compare_on<float, float>(arrays, "f32");
    compare_on<double, double>(arrays, "f64");
}
