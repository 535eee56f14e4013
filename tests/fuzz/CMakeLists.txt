# A fuzz target for each parser. Every build replays a small seeded run; Clang can also build them for libFuzzer.

option(QUEST_BUILD_FUZZERS "Build the libFuzzer targets, with AddressSanitizer and UBSan (needs Clang)" OFF)

if(QUEST_BUILD_FUZZERS)
    # Only the parsers are instrumented. The rest of the library supplies whatever else they call.
    set(patterns circuit/* circuit/classical/* qasm/* core/base/checks core/operations/* io/input_file io/pauli_* io/sources)
    list(TRANSFORM patterns REPLACE "^.+$" "${quest_src}/\\0.cpp")
    file(GLOB sources CONFIGURE_DEPENDS ${patterns})
    set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
    add_library(quest_fuzzed STATIC ${sources})
    target_link_libraries(quest_fuzzed PUBLIC quest_internals)
    target_compile_options(quest_fuzzed PUBLIC -fsanitize=fuzzer-no-link ${sanitizers} -gline-tables-only)
    target_compile_definitions(quest_fuzzed PUBLIC _GLIBCXX_ASSERTIONS)
    target_link_options(quest_fuzzed PUBLIC -fsanitize=fuzzer ${sanitizers})
endif()

add_library(quest_fuzz_replay OBJECT replay.cpp)
target_link_libraries(quest_fuzz_replay PUBLIC quest_internals)
quest_enable_warnings(quest_fuzz_replay)

foreach(parser IN ITEMS openqasm noise paulis)
    add_executable(replay_${parser} ${parser}.cpp)
    target_link_libraries(replay_${parser} PRIVATE quest_fuzz_replay)
    quest_enable_warnings(replay_${parser})
    add_dependencies(tests replay_${parser})
    add_test(NAME fuzz.${parser} COMMAND replay_${parser} tests/fuzz/seeds/${parser} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})

    if(QUEST_BUILD_FUZZERS)
        add_executable(fuzz_${parser} ${parser}.cpp libfuzzer.cpp)
        target_link_libraries(fuzz_${parser} PRIVATE quest_fuzzed)
    endif()
endforeach()
