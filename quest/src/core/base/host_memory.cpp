#include "core/base/host_memory.hpp"

#include <sys/mman.h>

#include <cstring>
#include <memory>
#include <new>

namespace quest {

namespace {

constexpr std::align_val_t pageAlignment{4096};

/// Mapping and unmapping a few pages takes longer than a small circuit's gates, so they come from the heap.
bool isOnHeap(std::size_t bytes) {
    constexpr std::size_t mostBytes = 1 << 16;
    return bytes <= mostBytes;
}

void* allocate(std::size_t bytes, HostMemory::Use use) {
    if (isOnHeap(bytes)) return std::memset(::operator new(bytes, pageAlignment), 0, bytes);
    void* const data = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | (use == HostMemory::Use::sparse ? MAP_NORESERVE : 0), -1, 0);
    if (data == MAP_FAILED) throw std::bad_alloc();
    if (use == HostMemory::Use::whole) adviseHugePages(data, bytes);
    return data;
}

}  // namespace

HostMemory::HostMemory(std::size_t bytes, Use use) : bytes_(bytes), data_(allocate(bytes, use)) {}

void adviseHugePages([[maybe_unused]] void* data, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
    constexpr std::size_t hugePageBytes = std::size_t{2} << 20;
    // A failure is ignored, since the memory works without huge pages.
    if (std::align(hugePageBytes, hugePageBytes, data, bytes) != nullptr)
        madvise(data, bytes / hugePageBytes * hugePageBytes, MADV_HUGEPAGE);
#endif
}

HostMemory::~HostMemory() {
    if (isOnHeap(bytes_))
        ::operator delete(data_, pageAlignment);
    else
        munmap(data_, bytes_);
}

}  // namespace quest
