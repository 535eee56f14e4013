#include "gpu/kernels/register_pass.cuh"

namespace quest::gpu {

template void launchRegisterPass(Stream&, const Work&, Amplitude<float>*, const TileProgram<RegisterStage>&,
                                 const Instruction*, const Amplitude<double>*);

}  // namespace quest::gpu
