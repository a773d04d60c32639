/* Launches kernels that no proof covers, and prints a result of each. Each has a race and an
 * overrun. Usage: serial|threads|linked COUNT */
#include "device.h"
#include <pthread.h>

#define MOST 16

static const char *SCATTER =
    "kernel void k%d(global int *out, global const int *places) {\n"
    "    out[places[get_global_id(0)]] = offset(%d) + get_global_id(0);\n"
    "}\n";
static const char *OFFSET = "int offset(int kernel_number) { return 10 * kernel_number; }\n";

static cl_device_id device;
static cl_context context;
static cl_program program;
static int results[MOST];

static void *launch(void *result) {
    char name[8];
    sprintf(name, "k%d", (int)((int *)result - results));
    int places[4] = {1, 0, 1, 2};
    size_t items = 4;
    cl_kernel kernel = clCreateKernel(program, name, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_mem out = clCreateBuffer(context, 0, 2 * sizeof(int), NULL, NULL);
    cl_mem in = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof places, places, NULL);
    clSetKernelArg(kernel, 0, sizeof out, &out);
    clSetKernelArg(kernel, 1, sizeof in, &in);
    clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &items, 0, NULL, NULL);
    clEnqueueReadBuffer(queue, out, CL_TRUE, 0, sizeof(int), result, 0, NULL, NULL);
    return NULL;
}

static cl_program compiled(const char *source) {
    cl_program object = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    clCompileProgram(object, 0, NULL, "", 0, NULL, NULL, NULL, NULL);
    return object;
}

int main(int argc, char **argv) {
    int count = atoi(argv[2]);
    char text[4096] = "int offset(int);\n";
    for (int i = 0; i < count; i++) sprintf(text + strlen(text), SCATTER, i, i);
    context = context_on(1, &device);
    if (!strcmp(argv[1], "linked")) {
        cl_program objects[] = {compiled(text), compiled(OFFSET)};
        program = clLinkProgram(context, 0, NULL, NULL, 2, objects, NULL, NULL, NULL);
    } else {
        program = clCreateProgramWithSource(context, 2, (const char *[]){text, OFFSET}, NULL, NULL);
        clBuildProgram(program, 0, NULL, "", NULL, NULL);
    }

    pthread_t threads[MOST];
    int has_threads = !strcmp(argv[1], "threads");
    for (int i = 0; i < count; i++) {
        if (has_threads) pthread_create(&threads[i], NULL, launch, &results[i]);
        else launch(&results[i]);
    }
    for (int i = 0; i < count; i++) {
        if (has_threads) pthread_join(threads[i], NULL);
        printf("%d\n", results[i]);
    }
}
