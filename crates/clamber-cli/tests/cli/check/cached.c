// Keeps its program's binary in a file, and fails if the driver refuses it. Its kernel adds to
// 64 zeros, and reads one past the end of another buffer.
//
// Its first argument says where the source is, and how it is built when there is no binary:
//
//   embedded  In this executable, with options that the binary is not given
//   file      In the file that the second argument names
//   object    In that file. What is kept is a compiled object, which each run links.
//   linked    In that file, compiled and linked
//   pieces    In that file, to which the program adds a line. Nothing holds the whole until then.
#include "device.h"

static cl_context context;
static cl_device_id device;

static void must(cl_int status) {
    if (status != CL_SUCCESS) exit(printf("failed with %d\n", status));
}

static char *contents(const char *path, size_t *size) {
    FILE *file = fopen(path, "rb");
    if (!file) return NULL;
    char *bytes = calloc(1, 1 << 24);
    *size = fread(bytes, 1, 1 << 24, file);
    fclose(file);
    return bytes;
}

static cl_program linked(cl_program object) {
    cl_int status;
    cl_program program = clLinkProgram(context, 1, &device, NULL, 1, &object, NULL, NULL, &status);
    must(status);
    return program;
}

static cl_program from_source(const char *mode, const char *path) {
    size_t size;
    const char *options = "-I include", *texts[] = {"", contents(path, &size)};
    if (!strcmp(mode, "embedded")) {
        texts[1] = "kernel void add(global int *v, global const int *zeros) {\n"
                   "    volatile int unused = zeros[get_global_id(0)];\n"
                   "    v[get_global_id(0)] = AMOUNT;\n"
                   "}\n";
        options = "-DAMOUNT=3";
    }
    if (!strcmp(mode, "pieces")) texts[0] = "#define EXTRA 10\n";
    cl_program program = clCreateProgramWithSource(context, 2, texts, NULL, NULL);
    if (strcmp(mode, "object") && strcmp(mode, "linked")) {
        must(clBuildProgram(program, 1, &device, options, NULL, NULL));
        return program;
    }
    must(clCompileProgram(program, 1, &device, options, 0, NULL, NULL, NULL, NULL));
    return strcmp(mode, "linked") ? program : linked(program);
}

int main(int count, char **words) {
    const int is_object = !strcmp(words[1], "object");
    context = context_on(1, &device);
    size_t size;
    cl_int status;
    cl_program program;
    const unsigned char *binary = (unsigned char *)contents("program.bin", &size);
    if (binary) {
        program = clCreateProgramWithBinary(context, 1, &device, &size, &binary, NULL, &status);
        must(status);
        if (!is_object) must(clBuildProgram(program, 1, &device, "-I include", NULL, NULL));
    } else {
        program = from_source(words[1], words[2]);
        must(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
        binary = malloc(size);
        must(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
        FILE *file = fopen("program.bin", "wb");
        fwrite(binary, 1, size, file);
        fclose(file);
    }
    cl_kernel kernel = clCreateKernel(is_object ? linked(program) : program, "add", &status);
    must(status);
    cl_int numbers[64] = {0};
    size_t items = 64;
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_mem v = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof numbers, numbers, NULL);
    cl_mem zeros = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof numbers - 4, numbers, NULL);
    must(clSetKernelArg(kernel, 0, sizeof v, &v));
    must(clSetKernelArg(kernel, 1, sizeof zeros, &zeros));
    must(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL));
    must(clEnqueueReadBuffer(queue, v, CL_TRUE, 0, sizeof numbers, numbers, 0, NULL, NULL));
    printf("%d\n", numbers[63]);
    return 0;
}
