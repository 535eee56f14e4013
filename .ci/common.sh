# What .ci/run and .ci/full share.

source "$(dirname "${BASH_SOURCE[0]}")/../utils/setup.sh"
cd "$root"

# Paths are hashed relative to the repository, so that a fresh clone reuses the last one's objects.
export CCACHE_BASEDIR=$root CCACHE_NOHASHDIR=1
export CMAKE_C_COMPILER_LAUNCHER=ccache CMAKE_CXX_COMPILER_LAUNCHER=ccache CMAKE_CUDA_COMPILER_LAUNCHER=ccache

# Runs the functions stage_NAME for the names given, or else for all of `stages`.
run_stages() {
    local stage
    (($#)) || set -- "${stages[@]}"
    for stage in "$@"; do
        if ! declare -F "stage_$stage" >/dev/null; then
            echo "There is no stage '$stage'. The stages are: ${stages[*]}" >&2
            exit 2
        fi
    done
    for stage in "$@"; do
        echo "== $stage (at ${SECONDS}s)"
        "stage_$stage"
    done
    echo "== passed $* in ${SECONDS}s"
}

# Builds and tests in build/NAME, with further CMake options.
test_variant() {
    BUILD_DIR=$root/build/$1 ./run-tests -DQUEST_WARNINGS_AS_ERRORS=ON -DCMAKE_EXPORT_COMPILE_COMMANDS=ON "${@:2}"
}

# Options for the variants that need neither a GPU nor full optimisation.
quick=(-DQUEST_ENABLE_CUDA=OFF -DCMAKE_BUILD_TYPE=Quick -DCMAKE_C_FLAGS_QUICK=-O1 -DCMAKE_CXX_FLAGS_QUICK=-O1)

# Options for the main build, and for those that take their objects from it through ccache.
optimised=(-DCMAKE_CUDA_ARCHITECTURES=90 -DQUEST_ENABLE_MPI=ON)
