#include "io/checkpoint.hpp"

#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <concepts>
#include <limits>
#include <optional>

#include "core/backend/ranks.hpp"
#include "core/base/checks.hpp"
#include "core/state/amplitudes.hpp"
#include "core/state/initialisations.hpp"
#include "io/input_file.hpp"
#include "io/shared_file.hpp"

namespace quest::checkpoint {

namespace {

static_assert(std::endian::native == std::endian::little, "the format is little-endian, and is written from memory");

using Checksum = std::uint64_t;

constexpr std::array<char, 8> signature{'W', 'Q', 'U', 'E', 'S', 'T', 'C', 'P'};
constexpr std::uint32_t currentVersion = 1;
constexpr Index maxChunkAmps = Index{1} << 16;
constexpr std::uint64_t maxBits = 56;

struct Header {
    std::array<char, 8> magic = signature;
    std::uint32_t version = currentVersion;
    std::uint32_t numQubits = 0;
    std::uint32_t isDensityMatrix = 0;
    std::uint32_t bytesPerReal = 0;
    Checksum checksum = 0;

    [[nodiscard]] Checksum computeChecksum() const { return XXH3_64bits(this, offsetof(Header, checksum)); }
    [[nodiscard]] std::uint64_t numBits() const { return std::uint64_t{numQubits} * (isDensityMatrix + 1); }
};
static_assert(sizeof(Header) == 32);

/// A long double as a sum of two doubles, since its own layout differs between machines and has undefined padding.
struct DoublePair {
    double leading = 0;
    double trailing = 0;

    DoublePair() = default;
    explicit DoublePair(long double value)
        : leading(static_cast<double>(value)),
          trailing(std::isfinite(leading) ? static_cast<double>(value - leading) : 0) {}

    template <std::floating_point Held>
    explicit operator Held() const {
        // Adding a zero would lose the sign of -0.
        return static_cast<Held>(trailing == 0 ? leading : static_cast<long double>(leading) + trailing);
    }
};

/// A chunk's hash is seeded by its position, which detects moved chunks. The hashes are summed, so that chunks can be
/// checked in any order.
template <typename Stored>
Checksum checksumOf(const std::vector<Stored>& chunk, Index position) {
    return XXH3_64bits_withSeed(chunk.data(), chunk.size() * sizeof(Stored), position);
}

/// Finds whether a state would be lost in numbers of a smaller range. Amplitudes that underflow do no harm beside one
/// that does not, since they are within its rounding.
class Magnitude {
public:
    void include(long double part) {
        if (std::isfinite(part)) largest_ = std::max(largest_, std::abs(part));
    }

    /// Whether the largest part on any rank is zero or in the range.
    [[nodiscard]] bool isWithin(long double least, long double greatest) const {
        return !ranks::any(largest_ > greatest) && (ranks::any(largest_ >= least) || !ranks::any(largest_ > 0));
    }

private:
    long double largest_ = 0;
};

Checksum summed(Checksum own) {
    Checksum total = 0;
    for (const Index part : ranks::gather(static_cast<Index>(own))) total += part;
    return total;
}

/// A rank's share is a whole number of chunks.
template <typename Held, typename Stored = Held>
void saveAs(Register& source, const std::string& path) {
    const ranks::Alone alone(!source.isDistributed());
    files::SharedFile file(path, source.isDistributed());
    Header header;
    header.numQubits = source.numQubits();
    header.isDensityMatrix = source.isDensityMatrix() ? 1 : 0;
    header.bytesPerReal = sizeof(Stored);
    header.checksum = header.computeChecksum();
    const auto offsetOf = [](Index amplitude) { return sizeof header + 2 * sizeof(Stored) * amplitude; };
    if (source.isDistributed()) source.synchronise();

    const Index size = std::min(source.numAmps(), maxChunkAmps);
    std::vector<std::complex<Held>> amplitudes(size);
    std::vector<Stored> chunk(2 * size);
    Checksum total = 0;
    constexpr bool narrows = std::is_same_v<Stored, DoublePair>;
    Magnitude magnitude;
    const auto writeChunk = [&](Index start) {
        state::readOwnAmplitudes(source, start, size, amplitudes.data());
        for (Index k = 0; k < size; k++) {
            chunk[2 * k] = Stored(amplitudes[k].real());
            chunk[2 * k + 1] = Stored(amplitudes[k].imag());
            if constexpr (narrows)
                for (const Held part : {amplitudes[k].real(), amplitudes[k].imag()}) magnitude.include(part);
        }
        total += checksumOf(chunk, start / size);
        file.writeAt(offsetOf(start), chunk.data(), chunk.size() * sizeof(Stored));
    };
    ranks::agree([&] {
        for (Index done = 0; done < source.numLocalAmps(); done += size) writeChunk(source.firstIndex() + done);
    });
    checkAlways(
        !narrows || magnitude.isWithin(1e-304L, std::numeric_limits<double>::max()),
        "Cannot write '{}': a checkpoint needs the largest amplitude to be from 1e-304 to 1e308. Renormalise the "
        "state first.",
        path);
    total = header.checksum + summed(total);
    ranks::agree([&] {
        if (!ranks::isRoot()) return;
        file.writeAt(0, &header, sizeof header);
        file.writeAt(offsetOf(source.numAmps()), &total, sizeof total);
    });
    file.commit();
}

void saveWholeChunks(Register& source, const std::string& path) {
    switch (source.spec().precision) {
        case Precision::fp32:
            return saveAs<float>(source, path);
        case Precision::fp64:
            return saveAs<double>(source, path);
        case Precision::extended:
            return saveAs<long double, DoublePair>(source, path);
    }
}

class Loader {
public:
    explicit Loader(const std::string& path) : path_(path), file_(path) { readHeader(); }

    std::unique_ptr<Register> load(std::optional<Precision> precision, environment::Request deployment) {
        auto target = std::make_unique<Register>(environment::deploy(static_cast<int>(header_.numQubits),
                                                                     header_.isDensityMatrix == 1, deployment,
                                                                     precision.value_or(ownPrecision())));
        const ranks::Alone alone(!target->isDistributed());
        Store& store = target->overwritten();
        Checksum total = 0;
        Checksum recorded = 0;
        ranks::agree([&] {
            total = header_.bytesPerReal == sizeof(float)    ? readStoredAs<float>(*target, store)
                    : header_.bytesPerReal == sizeof(double) ? readStoredAs<double>(*target, store)
                                                             : readStoredAs<DoublePair>(*target, store);
            read(&recorded, sizeof recorded);
        });
        total = header_.checksum + summed(total);
        ranks::agree([&] { checkIntact(recorded == total, "its amplitudes do not match their checksum"); });
        using Single = std::numeric_limits<float>;
        checkAlways(
            magnitude_.isWithin(Single::min(), Single::max()),
            "The amplitudes of '{}' are too large or too small for single precision. Load it in double precision, "
            "with createCustomQuregFromFile.",
            path_);
        return target;
    }

private:
    [[nodiscard]] Precision ownPrecision() const {
        if (header_.bytesPerReal == sizeof(float)) return Precision::fp32;
        // Only a long double build has registers wider than double.
        const bool staysExtended = header_.bytesPerReal == sizeof(DoublePair) && nativePrecision == Precision::extended;
        return staysExtended ? Precision::extended : Precision::fp64;
    }

    void checkIntact(bool condition, std::string_view fault) const {
        checkAlways(condition, "The checkpoint '{}' is damaged: {}. Load another copy.", path_, fault);
    }

    void read(void* data, std::size_t bytes) { checkIntact(file_.read(data, bytes) == bytes, "it is cut short"); }

    void readHeader() {
        header_.magic = {};
        const std::size_t numRead = file_.read(&header_, sizeof header_);
        checkAlways(header_.magic == signature, "'{}' is not a checkpoint. Give a file that saveQuregToFile wrote.",
                    path_);
        checkIntact(numRead == sizeof header_, "it is cut short");
        checkIntact(header_.checksum == header_.computeChecksum(), "its header does not match its checksum");
        checkAlways(
            header_.version == currentVersion,
            "The checkpoint '{}' has format version {}, but this library reads version {}. Use a newer library.", path_,
            header_.version, currentVersion);

        const std::size_t width = header_.bytesPerReal;
        checkIntact(header_.numQubits >= 1 && header_.isDensityMatrix <= 1 && header_.numBits() <= maxBits &&
                        (width == sizeof(float) || width == sizeof(double) || width == sizeof(DoublePair)),
                    "its header describes no register");
        const std::size_t expected = sizeof header_ + (2 * width << header_.numBits()) + sizeof(Checksum);
        const std::size_t actual = file_.size().value_or(expected);
        checkIntact(actual == expected, fmt::format("it has {} bytes, but should have {}", actual, expected));
    }

    template <typename Stored>
    Checksum readStoredAs(const Register& target, Store& store) {
        const Precision held = target.spec().precision;
        return held == Precision::fp32   ? readAmplitudes<Stored, float>(target, store)
               : held == Precision::fp64 ? readAmplitudes<Stored, double>(target, store)
                                         : readAmplitudes<Stored, long double>(target, store);
    }

    /// Reads the chunks that overlap this rank's share. Each counts in the checksum of the rank that it begins on.
    template <typename Stored, typename Held>
    Checksum readAmplitudes(const Register& target, Store& store) {
        Checksum total = 0;
        const Index size = std::min(target.numAmps(), maxChunkAmps);
        std::vector<Stored> chunk(2 * size);
        std::vector<std::complex<Held>> own(std::min(size, target.numLocalAmps()));
        const Index numSkipped = target.firstIndex() % size;
        Index start = target.firstIndex() - numSkipped;
        file_.skip(2 * sizeof(Stored) * start);
        for (Index done = 0; done < target.numLocalAmps(); done += size, start += size) {
            read(chunk.data(), chunk.size() * sizeof(Stored));
            if (numSkipped == 0) total += checksumOf(chunk, start / size);
            const Stored* const parts = chunk.data() + 2 * numSkipped;
            for (Index k = 0; k < std::ssize(own); k++)
                own[k] = {static_cast<Held>(parts[2 * k]), static_cast<Held>(parts[2 * k + 1])};
            if constexpr (sizeof(Held) == sizeof(float) && sizeof(Stored) > sizeof(float))
                for (const Stored part : chunk) magnitude_.include(static_cast<double>(part));
            store.upload(done, std::ssize(own), own.data());
        }
        file_.skip(2 * sizeof(Stored) * (target.numAmps() - start));
        return total;
    }

    std::string path_;
    files::InputFile file_;
    Header header_;
    Magnitude magnitude_;  ///< It stays zero unless wider numbers are read as floats.
};

}  // namespace

void save(Register& source, const std::string& path) {
    if (!source.isDistributed() || source.numLocalAmps() >= maxChunkAmps) {
        saveWholeChunks(source, path);
        return;
    }
    RegisterSpec spec = source.spec();
    spec.numRankBits = 0;
    Register whole(spec);
    state::setToClone(whole, source);
    ranks::agree([&] {
        if (ranks::isRoot()) saveWholeChunks(whole, path);
    });
}

std::unique_ptr<Register> load(const std::string& path, std::optional<Precision> precision,
                               environment::Request deployment) {
    environment::requireLive();
    std::optional<Loader> loader;
    {
        // Unless distribution is demanded, only the header can say whether other ranks take part.
        const ranks::Alone alone(deployment.distribution != 1);
        ranks::agree([&] { loader.emplace(path); });
    }
    return loader->load(precision, deployment);  // NOLINT(bugprone-unchecked-optional-access)
}

}  // namespace quest::checkpoint
