// The built-in profile: its arithmetic on made-up times, its formats, and its public calls.
#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <thread>

#include "observers/common.hpp"
#include "profiling/formats.hpp"
#include "profiling/ledger.hpp"
#include "support/child_process.hpp"

namespace quest::test {

namespace {

using Catch::Contains;
using nlohmann::json;

/// Ten seconds, on a GPU of 100 bytes and 1,000 FLOPs a second, whose host runs ahead of it.
profile::Profile madeUpProfile(const std::string& region, std::size_t maxSpans = 100) {
    profile::Ledger ledger(maxSpans);
    ledger.addLaunch({{"stream"}, Device::gpu, {.bytesModified = 50, .flops = 100}}, 0, 2);
    ledger.pushRegion(region, 1);
    ledger.addLaunch({{"crunch"}, Device::gpu, {.bytesRead = 100, .flops = 3000, .numGates = 7}, 256}, 2, 4);
    ledger.popRegion(1.5);
    ledger.addLaunch({{"idle", Pattern::wait}, Device::gpu, {}}, 1.5, 4.5);
    ledger.pushRegion("left open", 9);
    return profile::mergeOverRanks(ledger.close(10, [](Device) { return PeakRates{100, {1000, 2000, 0}}; }));
}

const ChildProgram unfinishedRegion("unfinished region", [](const std::string& /*argument*/) {
    initCustomQuESTEnv(0, -1, 0);
    pushQuESTRegion("unfinished");
    const Qureg qureg = createQureg(3);
    applyHadamard(qureg, 0);
    destroyQureg(qureg);
    finalizeQuESTEnv();
});

}  // namespace

TEST_CASE("the profile finds rates, bounds and each region's share of the device") {
    CHECK(profile::csvOf(madeUpProfile("solve")) ==
          "name,kind,device,calls,kernels,gates,seconds,minSeconds,maxSeconds,timeShare,bytesRead,bytesWritten,"
          "bytesModified,bytesMoved,flops,bytesPerSecond,flopsPerSecond,rooflineShare,bound,threads\n"
          R"("total","total",,1,2,7,10.0,10.0,10.0,1.0,100,0,50,200,3100,20.0,310.0,0.31,"arithmetic",
"idle","wait","gpu",1,0,0,4.5,4.5,4.5,0.45,0,0,0,0,0,,,,,
"crunch","kernel","gpu",1,1,7,4.0,4.0,4.0,0.4,100,0,0,100,3000,25.0,750.0,0.75,"arithmetic",256
"solve","region",,1,1,7,4.0,4.0,4.0,0.4,100,0,0,100,3000,25.0,750.0,0.75,"arithmetic",
"stream","kernel","gpu",1,1,0,2.0,2.0,2.0,0.2,0,0,50,100,100,50.0,50.0,0.5,"memory",1
"left open","region",,1,0,0,1.0,1.0,1.0,0.1,0,0,0,0,0,,,,,
)");
    const json document = json::parse(profile::jsonOf(madeUpProfile("solve")));
    CHECK(document["formatVersion"] == 1);
    CHECK(document["estimatedShare"] == 0.6);
    CHECK(document["roofline"] ==
          json::parse(R"({"gpu": {"bytesPerSecond": 100, "flopsPerSecond": {"double": 1000, "single": 2000}}})"));
}

TEST_CASE("each kind of arithmetic is held to its own peak rate") {
    for (const auto& [arithmetic, share] :
         {std::pair{Arithmetic::fp64, 0.5}, {Arithmetic::fp32, 0.25}, {Arithmetic::fp64Tensor, 0.125}}) {
        profile::Ledger ledger(1);
        ledger.addLaunch({{"crunch"}, Device::gpu, {.flops = 1, .arithmetic = arithmetic}}, 0, 1);
        const auto closed = profile::mergeOverRanks(ledger.close(1, [](Device) { return PeakRates{1, {2, 4, 8}}; }));
        CHECK_THAT(profile::csvOf(closed), Contains(fmt::format("{},\"arithmetic\"", share)));
    }
}

TEST_CASE("a long run's timeline is cut short, and its totals are not") {
    const profile::Profile cut = madeUpProfile("solve", 2);
    CHECK(profile::csvOf(cut) == profile::csvOf(madeUpProfile("solve")));
    const json trace = json::parse(profile::traceOf(cut));
    CHECK(trace["otherData"]["omittedEvents"] == 3);
    CHECK(trace["traceEvents"].back() ==
          json::parse(R"({"ph":"X", "name":"crunch", "cat":"kernel", "pid":1, "tid":3, "ts":2e6, "dur":4e6,
          "args": {"bytesMoved": 100, "flops": 3000}})"));
    CHECK_THAT(profile::pageOf(cut), Contains("last 3 events"));
}

TEST_CASE("a region's name stays text in every format") {
    const std::string name = "=1+\"2\",'<script>{}&\\\n\x1b";
    const profile::Profile made = madeUpProfile(name);
    CHECK(json::parse(profile::jsonOf(made))["entries"][3]["name"] == name);
    CHECK_THAT(json::parse(profile::traceOf(made)).dump(), Contains(json(name).dump()));
    CHECK_THAT(profile::csvOf(made), Contains("\n\"'=1+\"\"2\"\",'<script>{}&\\\n\x1b\",\"region\""));
    CHECK_THAT(profile::tableOf(made), Contains("\n=1+\"2\",'<script>{}&\\?? "));
    CHECK_THAT(profile::pageOf(made), Contains("=1+&quot;2&quot;,&#39;&lt;script&gt;{}&amp;") && !Contains("<script"));

    const profile::Profile notUtf8 = madeUpProfile("caf\xE9");
    CHECK(json::accept(profile::jsonOf(notUtf8)));
    CHECK(json::accept(profile::traceOf(notUtf8)));
}

TEST_CASE("queued gates count in the region where they were called") {
    forEachDeployment([](const Deployment& deployment) {
        const Owned qureg(deployment.create(8));
        pushQuESTRegion("before the profile");
        applyHadamard(qureg, 0);
        startQuESTProfile();
        popQuESTRegion();
        applyHadamard(qureg, 0);
        for (int visit = 0; visit < 2; visit++) {
            pushQuESTRegion("three gates");
            for (int q = 0; q < 3; q++) applyRotateX(qureg, q, 1);
            popQuESTRegion();
        }
        applyHadamard(qureg, 0);
        stopQuESTProfile();

        const QuESTProfileEntry region = entryNamed("three gates");
        const QuESTProfileEntry total = getQuESTProfileTotal();
        REQUIRE((region.numCalls == 2 && region.numGates == 6 && total.numGates == 8));
        REQUIRE((region.seconds > 0 && region.seconds < total.seconds && region.rooflineShare > 0));
    });
}

TEST_CASE("regions leave the queue alone while nothing watches", "[unwatched]") {
    const ScopedSettings deferred(SettingValues{{"execution", "deferred"}});
    const Owned qureg(Deployment().create(8));
    const auto gateInRegion = [&] {
        pushQuESTRegion("idle");
        applyHadamard(qureg, 0);
        popQuESTRegion();
    };
    REQUIRE(launchesOf(gateInRegion).empty());
}

TEST_CASE("threads share one profile") {
    const ScopedSettings eager(SettingValues{{"execution", "eager"}});
    startQuESTProfile();
    {
        std::vector<std::jthread> threads;
        for (const Deployment& deployment : {plainDeployments().front(), plainDeployments().back(), Deployment()})
            threads.emplace_back([deployment] {
                const Owned qureg(deployment.create(5));
                for (int k = 0; k < 300; k++) applyHadamard(qureg, k % 5);
            });
    }
    stopQuESTProfile();
    REQUIRE(getQuESTProfileTotal().numGates == 900);
}

TEST_CASE("simulated latency precedes each kernel, and adds no wait") {
    for (const Deployment& deployment : plainDeployments()) {
        const Owned qureg(deployment.create(5));
        const ScopedSettings slow(SettingValues{{"execution", "eager"}, {"simulated_launch_latency_us", "2000"}});
        const auto gates = [&] {
            for (int q = 0; q < 5; q++) applyHadamard(qureg, q);
        };
        startQuESTProfile();
        REQUIRE(launchesOf(gates, [](Pattern pattern) { return pattern == Pattern::wait; }).empty());
        stopQuESTProfile();
        REQUIRE(getQuESTProfileTotal().seconds >= 5 * 2e-3);
    }
}

TEST_CASE("the profile's calls refuse what they cannot do") {
    const ScratchDirectory scratch;
    startQuESTProfile();
    stopQuESTProfile();
    REQUIRE_REFUSED(stopQuESTProfile);
    REQUIRE_REFUSED(popQuESTRegion);
    REQUIRE_REFUSED(pushQuESTRegion, "");
    REQUIRE_REFUSED(pushQuESTRegion, nullptr);
    REQUIRE_REFUSED(getQuESTProfileEntry, getQuESTNumProfileEntries());
    REQUIRE_REFUSED(saveQuESTProfile, "0");
    requireContains(REQUIRE_REFUSED(saveQuESTProfile, "profile.pdf"), ".html");
    requireContains(REQUIRE_REFUSED(setQuESTProfileOutput, scratch.path("absent/profile.csv").c_str()), "absent");

    saveQuESTProfile(scratch.path("empty.HTML").c_str());
    CHECK_THAT(scratch.read("empty.HTML"), Contains("</html>") && !Contains("nan"));
}

const ChildProgram profilesOnePart("profiles one part", [](const std::string&) {
    initCustomQuESTEnv(0, 0, 0);
    for (const std::string name : {"beforePart", "withinPart", "afterPart"}) {
        if (name == "withinPart") startQuESTProfile();
        pushQuESTRegion(name.c_str());
        popQuESTRegion();
        if (name == "withinPart") stopQuESTProfile();
    }
    finalizeQuESTEnv();
});

TEST_CASE("QUEST_PROFILE gets the whole run of a program that profiles a part of itself") {
    CHECK_THAT(profilesOnePart.run("", {"QUEST_PROFILE=1"}).output,
               Contains("beforePart") && Contains("withinPart") && Contains("afterPart"));
}

TEST_CASE("QUEST_PROFILE chooses the format, and ends open regions") {
    const ScratchDirectory scratch;
    CHECK_THAT(unfinishedRegion.run("", {"QUEST_PROFILE= 1 "}).output, Contains("GFLOP/s") && Contains("unfinished"));
    CHECK_THAT(unfinishedRegion.run("", {"QUEST_PROFILE=0"}).output, !Contains("GFLOP/s"));
    CHECK_THAT(unfinishedRegion.run("", {"QUEST_PROFILE=yes"}).output, Contains("QUEST_PROFILE is 'yes'"));
    for (const auto& [file, start] : {std::pair{"p.csv", "name,"},
                                      {"p.json", "{\n  \"formatVersion"},
                                      {"p.trace.json", "{\"traceEvents"},
                                      {"p.html", "<!DOCTYPE"}}) {
        REQUIRE(unfinishedRegion.run("", {"QUEST_PROFILE=" + scratch.path(file)}).exitStatus == 0);
        CHECK_THAT(scratch.read(file), Catch::StartsWith(start) && Contains("unfinished"));
    }
}

}  // namespace quest::test
