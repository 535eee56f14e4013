/** @file
 * The distinct gates and channels that the steps of flat circuits point to, and what each does to basis states.
 */
#pragma once

#include <deque>
#include <unordered_map>

#include "circuit/flat_circuit.hpp"

namespace quest::circuit {

/// A smaller matrix element is the rounding error of a zero, as in rx(pi).
inline constexpr Real roundedZero = 1e-14;

inline bool isRoundedZero(Complex element) { return std::norm(element) < roundedZero * roundedZero; }

struct StepShape {
    /// For each operand, 'Z' if the step commutes with Z on it, or else 'X' if with X, or else '*'. Two steps commute
    /// if they have the same one of 'Z' and 'X' on each qubit that they share.
    std::string axes{};

    bool permutes = true;  ///< Whether it takes basis states to basis states, and no two to the same one.
};

struct ChannelShape : StepShape {
    bool isPauli = true;                        ///< Whether it applies at most one of `errors`, and nothing else.
    std::vector<Channel::PauliError> errors{};  ///< Without the identity.
};

class StepTable {
public:
    StepTable() = default;

    /// Takes over a circuit's gates and channels, and keeps their positions.
    explicit StepTable(FlatCircuit& circuit);

    /// The position of a gate or a preparation. Equal gates that come close together get the same one.
    int add(const Event& gate);

    /// The position of a built-in gate that has no parameters.
    int addBuiltin(std::string_view name);

    /// The position of a gate with this unitary and no controls.
    int addMatrix(Matrix matrix);

    /// A channel of kind `pauli`.
    const Channel* addPauliChannel(int width, std::span<const Channel::PauliError> errors);

    /// The references last as long as the table.
    [[nodiscard]] const Event& gate(int position) const { return gates_[position]; }
    [[nodiscard]] const StepShape& shapeOfGate(int position) const { return shapes_[position]; }
    const ChannelShape& shapeOf(const Channel& channel);

    /// As targetMatrixOf(), or empty for a wider gate.
    const Matrix& targetMatrix(int position);

    /// Whether a gate is, but for its controls, the built-in gate at this position in builtinGates().
    [[nodiscard]] bool hasTargetsOf(int position, int builtin) const;

    /// Whether a step swaps two qubits in every shot.
    [[nodiscard]] bool isPlainSwap(const FlatStep& step) const;

    /// Of a gate or a channel.
    const StepShape& shapeOf(const FlatStep& step);

    /// Copies into a circuit the gates that its steps point to, and shares the table's own channels with it.
    void copyInto(FlatCircuit& circuit);

    /// The same for the table's last circuit, which can take every gate.
    void moveInto(FlatCircuit& circuit) &&;

private:
    std::deque<Event> gates_;
    std::deque<StepShape> shapes_;
    std::deque<Matrix> matrices_;   ///< Those that have been asked for.
    std::vector<int> recentGates_;  ///< A hash table of positions, in which a newer gate replaces an older.
    std::vector<int> copiedTo_;
    std::vector<std::shared_ptr<const Channel>> ownChannels_;
    std::unordered_map<const Channel*, std::size_t> positionOfOwn_;
    std::unordered_map<const Channel*, ChannelShape> channelShapes_;
};

/// The matrix of a gate without its controls. It has at most maxOperationTargets targets.
Matrix targetMatrixOf(const Event& gate);

}  // namespace quest::circuit
