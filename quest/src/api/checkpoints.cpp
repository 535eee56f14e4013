#include "api/boundary.hpp"
#include "api/handles.hpp"
#include "api/validation/arguments.hpp"
#include "core/checkpoint/checkpoint.hpp"
#include "quest/include/experimental.h"

using namespace quest;
using namespace quest::api;

// NOLINTBEGIN(performance-unnecessary-value-param): QuEST takes strings by value.

void saveQuregToFile(Qureg qureg, const char* fn) {
    call(__func__, [&] {
        const Locked source(qureg);
        checkpoint::save(*source, nonNull(fn, "fn"));
    });
}

void saveQuregToFile(Qureg qureg, std::string fn) { saveQuregToFile(qureg, fn.c_str()); }

Qureg createQuregFromFile(const char* fn) {
    return call(__func__, [&] { return publish(checkpoint::load(nonNull(fn, "fn"))); });
}

Qureg createQuregFromFile(std::string fn) { return createQuregFromFile(fn.c_str()); }

// NOLINTEND(performance-unnecessary-value-param)
