# A user's project in plain C. It fetches the library from QUEST_URL if that is set, or else finds an installation.
cmake_minimum_required(VERSION 3.21)
project(consumer LANGUAGES C)

if(QUEST_URL)
    include(FetchContent)
    FetchContent_Declare(QuEST GIT_REPOSITORY ${QUEST_URL} GIT_TAG ${QUEST_COMMIT} ${QUEST_FETCH_OPTIONS})
    FetchContent_MakeAvailable(QuEST)
else()
    find_package(QuEST 4.3 REQUIRED)
endif()

add_executable(consumer main.c bell.c)
target_link_libraries(consumer PRIVATE QuEST::QuEST)
