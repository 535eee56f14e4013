#include "core/base/host_memory.hpp"

#include <sys/mman.h>

#include <memory>
#include <new>

namespace quest {

HostMemory::HostMemory(std::size_t bytes, Use use)
    : bytes_(bytes),
      data_(mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                 MAP_PRIVATE | MAP_ANONYMOUS | (use == Use::sparse ? MAP_NORESERVE : 0), -1, 0)) {
    if (data_ == MAP_FAILED) throw std::bad_alloc();
    if (use == Use::whole) adviseHugePages(data_, bytes_);
}

void adviseHugePages([[maybe_unused]] void* data, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
    constexpr std::size_t hugePageBytes = std::size_t{2} << 20;
    // A failure is ignored, since the memory works without huge pages.
    if (std::align(hugePageBytes, hugePageBytes, data, bytes) != nullptr)
        madvise(data, bytes / hugePageBytes * hugePageBytes, MADV_HUGEPAGE);
#endif
}

HostMemory::~HostMemory() { munmap(data_, bytes_); }

}  // namespace quest
