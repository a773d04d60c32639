// expect: clean
// Sources change only once their writes are known to have ended, or by later commands.
#include <semaphore.h>

#include "queue.h"

static sem_t refilled;

static void CL_CALLBACK refill(cl_event event, cl_int status, void *host) {
    memset(host, 7, 256);
    sem_post(&refilled);
}

static cl_event send(cl_mem buffer, const int *host) {
    cl_event event;
    OK(clEnqueueWriteBuffer(q, buffer, CL_FALSE, 0, 256, host, 0, NULL, &event));
    OK(clFlush(q));
    return event;
}

int main(void) {
    sem_init(&refilled, 0, 0);
    begin();
    cl_kernel bump = build(BUMP, "bump");
    cl_mem buffer = zeros(256);
    static int host[64], other[64];

    // Each way to learn of the end.
    cl_event event = send(buffer, host);
    OK(clWaitForEvents(1, &event));
    host[0]++;
    event = send(buffer, host);
    for (cl_int status = CL_QUEUED; status != CL_COMPLETE;)
        OK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
    host[0]++;
    send(buffer, host);
    OK(clEnqueueReadBuffer(q, buffer, CL_TRUE, 0, 256, other, 0, NULL, NULL));
    host[0]++;
    OK(clSetEventCallback(send(buffer, host), CL_COMPLETE, refill, host));
    sem_wait(&refilled);

    // A result comes back into the source, and is sent on before it has arrived.
    memset(host, 0, sizeof host);
    OK(clSetKernelArg(bump, 0, sizeof buffer, &buffer));
    cl_event gate = new_gate();
    for (int turn = 0; turn < 3; turn++) {
        send(buffer, host);
        OK(launch(bump, 64, gate));
        OK(clEnqueueReadBuffer(q, buffer, CL_FALSE, 0, 256, host, 0, NULL, NULL));
    }
    open_gate(gate);
    OK(clFinish(q));
    // NVIDIA may copy such a source as the write is enqueued, and so leave less than 3.
    char vendor[256] = "";
    OK(clGetDeviceInfo(dev, CL_DEVICE_VENDOR, sizeof vendor, vendor, NULL));
    assert(host[63] >= (strstr(vendor, "NVIDIA") ? 1 : 3) && host[63] <= 3);

    // A kernel writes the source, before and after.
    int *shared = clSVMAlloc(ctx, CL_MEM_READ_WRITE, 256, 0);
    OK(clEnqueueSVMMemcpy(q, CL_TRUE, shared, host, 256, 0, NULL, NULL));
    cl_mem in_place = clCreateBuffer(ctx, CL_MEM_USE_HOST_PTR, 256, other, NULL);
    OK(clSetKernelArg(bump, 0, sizeof in_place, &in_place));
    for (int turn = 0; turn < 2; turn++) {
        OK(clEnqueueSVMMemcpy(q, CL_FALSE, shared, other, 256, 0, NULL, NULL));
        OK(launch(bump, 64, NULL));
    }
    OK(clFinish(q));

    // The gaps between the rows are not the write's.
    size_t zero[3] = {0}, box[3] = {16, 4, 1};
    OK(clEnqueueWriteBufferRect(q, buffer, CL_FALSE, zero, zero, box, 0, 0, 64, 0, host, 0, 0, 0));
    host[4]++;
    return end();
}
