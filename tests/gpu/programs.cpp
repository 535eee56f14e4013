/** @file
 * The GPU's programs against the oracle: always in the emulator, and on a GPU too where there is one.
 */
#include <catch2/catch.hpp>

#include "core/base/errors.hpp"
#include "core/operations/gates.hpp"
#include "core/operations/matrix.hpp"
#include "emulator.hpp"
#include "gpu/program/parity_basis.hpp"
#include "support/matchers.hpp"
#include "support/operations.hpp"
#include "support/scoped_setting.hpp"
#include "support/stores.hpp"

namespace quest::test {

namespace {

constexpr std::array precisions{Precision::fp32, Precision::fp64};

ScopedSetting forceStages(GpuStages kind) { return {Setting::gpuStages, static_cast<std::int64_t>(kind)}; }

StoreSpec specFor(const oracle::Vector& amps, Precision precision) {
    return {highestBit(amps.size()), precision, Device::gpu};
}

void requireOnGpu(const oracle::Vector& before, const std::function<void(Store&)>& change,
                  const oracle::Vector& after) {
    if (gpu::whyUnavailable()) return;
    for (const Precision precision : precisions) {
        const auto store = gpu::makeStore(specFor(before, precision));
        setContents(*store, before);
        change(*store);
        requireClose(contentsOf(*store), after, toleranceOf(precision));
    }
}

/// A tile that AMD's shared memory cannot hold is never chosen there.
void requireRunsOnAmd(const Pass& pass, const oracle::Vector& before, const oracle::Vector& after) {
    for (const Precision precision : precisions) {
        CAPTURE(before.size(), pass.tile, pass.operations.size(), precision);
        const ScopedSetting largest(Setting::gpuTileQubits, gpu::maxTileBits);
        const StoreSpec spec = specFor(before, precision);
        const gpu::CompiledPass compiled = gpu::compile(pass, spec, instinct);
        if (countBits(pass.tile) > gpu::chooseTileShape(spec, instinct).numBits)
            REQUIRE_THROWS_AS(emulate(compiled, precision, before, instinct), std::length_error);
        else
            requireClose(emulate(compiled, precision, before, instinct).amps, after, toleranceOf(precision));
    }
}

gpu::TileGeometry inOneBlock(const Pass& pass, int numBits, Precision precision = Precision::fp64) {
    return {numBits, pass.tile, countBits(pass.tile), bytesPerAmplitude(precision)};
}

/// Returns whether the tensor cores could take the pass.
bool requireRuns(const Pass& pass, const oracle::Vector& before, bool needsClusters = false) {
    const oracle::Vector after = afterPass(pass, before);
    if (!needsClusters) requireRunsOnAmd(pass, before, after);
    bool usedTensorCores = false;
    for (const GpuStages kind : {GpuStages::portable, GpuStages::tensor}) {
        const ScopedSetting forced = forceStages(kind);
        for (const Precision precision : precisions) {
            CAPTURE(before.size(), pass.tile, pass.operations.size(), kind, precision);
            const gpu::CompiledPass compiled = gpu::compile(pass, specFor(before, precision), hopper);
            usedTensorCores |= std::holds_alternative<gpu::TensorPass>(compiled);
            requireClose(emulate(compiled, precision, before).amps, after, toleranceOf(precision));
        }
        if (!needsClusters || (!gpu::whyUnavailable() && gpu::device().hasClusters))
            requireOnGpu(before, [&](Store& store) { store.run(pass); }, after);
    }
    return usedTensorCores;
}

Pass randomPass(Random& random, int numBits, TileShape shape, int numOperations, int maxDiagonal) {
    Pass pass = emptyPass(random, numBits, shape);
    while (std::ssize(pass.operations) < numOperations) {
        Operation operation = randomOperation(random, numBits, pass.tile, maxOperationTargets);
        if (countBits(operation.diagonalQubits()) <= maxDiagonal) pass.operations.push_back(std::move(operation));
    }
    return pass;
}

/// X, or CX with a control of either value anywhere.
Operation randomFlip(Random& random, int numBits, Mask tile) {
    const int target = shuffled(random, tile)[0];
    const Mask control = bit(random.integer(0, numBits - 1)) & ~bit(target);
    return flipOf(target, {control, random.integer(0, 3) == 0 ? 0 : control});
}

/// Runs of flips, between operations of which some are real.
Pass passWithFlips(Random& random, int numBits, TileShape shape, int numOperations, int maxDiagonal) {
    Pass pass = randomPass(random, numBits, shape, numOperations, maxDiagonal);
    const bool isReal = random.integer(0, 1) == 0;
    for (Operation& operation : std::exchange(pass.operations, {})) {
        for (int k = random.integer(0, 4); k > 0; k--)
            pass.operations.push_back(randomFlip(random, numBits, pass.tile));
        if (isReal && operation.kind != Operation::Kind::pauli)
            for (Complex& element : operation.elements) element = element.real();
        pass.operations.push_back(std::move(operation));
    }
    for (int k = 0; k < 6; k++) pass.operations.push_back(randomFlip(random, numBits, pass.tile));
    return pass;
}

/// H on each bit of the tile in turn, after phases with all the bits before it and all those outside.
Pass fourierPass(Random& random, int numBits, int numTileBits) {
    Pass pass = emptyPass(random, numBits, {numTileBits, 3});
    Mask done = lowBits(numBits) & ~pass.tile;
    for (const int target : shuffled(random, pass.tile)) {
        for (const int other : BitsOf(done))
            pass.operations.push_back(
                Operation::diagonal({other, target}, {1, Real{0.9}, {0, 1}, std::polar(Real{1}, Real(other))}));
        pass.operations.push_back(gates::hadamard(target));
        done |= bit(target);
    }
    return pass;
}

gpu::TensorPlan planFor(const Pass& pass, int numBits, gpu::TensorStyle style, int effort) {
    return gpu::planTensorStages(pass, inOneBlock(pass, numBits), style, effort).value_or(gpu::TensorPlan{});
}

}  // namespace

TEST_CASE("register stages take any operation", "[kernels]") {
    Random random(1);
    for (const auto& [numBits, tileBits] : {std::pair{4, 4}, {6, 4}, {7, 5}, {9, 7}, {10, 9}})
        for (int trial = 0; trial < 12; trial++)
            requireRuns(randomPass(random, numBits, {tileBits, 0}, 4 * trial, numBits),
                        random.vector(powerOfTwo(numBits)));
}

TEST_CASE("tensor stages take operations with few diagonal qubits", "[kernels]") {
    Random random(2);
    for (const auto& [numBits, tileBits] : {std::pair{8, 8}, {9, 8}, {11, 9}, {12, 11}, {14, 12}, {14, 13}}) {
        const int maxDiagonal = std::min(tileBits - gpu::minTensorShareBits, gpu::TensorStage::maxSelectors);
        for (int trial = 0; trial < 15 - numBits; trial++)
            REQUIRE(requireRuns(randomPass(random, numBits, {tileBits, 3}, 40, maxDiagonal),
                                random.vector(powerOfTwo(numBits))));
    }
}

TEST_CASE("a pass with more stages than a launch holds permutes its tile once") {
    Random random(3);
    Pass pass = randomPass(random, 10, {9, 3}, 500, 1);
    pass.destination = {};
    pass.destination.swapImages(0, highestBit(pass.tile));
    REQUIRE(gpu::encodeRegisterPass(pass, inOneBlock(pass, 10), 1).programs.size() > 1);
    REQUIRE(requireRuns(pass, random.vector(1 << 10)));
}

TEST_CASE("phases between all pairs of qubits are gathered without loss") {
    const int numBits = 14;
    Random random(4);
    Pass pass = emptyPass(random, numBits, {8, 3});
    for (int high = 0; high < numBits; high++) {
        for (int low = 0; low < high; low++) {
            const auto angle = static_cast<Real>(random.real(-3, 3));
            const Mask pair = bit(low) | bit(high);
            pass.operations.push_back(low % 2 == 0 ? gates::phase(std::polar(Real{1}, angle), Controls::allOnes(pair))
                                                   : gates::pauliRotation({0, pair}, angle));
        }
    }
    pass.operations.push_back(gates::hadamard(1));
    requireRuns(pass, random.vector(powerOfTwo(numBits)));
}

TEST_CASE("a Fourier transform takes one tensor stage for each four qubits", "[kernels]") {
    const int numBits = 14;
    Random random(9);
    for (const int tileBits : {10, 12}) {
        const Pass pass = fourierPass(random, numBits, tileBits);
        REQUIRE(planFor(pass, numBits, gpu::TensorStyle::leadingPhases, 1).stages.size() == 3);
        REQUIRE(requireRuns(pass, random.vector(powerOfTwo(numBits))));
    }
}

TEST_CASE("X and CX gates only change addresses", "[kernels]") {
    Random random(12);
    for (const auto& [numBits, tileBits] : {std::pair{10, 9}, {11, 10}, {13, 12}})
        for (int trial = 0; trial < 8; trial++) {
            const int maxDiagonal = tileBits - gpu::minTensorShareBits;
            const Pass pass = passWithFlips(random, numBits, {tileBits, 3}, 2 * trial, maxDiagonal);
            REQUIRE(std::ssize(planFor(pass, numBits, gpu::TensorStyle::freeFlips, 1).stages) <= 2 * trial);
            REQUIRE(requireRuns(pass, random.vector(powerOfTwo(numBits))));
        }
}

TEST_CASE("narrow stages and real matrices take fewer products", "[kernels]") {
    Random random(13);
    const auto flopsOf = [&](int numQubits, PauliMasks axis) {
        Pass pass{lowBits(8), {}, {}};
        for (int q = 0; q < numQubits; q++)
            pass.operations.push_back(gates::pauliRotation({axis.x << q, axis.z << q}, Real(q + 1)));
        REQUIRE(requireRuns(pass, random.vector(1 << 9)));
        const gpu::TensorPlan plan = planFor(pass, 9, gpu::TensorStyle::freeFlips, 1);
        return gpu::flopsPerAmplitude(gpu::encodeTensorPass(pass, plan, inOneBlock(pass, 9)).programs.at(0));
    };
    CHECK(flopsOf(4, {1, 0}) == 97);
    CHECK(flopsOf(4, {1, 1}) == 64);
    CHECK(flopsOf(3, {1, 0}) == 49);
    CHECK(flopsOf(3, {1, 1}) == 32);
}

TEST_CASE("a search that mixes narrow and wide stages keeps the order of the operations") {
    Random random(14);
    for (int trial = 0; trial < 6; trial++) {
        const Pass pass = passWithFlips(random, 11, {10, 3}, 30, 2);
        const oracle::Vector before = random.vector(1 << 11);
        const gpu::TensorPlan plan = planFor(pass, 11, gpu::TensorStyle::freeFlips, 64);
        requireClose(emulate(gpu::encodeTensorPass(pass, plan, inOneBlock(pass, 11)), Precision::fp64, before).amps,
                     afterPass(pass, before), 10 * toleranceOf(Precision::fp64));
    }
}

TEST_CASE("the blocks of a cluster share a tile, and swap bits outside it", "[kernels]") {
    Random random(15);
    int numExchanges = 0;
    for (const int shareBits : {4, 6, 10})
        for (int trial = 0; trial < 16; trial++) {
            const int clusterBits = trial % 4;
            const int numBits = shareBits + (clusterBits == 3 || shareBits == 10 ? 4 : 5);
            CAPTURE(shareBits, trial);
            const ScopedSetting tile(Setting::gpuTileQubits, shareBits);
            const ScopedSetting cluster(Setting::gpuClusterQubits, std::max(clusterBits, 1));
            const TileShape shape{shareBits + clusterBits, std::min(shareBits - gpu::numSlots, 4)};
            Pass pass = trial >= 12 && shareBits == 10 ? fourierPass(random, numBits, shape.numBits)
                                                       : passWithFlips(random, numBits, shape, trial / 4 * 9, 1);
            const oracle::Qubits outside = shuffled(random, lowBits(numBits) & ~pass.tile);
            for (std::size_t k = trial / 4 % 2; k + 1 < outside.size(); k += 2)
                pass.destination.swapImages(outside[k], outside[k + 1]);
            REQUIRE(requireRuns(pass, random.vector(powerOfTwo(numBits)), true) == (shareBits == 10));
            const gpu::TileGeometry geometry{numBits, pass.tile, shareBits, 16};
            numExchanges += gpu::encodeRegisterPass(pass, geometry, 1).programs.at(0).numExchanges;
        }
    REQUIRE(numExchanges > 40);
}

TEST_CASE("a cluster leaves out the bits that its pass does not need") {
    const Pass pass{lowBits(14), {gates::hadamard(13)}, {}};
    const StoreSpec store{30, Precision::fp64, Device::gpu};
    CHECK(gpu::geometryOf(pass, store, hopper).tile == (lowBits(11) | bit(13)));
    CHECK(gpu::chooseTileShape(store, hopper).mostBits() == 15);
    CHECK(gpu::chooseTileShape(store, instinct).maxClusterBits == 0);
}

TEST_CASE("slower tensor cores leave more passes to the other units") {
    Pass pass{lowBits(12), {}, {}};
    for (int q = 0; q < 4; q++) pass.operations.push_back(gates::pauliRotation({bit(q), 0}, Real{1}));
    gpu::DeviceInfo device = hopper;
    CHECK(std::holds_alternative<gpu::TensorPass>(gpu::compile(pass, {30, Precision::fp64, Device::gpu}, device)));
    device.multiplyAdds.fp64Tensor /= 4;
    CHECK(std::holds_alternative<gpu::RegisterPass>(gpu::compile(pass, {30, Precision::fp64, Device::gpu}, device)));
}

TEST_CASE("tiles that hold only zeros are skipped", "[kernels]") {
    Random random(10);
    for (int trial = 0; trial < 4; trial++) {
        Pass pass = randomPass(random, 13, {9, 3}, 30, 1);
        const Mask outside = lowBits(13) & ~pass.tile;
        pass.occupied = {depositBits(0b1101, outside), depositBits(trial == 0 ? 0 : 0b1001, outside)};
        pass.occupiedInTile = {depositBits(0b10010, pass.tile), depositBits(0b10 * (trial % 2), pass.tile)};
        oracle::Vector amps = random.vector(1 << 13);
        for (Mask index = 0; index < amps.size(); index++)
            if (!pass.occupied.admit(index) || !pass.occupiedInTile.admit(index)) amps[index] = 0;
        REQUIRE(requireRuns(pass, amps));
        REQUIRE(gpu::encodeRegisterPass(pass, inOneBlock(pass, 13), 1).programs.at(0).layout.numTiles == 2);
    }
}

TEST_CASE("a chain of gates that conserve parity takes one stage for each four links", "[kernels]") {
    const int numBits = 13;
    Random random(11);
    const auto exchange = [&](int a, int b) {
        std::vector<Complex> matrix(16);
        for (int element = 0; element < 16; element++)
            if (!hasOddParity(element)) matrix[element] = std::polar(Real{0.7}, static_cast<Real>(random.real(-3, 3)));
        return Operation::dense({a, b}, std::move(matrix));
    };
    Pass pass = emptyPass(random, numBits, {12, 3});
    const oracle::Qubits chain = shuffled(random, pass.tile);
    const int outside = lowestBit(~pass.tile);
    for (int layer = 0; layer < 3; layer++)
        for (const int link : {0, 2, 1, 3, 7, 9, 8, 10}) {
            pass.operations.push_back(layer == 1 ? exchange(chain[link + 1], chain[link])
                                                 : exchange(chain[link], chain[link + 1]));
            pass.operations.push_back(
                gates::pauliRotation({0, bit(chain[link]) | (link % 2 == 0 ? 0 : bit(outside))}, Real(link)));
        }
    const Pass rewritten = gpu::inParityBasis(pass).value_or(Pass{});
    const gpu::TensorPlan plan = planFor(rewritten, numBits, gpu::TensorStyle::freeFlips, 8);
    REQUIRE(plan.stages.size() == 2);
    const oracle::Vector before = random.vector(powerOfTwo(numBits));
    for (const Precision precision : precisions) {
        const auto encoded = gpu::encodeTensorPass(rewritten, plan, inOneBlock(pass, numBits, precision));
        requireClose(emulate(encoded, precision, before).amps, afterPass(pass, before), 10 * toleranceOf(precision));
    }
    REQUIRE(std::get<gpu::TensorPass>(gpu::compile(pass, {30, Precision::fp64, Device::gpu}, hopper))
                .programs.at(0)
                .numStages == 2);

    // These spoil the chain: a link that closes a ring, a link that forks, and a gate that changes the parity.
    for (const Operation& spoiler :
         {exchange(chain[0], chain[4]), exchange(chain[2], chain[5]), gates::hadamard(chain[1])}) {
        Pass spoilt = pass;
        spoilt.operations.push_back(spoiler);
        REQUIRE_FALSE(gpu::inParityBasis(spoilt));
    }
}

TEST_CASE("full tiles are moved and multiplied without bank conflicts") {
    Random random(5);
    const oracle::Vector amps = random.vector(1 << 13);
    for (int trial = 0; trial < 6; trial++) {
        const Precision precision = precisions[trial % 2];
        const Pass pass = randomPass(random, 13, gpu::chooseTileShape({30, precision, Device::gpu}, hopper), 12, 0);
        for (const GpuStages kind : {GpuStages::portable, GpuStages::tensor}) {
            const ScopedSetting forced = forceStages(kind);
            for (const gpu::DeviceInfo* device : {&hopper, &instinct}) {
                const gpu::CompiledPass compiled = gpu::compile(pass, specFor(amps, precision), *device);
                REQUIRE(emulate(compiled, precision, amps, *device).numBankConflicts == 0);
            }
        }
    }
}

TEST_CASE("tiles fit the device's shared memory, and leave room for any operation") {
    for (const gpu::DeviceInfo* device : {&hopper, &instinct})
        for (const Precision precision : precisions)
            for (const int setting : {-1, 4, 5, 7, 13})
                for (const int numBits : {1, 4, 5, 12, 45}) {
                    CAPTURE(device->warpSize, precision, setting, numBits);
                    const ScopedSetting tile(Setting::gpuTileQubits, setting);
                    const TileShape shape = gpu::chooseTileShape({numBits, precision, Device::gpu}, *device);
                    const std::size_t numTiles = setting == automatic ? 2 : 1;
                    REQUIRE(numTiles * bytesPerAmplitude(precision) << shape.numBits <= device->maxSharedBytesPerBlock);
                    REQUIRE(shape.numBits - shape.numLowBits >= std::min(numBits, maxOperationTargets));
                }
}

TEST_CASE("a GPU without tensor cores gets register stages, whatever the setting") {
    Random random(6);
    const ScopedSetting forced = forceStages(GpuStages::tensor);
    REQUIRE(std::holds_alternative<gpu::RegisterPass>(
        gpu::compile(randomPass(random, 30, {12, 3}, 20, 0), {30}, instinct)));
}

TEST_CASE("forcing portable stages also turns off asynchronous copies") {
    const Pass pass{lowBits(8), {}, {}};
    for (const GpuStages kind : {GpuStages::portable, GpuStages::tensor}) {
        const ScopedSetting forced = forceStages(kind);
        const bool isPortable = kind == GpuStages::portable;
        REQUIRE(gpu::encodeRegisterPass(pass, inOneBlock(pass, 10), 1).programs.at(0).layout.isCopiedPlainly ==
                isPortable);
        REQUIRE(gpu::encodeBitSwaps({}, 10, 8, 16).isCopiedPlainly == isPortable);
    }
}

TEST_CASE("tiles of a 45-qubit register are indexed with 64 bits") {
    Pass pass{lowBits(11) | bit(33), {}, {}};
    pass.destination.swapImages(0, 33);
    const gpu::TileLayout layout = gpu::encodeRegisterPass(pass, inOneBlock(pass, 45), 1).programs.at(0).layout;
    REQUIRE(layout.numTiles == powerOfTwo(33));
    REQUIRE(layout.sourceOf(layout.shareAt(layout.numVisits() - 1)) == (lowBits(45) & ~pass.tile));
    REQUIRE(layout.store.inBatch[4].index == bit(33));
    REQUIRE(layout.store.inBatch[4].offset == layout.load.batch(1).offset);

    BitMap pairs;
    pairs.swapImages(20, 44);
    REQUIRE(gpu::encodeBitSwaps(pairs, 45, 12, 16).destinationOf(bit(10) | bit(30)) == (bit(44) | bit(40)));
}

TEST_CASE("any pairs of bits are exchanged in one pass", "[kernels]") {
    Random random(7);
    for (const auto& [numBits, tileBits] : {std::pair{4, 4}, {7, 4}, {9, 7}, {13, 12}}) {
        const ScopedSetting tile(Setting::gpuTileQubits, tileBits);
        const oracle::Vector before = random.vector(powerOfTwo(numBits));
        const oracle::Qubits order = shuffled(random, lowBits(numBits));
        BitMap pairs;
        for (int k = 0; k + 1 < numBits; k += 2) {
            pairs.swapImages(order[k], order[k + 1]);
            CAPTURE(numBits, order, k);
            const oracle::Vector after = afterPermutation(pairs, before);
            for (const gpu::DeviceInfo* device : {&hopper, &instinct})
                requireClose(emulate(gpu::encodeBitSwaps(pairs, numBits, tileBits, 16), before, *device).amps, after,
                             toleranceOf(Precision::fp64));
            for (const GpuStages kind : {GpuStages::portable, GpuStages::tensor}) {
                const ScopedSetting forced = forceStages(kind);
                requireOnGpu(before, [&](Store& store) { store.swapBits(pairs); }, after);
            }
        }
    }
}

TEST_CASE("single operations, and passes too small for a block, run on a GPU", "[kernels][gpu]") {
    Random random(8);
    for (const int numBits : {1, 2, 3, 4, 11}) {
        const oracle::Vector before = random.vector(powerOfTwo(numBits));
        for (int trial = 0; trial < 25; trial++) {
            const Operation operation = randomOperation(random, numBits, lowBits(numBits), numBits);
            requireOnGpu(before, [&](Store& store) { store.apply(operation); }, afterOperation(operation, before));
        }
        const Pass pass = randomPass(random, numBits, {numBits, 0}, 5, numBits);
        requireOnGpu(before, [&](Store& store) { store.run(pass); }, afterPass(pass, before));
    }
}

}  // namespace quest::test
