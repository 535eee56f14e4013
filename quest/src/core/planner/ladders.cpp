#include "core/planner/ladders.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <optional>
#include <utility>

#include "core/operations/matrix.hpp"

namespace quest {

namespace {

/// Angles such as pi/2 are rounded, and a compiler has multiplied a few such gates together.
constexpr Real tolerance = 8 * std::numeric_limits<Real>::epsilon();

/// With fewer pairs of CX gates for each rotation, the gates fuse as well as they are.
constexpr double minPairsPerRotation = 1.5;

using Matrix2 = std::array<Complex, 4>;
constexpr Matrix2 identity{1, 0, 0, 1};

Matrix2 operator*(const Matrix2& a, const Matrix2& b) {
    return {a[0] * b[0] + a[1] * b[2], a[0] * b[1] + a[1] * b[3], a[2] * b[0] + a[3] * b[2], a[2] * b[1] + a[3] * b[3]};
}

Matrix2 matrixOf(const Operation& operation) {
    BlockMatrix matrix(Targets::of(operation.support()));
    matrix.append(operation);
    return {matrix.at(0, 0), matrix.at(0, 1), matrix.at(1, 0), matrix.at(1, 1)};
}

/// i^power X^x Z^z.
struct SignedPauli {
    Mask x = 0, z = 0;
    int power = 0;

    bool operator==(const SignedPauli& other) const = default;
    SignedPauli operator*(const SignedPauli& other) const {
        return {x ^ other.x, z ^ other.z, (power + other.power + 2 * countBits(z & other.x)) % 4};
    }
};

/// What a qubit's X and Z were before some Clifford gates.
struct Axes {
    SignedPauli x, z;

    static Axes of(int qubit) { return {{bit(qubit), 0}, {0, bit(qubit)}}; }
    bool operator==(const Axes& other) const = default;

    /// For a Pauli operator on qubit 0, which stands for this qubit.
    [[nodiscard]] SignedPauli before(const SignedPauli& local) const {
        return SignedPauli{0, 0, local.power} * (local.x != 0 ? x : SignedPauli{}) * (local.z != 0 ? z : SignedPauli{});
    }
    [[nodiscard]] Axes then(const Axes& gate) const { return {before(gate.x), before(gate.z)}; }
};

/// The matrix as a multiple of the identity plus one of X, Y or Z on qubit 0, if it is that.
std::optional<Operation> asRotation(const Matrix2& m) {
    const std::array<PauliTerm, 3> terms{{{{1, 0}, (m[1] + m[2]) / Real{2}},
                                          {{1, 1}, (m[1] - m[2]) * Complex{0, 0.5}},
                                          {{0, 1}, (m[0] - m[3]) / Real{2}}}};
    const auto size = [](const PauliTerm& term) { return std::norm(term.weight); };
    const PauliTerm largest = std::ranges::max(terms, {}, size);
    const Complex own = (m[0] + m[3]) / Real{2};
    const Real noise = tolerance * tolerance * (std::norm(own) + size(largest));
    if (std::ranges::count_if(terms, [&](const PauliTerm& term) { return size(term) <= noise; }) < 2) return {};
    return Operation::pauli(largest.string, own, largest.weight);
}

std::optional<Axes> asClifford(const Matrix2& u) {
    const Matrix2 adjoint{std::conj(u[0]), std::conj(u[2]), std::conj(u[1]), std::conj(u[3])};
    const auto isNear = [](Complex a, Complex b) { return std::norm(a - b) <= tolerance * tolerance; };
    if (!std::ranges::equal(adjoint * u, identity, isNear)) return {};
    const auto before = [&](const Matrix2& pauli) -> std::optional<SignedPauli> {
        const Matrix2 m = adjoint * pauli * u;
        const Real x = std::round(m[2].real());
        const Real y = std::round(m[2].imag());
        const Real z = std::round(m[0].real());
        if (!isNear(m[2], {x, y}) || !isNear(m[0], z)) return {};
        return SignedPauli{z == 0 ? Mask{1} : 0, x == 0 ? Mask{1} : 0, (y != 0 ? 1 : 0) + (x + y + z < 0 ? 2 : 0)};
    };
    const std::optional<SignedPauli> z = before({1, 0, 0, -1});
    const std::optional<SignedPauli> x = z ? before({0, 1, 1, 0}) : std::nullopt;
    if (!z || !x) return {};
    return Axes{*x, *z};
}

/// As a matrix, or as the Pauli string that QuEST's functions give.
bool isControlledX(const Operation& operation) {
    if (countBits(operation.controls.mask) != 1 || operation.controls.values == 0) return false;
    if (operation.kind != Operation::Kind::pauli) return isFlip(operation);
    return countBits(operation.string.x) == 1 && operation.string.z == 0 && operation.elements[0] == Complex(0) &&
           operation.elements[1] == Complex(1);
}

int targetOf(const Operation& controlledX) { return lowestBit(controlledX.nonDiagonalQubits()); }

enum class Role : std::uint8_t { other, clifford, rotation, opens, closes };

struct Step {
    Role role = Role::other;
    bool isEnclosed = false;  ///< For a rotation: whether an earlier CX on its qubits might yet be cancelled.
    Axes axes{};              ///< For a Clifford gate on one qubit.
};

/// Classifies the operations, and finds the pairs of CX gates that cancel if the rotations are left out.
class PairFinder {
public:
    explicit PairFinder(const std::vector<Operation>& operations)
        : operations_(operations), steps_(operations.size()) {}

    std::vector<Step> find() && {
        for (std::size_t k = 0; k < steps_.size(); k++) {
            if (isControlledX(operations_[k]))
                addControlledX(k);
            else
                addOther(operations_[k], steps_[k]);
        }
        return std::move(steps_);
    }

private:
    /// A CX, and the product of the one-qubit Clifford gates since.
    struct Level {
        std::size_t opener;
        Axes since = Axes::of(0);
    };

    void addControlledX(std::size_t k) {
        const Operation& gate = operations_[k];
        std::vector<Level>& target = open_[targetOf(gate)];
        std::vector<Level>& control = open_[lowestBit(gate.controls.mask)];
        const auto isBare = [](const std::vector<Level>& levels) {
            return !levels.empty() && levels.back().since == Axes::of(0);
        };
        if (isBare(target) && isBare(control) && target.back().opener == control.back().opener &&
            targetOf(operations_[target.back().opener]) == targetOf(gate)) {
            steps_[target.back().opener].role = Role::opens;
            steps_[k].role = Role::closes;
            target.pop_back();
            control.pop_back();
        } else {
            target.push_back({k});
            control.push_back({k});
        }
    }

    void addOther(const Operation& operation, Step& step) {
        const Mask support = operation.support();
        if (countBits(support) == 1) {
            const Matrix2 matrix = matrixOf(operation);
            if (const std::optional<Axes> axes = asClifford(matrix)) {
                step = {Role::clifford, false, *axes};
                if (std::vector<Level>& levels = open_[lowestBit(support)]; !levels.empty())
                    levels.back().since = levels.back().since.then(*axes);
                return;
            }
            if (asRotation(matrix)) step.role = Role::rotation;
        } else if (operation.kind == Operation::Kind::pauli && operation.controls.mask == 0) {
            step.role = Role::rotation;
        }
        for (const int qubit : BitsOf(support)) {
            step.isEnclosed |= !open_[qubit].empty();
            if (step.role == Role::other) open_[qubit].clear();
        }
    }

    const std::vector<Operation>& operations_;
    std::vector<Step> steps_;
    std::array<std::vector<Level>, maxIndexBits> open_;
};

/// Decides for each stretch in which some pair is open, and leaves the gates of the others alone. Returns whether any
/// is to be folded.
bool choosePairs(std::vector<Step>& steps) {
    bool isAnyFolded = false;
    bool wasFolded = false;
    for (auto first = steps.begin(); first != steps.end();) {
        auto last = first;
        double numPairs = 0;
        double numRotations = 0;
        Index numOpen = 0;
        do {
            numPairs += last->role == Role::opens ? 1 : 0;
            numOpen += (last->role == Role::opens ? 1 : 0) - (last->role == Role::closes ? 1 : 0);
            numRotations += last->role == Role::rotation && last->isEnclosed ? 1 : 0;
            ++last;
        } while (numOpen > 0);
        // A short string among long ones should share their passes.
        if (numPairs > 0) wasFolded = numPairs >= (wasFolded ? 1 : minPairsPerRotation) * numRotations;
        const bool isFolded = numPairs > 0 && wasFolded;
        isAnyFolded |= isFolded && numRotations > 0;
        for (; first != last; ++first)
            if (!isFolded && first->role != Role::clifford) first->role = Role::other;
    }
    return isAnyFolded;
}

/// Holds the Clifford gates back, and writes each rotation as it would be before them.
class Folder {
public:
    Folder() {
        for (int qubit = 0; qubit < maxIndexBits; qubit++) qubits_[qubit].axes = Axes::of(qubit);
    }

    void add(Operation operation, const Step& step) {
        numGates_ += std::exchange(operation.numGates, 0);
        if (step.role == Role::clifford) {
            Qubit& qubit = qubits_[lowestBit(operation.support())];
            qubit.axes = qubit.axes.then(step.axes);
            qubit.products.back() = matrixOf(operation) * qubit.products.back();
        } else if (step.role == Role::rotation) {
            addRotation(std::move(operation));
        } else if (step.role == Role::other) {
            for (const int qubit : BitsOf(operation.support())) release(qubit);
            write(std::move(operation));
        } else {
            addControlledX(qubits_[lowestBit(operation.controls.mask)], qubits_[targetOf(operation)], step.role);
        }
    }

    // For these two, there must have been a rotation.
    [[nodiscard]] double meanWeight() const { return totalWeight_ / numRotations_; }

    std::vector<Operation> finish() && {
        for (int qubit = 0; qubit < maxIndexBits; qubit++) release(qubit);
        Operation& rotation = folded_[lastRotation_];
        for (Complex& element : rotation.elements) element *= factor_;
        rotation.numGates += numGates_;
        return std::move(folded_);
    }

private:
    struct Qubit {
        Axes axes;
        std::vector<Matrix2> products{identity};  ///< Of its Clifford gates outside any pair, and then within each.
    };

    void write(Operation operation) {
        operation.numGates = std::exchange(numGates_, 0);
        folded_.push_back(std::move(operation));
    }

    void addControlledX(Qubit& control, Qubit& target, Role role) {
        control.axes.x = control.axes.x * target.axes.x;
        target.axes.z = control.axes.z * target.axes.z;
        for (Qubit* qubit : {&control, &target}) {
            if (role == Role::opens) {
                qubit->products.push_back(identity);
            } else {
                factor_ *= qubit->products.back()[0];
                qubit->products.pop_back();
            }
        }
    }

    void addRotation(Operation operation) {
        const Mask support = operation.support();
        if (countBits(support) == 1)
            operation = shifted(asRotation(matrixOf(operation)).value_or(Operation{}), lowestBit(support));
        const auto [x, z] = operation.string;
        SignedPauli axis{0, 0, countBits(x & z) % 4};
        for (const int qubit : BitsOf(support))
            axis = axis * qubits_[qubit].axes.before({x & bit(qubit), z & bit(qubit)});
        operation.string = {axis.x, axis.z};
        if (axis.power != countBits(axis.x & axis.z) % 4) operation.elements[1] = -operation.elements[1];
        lastRotation_ = folded_.size();
        totalWeight_ += countBits(operation.support());
        numRotations_++;
        write(std::move(operation));
    }

    /// Writes the Clifford gates that a qubit has held back. No pair is open on it.
    void release(int number) {
        Qubit& qubit = qubits_[number];
        const Matrix2 product = std::exchange(qubit.products.back(), identity);
        if (std::exchange(qubit.axes, Axes::of(number)) == Axes::of(number))
            factor_ *= product[0];
        else
            write(Operation::dense({number}, {product.begin(), product.end()}));
    }

    std::array<Qubit, maxIndexBits> qubits_;
    std::vector<Operation> folded_;
    std::size_t lastRotation_ = 0;
    double totalWeight_ = 0, numRotations_ = 0;
    Complex factor_{1};
    int numGates_ = 0;
};

}  // namespace

std::vector<Operation> foldLadders(std::vector<Operation> operations, int minMeanWeight) {
    constexpr int leastInLadder = 4;
    if (std::ranges::count_if(operations, isControlledX) < leastInLadder) return operations;
    std::vector<Step> steps = PairFinder(operations).find();
    if (!choosePairs(steps)) return operations;
    Folder folder;
    for (std::size_t k = 0; k < steps.size(); k++) folder.add(operations[k], steps[k]);
    if (folder.meanWeight() < minMeanWeight) return operations;
    return std::move(folder).finish();
}

}  // namespace quest
