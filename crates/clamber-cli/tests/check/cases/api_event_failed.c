// expect: api-error,api-error
// mentions: has the status
// A wait list has an event that has failed, and another disagrees with its length.
#include "queue.h"

int main(void) {
    begin();
    assert(clEnqueueMarkerWithWaitList(q, 1, NULL, NULL) == CL_INVALID_EVENT_WAIT_LIST); // FAULT
    cl_event failed = new_gate();
    OK(clSetUserEventStatus(failed, CL_OUT_OF_RESOURCES));
    cl_command_queue doomed = clCreateCommandQueue(ctx, dev, 0, NULL);
    clEnqueueMarkerWithWaitList(doomed, 1, &failed, NULL); // FAULT
    return end();
}
