/* Prints every answer that a driver gives about programs and their kernels. Usage: DEVICES. */
#include "host.h"
#include <unistd.h>

#define SHOW(call) printf("%s = %d\n", #call, (int)(call))

static const char *const RICH =
    "typedef struct { int a; float b; } pair;\n"
    "kernel void k(global int *out) { *out = VALUE; }\n"
    "__attribute__((reqd_work_group_size(4, 1, 1)))\n"
    "kernel void other(const global float4 *restrict in, local uint *shared, constant pair *table,\n"
    "                  volatile global ulong *sum, short small) {\n"
    "    shared[0] = in->x + table->a;\n"
    "    *sum = shared[0] + small;\n"
    "}\n";

/* No two are alike, since a driver prints less for what its own cache has. */
static cl_program plain(int value) {
    char source[100];
    sprintf(source, "kernel void k(global int *out) { *out = %d; }", value);
    return from_source(source);
}

enum Form { NUMBER, TEXT };

/* Asks for the size, for the answer, and for the answer in too little room. */
#define ASK(form, query, name, ...)                                                \
    do {                                                                           \
        static char answer[1 << 16];                                               \
        size_t size = 0;                                                           \
        memset(answer, 0, sizeof answer);                                          \
        cl_int sized = query(__VA_ARGS__, name, 0, NULL, &size);                   \
        cl_int status = query(__VA_ARGS__, name, sizeof answer - 1, answer, NULL); \
        printf("  %s: %d %d", #name, sized, status);                               \
        if (!status) print_answer(form, answer, size);                             \
        if (!status && size > 1) printf(" %d", query(__VA_ARGS__, name, 1, answer, NULL)); \
        puts("");                                                                  \
    } while (0)

static void print_answer(enum Form form, const char *answer, size_t size) {
    if (form == TEXT) {
        printf(" < %s > and %d", answer, (int)(size - strlen(answer)));
        return;
    }
    printf(" ");
    while (size--) printf("%02x", (unsigned char)answer[size]);
}

static int index_of(cl_device_id device) {
    return device == devices[0] ? 0 : device == devices[1] ? 1 : -1;
}

/* A driver may let go of a kernel a moment after its command has finished. */
static cl_uint references(cl_program program, cl_uint expected) {
    cl_uint count = 0;
    for (int tries = 0; tries < 100; tries++) {
        clGetProgramInfo(program, CL_PROGRAM_REFERENCE_COUNT, sizeof count, &count, NULL);
        if (count <= expected) break;
        usleep(10000);
    }
    return count;
}

static int is_intel(void) {
    cl_platform_id platform;
    char name[256] = "";
    clGetDeviceInfo(devices[0], CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL);
    clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name, name, NULL);
    return strcmp(name, "Intel(R) OpenCL") == 0;
}

static void describe_kernel(cl_kernel kernel, cl_program program) {
    cl_program owner = NULL;
    cl_uint count = 0;
    clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof owner, &owner, NULL);
    SHOW(owner == program);
    SHOW(clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, 1, &owner, NULL));
    ASK(TEXT, clGetKernelInfo, CL_KERNEL_FUNCTION_NAME, kernel);
    ASK(TEXT, clGetKernelInfo, CL_KERNEL_ATTRIBUTES, kernel);
    ASK(NUMBER, clGetKernelInfo, CL_KERNEL_REFERENCE_COUNT, kernel);
    ASK(NUMBER, clGetKernelInfo, CL_KERNEL_NUM_ARGS, kernel);
    for (cl_uint d = 0; d < device_count; d++) {
        ASK(NUMBER, clGetKernelWorkGroupInfo, CL_KERNEL_WORK_GROUP_SIZE, kernel, devices[d]);
        ASK(NUMBER, clGetKernelWorkGroupInfo, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, kernel, devices[d]);
        ASK(NUMBER, clGetKernelWorkGroupInfo, CL_KERNEL_LOCAL_MEM_SIZE, kernel, devices[d]);
        ASK(NUMBER, clGetKernelWorkGroupInfo, CL_KERNEL_PRIVATE_MEM_SIZE, kernel, devices[d]);
    }
    clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
    for (cl_uint index = 0; index <= count; index++) {
        ASK(NUMBER, clGetKernelArgInfo, CL_KERNEL_ARG_ADDRESS_QUALIFIER, kernel, index);
        ASK(NUMBER, clGetKernelArgInfo, CL_KERNEL_ARG_ACCESS_QUALIFIER, kernel, index);
        ASK(TEXT, clGetKernelArgInfo, CL_KERNEL_ARG_TYPE_NAME, kernel, index);
        ASK(NUMBER, clGetKernelArgInfo, CL_KERNEL_ARG_TYPE_QUALIFIER, kernel, index);
        ASK(TEXT, clGetKernelArgInfo, CL_KERNEL_ARG_NAME, kernel, index);
        ASK(NUMBER, clGetKernelArgInfo, 0x7777, kernel, index);
        SHOW(clSetKernelArg(kernel, index, 3, "abc"));
    }
}

static void describe(const char *title, cl_program program) {
    printf("== %s\n", title);
    SHOW(references(program, 1));
    ASK(TEXT, clGetProgramInfo, CL_PROGRAM_SOURCE, program);
    ASK(NUMBER, clGetProgramInfo, CL_PROGRAM_NUM_DEVICES, program);
    ASK(NUMBER, clGetProgramInfo, CL_PROGRAM_NUM_KERNELS, program);
    /* NVIDIA's driver crashes when asked for the names of no kernels. */
    size_t kernel_count = 1;
    clGetProgramInfo(program, CL_PROGRAM_NUM_KERNELS, sizeof kernel_count, &kernel_count, NULL);
    if (kernel_count) ASK(TEXT, clGetProgramInfo, CL_PROGRAM_KERNEL_NAMES, program);
    ASK(NUMBER, clGetProgramInfo, 0x7777, program);
    cl_device_id listed[2] = {0};
    size_t size = 0;
    SHOW(clGetProgramInfo(program, CL_PROGRAM_DEVICES, sizeof listed, listed, &size));
    for (size_t d = 0; d < size / sizeof *listed; d++) SHOW(index_of(listed[d]));
    for (cl_uint d = 0; d < device_count; d++) {
        ASK(NUMBER, clGetProgramBuildInfo, CL_PROGRAM_BUILD_STATUS, program, devices[d]);
        ASK(TEXT, clGetProgramBuildInfo, CL_PROGRAM_BUILD_OPTIONS, program, devices[d]);
        ASK(TEXT, clGetProgramBuildInfo, CL_PROGRAM_BUILD_LOG, program, devices[d]);
        /* After a failed build, Intel still gives the type of the binary that it has discarded. */
        cl_build_status built = CL_BUILD_NONE;
        clGetProgramBuildInfo(program, devices[d], CL_PROGRAM_BUILD_STATUS, sizeof built, &built, NULL);
        if (built != CL_BUILD_ERROR || !is_intel()) {
            ASK(NUMBER, clGetProgramBuildInfo, CL_PROGRAM_BINARY_TYPE, program, devices[d]);
        }
        ASK(NUMBER, clGetProgramBuildInfo, 0x7777, program, devices[d]);
    }
    cl_kernel kernels[2];
    cl_uint count = 0;
    cl_int status;
    SHOW((clCreateKernel(program, "missing", &status), status));
    SHOW(clCreateKernelsInProgram(program, 0, NULL, &count));
    if (count == 2) SHOW(clCreateKernelsInProgram(program, 1, kernels, NULL));
    SHOW(status = clCreateKernelsInProgram(program, 2, kernels, NULL));
    for (cl_uint k = 0; !status && k < count; k++) {
        describe_kernel(kernels[k], program);
        clReleaseKernel(kernels[k]);
    }
}

static void run(cl_program program, cl_device_id device) {
    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    SHOW(kernel ? result_of(kernel, device) : -1);
    if (kernel) clReleaseKernel(kernel);
    references(program, 1);
}

/* The bytes differ from one build to the next, so each binary is shown by what it computes. */
static void describe_binaries(cl_program program) {
    size_t sizes[2] = {0}, size = 0;
    cl_device_id listed[2];
    clGetProgramInfo(program, CL_PROGRAM_DEVICES, sizeof listed, listed, NULL);
    SHOW(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof sizes, sizes, &size));
    unsigned char *binaries[2] = {malloc(sizes[0] + 1), malloc(sizes[1] + 1)};
    SHOW(clGetProgramInfo(program, CL_PROGRAM_BINARIES, size, binaries, &size));
    for (size_t d = 0; d < size / sizeof *binaries; d++) {
        SHOW(sizes[d] > 0);
        const unsigned char *binary = binaries[d];
        cl_program copy = clCreateProgramWithBinary(context, 1, &listed[d], &sizes[d], &binary, NULL, NULL);
        if (!copy) continue;
        SHOW(clBuildProgram(copy, 0, NULL, NULL, NULL, NULL));
        run(copy, listed[d]);
    }
}

/* PoCL 3.1 lists binaries as the build listed devices, against the specification. */
static void count_binaries(cl_program program) {
    size_t sizes[2] = {0};
    SHOW(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof sizes, sizes, NULL));
    SHOW((sizes[0] > 0) + (sizes[1] > 0));
}

static cl_int build(cl_program program, const char *options) {
    return clBuildProgram(program, 0, NULL, options, NULL, NULL);
}

static void rebuilding(void) {
    cl_program program = from_source(RICH);
    describe("not built", program);
    SHOW(build(program, "-DVALUE=1 -cl-kernel-arg-info"));
    describe("with argument info", program);
    for (cl_uint d = 0; d < device_count; d++) run(program, devices[d]);

    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    SHOW(build(program, "-DVALUE=2"));
    SHOW(clCompileProgram(program, 0, NULL, "-DVALUE=2", 0, NULL, NULL, NULL, NULL));
    SHOW(result_of(kernel, devices[0]));
    clReleaseKernel(kernel);
    describe("rebuilt while it had a kernel", program);

    SHOW(build(program, "-D VALUE=3   -cl-mad-enable"));
    describe("rebuilt with other options", program);
    run(program, devices[0]);
    SHOW(build(program, "-DVALUE=undeclared"));
    describe("rebuilt with an error", program);
    SHOW(build(program, "-DVALUE=4"));
    run(program, devices[0]);
    SHOW(clReleaseProgram(program));
}

static void lifetimes(void) {
    const char *parts[] = {"kernel void k(global int *out) ...", "{ *out = 10; }"};
    size_t lengths[] = {31, 0};
    cl_program program = clCreateProgramWithSource(context, 2, parts, lengths, NULL);
    clRetainProgram(program);
    SHOW(build(program, NULL));
    SHOW(references(program, 2));
    clReleaseProgram(program);
    describe("from two strings, with no options", program);
    describe_binaries(program);

    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    clRetainKernel(kernel);
    cl_kernel clone = clCloneKernel(kernel, NULL);
    SHOW(references(program, 3));
    /* Intel forgets a released program while its kernels live. Under `clamber run` it stays usable. */
    if (is_intel()) return;
    clReleaseProgram(program);
    clReleaseKernel(kernel);
    describe_kernel(kernel, program);
    if (clone) clReleaseKernel(kernel), kernel = clone;
    describe_kernel(kernel, program);
    describe("kept alive by a kernel", program);
    SHOW(result_of(kernel, devices[0]));
    clRetainProgram(program);
    clReleaseKernel(kernel);
    describe("retained through its kernel", program);
    SHOW(clReleaseProgram(program));
}

static void faults(void) {
    cl_program program = from_source("#warning take care\nkernel void k(global int *out) { *out = 20; }");
    SHOW(build(program, ""));
    describe("with a warning, and empty options", program);
    program = from_source("kernel void k(global int *out) {\n  *out = 21\n}");
    SHOW(build(program, NULL));
    describe("with an error", program);
    program = plain(22);
    SHOW(build(program, "-no-such-option"));
    describe("with a bad option", program);
    program = from_source("int helper(void) { return 23; }");
    SHOW(build(program, NULL));
    describe("with no kernel", program);

    program = plain(24);
    SHOW(build(program, NULL));
    SHOW(clBuildProgram(program, 1, NULL, NULL, NULL, NULL));
    SHOW(clBuildProgram(program, 0, devices, NULL, NULL, NULL));
    SHOW(clBuildProgram(program, 0, NULL, NULL, NULL, &program));
    SHOW(build(NULL, NULL));
    describe("after bad arguments", program);
}

static sem_t called;

static void on_built(cl_program program, void *expected) {
    SHOW(program == expected);
    describe("in a callback", program);
    sem_post(&called);
}

static void on_built_quietly(cl_program program, void *unused) { sem_post(&called); }

static void callbacks(void) {
    sem_init(&called, 0, 0);
    cl_program program = plain(30);
    cl_int status = clBuildProgram(program, 0, NULL, NULL, on_built, program);
    sem_wait(&called);
    SHOW(status);

    /* A driver may or may not return the failure of a build that has a callback. */
    program = from_source("kernel void k(global int *out) { *out = thirty_one; }");
    clBuildProgram(program, 0, NULL, NULL, on_built, program);
    sem_wait(&called);

    program = plain(32);
    SHOW(clBuildProgram(program, 0, NULL, NULL, on_built_quietly, NULL));
    describe("without waiting for the callback", program);
    sem_wait(&called);
}

static void linking(void) {
    cl_program header = from_source("#define VALUE 40\n");
    cl_program object = from_source("#include \"value.h\"\nkernel void k(global int *out) { *out = VALUE; }");
    const char *name = "value.h";
    cl_int status;
    SHOW(clCompileProgram(object, 0, NULL, NULL, 1, &header, &name, NULL, NULL));
    cl_program linked = clLinkProgram(context, 0, NULL, NULL, 1, &object, NULL, NULL, &status);
    SHOW(status);
    run(linked, devices[0]);

    object = plain(41);
    SHOW(build(object, NULL));
    /* NVIDIA's driver aborts when given an executable to link. */
    if (!strstr(getenv("TEST_DEVICE"), "NVIDIA"))
        SHOW((clLinkProgram(context, 0, NULL, NULL, 1, &object, NULL, NULL, &status), status));
    SHOW(clCompileProgram(object, 0, NULL, "-DAGAIN", 0, NULL, NULL, NULL, NULL));
    describe("built, and then compiled", object);
    linked = clLinkProgram(context, 0, NULL, NULL, 1, &object, NULL, NULL, &status);
    SHOW(status);
    if (!status) run(linked, devices[0]);
}

static void subsets(void) {
    cl_program program = from_source("kernel void k(global int *out) { *out = VALUE; }");
    SHOW(clBuildProgram(program, 1, &devices[1], "-DVALUE=50", NULL, NULL));
    describe("for the second device", program);
    run(program, devices[1]);
    count_binaries(program);
    SHOW(clBuildProgram(program, 1, &devices[0], "-DVALUE=51", NULL, NULL));
    describe("and then for the first", program);
    run(program, devices[0]);
    cl_device_id reversed[] = {devices[1], devices[0]};
    SHOW(clBuildProgram(program, 2, reversed, "-DVALUE=52", NULL, NULL));
    describe("and then for both, backwards", program);
    count_binaries(program);
    run(program, devices[0]);
}

int main(int argc, char **argv) {
    open_context(atoi(argv[1]));
    rebuilding();
    lifetimes();
    faults();
    callbacks();
    linking();
    if (device_count == 2) subsets();
    puts("finished");
}
