# Shell functions that install what a build needs, and configure it. Source this file from bash.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build_dir=${BUILD_DIR:-$root/build/release}

# Each argument is a Debian package, or PACKAGE:COMMAND where a command from anywhere on the PATH will do.
# A package that cannot be had is only reported: CMake downloads missing libraries, and names missing tools.
install_packages() {
    local item missing=() offered=() as_root=()
    command -v apt-get >/dev/null || return 0
    for item in "$@"; do
        [[ $item == *:* ]] && command -v "${item#*:}" >/dev/null && continue
        [[ $(dpkg-query -W -f='${Status}' "${item%:*}" 2>/dev/null) == *"ok installed"* ]] || missing+=("${item%:*}")
    done
    ((${#missing[@]})) || return 0

    echo "Installing ${missing[*]}"
    ((EUID == 0)) || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq || echo "Could not update the lists of packages."
    for item in "${missing[@]}"; do
        if apt-get install -s "$item" &>/dev/null; then offered+=("$item"); else echo "This system offers no $item."; fi
    done
    ((${#offered[@]})) || return 0
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${offered[@]}" ||
        echo "Could not install ${offered[*]}; trying without."
}

install_build_packages() {
    install_packages g++:c++ cmake:cmake ninja-build:ninja git:git ca-certificates \
        libfmt-dev libhwy-dev libxxhash-dev libcli11-dev nlohmann-json3-dev "$@"
}

# Prints the path of a virtual environment with the packages of a requirements file. It is made once for all builds.
install_venv() {
    local venv
    venv=${XDG_CACHE_HOME:-$HOME/.cache}/warpquest/venv-$(python3 -VV 2>&1 | cat - "$1" | sha256sum | cut -c1-16)
    if [[ ! -f $venv/complete ]]; then
        install_packages python3-venv
        python3 -m venv --clear "$venv" &&
            "$venv/bin/pip" install --quiet --disable-pip-version-check -r "$1" &&
            touch "$venv/complete" || return
    fi >&2
    echo "$venv"
}

# Configures $build_dir, with the arguments as CMake options.
configure() {
    command -v ninja >/dev/null && export CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja}
    cmake -S "$root" -B "$build_dir" "$@"
    if command -v nvidia-smi >/dev/null && grep -q '^QUEST_ENABLE_CUDA:.*=OFF' "$build_dir/CMakeCache.txt"; then
        echo "This build has no GPU code. For that, install NVIDIA's CUDA toolkit and delete $build_dir."
    fi
}

# Builds in $build_dir, with the arguments passed to `cmake --build`.
build() {
    cmake --build "$build_dir" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(getconf _NPROCESSORS_ONLN)}" "$@"
}
