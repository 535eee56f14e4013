# A user's project in plain C. It takes the library from QUEST_CHECKOUT if that is set, or else from an installation.
cmake_minimum_required(VERSION 3.21)
project(consumer LANGUAGES C)

if(QUEST_CHECKOUT)
    add_subdirectory(${QUEST_CHECKOUT} quest)
else()
    find_package(QuEST 4.3 REQUIRED)
endif()

add_executable(consumer main.c bell.c)
target_link_libraries(consumer PRIVATE QuEST::QuEST)
