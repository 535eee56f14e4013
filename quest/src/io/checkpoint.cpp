#include "io/checkpoint.hpp"

#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <concepts>
#include <functional>
#include <limits>
#include <optional>

#include "core/backend/ranks.hpp"
#include "core/base/checks.hpp"
#include "core/state/amplitudes.hpp"
#include "core/state/initialisations.hpp"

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
    [[nodiscard]] std::size_t fileSize() const {
        return sizeof(Header) + (std::size_t{2} * bytesPerReal << numBits()) + sizeof(Checksum);
    }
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

Header headerOf(const RegisterSpec& spec) {
    Header header;
    header.numQubits = spec.numQubits;
    header.isDensityMatrix = spec.isDensityMatrix ? 1 : 0;
    header.bytesPerReal =
        spec.precision == Precision::extended ? sizeof(DoublePair) : bytesPerAmplitude(spec.precision) / 2;
    header.checksum = header.computeChecksum();
    return header;
}

/// A rank's share is a whole number of chunks.
template <typename Held, typename Stored = Held>
void writeAs(files::SharedFile& file, std::size_t offset, Register& source, const std::string& path) {
    const ranks::Alone alone(!source.isDistributed());
    const Header header = headerOf(source.spec());
    const auto offsetOf = [offset](Index amplitude) {
        return offset + sizeof(Header) + 2 * sizeof(Stored) * amplitude;
    };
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
        file.writeAt(offset, &header, sizeof header);
        file.writeAt(offsetOf(source.numAmps()), &total, sizeof total);
    });
}

void writeWholeChunks(files::SharedFile& file, std::size_t offset, Register& source, const std::string& path) {
    switch (source.spec().precision) {
        case Precision::fp32:
            return writeAs<float>(file, offset, source, path);
        case Precision::fp64:
            return writeAs<double>(file, offset, source, path);
        case Precision::extended:
            return writeAs<long double, DoublePair>(file, offset, source, path);
    }
}

/// If the ranks' shares are smaller than a chunk, only the root calls `use`, with a copy of the whole state.
void withWholeChunks(Register& source, const std::function<void(Register&)>& use) {
    if (!source.isDistributed() || source.numLocalAmps() >= maxChunkAmps) return use(source);
    RegisterSpec spec = source.spec();
    spec.numRankBits = 0;
    Register whole(spec);
    state::setToClone(whole, source);
    ranks::agree([&] {
        if (ranks::isRoot()) use(whole);
    });
}

class Loader {
public:
    /// Without an offset, the checkpoint is the whole file, which may be a pipe.
    explicit Loader(files::InputFile& file, std::optional<std::size_t> offset = {}) : file_(file) {
        readHeader(offset);
    }

    [[nodiscard]] std::size_t size() const { return header_.fileSize(); }

    std::unique_ptr<Register> load(std::optional<Precision> precision, environment::Request deployment) {
        auto target = std::make_unique<Register>(environment::deploy(static_cast<int>(header_.numQubits),
                                                                     header_.isDensityMatrix == 1, deployment,
                                                                     precision.value_or(ownPrecision())));
        fill(*target);
        return target;
    }

    void verify() {
        const Index numAmps = powerOfTwo(static_cast<int>(header_.numBits()));
        const Index numChunks = std::max<Index>(1, numAmps / maxChunkAmps);
        const Index first = numChunks * ranks::own() / ranks::count();
        const Index end = numChunks * (ranks::own() + 1) / ranks::count();
        std::vector<char> chunk(numAmps / numChunks * 2 * header_.bytesPerReal);
        readAndCheck([&] {
            Checksum total = 0;
            file_.skip(first * chunk.size());
            for (Index position = first; position < end; position++) {
                read(chunk.data(), chunk.size());
                total += checksumOf(chunk, position);
            }
            file_.skip((numChunks - end) * chunk.size());
            return total;
        });
    }

    void fill(Register& target) {
        const ranks::Alone alone(!target.isDistributed());
        checkIntact(header_.numQubits == headerOf(target.spec()).numQubits &&
                        (header_.isDensityMatrix == 1) == target.isDensityMatrix(),
                    "it holds a state of another size");
        Store& store = target.overwritten();
        readAndCheck([&] {
            return header_.bytesPerReal == sizeof(float)    ? readStoredAs<float>(target, store)
                   : header_.bytesPerReal == sizeof(double) ? readStoredAs<double>(target, store)
                                                            : readStoredAs<DoublePair>(target, store);
        });
        using Single = std::numeric_limits<float>;
        checkAlways(
            magnitude_.isWithin(Single::min(), Single::max()),
            "The amplitudes of '{}' are too large or too small for single precision. Load it in double precision, "
            "with createCustomQuregFromFile.",
            file_.path());
    }

private:
    /// `readChunks` returns this rank's part of the checksum, and leaves the file at the end of the amplitudes.
    void readAndCheck(const std::function<Checksum()>& readChunks) {
        Checksum total = 0;
        Checksum recorded = 0;
        ranks::agree([&] {
            total = readChunks();
            read(&recorded, sizeof recorded);
        });
        total = header_.checksum + summed(total);
        ranks::agree([&] { checkIntact(recorded == total, "its amplitudes do not match their checksum"); });
    }

    [[nodiscard]] Precision ownPrecision() const {
        if (header_.bytesPerReal == sizeof(float)) return Precision::fp32;
        // Only a long double build has registers wider than double.
        const bool staysExtended = header_.bytesPerReal == sizeof(DoublePair) && nativePrecision == Precision::extended;
        return staysExtended ? Precision::extended : Precision::fp64;
    }

    void checkIntact(bool condition, std::string_view fault) const {
        checkAlways(condition, "The checkpoint '{}' is damaged: {}. Load another copy.", file_.path(), fault);
    }

    void read(void* data, std::size_t bytes) { checkIntact(file_.read(data, bytes) == bytes, "it is cut short"); }

    void readHeader(std::optional<std::size_t> offset) {
        if (offset) file_.seek(*offset);
        header_.magic = {};
        const std::size_t numRead = file_.read(&header_, sizeof header_);
        checkAlways(offset || header_.magic == signature,
                    "'{}' is not a checkpoint. Give a file that saveQuregToFile wrote.", file_.path());
        checkIntact(numRead == sizeof header_, "it is cut short");
        checkIntact(header_.checksum == header_.computeChecksum(), "its header does not match its checksum");
        checkAlways(
            header_.version == currentVersion,
            "The checkpoint '{}' has format version {}, but this library reads version {}. Use a newer library.",
            file_.path(), header_.version, currentVersion);

        const std::size_t width = header_.bytesPerReal;
        checkIntact(header_.numQubits >= 1 && header_.isDensityMatrix <= 1 && header_.numBits() <= maxBits &&
                        (width == sizeof(float) || width == sizeof(double) || width == sizeof(DoublePair)),
                    "its header describes no register");
        const std::size_t expected = offset.value_or(0) + size();
        const std::size_t actual = file_.size().value_or(expected);
        checkIntact(offset ? actual >= expected : actual == expected,
                    fmt::format("it has {} bytes, but should have {}", actual, expected));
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

    files::InputFile& file_;
    Header header_;
    Magnitude magnitude_;  ///< It stays zero unless wider numbers are read as floats.
};

}  // namespace

void save(Register& source, const std::string& path) {
    withWholeChunks(source, [&](Register& whole) {
        const ranks::Alone alone(!whole.isDistributed());
        files::SharedFile file(path, whole.isDistributed());
        writeWholeChunks(file, 0, whole, path);
        file.commit();
    });
}

std::unique_ptr<Register> load(const std::string& path, std::optional<Precision> precision,
                               environment::Request deployment) {
    environment::requireLive();
    std::optional<files::InputFile> file;
    std::optional<Loader> loader;
    {
        // Unless distribution is demanded, only the header can say whether other ranks take part.
        const ranks::Alone alone(deployment.distribution != 1);
        ranks::agree([&] { loader.emplace(file.emplace(path)); });
    }
    return loader->load(precision, deployment);  // NOLINT(bugprone-unchecked-optional-access)
}

std::size_t sizeOf(const RegisterSpec& spec) { return headerOf(spec).fileSize(); }

void writeWithin(files::SharedFile& file, std::size_t offset, Register& source, const std::string& path) {
    withWholeChunks(source, [&](Register& whole) { writeWholeChunks(file, offset, whole, path); });
}

std::size_t verifyWithin(files::InputFile& file, std::size_t offset) {
    std::unique_ptr<Loader> loader;
    ranks::agree([&] { loader = std::make_unique<Loader>(file, offset); });
    loader->verify();
    return loader->size();
}

void readWithin(files::InputFile& file, std::size_t offset, Register& target) {
    const ranks::Alone alone(!target.isDistributed());
    std::unique_ptr<Loader> loader;
    ranks::agree([&] { loader = std::make_unique<Loader>(file, offset); });
    loader->fill(target);
}

}  // namespace quest::checkpoint
