#include "core/base/host_memory.hpp"

#include <sys/mman.h>

#include <new>

namespace quest {

HostMemory::HostMemory(std::size_t bytes, Use use)
    : bytes_(bytes),
      data_(mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                 MAP_PRIVATE | MAP_ANONYMOUS | (use == Use::sparse ? MAP_NORESERVE : 0), -1, 0)) {
    if (data_ == MAP_FAILED) throw std::bad_alloc();
#ifdef MADV_HUGEPAGE
    // Only advice: the memory works without it.
    if (use == Use::whole) madvise(data_, bytes_, MADV_HUGEPAGE);
#endif
}

HostMemory::~HostMemory() { munmap(data_, bytes_); }

}  // namespace quest
