/** @file
 * The arguments of one call in the library's terms. Tests spoil the fields to provoke refusals.
 */
#pragma once

#include <functional>

#include "api/catalogue/catalogue.hpp"
#include "support/registers.hpp"

namespace quest::test {

/// A list whose count and pointer can be made to disagree with its values.
struct List {
    std::vector<int> values;
    int count = 0;
    bool isNull = false;

    List() = default;
    explicit List(std::vector<int> list) : values(std::move(list)), count(static_cast<int>(values.size())) {}

    int* data() { return isNull || values.empty() ? nullptr : values.data(); }
    int& operator[](std::size_t k) { return values.at(k); }
};

struct Arguments {
    /// The second register and any full-state matrix are deployed as `operands` says.
    Arguments(const Function& function, const Inputs& inputs, Qureg target, const Deployment& operands);
    Arguments(const Arguments&) = delete;
    Arguments& operator=(const Arguments&) = delete;
    ~Arguments();

    /// Scribbles over the heap operands and destroys them, as a program may straight after a call.
    void destroyOperands();

    /// Places for a call's outputs.
    qreal* realOutput(std::size_t count);
    qcomp* ampOutput();
    qcomp** rowOutput();

    /// Take a call's return value.
    void keep(int value);
    void keep(qindex value);
    void keep(qreal value);
    void keep(qcomp value);
    void keep(Qureg created);
    void keep(const std::vector<qreal>& values);
    void keep(const std::vector<qcomp>& values);
    void keep(const std::vector<std::vector<qcomp>>& values);

    /// What an accepted call returned, then what it wrote to its outputs.
    [[nodiscard]] oracle::Vector results() const;

    Traits traits;
    Qureg qureg, other{};
    List targets, controls, states, outcomes;
    CompMatr1 compMatr1{};
    CompMatr2 compMatr2{};
    DiagMatr1 diagMatr1{};
    DiagMatr2 diagMatr2{};
    CompMatr compMatr{};
    DiagMatr diagMatr{};
    FullStateDiagMatr fullMatr{};
    KrausMap krausMap{};
    SuperOp superOp{};
    PauliStr str;
    PauliStrSum sum{};
    std::vector<PauliStrSum> jumps;
    std::vector<qreal> rates, axis;
    int numJumps, order, repetitions;
    qreal angle, probability;
    qcomp exponent, weight;
    bool flag;
    qindex index, column, numAmps, numRows, numColumns;
    std::vector<qcomp> amps;
    std::vector<std::vector<qcomp>> rows;
    std::vector<qcomp*> rowPointers;

    /// Each runs once, when the operands are destroyed.
    std::vector<std::function<void()>> cleanUps;

private:
    void createMatrices(const Inputs& inputs, const Deployment& operands);
    void createChannels(const Inputs& inputs);
    PauliStrSum createSum(const oracle::PauliSum& terms);

    oracle::Vector returned_;
    std::vector<qreal> reals_;
    Qureg created_{};
    bool hasAmpOutput_ = false;
    bool hasRowOutput_ = false;
};

}  // namespace quest::test
