/* A layer that goes beneath Clamber's, and prints what happens to buffers of a MiB or more.
 *
 * With DEVICE_MIB, PoCL passes for a GPU that refuses to fill a buffer larger than that.
 * With AWAITS_FREES, other threads get time to free one buffer before a read of one int, and three
 * before the context is released. */
#include <unistd.h>

#include "layer.h"

static _Atomic int frees;

static void await_frees(int count) {
    for (int i = 0; getenv("AWAITS_FREES") && frees < count && i < 500; i++) usleep(10000);
}

static size_t mebibytes(cl_mem buffer) {
    size_t bytes;
    beneath.clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof bytes, &bytes, NULL);
    return bytes >> 20;
}

static void CL_CALLBACK freed(cl_mem buffer, void *size) {
    printf("freed %zu\n", (size_t)size);
    frees++;
}

static cl_mem create(cl_context context, cl_mem_flags flags, size_t bytes, void *host, cl_int *code) {
    cl_mem buffer = beneath.clCreateBuffer(context, flags, bytes, host, code);
    if (buffer && bytes >> 20) {
        printf("allocated %zu\n", bytes >> 20);
        beneath.clSetMemObjectDestructorCallback(buffer, freed, (void *)(bytes >> 20));
    }
    return buffer;
}

static cl_int fill(cl_command_queue queue, cl_mem buffer, const void *pattern, size_t width, size_t start,
                   size_t bytes, cl_uint count, const cl_event *waits, cl_event *event) {
    if (getenv("DEVICE_MIB") && mebibytes(buffer) > atoi(getenv("DEVICE_MIB")))
        return CL_MEM_OBJECT_ALLOCATION_FAILURE;
    if (bytes >> 20) printf("filled %zu\n", bytes >> 20);
    return beneath.clEnqueueFillBuffer(queue, buffer, pattern, width, start, bytes, count, waits, event);
}

static cl_int read_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t start, size_t bytes,
                          void *out, cl_uint count, const cl_event *waits, cl_event *event) {
    if (bytes == sizeof(cl_int)) await_frees(1);
    return beneath.clEnqueueReadBuffer(queue, buffer, blocks, start, bytes, out, count, waits, event);
}

static cl_int release_context(cl_context context) {
    if (frees) await_frees(3);
    return beneath.clReleaseContext(context);
}

static cl_int device_info(cl_device_id device, cl_device_info name, size_t room, void *out, size_t *size) {
    const cl_device_type type = CL_DEVICE_TYPE_GPU;
    if (name == CL_DEVICE_TYPE && getenv("DEVICE_MIB")) return give(&type, sizeof type, out, size);
    return beneath.clGetDeviceInfo(device, name, room, out, size);
}

static void install(void) {
    table.clCreateBuffer = create;
    table.clEnqueueFillBuffer = fill;
    table.clEnqueueReadBuffer = read_buffer;
    table.clReleaseContext = release_context;
    table.clGetDeviceInfo = device_info;
}
