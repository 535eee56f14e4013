#include "gpu/kernels/register_pass.cuh"

namespace quest::gpu {

template void launchRegisterPass(Stream&, const Work&, Amplitude<double>*, const TileProgram<RegisterStage>&,
                                 const Instruction*, const Amplitude<double>*);

}  // namespace quest::gpu
