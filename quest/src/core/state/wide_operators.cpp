#include "core/state/wide_operators.hpp"

#include <numeric>
#include <utility>
#include <vector>

#include "core/backend/backends.hpp"
#include "core/backend/ranks.hpp"
#include "core/base/checks.hpp"
#include "core/operations/small_matrices.hpp"
#include "core/state/access.hpp"
#include "core/state/amplitudes.hpp"

namespace quest::state {

namespace {

/// The index bits of an operator on the row or the column qubits, and how it is changed there.
struct Action {
    std::vector<int> targets;
    Controls controls;
    bool isConjugated = false;
    bool isTransposed = false;
};

/// Returns one action, or two for both sides of a density matrix. The register must be flushed.
std::vector<Action> actionsOf(const Register& state, std::span<const int> targets, Side side, Controls controls) {
    const BitMap& map = state.map();
    const auto place = [&](int offset) {
        Action action{.targets = {}, .controls = {map(controls.mask << offset), map(controls.values << offset)}};
        for (const int target : targets) action.targets.push_back(map[target + offset]);
        return action;
    };
    std::vector<Action> actions;
    if (side != Side::right) actions.push_back(place(0));
    if (side != Side::left && state.isDensityMatrix()) {
        actions.push_back(place(state.numQubits()));
        actions.back().isConjugated = side == Side::both;
        actions.back().isTransposed = side == Side::right;
    }
    return actions;
}

/// Places the part of a diagonal that begins at `start`. The targets beyond `numPartBits` become controls.
DiagonalPlacement placementOf(const Action& action, int numBits, Index start, int numPartBits) {
    Controls controls = action.controls;
    BitRoutes routes;
    // Empty routes would add no factor, so a lone element is reached from a bit that is always 0.
    if (numPartBits == 0) routes.add(maxIndexBits - 1, 0);
    for (int k = 0; k < std::ssize(action.targets); k++) {
        const int target = action.targets[k];
        if (k < numPartBits) {
            routes.add(target, k);
        } else {
            controls.mask |= bit(target);
            controls.values |= hasBit(start, k) ? bit(target) : 0;
        }
    }
    DiagonalPlacement placement{Domain::of(numBits, controls), {}, {}};
    (action.isConjugated ? placement.conjugated : placement.plain) = routes;
    return placement;
}

void applyPart(Store& store, const std::vector<Action>& actions, Index start, const DiagonalPart& part) {
    const int numBits = store.spec().numBits + store.spec().numRankBits;
    const auto apply = [&](DiagonalPlacement whole) {
        const std::optional<Domain> own = ownPart(whole.domain, store);
        if (!own) return;
        whole.domain = *own;
        store.kernels().applyDiagonal(part, whole);
    };
    DiagonalPlacement placement = placementOf(actions[0], numBits, start, part.numBits);
    if (actions.size() == 2) {
        const DiagonalPlacement onColumns = placementOf(actions[1], numBits, start, part.numBits);
        // Without controls both sides change every amplitude, so one memory pass serves both.
        if (onColumns.domain.varying == placement.domain.varying)
            placement.conjugated = onColumns.conjugated;
        else
            apply(onColumns);
    }
    apply(placement);
}

void noteOperator(const Register& target, std::span<const int> targets, const NativeComplex* elements, Index count,
                  Side side, Controls controls) {
    if (!target.isDistributed()) return;
    noteQubits(target, targets);
    Fingerprint print;
    for (Index k = 0; k < count; k++) print.add(Complex(elements[k]));
    noteArguments(target, print.add(side, controls.mask, controls.values));
}

/// The host's elements as `qcomp`, copied only if that is another type.
class NativeElements {
public:
    explicit NativeElements(std::span<const Complex> elements) { adopt(elements); }
    NativeElements(const NativeElements&) = delete;
    NativeElements& operator=(const NativeElements&) = delete;
    ~NativeElements() = default;

    /// Makes the copy that a matrix needs on a GPU. A modelled register has no memory there, and needs none.
    void copyToDeviceOf(const Register& target) {
        if (target.spec().device != Device::gpu || target.hostData() == nullptr) return;
        const ranks::Alone alone(!target.isDistributed());
        ranks::agree([&] {
            try {
                device_.reset(gpu::allocate(host_.size_bytes()));
            } catch (const std::bad_alloc&) {
                refuse("A matrix of {} bytes does not fit on the GPU beside the state. Use the CPU.",
                       host_.size_bytes());
            }
        });
        gpu::copyToDevice(device_.get(), host_.data(), host_.size_bytes());
    }

    [[nodiscard]] Elements get() const { return {host_.data(), static_cast<const NativeComplex*>(device_.get())}; }

private:
    template <typename Element>
    void adopt(std::span<const Element> elements) {
        if constexpr (std::is_same_v<Element, NativeComplex>) {
            host_ = elements;
        } else {
            for (const Element element : elements) converted_.emplace_back(element);
            host_ = converted_;
        }
    }

    std::vector<NativeComplex> converted_;
    std::span<const NativeComplex> host_;
    std::unique_ptr<void, decltype(&gpu::release)> device_{nullptr, gpu::release};
};

/// The index in which these qubits spell `value`, and all others are 0.
Mask spread(Mask value, std::span<const int> qubits) {
    Mask index = 0;
    for (const int k : BitsOf(value)) index |= bit(qubits[k]);
    return index;
}

Mask maskOf(std::span<const int> qubits) { return spread(lowBits(static_cast<int>(qubits.size())), qubits); }

/// The controls, and the condition that the selectors spell `value`.
Controls selecting(Index value, std::span<const int> selectors, Controls controls) {
    return {controls.mask | maskOf(selectors), controls.values | spread(value, selectors)};
}

/// Multiplies host amplitudes by a matrix on the targets, or by its conjugate on the qubits `offset` higher.
void multiplyOnHost(std::vector<Complex>& amps, std::span<const int> targets, std::span<const Complex> matrix,
                    Controls controls, int offset) {
    std::vector<Mask> rows(powerOfTwo(static_cast<int>(targets.size())));
    for (Mask row = 0; row < rows.size(); row++) rows[row] = spread(row, targets) << offset;
    const Controls isStart{(controls.mask << offset) | rows.back(), controls.values << offset};
    std::vector<Complex> inputs(rows.size());
    for (Mask start = 0; start < amps.size(); start++) {
        if (!isStart.admit(start)) continue;
        for (std::size_t row = 0; row < rows.size(); row++) inputs[row] = amps[start | rows[row]];
        auto element = matrix.begin();
        for (const Mask row : rows) {
            Complex sum;
            for (const Complex input : inputs) sum += input * (offset == 0 ? *element++ : std::conj(*element++));
            amps[start | row] = sum;
        }
    }
}

/// Serves a share that is smaller than a column of the matrix. Every rank gathers the whole state, which then has
/// fewer amplitudes than one such column for each rank.
void applyGathered(Register& target, std::span<const int> targets, std::span<const Complex> matrix, Side side,
                   Controls controls) {
    const bool isModelled = target.hostData() == nullptr;
    if (isModelled) return;
    target.willChange();
    std::vector<Complex> amps(target.numAmps());
    readAmplitudes(target, 0, target.numAmps(), amps.data());
    multiplyOnHost(amps, targets, matrix, controls, 0);
    if (side == Side::both && target.isDensityMatrix())
        multiplyOnHost(amps, targets, matrix, controls, target.numQubits());
    const Region whole{0, 1, target.numAmps(), 1, storedIndices(target)};
    Store& store = target.flushed();
    store.kernels().write(whole, amps.data());
    store.wait();
}

/// Calls `visit(operation)` for each narrow matrix of a multiplexer that is not the identity.
template <typename Visitor>
void forEachBranch(std::span<const int> targets, std::span<const int> selectors, std::span<const Complex> matrices,
                   Controls controls, const Visitor& visit) {
    const Targets qubits(targets.data(), static_cast<int>(targets.size()));
    const Matrix identity = identityMatrix(powerOfTwo(qubits.size()));
    int numGates = 1;
    for (Index value = 0; !matrices.empty(); value++, matrices = matrices.subspan(identity.size())) {
        const std::span<const Complex> matrix = matrices.first(identity.size());
        if (std::ranges::equal(matrix, identity)) continue;
        Operation branch =
            Operation::dense(qubits, {matrix.begin(), matrix.end()}, selecting(value, selectors, controls));
        branch.numGates = std::exchange(numGates, 0);
        visit(std::move(branch));
    }
}

/// Hands each narrow matrix straight to the store, so that together they touch each amplitude once. `offset` is 0 for
/// the row qubits, and otherwise that of the column qubits.
void applyBranchesDirectly(Register& target, std::span<const int> targets, std::span<const int> selectors,
                           std::span<const Complex> matrices, Controls controls, int offset) {
    Store& store = target.holding(maskOf(targets) << offset);
    const int numBits = target.spec().numLocalBits();
    forEachBranch(targets, selectors, matrices, controls, [&](Operation branch) {
        if (offset != 0) {
            branch = conjugated(shifted(std::move(branch), offset));
            branch.numGates = 0;
        }
        branch = relabelled(std::move(branch), target.map());
        const auto own = ownPart(Domain::of(target.spec().numVectorQubits(), branch.controls), store);
        if (!own) return;
        branch.controls = {lowBits(numBits) & ~own->varying, own->fixed};
        store.apply(branch);
    });
}

void applyNarrowMultiplexer(Register& target, std::span<const int> targets, std::span<const int> selectors,
                            std::span<const Complex> matrices, Controls controls) {
    // Queued matrices share a memory pass with other gates, but every tile has to test the controls of each.
    constexpr Index maxQueuedSelectors = 6;
    if (std::ssize(selectors) <= maxQueuedSelectors || std::ssize(targets) > target.spec().numLocalBits()) {
        target.fuse([&] {
            forEachBranch(targets, selectors, matrices, controls,
                          [&](Operation branch) { target.apply(std::move(branch)); });
        });
        return;
    }
    target.willChange();
    noteQubits(target, selectors);
    noteOperator(target, targets, NativeElements(matrices).get().host, std::ssize(matrices), Side::both, controls);
    applyBranchesDirectly(target, targets, selectors, matrices, controls, 0);
    if (target.isDensityMatrix())
        applyBranchesDirectly(target, targets, selectors, matrices, controls, target.numQubits());
    target.flushed();
}

}  // namespace

void applyWideMatrix(Register& target, std::span<const int> targets, Elements matrix, Side side, Controls controls) {
    const int numBits = target.spec().numLocalBits();
    checkAlways(std::ssize(targets) <= numBits,
                "The matrix has {} targets, but each rank holds only 2^{} amplitudes. Use fewer ranks.", targets.size(),
                numBits);
    target.willChange();
    noteOperator(target, targets, matrix.host, powerOfTwo(2 * static_cast<int>(targets.size())), side, controls);
    const NativeComplex* elements = target.spec().device == Device::gpu ? matrix.device : matrix.host;
    const std::size_t numActions = actionsOf(target, targets, side, controls).size();
    for (std::size_t k = 0; k < numActions; k++) {
        Mask qubits = 0;
        for (const int qubit : targets) qubits |= bit(qubit + (k == 1 || side == Side::right ? target.numQubits() : 0));
        Store& store = target.holding(qubits);
        const Action action = actionsOf(target, targets, side, controls)[k];
        if (const auto own = ownPart(Domain::of(target.spec().numVectorQubits(), action.controls), store))
            store.kernels().applyMatrix({elements,
                                         action.targets,
                                         {lowBits(numBits) & ~own->varying, own->fixed},
                                         action.isConjugated,
                                         action.isTransposed});
    }
    target.flushed().wait();
}

void applyWideDiagonal(Register& target, std::span<const int> targets, Elements diagonal, Side side, Power power,
                       Controls controls) {
    target.willChange();
    // A diagonal on all qubits may be divided among the ranks, and is too long to be worth comparing.
    const Index numCompared = std::ssize(targets) < target.numQubits() && !diagonal.isDistributed
                                  ? powerOfTwo(static_cast<int>(targets.size()))
                                  : 0;
    noteOperator(target, targets, diagonal.host, numCompared, side, controls);
    Store& store = target.flushed();
    const std::vector<Action> actions = actionsOf(target, targets, side, controls);
    forEachPart(diagonal, static_cast<int>(targets.size()), power, store,
                [&](Index start, const DiagonalPart& part) { applyPart(store, actions, start, part); });
    store.wait();
}

void applyMultiplexer(Register& target, std::span<const int> targets, std::span<const int> selectors,
                      std::span<const Complex> matrices, Controls controls) {
    if (std::ssize(targets) <= maxOperationTargets)
        return applyNarrowMultiplexer(target, targets, selectors, matrices, controls);
    const Index size = powerOfTwo(2 * static_cast<int>(targets.size()));
    for (Index value = 0; value * size < std::ssize(matrices); value++)
        applyHostMatrix(target, targets, matrices.subspan(value * size, size), Side::both,
                        selecting(value, selectors, controls));
}

void applyHostMatrix(Register& target, std::span<const int> targets, std::span<const Complex> matrix, Side side,
                     Controls controls, Index numRepetitions) {
    if (std::ssize(targets) > target.spec().numLocalBits()) {
        for (Index k = 0; k < numRepetitions; k++) applyGathered(target, targets, matrix, side, controls);
        return;
    }
    NativeElements elements(matrix);
    elements.copyToDeviceOf(target);
    for (Index k = 0; k < numRepetitions; k++) applyWideMatrix(target, targets, elements.get(), side, controls);
}

void applyHostDiagonal(Register& target, std::span<const int> targets, std::span<const Complex> diagonal,
                       Controls controls) {
    applyWideDiagonal(target, targets, NativeElements(diagonal).get(), Side::both, {}, controls);
}

void applyFullStateDiagonal(Register& target, Elements diagonal, Side side, Power power) {
    // The diagonal is as large as a state vector, and would be read at random if the register were out of order.
    if (!target.isDensityMatrix()) target.ordered();
    std::vector<int> qubits(target.numQubits() -
                            (target.isDensityMatrix() || !diagonal.isDistributed ? 0 : ranks::numBits()));
    std::vector<NativeComplex> whole;
    if (target.isDensityMatrix() && diagonal.isDistributed) {
        // Every rank needs the whole diagonal, which is only as large as one column.
        whole = ranks::concatenate(diagonal.host, powerOfTwo(target.numQubits() - ranks::numBits()));
        diagonal = {whole.data()};
    }
    std::iota(qubits.begin(), qubits.end(), 0);
    applyWideDiagonal(target, qubits, diagonal, side, power);
}

}  // namespace quest::state
