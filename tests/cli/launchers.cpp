// The command in a Slurm job that has no MPI launcher. tests/comm/jobs.cmake has the cases with one.
#include <algorithm>
#include <catch2/catch.hpp>
#include <cstdlib>
#include <filesystem>

#include "process.hpp"
#include "quest/include/config.h"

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

TEST_CASE("a claim on a task binds only under the launcher that it was made under", "[launchers]") {
    if (QUEST_COMPILE_MPI == 0) return;
    const ScratchDirectory folder;
    const std::string task = "PMIX_RANK=0 PMIX_NAMESPACE=7 PMIX_SERVER_TMPDIR='" + folder.path() + "' '" +
                             std::filesystem::absolute(QUEST_COMMAND_PATH).string() + "' env";
    // Each shell stands for a launcher. Their times of starting are in hundredths of a second.
    const std::string job = "{ " + task + "; " + task + "; } >/dev/null 2>&1; sleep 0.03";
    for (int launcher = 0; launcher < 2; launcher++)
        // NOLINTNEXTLINE(bugprone-command-processor)
        REQUIRE(std::system(job.c_str()) == 0);
    const auto isClaim = [](const auto& entry) { return entry.path().filename().string().starts_with("quest-rank-"); };
    CHECK(std::count_if(std::filesystem::directory_iterator(folder.path()), {}, isClaim) == 2);
}

TEST_CASE("the Slurm example requeues itself until its run has ended", "[launchers]") {
    namespace fs = std::filesystem;
    const ScratchDirectory folder;
    fs::permissions(folder.write("srun", "#!/bin/sh\nwhile [ $1 != quest ]; do shift; done\nexec \"$@\"\n"),
                    fs::perms::owner_all);
    fs::permissions(folder.write("scontrol", "#!/bin/sh\necho \"$@\" >>requests\n"), fs::perms::owner_all);
    fs::create_symlink(fs::absolute(QUEST_COMMAND_PATH), folder.path("quest"));
    const std::string job = "cd '" + folder.path() +
                            "' && PATH=$PWD:$PATH SLURM_JOB_ID=7 SLURM_CPUS_PER_TASK=1 bash '" +
                            fs::absolute(QUEST_SOURCE_DIR "/examples/slurm/cpu.sbatch").string() + "' '" +
                            folder.write("c.qasm", "qubit q; for int k in [1:25] { rx(pi) q; }") +
                            "' --time-limit 0 --checkpoint-gates 10 2>errors";
    // NOLINTNEXTLINE(bugprone-command-processor): the example is a shell script.
    for (int k = 0; k < 4; k++) REQUIRE(std::system(job.c_str()) == 0);
    CHECK(folder.read("requests") == "requeue 7\nrequeue 7\nrequeue 7\n");
    requireContains(folder.read("quest-7.json"), "\"1\": 1024");
    CHECK_FALSE(fs::exists(folder.path("quest-7.checkpoint")));
}

}  // namespace quest::test
