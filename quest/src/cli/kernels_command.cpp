#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/json.hpp"
#include "cli/kernel_exerciser.hpp"
#include "cli/launcher.hpp"
#include "quest/include/environment.h"
#include "quest/include/perftune.h"

namespace quest::cli {

namespace {

/// The other attributes appear only in the JSON output.
constexpr auto columns = std::array{
    column("name", "kernel"),
    column("ProblemSize", "ProblemSize", "{:.0f}"),
    column("BytesMoved/Rep", "BytesMoved/Rep", "{:.0f}"),
    column("Flops/Rep", "Flops/Rep", "{:.0f}"),
    column("BlockSize", "BlockSize", "{:.0f}"),
    column("Complexity", "Complexity"),
    column("MaxLoopDimensions", "MaxLoopDimensions", "{:.0f}"),
    column("NumArrays", "NumArrays", "{:.0f}"),
    column("help", "purpose"),
};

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
        fmt::print("{}\n", textOf({{"version", WARPQUEST_VERSION_STRING},
                                   {"qubits", arguments.numQubits},
                                   {"device", device},
                                   {"kernels", records}}));
    else
        fmt::print(
            "{}\nSizes are means of trial launches on the {} with {} qubits; a kernel without them serves another "
            "deployment.\n",
            tableOf(records, columns), device, arguments.numQubits);
}

}  // namespace

void kernelsCommand(const KernelsArguments& arguments) {
    initCustomQuESTEnv(joinsJob() ? 1 : 0, arguments.useGpuAccel, -1);
    const QuESTEnv env = getQuESTEnv();
    startQuESTProfile();
    launchEveryKernel(arguments.numQubits, env.isGpuAccelerated != 0);
    stopQuESTProfile();
    if (env.rank == 0) print(arguments, env.isGpuAccelerated != 0 ? "gpu" : "cpu");
    finalizeQuESTEnv();
}

}  // namespace quest::cli
