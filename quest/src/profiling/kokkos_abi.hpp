/** @file
 * The functions that a Kokkos tool may export, as found in one library. Any may be null.
 */
#pragma once

#include <dlfcn.h>

#include <array>
#include <cstdint>

namespace quest::kokkos {

inline constexpr std::uint64_t interfaceVersion = 20240906;

struct SpaceName {
    std::array<char, 64> name;
};

struct Settings {
    bool requiresFences = true;
    std::array<bool, 255> padding{};
};

struct Actions {
    void (*fence)(std::uint32_t device);
    std::array<void (*)(), 31> padding{};
};

/// A function in a library that is never closed.
template <typename Signature>
class Symbol;

template <typename Result, typename... Parameters>
class Symbol<Result(Parameters...)> {
public:
    Symbol(void* library, const char* name)
        : function_(reinterpret_cast<Result (*)(Parameters...)>(dlsym(library, name))) {}

    [[nodiscard]] bool exists() const { return function_ != nullptr; }

    /// Does nothing if the library lacks it.
    Result operator()(Parameters... arguments) const { return exists() ? function_(arguments...) : Result(); }

private:
    Result (*function_)(Parameters...);
};

/// A pair of calls, of which the first chooses an id that the second is given.
struct Frame {
    Symbol<void(const char* name, std::uint32_t device, std::uint64_t* id)> begin;
    Symbol<void(std::uint64_t id)> end;
};

struct Hooks {
    using Text = const char*;
    using Address = const void*;
    using Memory = Symbol<void(SpaceName, Text label, Address, std::uint64_t bytes)>;
    using DualView = Symbol<void(Text label, Address, bool isDevice)>;

    void* library;

    Symbol<void(int, std::uint64_t version, std::uint32_t numDevices, void*)> init{library, "kokkosp_init_library"};
    Symbol<void(std::uint32_t, Settings*)> requestSettings{library, "kokkosp_request_tool_settings"};
    Symbol<void(std::uint32_t, Actions)> provideActions{library, "kokkosp_provide_tool_programming_interface"};
    Symbol<void(int, char**)> parseArguments{library, "kokkosp_parse_args"};
    Symbol<void(Text key, Text value)> declareMetadata{library, "kokkosp_declare_metadata"};
    Symbol<void()> finalize{library, "kokkosp_finalize_library"};

    /// By Pattern.
    std::array<Frame, 3> kernels{
        {{{library, "kokkosp_begin_parallel_for"}, {library, "kokkosp_end_parallel_for"}},
         {{library, "kokkosp_begin_parallel_reduce"}, {library, "kokkosp_end_parallel_reduce"}},
         {{library, "kokkosp_begin_parallel_scan"}, {library, "kokkosp_end_parallel_scan"}}}};
    Frame fence{{library, "kokkosp_begin_fence"}, {library, "kokkosp_end_fence"}};

    Symbol<void(Text)> pushRegion{library, "kokkosp_push_profile_region"};
    Symbol<void()> popRegion{library, "kokkosp_pop_profile_region"};

    Memory allocate{library, "kokkosp_allocate_data"};
    Memory deallocate{library, "kokkosp_deallocate_data"};

    /// The destination comes first.
    Symbol<void(SpaceName, Text, Address, SpaceName, Text, Address, std::uint64_t)> beginCopy{
        library, "kokkosp_begin_deep_copy"};
    Symbol<void()> endCopy{library, "kokkosp_end_deep_copy"};

    DualView synced{library, "kokkosp_dual_view_sync"};
    DualView modified{library, "kokkosp_dual_view_modify"};
};

}  // namespace quest::kokkos
