/** @file
 * The kernels that apply a run of classical logic.
 */
#include "gpu/kernels/kernels.hpp"

namespace quest::gpu {

namespace {

/// A block has slices for this many threads, which any GPU can hold. In a larger block, the others are idle.
constexpr unsigned maxWorkers = 128;

template <typename Visit>
__device__ __forceinline__ void forEachWord(const FlipProgram& program, Index numWords, Mask outside,
                                            const Visit& visit) {
    extern __shared__ Mask sharedSlices[];
    const unsigned numWorkers = blockDim.x < maxWorkers ? blockDim.x : maxWorkers;
    if (threadIdx.x >= numWorkers) return;
    FlipWord word(program, sharedSlices + threadIdx.x, maxWorkers);
    const Index stride = Index{gridDim.x} * numWorkers;
    for (Index number = Index{blockIdx.x} * numWorkers + threadIdx.x; number < numWords; number += stride) {
        const Mask place = program.placeOf(number);
        const Mask firstIndex = depositBits(place, program.span) | outside;
        word.run(firstIndex);
        visit(word, firstIndex, place);
    }
}

__device__ __forceinline__ void report(Mask bits, Mask* changed) {
    if (bits != 0 && !isSubset(bits, *static_cast<volatile Mask*>(changed)))
        atomicOr(reinterpret_cast<unsigned long long*>(changed), bits);
}

__global__ __launch_bounds__(maxBlockSize) void findChangedBits(const FlipProgram program, Index numWords,
                                                                Mask* changed) {
    forEachWord(program, numWords, 0, [&](const FlipWord& word, Mask /*firstIndex*/, Mask /*place*/) {
        report(word.changedAmong(program.moved), changed);
    });
}

template <typename T>
__global__ __launch_bounds__(maxBlockSize) void gatherFlipped(const FlipProgram program, Index numWords,
                                                              const Amplitude<T>* amps, Mask outside,
                                                              Amplitude<T>* gathered, Mask* changed) {
    forEachWord(program, numWords, outside, [&](const FlipWord& word, Mask firstIndex, Mask place) {
        report(word.changedAmong(program.watched), changed);
        word.gather(amps, firstIndex, gathered + place);
    });
}

template <typename Kernel, typename... Arguments>
void launchOnWords(Stream& stream, const KernelInfo& info, Work work, Kernel kernel, const FlipProgram& program,
                   Arguments... arguments) {
    work.problemSize = powerOfTwo(countBits(program.span));
    work.iterations = work.problemSize >> numWordBits;
    work.bytesRead += static_cast<Index>(program.numSteps * sizeof(FlipStep));
    Grid grid =
        gridOfBlocks((work.iterations + maxWorkers - 1) / maxWorkers, maxWorkers * sizeof(Mask) * program.numSlices());
    grid.maxAutomaticBlockSize = maxWorkers;
    stream.launch(info, work, kernel, grid, program, work.iterations, arguments...);
}

}  // namespace

void launchFindChangedBits(Stream& stream, const FlipProgram& program, Mask* changed) {
    static constexpr KernelInfo info{"quest::findChangedBits", Pattern::reduce};
    launchOnWords(stream, info, {}, findChangedBits, program, changed);
}

template <typename T>
void launchGatherFlipped(Stream& stream, Index numGates, const Amplitude<T>* amps, const FlipProgram& program,
                         Mask outside, Amplitude<T>* gathered, Mask* changed) {
    static constexpr KernelInfo info{"quest::gatherFlipped"};
    Work work;
    work.bytesRead = work.bytesWritten = Index{sizeof(Amplitude<T>)} << countBits(program.span);
    work.numGates = numGates;
    launchOnWords(stream, info, work, gatherFlipped<T>, program, amps, outside, gathered, changed);
}

template void launchGatherFlipped(Stream&, Index, const Amplitude<float>*, const FlipProgram&, Mask, Amplitude<float>*,
                                  Mask*);
template void launchGatherFlipped(Stream&, Index, const Amplitude<double>*, const FlipProgram&, Mask,
                                  Amplitude<double>*, Mask*);

}  // namespace quest::gpu
