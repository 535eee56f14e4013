/** @file
 * Runs the sets of a small circuit together, in chunks, on one device's BatchRunner.
 */
#pragma once

#include "simulate/batches/one_set.hpp"
#include "simulate/batches/trace.hpp"

namespace quest::circuit {

/// Unwinds a query whose arrays are on the GPU, when one of its sets must be looked at on the host.
struct NeedsHost : std::exception {};

/// Whether the query is worth tracing.
bool mayRunTogether(const Batch& query, const RunOptions& options);

class Together final : public SetRunner {
public:
    /// Chooses the device for `numSets` of the query's sets. Returns null if they should run one by one.
    static std::unique_ptr<Together> make(const Batch& query, const Trace& trace, const RunOptions& options,
                                          Index numSets);

    Together(const Batch& query, const Trace& trace, const RunOptions& options, std::unique_ptr<BatchRunner> runner,
             Device device);

    [[nodiscard]] double estimateSeconds(Index numSets) const { return runner_->estimateSeconds(numSets); }

    RunResult run(Index first, Index numSets, const ProgressHandler& onProgress) override;

private:
    [[nodiscard]] Index chunkSize() const;
    void runChunk(Index first, Index numSets);
    const double* valuesOf(const Batch& chunk);
    const double* initialStatesOf(const Batch& chunk);
    [[nodiscard]] std::uint64_t seedOf(Index set) const;

    const Batch& query_;
    const Trace& trace_;
    const RunOptions& options_;
    std::unique_ptr<BatchRunner> runner_;
    Device device_;

    // For one chunk.
    std::vector<double> roundedValues_;
    std::vector<std::complex<double>> initialStates_;
    std::vector<std::uint64_t> sampleKeys_;
    std::vector<Index> samples_;
};

}  // namespace quest::circuit
