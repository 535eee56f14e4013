#include "api/support/records.hpp"

#include <deque>
#include <mutex>
#include <tuple>
#include <unordered_map>

#include "core/backend/backends.hpp"
#include "core/base/checks.hpp"
#include "core/base/output.hpp"
#include "core/state/capacity.hpp"

namespace quest::api {

namespace {

/// A handle's type name, its key in the table, and all its fields.
template <typename... Fields>
struct Description {
    const char* name;
    const int* key;
    std::tuple<Fields...> fields;
};

template <typename... Fields>
Description<Fields...> description(const char* name, const int* key, Fields... fields) {
    return {name, key, {fields...}};
}

auto describe(const CompMatr& m) {
    return description("CompMatr", m.wasGpuSynced, m.numQubits, m.numRows, m.isApproxUnitary, m.isApproxHermitian,
                       m.cpuElems, m.cpuElemsFlat, m.gpuElemsFlat);
}

template <typename Diagonal, typename... Others>
auto describeDiagonal(const char* name, const Diagonal& m, Others... others) {
    return description(name, m.wasGpuSynced, m.numQubits, m.numElems, m.isApproxUnitary, m.isApproxHermitian,
                       m.isApproxNonZero, m.isStrictlyNonNegative, m.cpuElems, m.gpuElems, others...);
}

auto describe(const DiagMatr& m) { return describeDiagonal("DiagMatr", m); }

auto describe(const FullStateDiagMatr& m) {
    return describeDiagonal("FullStateDiagMatr", m, m.isGpuAccelerated, m.isDistributed, m.numElemsPerNode);
}

auto describe(const SuperOp& m) {
    return description("SuperOp", m.wasGpuSynced, m.numQubits, m.numRows, m.cpuElems, m.cpuElemsFlat, m.gpuElemsFlat);
}

auto describe(const KrausMap& m) {
    return description("KrausMap", m.isApproxCPTP, m.numQubits, m.numMatrices, m.numRows, m.matrices,
                       m.superop.numQubits, m.superop.wasGpuSynced);
}

auto describe(const PauliStrSum& s) {
    return description("PauliStrSum", s.isApproxHermitian, s.numTerms, s.strings, s.coeffs);
}

auto describe(std::monostate /*none*/) { return description("", nullptr); }

const int* keyOf(const Record& record) {
    return std::visit([](const auto& handle) { return describe(handle).key; }, record.handle);
}

bool areLegal(const Flags& flags) {
    for (const int flag : {flags.isUnitary, flags.isHermitian, flags.isNonZero, flags.isCptp, flags.isNonNegative})
        if (flag < unknown || flag > 1) return false;
    return flags.wasSynced == 0 || flags.wasSynced == 1;
}

struct Registry {
    /// This many emptied records are kept, so that a stale handle's key is not soon given to a new object.
    static constexpr std::size_t maxRetired = 4096;

    std::mutex mutex;
    std::unordered_map<const int*, std::unique_ptr<Record>> records;
    std::deque<const int*> retired;
};

/// Never destroyed, since it may hold GPU memory when the program exits.
Registry& registry() {
    static Registry& instance = *new Registry;
    return instance;
}

Record* find(const int* key) {
    const std::scoped_lock lock(registry().mutex);
    const auto entry = registry().records.find(key);
    return entry == registry().records.end() ? nullptr : entry->second.get();
}

}  // namespace

void checkFits(double bytes, Device device, const char* what) {
    const auto available = static_cast<double>(availableBytes(device));
    if (bytes < available) return;
    refuse("The {} needs {}, but {} is {}. Make it smaller.", what,
           bytes < 0x1p70 ? formatBytes(bytes) : "over 1024 EiB",
           device == Device::gpu ? "the GPU's free memory" : "this machine's memory", formatBytes(available));
}

ElementArray::ElementArray(double count, bool isOnGpu, const char* what) {
    checkFits(count * sizeof(qcomp), Device::cpu, what);
    if (isOnGpu) checkFits(count * sizeof(qcomp), Device::gpu, what);
    count_ = static_cast<Index>(count);
    host_.reset(static_cast<qcomp*>(std::calloc(count_, sizeof(qcomp))));
    if (!host_) throw std::bad_alloc();
    if (isOnGpu) device_.reset(static_cast<qcomp*>(gpu::allocate(count_ * sizeof(qcomp))));
}

void ElementArray::FreeDevice::operator()(qcomp* memory) const { gpu::release(memory); }

std::vector<qcomp*> ElementArray::rows(Index length) const {
    std::vector<qcomp*> pointers(count_ / length);
    for (Index row = 0; row < std::ssize(pointers); row++) pointers[row] = host() + row * length;
    return pointers;
}

void ElementArray::upload() const {
    if (device_) gpu::copyToDevice(device(), host(), count_ * sizeof(qcomp));
}

void enrol(std::unique_ptr<Record> record) {
    const int* key = keyOf(*record);
    const std::scoped_lock lock(registry().mutex);
    registry().records.emplace(key, std::move(record));
}

template <typename Handle>
Record& recordOf(const Handle& handle) {
    const auto given = describe(handle);
    Record* record = find(given.key);
    const Handle* created = record == nullptr ? nullptr : std::get_if<Handle>(&record->handle);
    if (created == nullptr)
        refuse("The {0} was destroyed, or never created. Use one that create{0} or a like function returned.",
               given.name);
    checkAlways(describe(*created).fields == given.fields,
                "The {}'s sizes or pointers were altered. Leave them as created.", given.name);
    checkIfValidating(areLegal(record->flags), "A flag of the {} has an illegal value. Use 0, 1, or for a property -1.",
                      given.name);
    return *record;
}

template Record& recordOf(const CompMatr&);
template Record& recordOf(const DiagMatr&);
template Record& recordOf(const FullStateDiagMatr&);
template Record& recordOf(const SuperOp&);
template Record& recordOf(const KrausMap&);
template Record& recordOf(const PauliStrSum&);

void release(Record& record) {
    // This is declared first, so that the memory is freed after the lock is released.
    Record contents;
    auto& [mutex, records, retired] = registry();
    const std::scoped_lock lock(mutex);
    retired.push_back(keyOf(record));
    std::swap(contents, record);
    if (retired.size() > Registry::maxRetired) {
        records.erase(retired.front());
        retired.pop_front();
    }
}

const Record* findRecord(const PauliStrSum& sum) { return find(sum.isApproxHermitian); }

void forgetApproximateProperties() {
    const std::scoped_lock lock(registry().mutex);
    for (const auto& entry : registry().records) {
        Flags& flags = entry.second->flags;
        flags.isUnitary = flags.isHermitian = flags.isNonZero = flags.isCptp = unknown;
    }
}

void synchronise(Record& record) {
    record.elements.upload();
    record.flags = {.wasSynced = 1};
}

}  // namespace quest::api
