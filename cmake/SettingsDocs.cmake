# Rewrites the table of settings in docs/tuning.md: cmake -P cmake/SettingsDocs.cmake
# With -DCHECK=ON before -P, it changes nothing, and fails if the table is out of date.
cmake_minimum_required(VERSION 3.21)
include(${CMAKE_CURRENT_LIST_DIR}/Settings.cmake)

set(heading "| Setting | Values | Default | Meaning |\n")
set(table "${heading}|---|---|---|---|\n")
foreach(index RANGE ${quest_last_setting})
    quest_read_setting(${index})
    string(APPEND table "| `${row_name}` | ${row_rule} | ${row_default} | ${row_help} |\n")
endforeach()

set(page ${CMAKE_CURRENT_LIST_DIR}/../docs/tuning.md)
file(READ ${page} old)
if(NOT old MATCHES "\\| Setting \\|[^\n]*\n(\\|[^\n]*\n)*")
    message(FATAL_ERROR "docs/tuning.md has no table that begins ${heading}")
endif()
string(REPLACE "${CMAKE_MATCH_0}" "${table}" new "${old}")
if(NOT CHECK)
    file(WRITE ${page} "${new}")
elseif(NOT new STREQUAL old)
    message(FATAL_ERROR "docs/tuning.md disagrees with table.json. Run: cmake -P cmake/SettingsDocs.cmake")
endif()
