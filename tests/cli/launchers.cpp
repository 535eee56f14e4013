// The command in a Slurm job that has no MPI launcher. tests/comm/jobs.cmake has the cases with one.
#include <catch2/catch.hpp>

#include "process.hpp"

namespace quest::test {

TEST_CASE("demanding distribution is an error where a job's tasks would each run alone", "[launchers]") {
    using Strings = std::vector<std::string>;
    const auto runWith = [](Strings options, const Strings& variables) {
        options.insert(options.begin(), {"run", "-", "--device", "cpu"});
        return Command(options, "qubit[2] q; h q;", variables).finish();
    };
    const Strings step{"SLURM_JOB_ID=7", "SLURM_PROCID=1", "SLURM_NTASKS=4", "SLURM_STEP_NUM_TASKS=4"};
    for (const Strings& variables : {step, Strings{"SLURM_JOB_ID=7", "SLURM_NTASKS=4"}}) {
        const Finished refused = runWith({"--distribute", "on"}, variables);
        CHECK(refused.status == 2);
        requireContains(refused.err, "a job of 4 tasks");
    }
    CHECK(runWith({}, step).status == 0);
    CHECK(runWith({"--independent"}, step).status == 0);
    CHECK(runWith({"--distribute", "on"}, {"SLURM_NTASKS=4", "SLURM_STEP_NUM_TASKS=1"}).status == 0);
    CHECK(runWith({"--independent", "--distribute", "ON"}, {}).status == 2);
    requireContains(runWith({}, {"QUEST_INDEPENDENT=yes"}).err, "QUEST_INDEPENDENT is 'yes'");
}

}  // namespace quest::test
