// Memory for tensors and scratch space. A step frees and allocates the same large buffers again
// and again; reusing them from huge pages saves a page fault for every 4 KiB touched.
#ifndef VERBATIM_NUMERICS_BUFFER_H_
#define VERBATIM_NUMERICS_BUFFER_H_

#include <cstddef>
#include <cstdint>
#include <memory>

namespace verbatim::numerics {

// Uninitialised and aligned to 64 bytes. Throws std::bad_alloc.
void* AllocateBuffer(size_t bytes);
void FreeBuffer(void* buffer);

using FloatBuffer = std::unique_ptr<float, void (*)(void*)>;
inline FloatBuffer AllocateFloats(int64_t count) {
  return {static_cast<float*>(AllocateBuffer(count * sizeof(float))), FreeBuffer};
}

// The bytes that buffers may still take: most of the machine's or the container's memory, less the
// buffers that live. Whoever allocates what a spec asks for checks this first.
int64_t BufferBytesLeft();

// For tests: fill new buffers with NaN, so that a read of uninitialised memory shows.
void PoisonNewBuffers(bool poison);

}  // namespace verbatim::numerics

#endif  // VERBATIM_NUMERICS_BUFFER_H_
