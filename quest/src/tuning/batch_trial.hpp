/** @file
 * Times a GPU's batch kernels on the built-in ansatz, and checks that every run gives the same results.
 */
#pragma once

#include "core/backend/batch.hpp"
#include "core/backend/shot_batch.hpp"
#include "core/runtime/setting_table.hpp"

namespace quest::tuning {

class BatchTrial {
public:
    /// A batch of larger members that fills the GPU takes too long for a search.
    static constexpr int maxQubits = 18;

    explicit BatchTrial(int numQubits);

    /// The seconds of one run, with these values in force. Throws InputError if its results differ from the first's.
    double time(const settings::Tuned& values);

    /// The block-size settings of the kernels that it launches.
    static std::vector<Setting> kernels();

private:
    std::unique_ptr<BatchRunner> energies_;
    std::unique_ptr<BatchRunner> gradients_;
    std::unique_ptr<ShotRunner> shots_;
    Index numMembers_ = 0;
    std::vector<double> values_;
    ShotMembers members_;
    std::vector<double> expected_;
};

}  // namespace quest::tuning
