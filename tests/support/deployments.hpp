/** @file
 * The places and settings under which every behaviour must hold.
 */
#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "quest.h"

namespace quest::test {

/// Names and values, as perftune.h takes them.
using SettingValues = std::vector<std::pair<const char*, std::string>>;

/// Holds the settings for a scope.
class ScopedSettings {
public:
    explicit ScopedSettings(const SettingValues& values);
    ScopedSettings(const ScopedSettings&) = delete;
    ScopedSettings& operator=(const ScopedSettings&) = delete;
    ~ScopedSettings();

private:
    SettingValues earlier_;
};

struct Deployment {
    bool isGpu = false;
    bool isMultithreaded = false;
    bool isSingle = false;  ///< Made by createSinglePrecisionQureg.
    bool isEager = true;
    SettingValues settings = {};
    bool isDistributed = false;

    /// If this is not 0, `create` lets each GPU, or each stand-in for one, hold 1 / 2^this of the register.
    int partsShareBits = 0;

    /// Whether its registers are split into parts, unless they are tiny. Like a GPU's, they then have a mirror.
    [[nodiscard]] bool isInParts() const { return partsShareBits != 0; }

    [[nodiscard]] std::string name() const;
    [[nodiscard]] Qureg create(int numQubits, bool isDensityMatrix = false) const;

    /// Runs `body` with the settings in force, and names the deployment in any failure.
    void use(const std::function<void()>& body) const;
};

/// The deployments that this environment offers. The first is the plainest: one CPU thread and default settings.
const std::vector<Deployment>& deployments();

void forEachDeployment(const std::function<void(const Deployment&)>& body);

/// Runs `body` for each deployment, with `isDensityMatrix` false and then true.
void forEachDeploymentAndKind(const std::function<void(const Deployment&, bool)>& body);

/// The deployments of distributed registers, for a job of several ranks.
std::vector<Deployment> distributedDeployments();

/// One thread, many threads and the GPU, as far as the environment has them, each with default settings.
std::vector<Deployment> plainDeployments();

}  // namespace quest::test
