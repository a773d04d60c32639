// Builds many different kernels from several threads, runs each and checks its results.
//
// It knows nothing of Clamber. A driver makes its threads queue for the compiler; `clamber run`
// does not, and remembers the builds for the next time:
//
//   c++ -O2 -pthread examples/04_threaded_builds.cpp -lOpenCL -o threaded_builds
//   ./threaded_builds 200
//   clamber run --stats -- ./threaded_builds 200
//
// Arguments: [KERNELS [THREADS [SEED]]]. Another seed gives kernels that no cache has seen.

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <algorithm>
#include <atomic>
#include <cctype>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <random>
#include <string>
#include <thread>
#include <vector>

namespace {

constexpr size_t kInputs = 256, kGroup = 64;

[[noreturn]] void fail(const std::string &why) {
    std::fprintf(stderr, "%s\n", why.c_str());
    std::_Exit(1);
}

void check(cl_int status, const char *call) {
    if (status != CL_SUCCESS) fail(call + (" failed with " + std::to_string(status)));
}

template <typename Query, typename... Keys>
std::string text(Query query, Keys... keys) {
    size_t size = 0;
    query(keys..., 0, nullptr, &size);
    std::vector<char> answer(size + 1);
    query(keys..., size, answer.data(), nullptr);
    return answer.data();
}

std::string lowercase(std::string word) {
    for (char &letter : word) letter = std::tolower(static_cast<unsigned char>(letter));
    return word;
}

// CLAMBER_DEVICE is an index, gpu, cpu or part of a name. Of those that match, a GPU comes first.
cl_device_id choose_device() {
    const char *variable = std::getenv("CLAMBER_DEVICE");
    const std::string wanted = lowercase(variable ? variable : "");
    const bool is_index = !wanted.empty() && wanted.size() < 3 &&
                          wanted.find_first_not_of("0123456789") == std::string::npos;
    cl_platform_id platforms[16];
    cl_uint platform_count = 0, index = 0;
    check(clGetPlatformIDs(16, platforms, &platform_count), "clGetPlatformIDs");
    cl_device_id chosen = nullptr;
    for (cl_uint p = 0; p < std::min(platform_count, 16u); p++) {
        cl_device_id devices[64];
        cl_uint count = 0;
        clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, 64, devices, &count);
        for (cl_uint d = 0; d < std::min(count, 64u); d++, index++) {
            cl_device_type type = 0;
            clGetDeviceInfo(devices[d], CL_DEVICE_TYPE, sizeof type, &type, nullptr);
            const std::string names = lowercase(text(clGetDeviceInfo, devices[d], CL_DEVICE_NAME) + "\n" +
                                                text(clGetPlatformInfo, platforms[p], CL_PLATFORM_NAME));
            const bool matches = is_index          ? wanted == std::to_string(index)
                                 : wanted == "gpu" ? (type & CL_DEVICE_TYPE_GPU) != 0
                                 : wanted == "cpu" ? (type & CL_DEVICE_TYPE_CPU) != 0
                                                   : names.find(wanted) != std::string::npos;
            if (matches && (type & CL_DEVICE_TYPE_GPU)) return devices[d];
            if (matches && !chosen) chosen = devices[d];
        }
    }
    if (!chosen) fail("no OpenCL device matches `" + wanted + "`");
    return chosen;
}

// A function of x, as OpenCL C and as host code.
struct Formula {
    std::string source;
    std::function<cl_uint(cl_uint)> value;
};

Formula random_formula(std::mt19937 &random, int depth) {
    if (depth == 0) {
        const cl_uint number = random();
        return {"(x ^ " + std::to_string(number) + "u)", [=](cl_uint x) { return x ^ number; }};
    }
    const Formula a = random_formula(random, depth - 1), b = random_formula(random, depth - 1);
    const char sign = "+-*"[random() % 3];
    return {"(" + a.source + " " + sign + " " + b.source + ")", [=](cl_uint x) {
                const cl_uint left = a.value(x), right = b.value(x);
                return sign == '+' ? left + right : sign == '-' ? left - right : left * right;
            }};
}

void build_and_run(cl_context context, cl_device_id device, cl_command_queue queue, cl_mem out,
                   const Formula &formula) {
    const std::string source = "kernel void evaluate(global uint *out) {\n"
                               "    uint x = get_global_id(0);\n"
                               "    out[x] = " + formula.source + ";\n}\n";
    const char *start = source.c_str();
    cl_int status;
    cl_program program = clCreateProgramWithSource(context, 1, &start, nullptr, &status);
    check(status, "clCreateProgramWithSource");
    if (clBuildProgram(program, 1, &device, "", nullptr, nullptr) != CL_SUCCESS)
        fail(text(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_LOG));
    cl_kernel kernel = clCreateKernel(program, "evaluate", &status);
    check(status, "clCreateKernel");

    cl_uint results[kInputs];
    check(clSetKernelArg(kernel, 0, sizeof out, &out), "clSetKernelArg");
    check(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &kInputs, &kGroup, 0, nullptr, nullptr),
          "clEnqueueNDRangeKernel");
    check(clEnqueueReadBuffer(queue, out, CL_TRUE, 0, sizeof results, results, 0, nullptr, nullptr),
          "clEnqueueReadBuffer");
    for (cl_uint x = 0; x < kInputs; x++)
        if (results[x] != formula.value(x)) fail("wrong result from\n" + source);
    clReleaseKernel(kernel);
    clReleaseProgram(program);
}

}  // namespace

int main(int argc, char **argv) {
    const int kernels = argc > 1 ? std::atoi(argv[1]) : 64;
    const int threads = argc > 2 ? std::atoi(argv[2]) : std::max(1u, std::thread::hardware_concurrency());
    const int seed = argc > 3 ? std::atoi(argv[3]) : 0;
    if (kernels < 1 || threads < 1) fail("usage: threaded_builds [KERNELS [THREADS [SEED]]]");

    cl_device_id device = choose_device();
    cl_int status;
    cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, &status);
    check(status, "clCreateContext");

    std::atomic<int> next{0};
    const auto work = [&] {
        cl_int status;
        cl_command_queue queue = clCreateCommandQueue(context, device, 0, &status);
        check(status, "clCreateCommandQueue");
        cl_mem out = clCreateBuffer(context, CL_MEM_WRITE_ONLY, kInputs * sizeof(cl_uint), nullptr, &status);
        check(status, "clCreateBuffer");
        for (int index; (index = next++) < kernels;) {
            std::seed_seq seeds{seed, index};
            std::mt19937 random(seeds);
            build_and_run(context, device, queue, out, random_formula(random, 4));
        }
        clReleaseMemObject(out);
        clReleaseCommandQueue(queue);
    };

    const auto started = std::chrono::steady_clock::now();
    std::vector<std::thread> pool;
    for (int thread = 0; thread < threads; thread++) pool.emplace_back(work);
    for (std::thread &thread : pool) thread.join();
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - started;

    std::printf("%d kernels built, run and checked in %.2f s from %d threads on %s\n", kernels,
                taken.count(), threads, text(clGetDeviceInfo, device, CL_DEVICE_NAME).c_str());
    clReleaseContext(context);
}
