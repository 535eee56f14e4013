#include "core/state/fixture.hpp"

#include <catch2/catch.hpp>

#include "core/backend/backends.hpp"
#include "core/state/amplitudes.hpp"
#include "support/block_sizes.hpp"

namespace quest::test::state {

std::unique_ptr<Register> Place::make(int numQubits, bool isDensityMatrix) const {
    return std::make_unique<Register>(RegisterSpec{numQubits, isDensityMatrix, precision, device, isMultithreaded});
}

std::unique_ptr<Register> Place::holding(const oracle::State& state) const {
    auto result = make(state.numQubits, state.isDensityMatrix);
    const int numBits = result->spec().numVectorQubits();

    // Stores the state with its qubits rotated by one place, and has swaps rotate them back.
    std::vector<NativeComplex> rotated(state.amps.size());
    for (std::size_t index = 0; index < rotated.size(); index++)
        rotated[(index >> 1) | ((index & 1) << (numBits - 1))] = NativeComplex(state.amps[index]);
    quest::state::writeAmplitudes(*result, 0, result->numAmps(), rotated.data());
    for (int qubit = numBits - 1; qubit > 0; qubit--) result->applyToVector(Operation::swap(qubit, qubit - 1));
    return result;
}

void forEachPlace(const std::function<void(const Place&)>& check) {
    const ScopedSetting deferral(Setting::execution, static_cast<std::int64_t>(Execution::deferred));
    std::vector<Place> places{{Device::cpu, nativePrecision, true}, {Device::cpu, Precision::fp32, false}};
    if (!gpu::whyUnavailable()) places.insert(places.end(), {{Device::gpu}, {Device::gpu, Precision::fp32}});
    for (const Place& place : places) {
        CAPTURE(place.device == Device::gpu, bytesPerAmplitude(place.precision));
        check(place);
    }
}

void forEachDivisionOfWork(const Place& place, const std::function<void()>& check) {
    if (place.device == Device::cpu) {
        for (const int numThreads : {1, 3}) {
            const ScopedSetting threads(Setting::cpuThreads, numThreads);
            CAPTURE(numThreads);
            check();
        }
        return;
    }
    for (const auto& [blockSize, maxBlocks] : {std::pair(blockSizeStep, 7), {3 * blockSizeStep, 1 << 30}, {1024, 1}}) {
        const ScopedSetting size(Setting::gpuThreadsPerBlock, blockSize);
        const ScopedSetting cap(Setting::gpuMaxBlocks, maxBlocks);
        INFO(blockSize << " threads in at most " << maxBlocks << " blocks");
        check();
    }
}

oracle::Vector amplitudesOf(Register& state) {
    oracle::Vector amps(state.numAmps());
    quest::state::readAmplitudes(state, 0, state.numAmps(), amps.data());
    return amps;
}

PauliTerm toTerm(const oracle::PauliTerm& term) {
    PauliTerm result{{}, Complex(term.coefficient)};
    for (int qubit = 0; qubit < std::ssize(term.string); qubit++) {
        const int code = term.string[qubit];
        result.string.x |= code == 1 || code == 2 ? bit(qubit) : 0;
        result.string.z |= code >= 2 ? bit(qubit) : 0;
    }
    return result;
}

std::vector<PauliTerm> toTerms(const oracle::PauliSum& sum) {
    std::vector<PauliTerm> terms(sum.size());
    std::ranges::transform(sum, terms.begin(), toTerm);
    return terms;
}

UserArray::UserArray(const oracle::Vector& values, Device device)
    : host_(values.begin(), values.end()), device_(nullptr, gpu::release) {
    if (device == Device::cpu) return;
    const std::size_t bytes = host_.size() * sizeof(NativeComplex);
    device_.reset(gpu::allocate(bytes));
    gpu::copyToDevice(device_.get(), host_.data(), bytes);
}

}  // namespace quest::test::state
