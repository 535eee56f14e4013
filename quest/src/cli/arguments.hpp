/** @file
 * What the user asked for on the command line.
 */
#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "quest/include/circuit.h"

namespace quest::cli {

/// A fault in the command line or in a file that it names.
class BadInput : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

inline constexpr int badInputStatus = 2;

/// Unwinds a run that has saved its checkpoint and stopped.
struct Stopped : std::exception {};

/// EX_TEMPFAIL of sysexits.h, which asks for another try.
inline constexpr int stoppedStatus = 75;

/// Names with their values, in the order of the command line.
using Assignments = std::vector<std::pair<std::string, std::string>>;

struct RunArguments {
    std::string file;
    Assignments options;  ///< For setCircuitOption(), which checks them.
    Assignments parameters;
    std::optional<std::string> setsFile;  ///< Of --params.
    int useGpuAccel = -1;
    std::optional<std::string> threadsPerBlock;
    std::optional<std::string> noiseFile;
    std::vector<std::string> observableFiles;  ///< Only --params takes several.
    std::optional<std::string> probabilities;  ///< The qubits, as the user listed them.
    std::optional<std::string> stateFile;
    std::optional<std::string> checkpointFile;
    std::optional<std::string> profile;
    bool wantsGradient = false;
    bool isJson = false;
};

struct BenchArguments {
    std::vector<std::string> names;  ///< Of workloads or files.
    Assignments settings;
    Assignments sweeps;
    Assignments parameters;
    std::optional<int> numQubits;
    std::uint32_t seed = 1;
    int numRuns = 3;
    int useGpuAccel = -1;
    int numTerms = 2000;
    std::optional<std::string> observableFile;
    qindex numShots = 1000000;
    bool isNoisy = false;
    bool isSingle = false;
    bool sweepsLatency = false;
    bool printsQasm = false;
    bool isJson = false;
    bool isCsv = false;
};

struct TuneArguments {
    std::string file;  ///< Blank for the built-in workloads.
    Assignments parameters;
    std::string outputFile = "quest-tuning.json";
    std::optional<double> seconds;
    std::optional<int> numQubits;
    int useGpuAccel = -1;
    bool isSingle = false;
    bool isJson = false;
};

struct KernelsArguments {
    int numQubits = 14;
    int useGpuAccel = -1;
    bool isJson = false;
};

struct PlanArguments {
    RunArguments run;
    int numRanks = 1;

    /// For each rank, in GB/s. The defaults depend on the device.
    std::optional<double> memoryBandwidth;
    std::optional<double> networkBandwidth;
};

struct EnvArguments {
    bool isJson = false;
};

/// Help or the version has been printed.
struct Answered {};

using Arguments =
    std::variant<Answered, RunArguments, PlanArguments, BenchArguments, TuneArguments, KernelsArguments, EnvArguments>;

/// Throws BadInput.
Arguments parseArguments(int argc, const char* const* argv);

}  // namespace quest::cli
