#include "io/checkpoint.hpp"

#include <sys/resource.h>
#include <unistd.h>
#include <xxhash.h>

#include <catch2/catch.hpp>
#include <csignal>
#include <cstring>
#include <filesystem>

#include "core/base/errors.hpp"
#include "core/state/amplitudes.hpp"
#include "core/state/environment.hpp"
#include "core/state/initialisations.hpp"
#include "io/atomic_file.hpp"
#include "io/input_file.hpp"
#include "io/shared_file.hpp"
#include "support/output.hpp"

using namespace quest;
using Catch::Contains;
namespace fs = std::filesystem;

namespace {

/// A density matrix of one qubit, in doubles.
constexpr const char* fixture = QUEST_SOURCE_DIR "/tests/fixtures/checkpoint_v1.bin";
const std::vector<NativeComplex> fixtureAmplitudes{{0.75, 0}, {0.125, 0.25}, {0.125, -0.25}, {0.25, 0}};

std::vector<NativeComplex> amplitudesOf(Register& source) {
    std::vector<NativeComplex> amplitudes(source.numAmps());
    state::readAmplitudes(source, 0, source.numAmps(), amplitudes.data());
    return amplitudes;
}

std::string fixtureBytes() { return files::readAll(fixture, 1024); }

std::ptrdiff_t numFilesIn(const test::ScratchDirectory& folder) {
    return std::distance(fs::directory_iterator(folder.path()), {});
}

/// While one lives, a write past the limit fails as it would on a full disk.
class FileSizeLimit {
public:
    explicit FileSizeLimit(rlim_t bytes) : handler_(std::signal(SIGXFSZ, SIG_IGN)) {
        getrlimit(RLIMIT_FSIZE, &original_);
        const rlimit lowered{bytes, original_.rlim_max};
        setrlimit(RLIMIT_FSIZE, &lowered);
    }
    ~FileSizeLimit() {
        setrlimit(RLIMIT_FSIZE, &original_);
        std::signal(SIGXFSZ, handler_);
    }

private:
    void (*handler_)(int);
    rlimit original_{};
};

}  // namespace

TEST_CASE("a version 1 checkpoint loads, and is written again byte for byte") {
    const auto loaded = checkpoint::load(fixture);
    CHECK(loaded->isDensityMatrix());
    CHECK(amplitudesOf(*loaded) == fixtureAmplitudes);

    const test::ScratchDirectory folder;
    Register doubles({.numQubits = 1, .isDensityMatrix = true, .precision = Precision::fp64});
    state::writeAmplitudes(doubles, 0, 4, fixtureAmplitudes.data());
    checkpoint::save(doubles, folder.path("state"));
    CHECK(folder.read("state") == fixtureBytes());
}

TEST_CASE("a checkpoint of several chunks is exact, from any precision and device") {
    const test::ScratchDirectory folder;
    const int gpu = GENERATE(0, -1);
    Register saved(environment::deploy(18, false, {.gpu = gpu}, GENERATE(Precision::fp32, Precision{nativePrecision})));
    state::setRandomPure(saved, 1);
    saved.apply(Operation::swap(0, 17));
    checkpoint::save(saved, folder.path("state"));
    CHECK((amplitudesOf(*checkpoint::load(folder.path("state"))) == amplitudesOf(saved)));

    std::string bytes = folder.read("state");
    const auto chunkBytes = static_cast<std::ptrdiff_t>(bytes.size() - 40) / 4;
    std::swap_ranges(bytes.begin() + 32, bytes.begin() + 32 + chunkBytes, bytes.begin() + 32 + chunkBytes);
    CHECK_THROWS_WITH(checkpoint::load(folder.write("swapped", bytes)), Contains("checksum"));
}

TEST_CASE("a state beyond the range of the narrower numbers is refused, on loading and on saving") {
    const test::ScratchDirectory folder;
    const std::string path = folder.path("state");
    const auto save = [&]<typename T>(Precision precision, T first, T second) {
        Register source({.numQubits = 1, .precision = precision});
        const std::array<std::complex<T>, 2> amplitudes{{{0, first}, {second, 0}}};
        source.overwritten().upload(0, 2, amplitudes.data());
        checkpoint::save(source, path);
    };
    for (const double extreme : {-1e60, 1e-60}) {
        save(Precision::fp64, extreme, 0.0);
        CHECK_THROWS_WITH(checkpoint::load(path, Precision::fp32), Contains("for single precision"));
        CHECK_NOTHROW(checkpoint::load(path, Precision::fp64));
    }
    save(Precision::fp64, 1e-60, 1.0);
    CHECK(amplitudesOf(*checkpoint::load(path, Precision::fp32)) == std::vector<NativeComplex>{0, 1});

    if (nativePrecision != Precision::extended || std::numeric_limits<long double>::max_exponent10 < 400) return;
    for (const int exponent : {400, -400})
        CHECK_THROWS_WITH(save(Precision::extended, std::pow(10.0L, exponent), 0.0L), Contains("Renormalise"));
}

TEST_CASE("a checkpoint that is cut, extended or altered anywhere is refused") {
    const test::ScratchDirectory folder;
    const std::string whole = fixtureBytes();
    for (std::size_t k = 0; k < whole.size(); k++) {
        CAPTURE(k);
        CHECK_THROWS_AS(checkpoint::load(folder.write("cut", whole.substr(0, k))), InputError);
        std::string altered = whole;
        altered[k] ^= 1;
        CHECK_THROWS_AS(checkpoint::load(folder.write("altered", altered)), InputError);
    }
    CHECK_THROWS_WITH(checkpoint::load(folder.write("extended", whole + "\n")), Contains("should have 104"));
}

TEST_CASE("a sound header of another version or an impossible size is refused before anything is allocated") {
    const test::ScratchDirectory folder;
    const auto loadWith = [&](std::size_t offset, char value) {
        std::string bytes = fixtureBytes();
        bytes[offset] = value;
        const std::uint64_t checksum = XXH3_64bits(bytes.data(), 24);
        std::memcpy(&bytes[24], &checksum, sizeof checksum);
        return checkpoint::load(folder.write("state", bytes));
    };
    CHECK_THROWS_WITH(loadWith(8, 2), Contains("version 2"));
    CHECK_THROWS_WITH(loadWith(12, 20), Contains("it has 104 bytes"));
    CHECK_THROWS_WITH(loadWith(12, 100), Contains("no register"));
    CHECK_THROWS_WITH(loadWith(20, 3), Contains("no register"));
}

TEST_CASE("a full disk leaves the previous checkpoint, and nothing else") {
    const test::ScratchDirectory folder;
    const std::string path = folder.write("state", "previous");
    Register source({.numQubits = 10});
    state::setPlus(source);
    const auto saveOnFullDisk = [&] {
        const FileSizeLimit limit(1000);
        checkpoint::save(source, path);
    };
    CHECK_THROWS_WITH(saveOnFullDisk(), Contains(path));
    CHECK(folder.read("state") == "previous");
    CHECK(numFilesIn(folder) == 1);
}

TEST_CASE("an atomic file replaces the old one only on commit, through a link and with its permissions") {
    const test::ScratchDirectory folder;
    const std::string path = folder.write("data", "old");
    const fs::perms privately = fs::perms::owner_read | fs::perms::owner_write;
    fs::permissions(path, privately);
    fs::create_symlink(path, folder.path("link"));

    files::AtomicFile file(folder.path("link"));
    file.write("new", 3);
    CHECK(folder.read("data") == "old");
    file.commit();
    CHECK(folder.read("data") == "new");
    CHECK(fs::is_symlink(folder.path("link")));
    CHECK(fs::status(path).permissions() == privately);
    CHECK(numFilesIn(folder) == 2);

    CHECK_THROWS_WITH(files::AtomicFile(folder.path()), Contains("directory"));
    CHECK_THROWS_WITH(files::AtomicFile(folder.path("absent/data")), Contains("No such file"));
}

TEST_CASE("a save removes the partial files of dead writers, and no others") {
    const test::ScratchDirectory folder;
    files::AtomicFile live(folder.path("live"));
    live.write("live", 4);
    const std::string own = fs::path(live.temporaryPath()).filename();
    const auto planted = [&](const std::string& name, std::chrono::minutes age) {
        const std::string path = folder.write(name, "bytes");
        fs::last_write_time(path, fs::last_write_time(path) - age);
        return path;
    };
    const std::chrono::minutes fresh(0);
    const std::chrono::minutes old(11);
    fs::last_write_time(live.temporaryPath(), fs::last_write_time(live.temporaryPath()) - old);
    const std::string deadHere = planted(own.substr(0, 14) + "0000abcd.partial", fresh);
    const std::string idleElsewhere = planted("quest-0123456789abcdef.partial", old);
    const std::string busyElsewhere = planted("quest-0123456789abcde0.partial", fresh);
    const std::string users = planted("quest-notes.partial", old);

    files::AtomicFile(folder.path("other")).commit();
    CHECK_FALSE(fs::exists(deadHere));
    CHECK_FALSE(fs::exists(idleElsewhere));
    CHECK(fs::exists(busyElsewhere));
    CHECK(fs::exists(users));
    live.commit();
    CHECK(folder.read("live") == "live");
}

TEST_CASE("saving through dangling links creates their target, and keeps them") {
    const test::ScratchDirectory folder;
    fs::create_directory(folder.path("runs"));
    fs::create_symlink("runs/latest", folder.path("link"));
    fs::create_symlink("../data", folder.path("runs/latest"));
    files::AtomicFile file(folder.path("link"));
    file.write("new", 3);
    file.commit();
    CHECK(folder.read("data") == "new");
    CHECK(fs::is_symlink(folder.path("link")));
    CHECK(fs::is_symlink(folder.path("runs/latest")));

    fs::create_symlink("absent/data", folder.path("astray"));
    CHECK_THROWS_WITH(files::AtomicFile(folder.path("astray")), Contains("No such file"));
    fs::create_symlink("loop", folder.path("loop"));
    CHECK_THROWS_WITH(files::AtomicFile(folder.path("loop")), Contains("symbolic links"));
}

TEST_CASE("a shared file gets only whole pages from a writer, until the root adds the rest") {
    const test::ScratchDirectory folder;
    const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
    std::string bytes(4 * page + 40, '\0');
    for (std::size_t k = 0; k < bytes.size(); k++) bytes[k] = static_cast<char>(1 + k % 251);

    files::SharedFile file(folder.path("data"), true);
    const auto write = [&](std::size_t start, std::size_t end) { file.writeAt(start, &bytes[start], end - start); };
    write(32, 2 * page + 32);
    write(2 * page + 32, 2 * page + 40);
    write(2 * page + 40, 4 * page + 32);
    const std::string partial = fs::directory_iterator(folder.path())->path().filename();
    CHECK((folder.read(partial) == std::string(page, '\0') + bytes.substr(page, 3 * page)));

    write(0, 32);
    write(4 * page + 32, bytes.size());
    file.commit();
    CHECK((folder.read("data") == bytes));
}
