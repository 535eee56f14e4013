#include "io/npy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "core/backend/ranks.hpp"
#include "core/state/amplitudes.hpp"
#include "io/shared_file.hpp"

namespace quest::files {

namespace {

/// Version 1.0: a magic string, the length of a Python literal, and the literal, padded to align the data.
std::string headerOf(const Register& source, std::size_t bytesPerElement) {
    constexpr std::size_t headerBytes = 128;
    constexpr std::string_view magic{"\x93NUMPY\x01\x00", 8};
    constexpr std::size_t literalBytes = headerBytes - magic.size() - 2;
    const Index size = powerOfTwo(source.numQubits());
    const std::string literal = fmt::format("{{'descr': '{}c{}', 'fortran_order': {}, 'shape': ({},{}), }}",
                                            std::endian::native == std::endian::big ? '>' : '<', bytesPerElement,
                                            source.isDensityMatrix() ? "True" : "False", size,
                                            source.isDensityMatrix() ? fmt::format(" {}", size) : "");
    return std::string(magic) + static_cast<char>(literalBytes) + '\0' +
           fmt::format("{:<{}}\n", literal, literalBytes - 1);
}

template <typename T>
void writeAs(Register& source, const std::string& path, const std::function<void(double)>& onProgress) {
    constexpr Index ampsPerPiece = 1 << 20;
    std::vector<std::complex<T>> piece(std::min(ampsPerPiece, source.numLocalAmps()));
    source.synchronise();
    onProgress(0);
    const ranks::Alone alone(!source.isDistributed());
    SharedFile file(path, source.isDistributed());
    const std::string header = headerOf(source, sizeof(piece[0]));
    for (Index done = 0; done < source.numLocalAmps(); done += std::ssize(piece)) {
        ranks::agree([&] {
            const Index start = source.firstIndex() + done;
            if (start == 0) file.writeAt(0, header.data(), header.size());
            state::readOwnAmplitudes(source, start, std::ssize(piece), piece.data());
            // The sign of a zero depends on the plan, and the file should not.
            for (std::complex<T>& amplitude : piece) amplitude += std::complex<T>{};
            file.writeAt(header.size() + start * sizeof(piece[0]), piece.data(), piece.size() * sizeof(piece[0]));
        });
        onProgress(static_cast<double>(done + std::ssize(piece)) / static_cast<double>(source.numLocalAmps()));
    }
    file.commit();
}

}  // namespace

void writeNpy(Register& source, const std::string& path, const std::function<void(double fraction)>& onProgress) {
    if (source.spec().precision == Precision::fp32)
        writeAs<float>(source, path, onProgress);
    else
        writeAs<double>(source, path, onProgress);
}

}  // namespace quest::files
