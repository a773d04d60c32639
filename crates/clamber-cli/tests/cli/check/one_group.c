// Launches one group of argv[1] work-items that race, from a kernel with the attributes in argv[2].
// Prints the launch's status.
#include "device.h"

static const char *kernel_text =
    "kernel void mirror(global int *v) {\n"
    "    local int t[1024];\n"
    "    t[get_local_id(0)] = 2 * get_local_id(0);\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    v[0] = t[get_local_size(0) - 1 - get_local_id(0)] + get_local_id(0);\n"
    "}\n";

int main(int count, char **words) {
    const char *sources[] = {words[2], kernel_text};
    size_t items = atoi(words[1]);
    cl_device_id device;
    cl_context context = context_on(1, &device);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_mem v = clCreateBuffer(context, CL_MEM_READ_WRITE, items * sizeof(cl_int), NULL, NULL);
    cl_program program = clCreateProgramWithSource(context, 2, sources, NULL, NULL);
    cl_int failed = clBuildProgram(program, 1, &device, "", NULL, NULL);
    cl_kernel kernel = clCreateKernel(program, "mirror", NULL);
    failed |= clSetKernelArg(kernel, 0, sizeof v, &v);
    printf("%d\n", clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &items, 0, NULL, NULL));
    return (failed | clFinish(queue)) != CL_SUCCESS;
}
