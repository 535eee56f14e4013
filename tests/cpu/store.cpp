#include <catch2/catch.hpp>
#include <set>

#include "core/backend/backends.hpp"
#include "core/operations/gates.hpp"
#include "core/runtime/launch.hpp"
#include "cpu/eager/vector_gate.hpp"
#include "cpu/tile/program.hpp"
#include "cpu/tile/tile_engine.hpp"
#include "support/random.hpp"
#include "variants.hpp"

namespace quest::test {

namespace {

struct Recorder final : Observer {
    Recorder() { addObserver(*this); }
    ~Recorder() override { removeObserver(*this); }
    void begin(const Launch& launch) override { launches.push_back(launch); }
    void end(const Launch& /*launch*/) noexcept override {}

    std::vector<Launch> launches;
};

std::vector<cpu::Step> stepsFor(std::vector<Operation> operations) {
    const cpu::TileGeometry geometry{.numStoreBits = 24, .numLaneBits = 3, .numBlockBits = 8, .bytesPerReal = 4};
    std::vector<cpu::Step> steps;
    for (const cpu::Stage& stage : cpu::compile({lowBits(14), std::move(operations), {}}, geometry).stages)
        steps.insert(steps.end(), stage.steps.begin(), stage.steps.end());
    return steps;
}

}  // namespace

TEST_CASE("the machine's best instruction set is among those tested") {
    std::set<std::string> names;
    for (const StoreVariant& variant : storeVariants()) names.insert(variant.name);
    CAPTURE(names);
    REQUIRE(names.contains(cpu::simdTarget() + ", float"));
    REQUIRE(names.contains(cpu::simdTarget() + ", double"));
}

TEST_CASE("every tile shape leaves room for an operation beside the low bits") {
    for (int setting = 3; setting <= 22; setting++) {
        const ScopedSetting tile(Setting::cpuTileQubits, setting == 3 ? automatic : setting);
        for (int numBits = 1; numBits <= 45; numBits++) {
            for (const int numThreads : {1, 3, 256}) {
                const TileShape shape = cpu::chooseTileShape({numBits, Precision::fp32}, numThreads);
                const bool hasRoom =
                    shape.numBits == numBits || shape.numBits >= shape.numLowBits + maxOperationTargets;
                const bool isObeyed = setting == 3 || shape.numBits == std::min(setting, numBits);
                if (!hasRoom || !isObeyed || shape.numLowBits < 0 || shape.numLowBits > shape.numBits ||
                    shape.numBits > numBits)
                    FAIL("setting " << setting << ", " << numBits << " bits, " << numThreads << " threads");
            }
        }
    }
    REQUIRE(cpu::chooseTileShape({16, Precision::fp32}, 16).numBits <= 12);
}

TEST_CASE("a vector gate on 45 bits reaches the last amplitude") {
    const cpu::VectorGate<double> gate(Operation::swap(0, 33, Controls::allOnes(bit(40))), 45, 1);
    const Index size = gate.walk.size();
    REQUIRE(size == powerOfTwo(42));
    REQUIRE(gate.rows[1] == bit(33));
    cpu::Position middle = gate.walk.at(gate.origin, size / 2 - 1);
    middle ^= gate.walk.stepTo(size / 2);
    REQUIRE(middle.address == (bit(44) | bit(40)));
    REQUIRE(gate.walk.at(gate.origin, size - 1).address == (lowBits(45) ^ bit(33) ^ 1));
}

TEST_CASE("the worked example of a step program is what the compiler gives") {
    using enum cpu::Step::Action;
    const std::vector<Complex> r{0.8, -0.6, 0.6, 0.8};
    const Pass pass{lowBits(8),
                    {Operation::dense({2}, r), Operation::dense({3}, {0, 1, 1, 0}, Controls::allOnes(bit(2))),
                     Operation::dense({0}, r)},
                    {}};
    const cpu::Program program =
        cpu::compile(pass, {.numStoreBits = 8, .numLaneBits = 2, .numBlockBits = 5, .bytesPerReal = 8});
    REQUIRE(program.stages.size() == 1);
    REQUIRE(program.stages[0].blocks.size() == 2);
    REQUIRE(program.stages[0].blocks.step(0).selector == bit(6));
    std::vector<std::pair<cpu::Step::Action, Mask>> steps;
    for (const cpu::Step& step : program.stages[0].steps) steps.emplace_back(step.action, step.rows[1]);
    REQUIRE(steps == decltype(steps){{transpose, 256}, {shear, 8}, {multiply, 0}, {shear, 256}, {transpose, 256}});
    REQUIRE(program.scatter.step(0).address == 24);
    REQUIRE_THAT(std::vector<double>(program.coefficients.begin(), program.coefficients.end()),
                 Catch::Approx(std::vector<double>{-0.75, 0.75, 0.64, 0, -0.75, 0.75}));
}

TEST_CASE("within a block, NOT and CNOT need no step, and a Toffoli only a swap") {
    const auto flip = [](int target, Mask controls) {
        return Operation::dense({target}, {0, 1, 1, 0}, Controls::allOnes(controls));
    };
    const std::vector<cpu::Step> steps = stepsFor({flip(5, 0), flip(6, bit(5)), flip(7, bit(5) | bit(6))});
    REQUIRE(steps.size() == 1);
    REQUIRE(steps[0].action == cpu::Step::Action::swap);
}

TEST_CASE("a run of diagonal gates shares few steps") {
    std::vector<Operation> operations;
    for (int k = 4; k < 20; k++) operations.push_back(gates::pauliRotation({0, bit(k) | bit(k + 1)}, Real{0.3}));
    REQUIRE(stepsFor(operations).size() == 2);
}

TEST_CASE("one-qubit unitaries share steps in pairs, and leave their scales to one diagonal") {
    std::vector<Operation> operations;
    for (int k = 4; k < 10; k++) operations.push_back(gates::axisRotation(k, 1, {1, 2, static_cast<Real>(k)}));
    const std::vector<cpu::Step> steps = stepsFor(operations);
    REQUIRE(steps.size() == 4);
    for (int k = 0; k < 3; k++) REQUIRE(steps[k].numRotations == 4);
}

TEST_CASE("rotations about X and Y share steps in threes") {
    std::vector<Operation> operations;
    for (int k = 4; k < 10; k++) operations.push_back(gates::pauliRotation({bit(k), k % 2 == 0 ? bit(k) : 0}, Real{1}));
    const std::vector<cpu::Step> steps = stepsFor(operations);
    REQUIRE(steps.size() == 3);
    REQUIRE(steps[0].numImaginary + steps[1].numImaginary == 3);
}

TEST_CASE("a matrix on two qubits is factorised only if it is unitary") {
    const oracle::Matrix unitary = Random(17).unitary(4);
    Operation gate = Operation::dense({5, 8}, {});
    for (const oracle::Vector& row : unitary) gate.elements.insert(gate.elements.end(), row.begin(), row.end());
    REQUIRE(stepsFor({gate})[0].numRotations == 6);
    gate.elements[6] += Real{nativePrecision == Precision::fp32 ? 1e-5 : 1e-13};
    REQUIRE(stepsFor({gate})[0].action == cpu::Step::Action::multiply);
}

TEST_CASE("upload and download copy just their range, even from the store itself") {
    const std::unique_ptr<Store> store = cpu::makeStore({15, Precision::fp64, Device::cpu, true});
    std::vector<std::complex<double>> expected(store->numAmps());
    for (std::size_t k = 0; k < expected.size(); k++) expected[k] = static_cast<double>(k);
    store->upload(0, store->numAmps(), expected.data());
    store->upload(3, 30000, store->data());
    std::copy_backward(expected.begin(), expected.begin() + 30000, expected.begin() + 30003);

    std::vector<std::complex<double>> actual(expected.size());
    store->download(1, store->numAmps() - 1, &actual[1]);
    REQUIRE(bool{actual == expected});
}

TEST_CASE("each kernel is launched with its name, work and threads") {
    const ScopedSetting threads(Setting::cpuThreads, 2);
    const ScopedSetting tile(Setting::cpuTileQubits, 8);
    const int numThreads = QUEST_COMPILE_OMP ? 2 : 1;
    REQUIRE(cpu::numThreads() == numThreads);
    const std::unique_ptr<Store> store = cpu::makeStore({16, Precision::fp32, Device::cpu, true});
    BitMap pairs;
    pairs.swapImages(0, 15);

    Recorder recorder;
    store->apply(gates::hadamard(3, Controls::allOnes(1)));
    store->run({lowBits(8), {gates::hadamard(3)}, {}});
    store->swapBits(pairs);
    const std::vector<std::pair<std::string, Index>> expected{
        {"quest::denseGate", 8 << 16}, {"quest::tilePass", 8 << 16}, {"quest::swapBits", 8 << 16}};
    REQUIRE(recorder.launches.size() == expected.size());
    for (std::size_t k = 0; k < expected.size(); k++) {
        REQUIRE(recorder.launches[k].kernel.name == expected[k].first);
        REQUIRE(recorder.launches[k].work.bytesModified == expected[k].second);
        REQUIRE(recorder.launches[k].numThreads == numThreads);
    }
}

TEST_CASE("a store too large for any machine is refused") {
    for (const int numBits : {55, 60, 63})
        REQUIRE_THROWS_AS(cpu::makeStore({numBits, Precision::fp64}), std::bad_alloc);
}

}  // namespace quest::test
