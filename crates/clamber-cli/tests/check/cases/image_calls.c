// expect: api-error,api-error,api-error
// mentions: `region[2]` is 0
// A pitch in pixels, a region with a depth of 0, and one whose width is in bytes.
#include "queue.h"

int main(void) {
    begin();
    static cl_uchar pixels[8][16][4];
    cl_image_format format = {CL_RGBA, CL_UNORM_INT8};
    cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, 16, 8};
    cl_mem photo = clCreateImage(ctx, CL_MEM_COPY_HOST_PTR, &format, &shape, pixels, NULL);
    size_t origin[3] = {0}, whole[3] = {16, 8, 1}, flat[3] = {16, 8, 0}, wide[3] = {64, 8, 1};
    OK(clEnqueueReadImage(q, photo, CL_TRUE, origin, whole, 0, 0, pixels, 0, NULL, NULL));
    clEnqueueReadImage(q, photo, CL_TRUE, origin, flat, 0, 0, pixels, 0, NULL, NULL);  // FAULT
    clEnqueueWriteImage(q, photo, CL_TRUE, origin, wide, 0, 0, pixels, 0, NULL, NULL); // FAULT
    shape.image_row_pitch = 16;
    clCreateImage(ctx, CL_MEM_COPY_HOST_PTR, &format, &shape, pixels, NULL); // FAULT
    return end();
}
