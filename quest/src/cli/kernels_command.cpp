#include "cli/commands.hpp"
#include "cli/kernel_exerciser.hpp"
#include "io/tables.hpp"
#include "quest/include/distribution.h"
#include "quest/include/environment.h"
#include "quest/include/perftune.h"

namespace quest::cli {

namespace {

using formats::Json;

/// The rest are in the JSON.
constexpr auto columns = std::to_array<formats::Column>({
    {"name", "kernel"},
    {"ProblemSize", "ProblemSize", "{:.0f}"},
    {"BytesMoved/Rep", "BytesMoved/Rep", "{:.0f}"},
    {"Flops/Rep", "Flops/Rep", "{:.0f}"},
    {"BlockSize", "BlockSize", "{:.0f}"},
    {"Complexity", "Complexity"},
    {"MaxLoopDimensions", "MaxLoopDimensions", "{:.0f}"},
    {"NumArrays", "NumArrays", "{:.0f}"},
    {"help", "purpose"},
});

Json valueOf(const char* text) {
    if (text == nullptr) return nullptr;
    return Json::accept(text) ? Json::parse(text) : Json(text);
}

Json describeKernel(const char* name) {
    Json record{{"name", name}, {"help", getQuESTKernelHelp(name)}};
    for (int k = 0; k < getQuESTNumKernelAttributes(); k++) {
        const char* const attribute = getQuESTKernelAttributeName(k);
        record[attribute] = valueOf(getQuESTKernelAttribute(name, attribute));
    }
    return record;
}

void print(const KernelsArguments& arguments, const char* device) {
    Json records = Json::array();
    for (int k = 0; k < getQuESTNumKernels(); k++) records.push_back(describeKernel(getQuESTKernelName(k)));
    if (arguments.isJson)
        fmt::print("{}\n", formats::textOf({{"version", WARPQUEST_VERSION_STRING},
                                            {"qubits", arguments.numQubits},
                                            {"device", device},
                                            {"kernels", records}}));
    else
        fmt::print(
            "{}\nSizes are means of trial launches on the {} with {} qubits; a kernel without them serves another "
            "deployment.\n",
            formats::tableOf(records, columns), device, arguments.numQubits);
}

}  // namespace

void kernelsCommand(const KernelsArguments& arguments) {
    initCustomQuESTEnv(isQuESTUnderLauncher() ? 1 : 0, arguments.useGpuAccel, -1);
    const QuESTEnv env = getQuESTEnv();
    startQuESTProfile();
    launchEveryKernel(arguments.numQubits, env.isGpuAccelerated != 0);
    stopQuESTProfile();
    if (env.rank == 0) print(arguments, env.isGpuAccelerated != 0 ? "gpu" : "cpu");
    finalizeQuESTEnv();
}

}  // namespace quest::cli
