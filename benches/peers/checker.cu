// The checker's workloads as CUDA, from the same source, for `clamber-bench checker --compute-sanitizer`.
// That builds this file beside kernels.cl, makes the inputs and verifies the results.
//
//     twins                 prints the GPU's name
//     twins KERNEL RUNS BLOCKS_X BLOCKS_Y THREADS_X THREADS_Y [input|output|value FILE | local BYTES]...
//
// The second form prints each run's seconds, and leaves each output in its file.

#include <chrono>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <string>
#include <utility>
#include <vector>

namespace twins {

using uchar = unsigned char;
using uint = unsigned int;

__device__ uint along(uint3 sides, int axis) { return axis == 0 ? sides.x : sides.y; }
__device__ uint get_local_id(int axis) { return along(threadIdx, axis); }
__device__ uint get_local_size(int axis) { return along(blockDim, axis); }
__device__ uint get_group_id(int axis) { return along(blockIdx, axis); }
__device__ uint get_global_id(int axis) { return get_group_id(axis) * get_local_size(axis) + get_local_id(axis); }
__device__ uint get_global_size(int axis) { return along(gridDim, axis) * get_local_size(axis); }
__device__ uint atomic_inc(uint* count) { return atomicAdd(count, 1); }
__device__ uint rotate(uint bits, uint by) { return __funnelshift_l(bits, bits, by); }

// A `local` parameter becomes a `__shared__` one, where that means nothing.
#pragma nv_diag_suppress 1835
#define kernel __device__ __forceinline__
#define global
#define local __shared__
#define barrier(flags) __syncthreads()
#include "kernels.cl"
#undef kernel
#undef global
#undef local

}  // namespace twins

template <bool IS_LOCAL, class T>
__device__ T argument(T given) {
    extern __shared__ float4 dynamic[];
    if constexpr (IS_LOCAL) {
        return reinterpret_cast<T>(dynamic);
    } else {
        return given;
    }
}

// Calls BODY with the dynamic shared memory as its argument number LOCAL.
template <auto BODY, int LOCAL, class... Parameters, int... INDEX>
__device__ void call(std::integer_sequence<int, INDEX...>, Parameters... given) {
    BODY(argument<INDEX == LOCAL>(given)...);
}

template <auto BODY, int LOCAL, class... Parameters>
__global__ void entry(Parameters... given) {
    call<BODY, LOCAL>(std::make_integer_sequence<int, sizeof...(Parameters)>(), given...);
}

template <auto BODY, int LOCAL, class... Parameters>
const void* entry_of(void (*)(Parameters...)) {
    return reinterpret_cast<const void*>(entry<BODY, LOCAL, Parameters...>);
}

#define WITH_LOCAL(name, index) {#name, entry_of<twins::name, index>(decltype(&twins::name)())}
#define TWIN(name) WITH_LOCAL(name, -1)

const std::map<std::string, const void*> ENTRIES = {
    TWIN(saxpy),         WITH_LOCAL(reduction, 2), TWIN(matmul), TWIN(histogram),      TWIN(stencil),
    TWIN(transpose),     TWIN(grey),               TWIN(spmv),   WITH_LOCAL(nbody, 2), TWIN(bitonic),
    WITH_LOCAL(scan, 2), TWIN(gemm),               TWIN(hash),   TWIN(grid_stride),
};

void require(cudaError_t status) {
    if (status == cudaSuccess) return;
    std::fprintf(stderr, "CUDA failed: %s\n", cudaGetErrorString(status));
    std::exit(1);
}

struct Argument {
    std::string kind, operand;
    std::vector<char> bytes;
    void* memory = nullptr;
};

int main(int count, char** words) {
    if (count < 7) {
        cudaDeviceProp device;
        require(cudaGetDeviceProperties(&device, 0));
        std::puts(device.name);
        return 0;
    }
    auto number = [&](int index) { return std::stoi(words[index]); };
    const void* kernel = ENTRIES.at(words[1]);
    dim3 blocks(number(3), number(4)), threads(number(5), number(6));

    std::vector<Argument> arguments;
    for (int at = 7; at + 1 < count; at += 2) arguments.push_back({words[at], words[at + 1]});
    std::vector<void*> addresses;
    size_t shared_bytes = 0;
    for (auto& [kind, operand, bytes, memory] : arguments) {
        if (kind == "local") {
            shared_bytes = std::stoul(operand);
        } else {
            bytes.resize(std::filesystem::file_size(operand));
            std::ifstream(operand, std::ios::binary).read(bytes.data(), bytes.size());
        }
        if (kind == "input" || kind == "output") {
            require(cudaMalloc(&memory, bytes.size()));
            require(cudaMemcpy(memory, bytes.data(), bytes.size(), cudaMemcpyHostToDevice));
        }
        addresses.push_back(kind == "value" ? static_cast<void*>(bytes.data()) : &memory);
    }
    require(cudaDeviceSynchronize());

    for (int run = 0; run < number(2); run++) {
        auto start = std::chrono::steady_clock::now();
        require(cudaLaunchKernel(kernel, blocks, threads, addresses.data(), shared_bytes, nullptr));
        require(cudaDeviceSynchronize());
        std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
        std::printf("seconds %.9f\n", taken.count());
    }

    for (auto& [kind, operand, bytes, memory] : arguments) {
        if (kind != "output") continue;
        require(cudaMemcpy(bytes.data(), memory, bytes.size(), cudaMemcpyDeviceToHost));
        std::ofstream(operand, std::ios::binary).write(bytes.data(), bytes.size());
    }
}
