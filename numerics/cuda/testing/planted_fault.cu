// Kernels that the scan of the PTX must reject, or that it must reject under the wrong flags.
extern "C" __global__ void Innocent(float* x) {
  x[0] = (x[1] * x[2]) + x[3];
  x[4] = x[5] * x[6];
  x[7] = x[8] / x[9];
}

#ifdef WITH_LIBRARY_CALLS
extern "C" __global__ void Guilty(float* x) {
  atomicAdd(x, x[1]);
  x[2] = expf(x[3]);
  x[4] = fmaxf(x[5], x[6]);
}
#endif
