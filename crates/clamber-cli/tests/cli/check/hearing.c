// Launches a kernel cleanly, does what its argument names, and launches it again with a race.
#define _GNU_SOURCE
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "device.h"

static const char *source =
    "kernel void spread(global int *out, int step) { out[get_global_id(0) * step] = get_global_id(0); }\n";

static cl_command_queue queue;

static void launch(cl_kernel kernel) {
    size_t items = 64;
    if (clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL)) exit(1);
    if (clFinish(queue)) exit(1);
}

int main(int count, char **words) {
    const char *trouble = count > 1 ? words[1] : "";
    if (!strcmp(trouble, "clear-first")) unsetenv("OPENCL_LAYERS"), unsetenv("OCL_ICD_LAYERS");
    if (!strcmp(trouble, "daemon") && daemon(1, 1)) return 1;

    cl_device_id device;
    cl_context context = context_on(1, &device);
    queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_mem out = clCreateBuffer(context, CL_MEM_READ_WRITE, 64 * sizeof(cl_int), NULL, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    if (clBuildProgram(program, 1, &device, "", NULL, NULL)) return 1;
    cl_kernel kernel = clCreateKernel(program, "spread", NULL);
    clSetKernelArg(kernel, 0, sizeof out, &out);
    clSetKernelArg(kernel, 1, sizeof(cl_int), &(cl_int){1});
    launch(kernel);

    if (!strcmp(trouble, "clear")) clearenv();
    if (!strcmp(trouble, "tmpdir") && system("rm -r \"$TMPDIR\"/clamber-*")) return 1;
    // Only root can do this. For any other user the case is an ordinary run.
    if (!strcmp(trouble, "user") && setuid(65534) && errno != EPERM) return 1;
    if (!strcmp(trouble, "descriptors")) {
        if (setrlimit(RLIMIT_NOFILE, &(struct rlimit){256, 256})) return 1;
        while (dup(STDERR_FILENO) >= 0) {}
    }

    clSetKernelArg(kernel, 1, sizeof(cl_int), &(cl_int){0});
    launch(kernel);
}
