/** @file
 * Feeds a fuzz target its seeds, which must all be accepted, and then a fixed series of mutations of them.
 */
#include <algorithm>
#include <array>
#include <filesystem>
#include <vector>

#include "core/base/philox.hpp"
#include "io/input_file.hpp"
#include "target.hpp"

namespace {

/// Replaces a short piece with nothing, a random byte, or a piece of another text.
void mutate(std::string& text, const std::string& donor, quest::RandomStream& random) {
    const std::array<std::string, 3> pieces{"", std::string(1, static_cast<char>(random())),
                                            donor.substr(random() % donor.size(), 1 + (random() % 12))};
    const std::size_t start = random() % (text.size() + 1);
    const std::size_t length = random() % 4;
    text.replace(start, length, pieces.at(random() % pieces.size()));
}

}  // namespace

int main(int argc, char** argv) {
    using namespace quest::fuzz;
    constexpr int numMutants = 5000;
    constexpr std::size_t maxSeedBytes = 1 << 16;
    check(argc == 2, "the one argument is a folder of seeds");
    std::vector<std::string> seeds;
    for (const auto& file : std::filesystem::directory_iterator(argv[1]))
        consume(seeds.emplace_back(quest::files::readAll(file.path(), maxSeedBytes)));
    check(!seeds.empty(), "there are seeds");
    std::ranges::sort(seeds);

    quest::RandomStream random(1);
    int numAccepted = 0;
    for (int k = 0; k < numMutants; k++) {
        std::string text = seeds[k % seeds.size()];
        for (int count = 0; count <= k % 3; count++) mutate(text, seeds[random() % seeds.size()], random);
        numAccepted += accepts(text) ? 1 : 0;
    }
    std::printf("%d of %d mutants were accepted.\n", numAccepted, numMutants);
    check(numAccepted > 0 && numAccepted < numMutants, "the mutants reach both acceptance and refusal");
}
