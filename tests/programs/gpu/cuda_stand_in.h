// The part of CUDA's runtime that the test program uses, for a machine without nvcc. A kernel is only its
// name and its time.
#pragma once

#include <cstddef>

using cudaStream_t = struct Stream*;
using cudaGraph_t = struct Graph*;
using cudaGraphExec_t = Graph*;
enum cudaMemcpyKind { cudaMemcpyHostToDevice = 1, cudaMemcpyDeviceToHost = 2 };
enum { cudaStreamCaptureModeGlobal };

extern "C" {
int stand_in_launch(const char* kernel, cudaStream_t stream, long nanoseconds);
int cudaSetDevice(int number);
int cudaGetDeviceCount(int* count);
int cudaDeviceReset();
int cudaMalloc(void** memory, size_t bytes);
int cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind);
int cudaMemset(void* to, int value, size_t bytes);
int cudaStreamCreate(cudaStream_t* stream);
int cudaStreamSynchronize(cudaStream_t stream);
int cudaDeviceSynchronize();
int cudaStreamBeginCapture(cudaStream_t stream, int mode);
int cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph);
int cudaGraphInstantiateWithFlags(cudaGraphExec_t* runnable, cudaGraph_t graph, unsigned long long flags);
int cudaGraphLaunch(cudaGraphExec_t graph, cudaStream_t stream);
}
