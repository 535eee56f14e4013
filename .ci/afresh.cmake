# Savings for the builds that can share no object with another. Name this file in CMAKE_PROJECT_WarpQuEST_INCLUDE.

# The first two are the same in every build, and the example's 24 qubits take minutes without optimisation.
file(WRITE ${PROJECT_BINARY_DIR}/CTestCustom.cmake
    "set(CTEST_CUSTOM_TESTS_IGNORE build.configure build.setting_options example.threads_per_block_cpp)\n")

# The first target compiles the headers for all, so their flags must agree.
function(quest_share_headers headers first)
    list(TRANSFORM headers REPLACE "^.+$" "$<$<COMPILE_LANGUAGE:CXX>:<\\0$<ANGLE-R>>")
    target_precompile_headers(${first} PRIVATE ${headers})
    foreach(target IN LISTS ARGN)
        target_precompile_headers(${target} REUSE_FROM ${first})
    endforeach()
endfunction()

# Precompiled headers halve the time. Other builds go without, and so notice a missing #include.
function(quest_precompile)
    set(common algorithm array chrono cmath complex filesystem functional map memory mutex numeric optional random span
        string unordered_map variant vector fmt/format.h)
    quest_share_headers("${common}" quest_core quest_cpu quest_gpu quest_comm quest_io quest_circuit quest_qasm
        quest_simulate quest_tuning quest_profiling quest_api)
    quest_share_headers("${common}" quest)
    if(NOT QUEST_BUILD_TESTS)
        return()
    endif()
    quest_share_headers("${common};catch2/catch.hpp" quest_test_support)
    quest_share_headers("${common};catch2/catch.hpp" test_api test_circuit test_cli test_comm test_core test_observers)
endfunction()

cmake_language(DEFER CALL quest_precompile)
