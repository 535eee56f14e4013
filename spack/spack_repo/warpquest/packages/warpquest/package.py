"""The recipe for Spack 1.0 and later. It builds the checkout that holds it."""

from pathlib import Path

from spack.package import conflicts, depends_on, license, variant, version
from spack_repo.builtin.build_systems.cmake import CMakePackage
from spack_repo.builtin.build_systems.cuda import CudaPackage
from spack_repo.builtin.build_systems.rocm import ROCmPackage

PRECISIONS = {"single": 1, "double": 2, "extended": 4}


class Warpquest(CMakePackage, CudaPackage, ROCmPackage):
    """A state-vector and density-matrix quantum simulator for GPUs, CPUs and clusters, with QuEST's API."""

    git = Path(__file__).resolve().parents[5].as_uri()

    license("MIT")

    version("main", branch="main")

    variant("shared", default=True, description="Build a shared library")
    variant("openmp", default=True, description="Use OpenMP threads")
    variant("mpi", default=False, description="Distribute registers with MPI")
    variant("subcomm", default=False, when="+mpi", description="Accept the program's own MPI communicator")
    variant("precision", default="double", values=tuple(PRECISIONS), multi=False, description="The type of qreal")

    conflicts("+cuda", when="+rocm", msg="A build has one kind of GPU")
    conflicts("precision=extended", when="+cuda", msg="GPUs have no long double")
    conflicts("precision=extended", when="+rocm", msg="GPUs have no long double")
    conflicts("cuda_arch=none", when="+cuda", msg="Name the GPU's architecture, as in cuda_arch=90")
    for _architecture in ("50", "52", "53", "60", "61", "62"):
        conflicts(f"cuda_arch={_architecture}", msg="The kernels need sm_70 or later")
    conflicts("%gcc@:11", msg="GCC 12 is the oldest that is tested")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("cmake@3.21:", type="build")
    depends_on("cli11@2.1:2", type="build")
    depends_on("nlohmann-json@3.10:3", type="build")
    depends_on("xxhash@0.8:", type="build")
    depends_on("fmt@9:")
    depends_on("highway@1.0.3:1")
    depends_on("mpi@3:", when="+mpi")
    depends_on("cuda@12:", when="+cuda")
    depends_on("rocprim", type="build", when="+rocm")

    def cmake_args(self) -> list[str]:
        arguments = [
            # Every library comes from Spack.
            self.define("FETCHCONTENT_FULLY_DISCONNECTED", True),
            self.define("QUEST_FLOAT_PRECISION", PRECISIONS[self.spec.variants["precision"].value]),
            self.define_from_variant("BUILD_SHARED_LIBS", "shared"),
            self.define_from_variant("QUEST_ENABLE_OMP", "openmp"),
            self.define_from_variant("QUEST_ENABLE_MPI", "mpi"),
            self.define_from_variant("QUEST_ENABLE_CUDA", "cuda"),
            self.define_from_variant("QUEST_ENABLE_HIP", "rocm"),
            self.define("QUEST_ENABLE_SUBCOMM", self.spec.satisfies("+subcomm")),
        ]
        if self.spec.satisfies("+cuda"):
            arguments.append(self.define("CMAKE_CUDA_ARCHITECTURES", self.spec.variants["cuda_arch"].value))
        if self.spec.satisfies("+rocm"):
            arguments.append(self.define("CMAKE_HIP_ARCHITECTURES", self.spec.variants["amdgpu_target"].value))
            arguments.append(self.define("QUEST_HIPCC", self.spec["hip"].hipcc))
        return arguments
