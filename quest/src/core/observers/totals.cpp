#include "core/observers/totals.hpp"

namespace quest {

Totals Totals::of(const Launch& launch, double seconds) {
    const Work& work = launch.work;
    return {.calls = 1,
            .kernels = isKernel(launch.kernel.pattern) ? 1.0 : 0.0,
            .gates = static_cast<double>(work.numGates),
            .seconds = seconds,
            .bytesRead = static_cast<double>(work.bytesRead),
            .bytesWritten = static_cast<double>(work.bytesWritten),
            .bytesModified = static_cast<double>(work.bytesModified),
            .flops = static_cast<double>(work.flops),
            .problemSize = static_cast<double>(work.problemSize),
            .iterations = static_cast<double>(work.iterations),
            .threads = static_cast<double>(launch.numThreads)};
}

void Totals::add(const Totals& other, double factor) {
    static constexpr std::array fields{&Totals::calls,
                                       &Totals::kernels,
                                       &Totals::gates,
                                       &Totals::seconds,
                                       &Totals::bytesRead,
                                       &Totals::bytesWritten,
                                       &Totals::bytesModified,
                                       &Totals::flops,
                                       &Totals::problemSize,
                                       &Totals::iterations,
                                       &Totals::threads,
                                       &Totals::memorySeconds,
                                       &Totals::arithmeticSeconds,
                                       &Totals::rooflineSeconds};
    static_assert(fields.size() * sizeof(double) == sizeof(Totals));
    for (const auto field : fields) this->*field += factor * other.*field;
}

}  // namespace quest
