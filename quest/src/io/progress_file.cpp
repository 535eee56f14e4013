#include "io/progress_file.hpp"

#include <xxhash.h>

#include <algorithm>
#include <array>

#include "core/backend/ranks.hpp"
#include "io/checkpoint.hpp"

namespace quest::files {

namespace {

constexpr std::array<char, 8> signature{'W', 'Q', 'U', 'E', 'S', 'T', 'P', 'F'};
constexpr std::uint32_t currentVersion = 1;

struct Header {
    std::array<char, 8> magic = signature;
    std::uint32_t version = currentVersion;
    std::uint32_t numStates = 0;
    std::uint64_t numWords = 0;
    Word checksum = 0;

    [[nodiscard]] Word computeChecksum() const { return XXH3_64bits(this, offsetof(Header, checksum)); }
    [[nodiscard]] Word checksumOf(const Words& words) const {
        return XXH3_64bits_withSeed(words.data(), words.size() * sizeof(Word), checksum);
    }
};
static_assert(sizeof(Header) == 32);

std::size_t offsetOfStates(std::size_t numWords) { return sizeof(Header) + ((numWords + 1) * sizeof(Word)); }

}  // namespace

ProgressFile::ProgressFile(const std::string& path) {
    std::size_t numStates = 0;
    ranks::agree([&] {
        file_ = std::make_unique<InputFile>(path);
        numStates = readWords();
    });
    ranks::noteSharedWork(Fingerprint().add(numStates, Header().checksumOf(words_)));
    ranks::barrier();
    std::size_t end = offsetOfStates(words_.size());
    while (offsets_.size() < numStates) end += checkpoint::verifyWithin(*file_, offsets_.emplace_back(end));
    ranks::agree([&] { checkIntact(file_->size() == end, "there are bytes after its end"); });
}

std::size_t ProgressFile::readWords() {
    Header header{.magic = {}};
    const std::size_t numRead = file_->read(&header, sizeof header);
    checkAlways(header.magic == signature,
                "'{}' is damaged, or is not the checkpoint of a run. Delete it, or name another file.", file_->path());
    checkIntact(numRead == sizeof header, "it is cut short");
    checkIntact(header.checksum == header.computeChecksum(), "its header does not match its checksum");
    checkAlways(header.version == currentVersion,
                "The checkpoint '{}' has format version {}, but this library reads version {}. Use a newer library.",
                file_->path(), header.version, currentVersion);
    checkIntact(header.numWords < file_->size().value_or(0) / sizeof(Word), "it is cut short");

    words_.resize(header.numWords + 1);
    const std::size_t bytes = words_.size() * sizeof(Word);
    checkIntact(file_->read(words_.data(), bytes) == bytes, "it is cut short");
    const Word recorded = words_.back();
    words_.pop_back();
    checkIntact(recorded == header.checksumOf(words_), "its records do not match their checksum");
    return header.numStates;
}

void ProgressFile::checkIntact(bool condition, std::string_view fault) const {
    checkAlways(condition, "The checkpoint '{}' is damaged: {}. Use another copy, or delete it to start again.",
                file_->path(), fault);
}

void ProgressFile::loadState(std::size_t number, Register& target) {
    WordReader::require(number < offsets_.size());
    checkpoint::readWithin(*file_, offsets_[number], target);
}

void saveProgress(const std::string& path, const Words& words, std::span<Register* const> states) {
    SharedFile file(path, ranks::count() > 1);
    std::size_t offset = offsetOfStates(words.size());
    ranks::broadcast(&offset, sizeof offset);
    ranks::agree([&] {
        if (!ranks::isRoot()) return;
        Header header{.numStates = static_cast<std::uint32_t>(states.size()), .numWords = words.size()};
        header.checksum = header.computeChecksum();
        const Word checksum = header.checksumOf(words);
        file.writeAt(0, &header, sizeof header);
        file.writeAt(sizeof header, words.data(), words.size() * sizeof(Word));
        file.writeAt(offset - sizeof checksum, &checksum, sizeof checksum);
    });

    // Replicas write last, so that they do so side by side.
    std::vector<std::pair<Register*, std::size_t>> own;
    for (Register* const state : states) {
        const std::vector<Index> sizes =
            ranks::gather(state != nullptr ? static_cast<Index>(checkpoint::sizeOf(state->spec())) : 0);
        const auto writer = std::ranges::max_element(sizes);
        if (state != nullptr && state->isDistributed())
            checkpoint::writeWithin(file, offset, *state, path);
        else if (state != nullptr && writer - sizes.begin() == ranks::own())
            own.emplace_back(state, offset);
        offset += *writer;
    }
    ranks::agree([&] {
        for (const auto& [state, start] : own) {
            state->synchronise();
            checkpoint::writeWithin(file, start, *state, path);
        }
    });
    file.commit();
}

}  // namespace quest::files
