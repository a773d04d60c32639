/* A layer that gives PoCL 32 KiB of local memory, and the limits that these variables name. It
 * refuses a launch that exceeds them.
 *
 * ALTERED_DEVICE_GROUP  The device's largest group.
 * ALTERED_KERNEL_GROUP  The largest group of a kernel with an odd number of parameters, which stand
 *                       for its registers. Other kernels have twice that.
 * ALTERED_VECTOR_WIDTH  The native width of a vector of floats.
 * ALTERED_C_VERSION, ALTERED_AVAILABLE, ALTERED_COMPILER  The answers to those queries. */
#include "layer.h"

static const cl_ulong LOCAL_MEMORY = 32 << 10;

static size_t setting(const char *name, size_t otherwise) {
    return getenv(name) ? strtoul(getenv(name), NULL, 10) : otherwise;
}

static size_t device_limit(void) { return setting("ALTERED_DEVICE_GROUP", 1024); }

static size_t kernel_limit(cl_kernel kernel) {
    cl_uint parameters;
    beneath.clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof parameters, &parameters, NULL);
    const size_t limit = setting("ALTERED_KERNEL_GROUP", 1024) * (parameters % 2 ? 1 : 2);
    return limit < device_limit() ? limit : device_limit();
}

static cl_int device_info(cl_device_id device, cl_device_info name, size_t room, void *out, size_t *size) {
    const size_t limit = device_limit(), shape[] = {limit, limit, limit};
    const char *version = getenv("ALTERED_C_VERSION");
    const char *number = name == CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT ? getenv("ALTERED_VECTOR_WIDTH")
                         : name == CL_DEVICE_AVAILABLE               ? getenv("ALTERED_AVAILABLE")
                         : name == CL_DEVICE_COMPILER_AVAILABLE      ? getenv("ALTERED_COMPILER")
                                                                     : NULL;
    if (number) return give(&(cl_uint){atoi(number)}, sizeof(cl_uint), out, size);
    if (name == CL_DEVICE_OPENCL_C_VERSION && version) return give(version, strlen(version) + 1, out, size);
    if (name == CL_DEVICE_MAX_WORK_GROUP_SIZE) return give(&limit, sizeof limit, out, size);
    if (name == CL_DEVICE_MAX_WORK_ITEM_SIZES) return give(shape, sizeof shape, out, size);
    if (name == CL_DEVICE_LOCAL_MEM_SIZE) return give(&LOCAL_MEMORY, sizeof LOCAL_MEMORY, out, size);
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
    size_t items = 1;
    for (cl_uint axis = 0; local && axis < dimensions; axis++) items *= local[axis];
    if (items > kernel_limit(kernel)) return CL_INVALID_WORK_GROUP_SIZE;
    cl_ulong bytes;
    beneath.clGetKernelWorkGroupInfo(kernel, NULL, CL_KERNEL_LOCAL_MEM_SIZE, sizeof bytes, &bytes, NULL);
    if (bytes > LOCAL_MEMORY) return CL_OUT_OF_RESOURCES;
    return beneath.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, count, waits,
                                          event);
}

static void install(void) {
    table.clGetDeviceInfo = device_info;
    table.clGetKernelWorkGroupInfo = group_info;
    table.clEnqueueNDRangeKernel = launch;
    fputs("PoCL is altered\n", stderr);
}
