// expect: clean --strict
// Shared memory is freed after a wait, by a command, and from callbacks.
#include <semaphore.h>

#include "queue.h"

static sem_t freed;

static int *filled(cl_event *event) {
    int *v = clSVMAlloc(ctx, CL_MEM_READ_WRITE, 256, 0), one = 1;
    OK(clEnqueueSVMMemFill(q, v, &one, 4, 256, 0, NULL, event));
    return v;
}

static void CL_CALLBACK on_end(cl_event event, cl_int status, void *v) {
    clSVMFree(ctx, v);
    sem_post(&freed);
}

static void CL_CALLBACK on_turn(cl_command_queue queue, cl_uint count, void **all, void *data) {
    clSVMFree(ctx, all[0]);
    sem_post(&freed);
}

int main(void) {
    sem_init(&freed, 0, 0);
    begin();
    cl_kernel bump = build(BUMP, "bump");
    cl_command_queue other = clCreateCommandQueue(ctx, dev, 0, NULL);
    cl_event event;

    // More than the quarantine holds, so that the addresses become the host's again.
    for (int turn = 0; turn < 100; turn++) {
        int *v = filled(NULL), *host = malloc(256);
        OK(clSetKernelArgSVMPointer(bump, 0, v + 32));
        OK(launch(bump, 32, NULL));
        OK(clEnqueueSVMMemcpy(q, CL_TRUE, host, v, 256, 0, NULL, NULL));
        assert(host[31] == 1 && host[32] == 2);
        clSVMFree(ctx, v);
        free(host);
    }
    clSVMFree(ctx, NULL);

    int *v = filled(&event), last;
    OK(clEnqueueSVMMemcpy(other, CL_FALSE, &last, v + 63, 4, 1, &event, NULL));
    OK(clEnqueueSVMFree(other, 1, (void **)&v, NULL, NULL, 0, NULL, NULL));
    OK(clReleaseEvent(event));
    OK(clFlush(q));
    OK(clFinish(other));
    assert(last == 1);

    v = filled(&event);
    OK(clSetEventCallback(event, CL_COMPLETE, on_end, v));
    OK(clReleaseEvent(event));
    OK(clFlush(q));
    sem_wait(&freed);

    v = filled(NULL);
    OK(clEnqueueSVMFree(q, 1, (void **)&v, on_turn, NULL, 0, NULL, NULL));
    OK(clFlush(q));
    sem_wait(&freed);

    OK(clReleaseKernel(bump));
    OK(clReleaseCommandQueue(other));
    return end();
}
