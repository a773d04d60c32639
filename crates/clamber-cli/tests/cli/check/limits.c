/* A layer that goes beneath Clamber's, and gives PoCL the work-group limits of the driver in VENDOR.
 *
 * rocm:   reports 256, and runs up to 1,024 if the kernel requires that size.
 * nvidia: reports 1,024 for the device and 256 for each kernel, and runs 1,024.
 * mali:   a kernel's limit depends on its registers, for which its parameters stand here. It is 64
 *         for a kernel with one and otherwise 32, unless the kernel requires a size. */
#include "layer.h"

static int is(const char *vendor) { return !strcmp(getenv("VENDOR"), vendor); }

static size_t kernel_limit(cl_kernel kernel) {
    size_t required[3];
    cl_uint parameters;
    beneath.clGetKernelWorkGroupInfo(kernel, NULL, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof required,
                                     required, NULL);
    beneath.clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof parameters, &parameters, NULL);
    if (is("nvidia")) return 256;
    if (required[0] && required[0] <= 1024) return required[0];
    return is("rocm") ? 256 : parameters == 1 ? 64 : 32;
}

static cl_int device_info(cl_device_id device, cl_device_info name, size_t room, void *out, size_t *size) {
    const size_t limit = is("nvidia") ? 1024 : 256;
    if (name == CL_DEVICE_MAX_WORK_GROUP_SIZE) return give(&limit, sizeof limit, out, size);
    return beneath.clGetDeviceInfo(device, name, room, out, size);
}

static cl_int group_info(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info name,
                         size_t room, void *out, size_t *size) {
    const size_t limit = kernel_limit(kernel);
    if (name == CL_KERNEL_WORK_GROUP_SIZE) return give(&limit, sizeof limit, out, size);
    return beneath.clGetKernelWorkGroupInfo(kernel, device, name, room, out, size);
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
                     const size_t *global, const size_t *local, cl_uint count, const cl_event *waits,
                     cl_event *event) {
    if (local && local[0] > (is("nvidia") ? 1024 : kernel_limit(kernel))) return CL_INVALID_WORK_GROUP_SIZE;
    return beneath.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, count, waits,
                                          event);
}

static void install(void) {
    table.clGetDeviceInfo = device_info;
    table.clGetKernelWorkGroupInfo = group_info;
    table.clEnqueueNDRangeKernel = launch;
}
