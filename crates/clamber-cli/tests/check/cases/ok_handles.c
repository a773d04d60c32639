// expect: clean --strict
// Handles that look wrong and are not, in a program that releases all that it makes.
#include <semaphore.h>

#include "queue.h"

static sem_t called;
static cl_mem released_at_exit;

static void release_at_exit(void) { OK(clReleaseMemObject(released_at_exit)); }

static void CL_CALLBACK on_end(cl_event event, cl_int status, void *data) {
    OK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
    sem_post(&called);
}

static void CL_CALLBACK on_deletion(cl_mem buffer, void *data) { sem_post(&called); }

int main(void) {
    atexit(release_at_exit);
    sem_init(&called, 0, 0);
    begin();
    released_at_exit = zeros(4);
    const char *source = "kernel void set(global long *v, long n) { v[get_global_id(0)] = n; }";
    cl_kernel set = build(source, "set");

    // A sub-buffer keeps its parent, which a query gives back.
    cl_mem whole = zeros(256), parent;
    cl_buffer_region region = {0, 64};
    cl_mem part = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, NULL);
    OK(clReleaseMemObject(whole));
    OK(clGetMemObjectInfo(part, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof parent, &parent, NULL));
    OK(clSetKernelArg(set, 0, sizeof parent, &parent));

    // Numbers that equal a released handle, or a pointer.
    cl_mem gone = zeros(4);
    OK(clSetKernelArg(set, 1, sizeof gone, &gone));
    OK(clReleaseMemObject(gone));
    OK(launch(set, 32, NULL));
    OK(clSetKernelArg(set, 1, sizeof gone, &gone));
    OK(clSetKernelArg(set, 1, sizeof source, &source));
    OK(launch(set, 32, NULL));
    OK(clReleaseMemObject(part));
    OK(clReleaseKernel(set));

    // Addresses come again, for objects of any sort.
    for (int turn = 0; turn < 200; turn++) {
        cl_mem buffer = zeros(turn % 8 ? 4 : 2 << 20);
        cl_event event;
        OK(clEnqueueFillBuffer(q, buffer, &turn, 4, 0, 4, 0, NULL, &event));
        OK(clReleaseMemObject(buffer));
        OK(clWaitForEvents(1, &event));
        OK(clReleaseEvent(event));
    }

    // A program can be built again once its kernels are released.
    cl_program program = clCreateProgramWithSource(ctx, 1, &source, NULL, NULL);
    for (int turn = 0; turn < 2; turn++) {
        OK(clBuildProgram(program, 1, &dev, "", NULL, NULL));
        OK(clCreateKernelsInProgram(program, 1, &set, NULL));
        OK(clReleaseKernel(set));
    }
    OK(clReleaseProgram(program));

    // A callback is given an event that the program has released.
    cl_event gate = new_gate(), marker;
    OK(clEnqueueMarkerWithWaitList(q, 1, &gate, &marker));
    OK(clSetEventCallback(marker, CL_COMPLETE, on_end, NULL));
    OK(clReleaseEvent(marker));
    open_gate(gate);
    OK(clFinish(q));
    sem_wait(&called);

    // Nothing delays a deletion that the program waits for.
    cl_mem watched = zeros(4);
    OK(clSetMemObjectDestructorCallback(watched, on_deletion, NULL));
    OK(clReleaseMemObject(watched));
    sem_wait(&called);
    return end();
}
