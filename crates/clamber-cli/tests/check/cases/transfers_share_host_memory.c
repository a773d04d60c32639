// expect: command-race
// mentions: 400 bytes of the host's memory
// One queue reads into an array that another writes from. With a wait between them it may.
#include "queue.h"

int main(void) {
    begin();
    cl_command_queue other = clCreateCommandQueue(ctx, dev, 0, NULL);
    cl_mem from = zeros(400), to = zeros(400);
    static int staging[200];
    cl_event read;
    OK(clEnqueueReadBuffer(q, from, CL_FALSE, 0, 400, staging, 0, NULL, &read));
    OK(clFlush(q));
    OK(clEnqueueWriteBuffer(other, to, CL_TRUE, 0, 400, staging + 100, 0, NULL, NULL));
    OK(clEnqueueWriteBuffer(other, to, CL_TRUE, 0, 400, staging, 1, &read, NULL));
    OK(clEnqueueReadBuffer(q, from, CL_FALSE, 0, 400, staging, 0, NULL, NULL));
    OK(clEnqueueWriteBuffer(other, to, CL_TRUE, 0, 400, staging, 0, NULL, NULL)); // FAULT
    return end();
}
