/** @file
 * Zeroed, page-aligned host memory that the system backs only once it is touched.
 */
#pragma once

#include <cstddef>
#include <vector>

namespace quest {

class HostMemory {
public:
    enum class Use : unsigned char {
        whole,  ///< All of it will be used: ask for huge pages.
        sparse  ///< It may stay unused: reserve only addresses, even beyond the machine's memory.
    };

    /// Throws std::bad_alloc.
    HostMemory(std::size_t bytes, Use use);
    HostMemory(const HostMemory&) = delete;
    HostMemory& operator=(const HostMemory&) = delete;
    ~HostMemory();

    [[nodiscard]] void* data() const { return data_; }

private:
    std::size_t bytes_;
    void* data_;
};

/// Asks for huge pages within memory that is about to be filled, which spares most of its page faults.
void adviseHugePages(void* data, std::size_t bytes);

template <typename T>
void reserveForFilling(std::vector<T>& items, std::size_t count) {
    items.reserve(count);
    adviseHugePages(items.data(), count * sizeof(T));
}

}  // namespace quest
