// The build fails on line 4.


kernel void k(global int* x) { *x = sigma_squared; }
