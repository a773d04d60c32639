// CUB on the sum, scan and sort workloads, timed as clamber-bench times them:
//
//     nvcc -O3 -arch=native cub.cu -o cub && ./cub
//
// Two things favour CUB: its output and temporary storage are allocated beforehand, and its sum
// stays on the device. Every result is checked by the plain kernels below.

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/version.cuh>

using u32 = unsigned int;
using u64 = unsigned long long;
using Clock = std::chrono::steady_clock;

constexpr int LARGEST_POWER = 28;
constexpr int REPEATS = 15;
constexpr int BLOCKS = 1024;
constexpr int THREADS = 256;

#define FOR_EACH_INDEX(i, n) \
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < (n); i += gridDim.x * blockDim.x)

// The SplitMix64 generator, as a hash of `x`.
__device__ u64 mix(u64 x) {
    x = (x + 1) * 0x9e3779b97f4a7c15ULL;
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9ULL;
    x = (x ^ (x >> 27)) * 0x94d049bb133111ebULL;
    return x ^ (x >> 31);
}

// Each float is the top 24 bits of its integer over 2^24, so the floats' exact sum is known.
__global__ void generate(u32 *integers, float *floats, int n) {
    FOR_EACH_INDEX(i, n) {
        integers[i] = static_cast<u32>(mix(i));
        floats[i] = (integers[i] >> 8) / 16777216.0f;
    }
}

__global__ void add_shifted(const u32 *values, int shift, int n, u64 *total) {
    u64 sum = 0;
    FOR_EACH_INDEX(i, n) { sum += values[i] >> shift; }
    atomicAdd(total, sum);
}

__global__ void add_hashes(const u32 *values, int n, u64 *total) {
    u64 sum = 0;
    FOR_EACH_INDEX(i, n) { sum += mix(values[i]); }
    atomicAdd(total, sum);
}

__global__ void count_wrong_sums(const u32 *values, const u32 *sums, int n, u64 *total) {
    u64 wrong = 0;
    FOR_EACH_INDEX(i, n) { wrong += sums[i] != (i == 0 ? 0u : sums[i - 1]) + values[i]; }
    atomicAdd(total, wrong);
}

__global__ void count_descents(const u32 *keys, int n, u64 *total) {
    u64 descents = 0;
    FOR_EACH_INDEX(i, n - 1) { descents += keys[i] > keys[i + 1]; }
    atomicAdd(total, descents);
}

void check(cudaError_t status) {
    if (status != cudaSuccess) {
        std::fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(status));
        std::exit(1);
    }
}

template <typename T>
T *allocate(size_t n) {
    T *memory = nullptr;
    check(cudaMalloc(&memory, n * sizeof(T)));
    return memory;
}

template <typename T>
T download(const T *on_device) {
    T value;
    check(cudaMemcpy(&value, on_device, sizeof(T), cudaMemcpyDeviceToHost));
    return value;
}

// Runs one of the kernels above and returns what it added to its last parameter.
template <typename... Parameters, typename... Arguments>
u64 tally(void (*kernel)(Parameters...), Arguments... arguments) {
    static u64 *total = allocate<u64>(1);
    check(cudaMemset(total, 0, sizeof(u64)));
    kernel<<<BLOCKS, THREADS>>>(arguments..., total);
    check(cudaGetLastError());
    return download(total);
}

// `call` takes CUB's first two arguments. `output` is overwritten before each run, so that no run
// passes on the strength of the one before.
template <typename Call, typename IsRight>
void measure(const char *name, int power, const char *type, void *output, size_t output_bytes,
             Call call, IsRight is_right) {
    size_t storage_bytes = 0;
    check(call(nullptr, storage_bytes));
    char *storage = allocate<char>(storage_bytes);
    auto run = [&] {
        check(cudaMemset(output, 0xa5, output_bytes));
        check(cudaDeviceSynchronize());
        auto start = Clock::now();
        check(call(storage, storage_bytes));
        check(cudaDeviceSynchronize());
        std::chrono::duration<double, std::milli> elapsed = Clock::now() - start;
        if (!is_right()) {
            std::printf("%s: FAILED: wrong result\n", name);
            std::exit(1);
        }
        return elapsed.count();
    };

    // The first run loads the kernels. The next ones bring the clocks up.
    run();
    auto warm_at = Clock::now() + std::chrono::milliseconds(60);
    while (Clock::now() < warm_at) {
        run();
    }
    std::vector<double> times(REPEATS);
    std::generate(times.begin(), times.end(), run);
    std::sort(times.begin(), times.end());
    std::printf("%-15s %9.3f ms  min %9.3f  2^%d %s\n", name, times[REPEATS / 2], times[0], power,
                type);
    check(cudaFree(storage));
}

void time_sort(const char *name, int power, const u32 *keys, u32 *sorted) {
    const int n = 1 << power;
    const u64 hash = tally(add_hashes, keys, n);
    measure(
        name, power, "u32", sorted, n * sizeof(u32),
        [&](void *storage, size_t &bytes) {
            return cub::DeviceRadixSort::SortKeys(storage, bytes, keys, sorted, n);
        },
        [&] {
            return tally(count_descents, sorted, n) == 0 && tally(add_hashes, sorted, n) == hash;
        });
}

int main() {
    cudaDeviceProp device;
    check(cudaGetDeviceProperties(&device, 0));
    std::printf("CUB %d.%d.%d on %s\n", CUB_MAJOR_VERSION, CUB_MINOR_VERSION, CUB_SUBMINOR_VERSION,
                device.name);

    const int n = 1 << LARGEST_POWER;
    u32 *integers = allocate<u32>(n);
    u32 *output = allocate<u32>(n);
    float *floats = allocate<float>(n);
    float *float_sum = allocate<float>(1);
    generate<<<BLOCKS, THREADS>>>(integers, floats, n);
    check(cudaGetLastError());

    const double exact_sum = tally(add_shifted, integers, 8, n) / 16777216.0;
    measure(
        "sum", LARGEST_POWER, "f32", float_sum, sizeof(float),
        [&](void *storage, size_t &bytes) {
            return cub::DeviceReduce::Sum(storage, bytes, floats, float_sum, n);
        },
        [&] { return std::abs(download(float_sum) - exact_sum) <= 1e-5 * exact_sum; });

    const u32 wrapped_sum = static_cast<u32>(tally(add_shifted, integers, 0, n));
    measure(
        "sum-u32", LARGEST_POWER, "u32", output, sizeof(u32),
        [&](void *storage, size_t &bytes) {
            return cub::DeviceReduce::Sum(storage, bytes, integers, output, n);
        },
        [&] { return download(output) == wrapped_sum; });

    measure(
        "scan", LARGEST_POWER, "u32", output, n * sizeof(u32),
        [&](void *storage, size_t &bytes) {
            return cub::DeviceScan::InclusiveSum(storage, bytes, integers, output, n);
        },
        [&] { return tally(count_wrong_sums, integers, output, n) == 0; });

    time_sort("sort", LARGEST_POWER, integers, output);
    time_sort("sort-24", 24, integers, output);
    time_sort("sort-20", 20, integers, output);
}
