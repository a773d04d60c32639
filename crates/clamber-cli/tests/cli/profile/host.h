/* What the C programs share. Each takes the name of one of its scenes. */
#include "device.h"
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define REQUIRE(condition) \
    do { if (!(condition)) { fprintf(stderr, "line %d: %s\n", __LINE__, #condition); exit(9); } } while (0)
#define OK(call) REQUIRE((call) == CL_SUCCESS)
#define SCENE(name) if (!strcmp(argv[1], #name)) return name(), 0

enum { N = 16384, BYTES = N * sizeof(int) };

static const char *SOURCE =
    "kernel void next(global int* in, global int* out) {\n"
    "    out[get_global_id(0)] = in[get_global_id(0)] + 1;\n"
    "}\n"
    "__attribute__((reqd_work_group_size(1, 1, 1)))\n"
    "kernel void alone(global int* in, global int* out) { out[get_global_id(0)] = in[0]; }\n";

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_kernel next;
static cl_mem a, b, c;
static int data[N], result[N];

static void open_device(void) { context = context_on(1, &device); }

static cl_program from_source(const char *source) {
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    REQUIRE(program);
    return program;
}

static cl_program build(const char *source, const char *options) {
    cl_program program = from_source(source);
    OK(clBuildProgram(program, 0, NULL, options, NULL, NULL));
    return program;
}

/* A buffer that starts as a copy of `contents`, if there are any. */
static cl_mem buffer(int *contents) {
    cl_mem_flags flags = CL_MEM_READ_WRITE | (contents ? CL_MEM_COPY_HOST_PTR : 0);
    cl_mem made = clCreateBuffer(context, flags, BYTES, contents, NULL);
    REQUIRE(made);
    return made;
}

static void start(void) {
    open_device();
    REQUIRE(queue = clCreateCommandQueue(context, device, 0, NULL));
    REQUIRE(next = clCreateKernel(build(SOURCE, ""), "next", NULL));
    a = buffer(NULL), b = buffer(NULL), c = buffer(NULL);
    for (int i = 0; i < N; i++) data[i] = 3 * i;
}

/* A group of 0 is left to the driver. */
static void launch(cl_kernel kernel, cl_mem in, cl_mem out, size_t range, size_t group) {
    OK(clSetKernelArg(kernel, 0, sizeof in, &in));
    OK(clSetKernelArg(kernel, 1, sizeof out, &out));
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &range, group ? &group : NULL, 0, NULL, NULL));
}

static void step(cl_mem in, cl_mem out) { launch(next, in, out, N, 64); }

static void put(cl_mem to, const int *from, cl_bool blocks) {
    OK(clEnqueueWriteBuffer(queue, to, blocks, 0, BYTES, from, 0, NULL, NULL));
}

static void get(cl_mem from, int *to, cl_bool blocks) {
    OK(clEnqueueReadBuffer(queue, from, blocks, 0, BYTES, to, 0, NULL, NULL));
}

static int *map(cl_mem memory, cl_map_flags flags) {
    int *mapped = clEnqueueMapBuffer(queue, memory, CL_TRUE, flags, 0, BYTES, 0, NULL, NULL, NULL);
    REQUIRE(mapped);
    return mapped;
}

static void unmap(cl_mem memory, int *mapped) {
    OK(clEnqueueUnmapMemObject(queue, memory, mapped, 0, NULL, NULL));
}
