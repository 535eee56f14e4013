#include <filesystem>

#include "api/support/boundary.hpp"
#include "api/support/circuit_objects.hpp"
#include "io/input_file.hpp"
#include "qasm/parse.hpp"

namespace {

using namespace quest;
using namespace quest::circuit;

/// A circuit must not make its reader wait on a pipe or a device.
std::string readInclude(const std::string& path) {
    std::error_code ignored;
    checkAlways(!std::filesystem::is_other(path, ignored), "Cannot include '{}': it is not a regular file.", path);
    return files::readAll(path, Limits().sourceBytes);
}

Circuit load(std::string name, std::string text) {
    return {liveCircuits().create(parse(std::move(name), std::move(text), readInclude))};
}

}  // namespace

void setQuESTEarlyErrorHandler(void (*callback)(const char* func, const char* msg)) { api::setErrorHandler(callback); }

Circuit createCircuitFromFile(const char* fn) {
    return api::call(__func__, [&] {
        const std::string path = checkedText(fn, "file name");
        return load(path, files::readAll(path, Limits().sourceBytes));
    });
}

Circuit createInlineCircuit(const char* str) {
    return api::call(__func__, [&] { return load("<circuit>", checkedText(str, "text")); });
}

Circuit createCircuitFromBuffer(const char* bytes, size_t numBytes, const char* name) {
    return api::call(__func__,
                     [&] { return load(checkedText(name, "name"), {checkedText(bytes, "buffer"), numBytes}); });
}

void destroyCircuit(Circuit circuit) {
    api::call(__func__, [&] { liveCircuits().destroy(circuit.handle); });
}

int getCircuitNumQubits(Circuit circuit) {
    return api::call(__func__, [&] { return liveCircuits().find(circuit.handle)->program().numQubits; });
}

int getCircuitNumIncludes(Circuit circuit) {
    return api::call(
        __func__, [&] { return static_cast<int>(liveCircuits().find(circuit.handle)->program().includePaths.size()); });
}

const char* getCircuitIncludePath(Circuit circuit, int index) {
    return api::call(__func__, [&] {
        const auto bound = liveCircuits().find(circuit.handle);
        const std::vector<std::string>& paths = bound->program().includePaths;
        checkAlways(index >= 0 && index < std::ssize(paths),
                    "There is no include {}: the circuit has {}, numbered from 0.", index, paths.size());
        return paths[index].c_str();
    });
}

int getCircuitNumParams(Circuit circuit) {
    return api::call(__func__, [&] { return static_cast<int>(liveCircuits().find(circuit.handle)->inputs().size()); });
}

const char* getCircuitParamName(Circuit circuit, int index) {
    return api::call(__func__, [&] { return liveCircuits().find(circuit.handle)->inputAt(index).name.c_str(); });
}

void setCircuitParam(Circuit circuit, const char* name, double value) {
    api::call(__func__, [&] {
        const auto bound = liveCircuits().find(circuit.handle);
        const Input& input = bound->findInput(checkedText(name, "name"));
        bound->bind(input, toInputValue(input, Value::ofReal(value)));
    });
}

void setCircuitParamFromStr(Circuit circuit, const char* name, const char* value) {
    api::call(__func__, [&] {
        const auto bound = liveCircuits().find(circuit.handle);
        const Input& input = bound->findInput(checkedText(name, "name"));
        bound->bind(input, parseInputValue(input, checkedText(value, "value")));
    });
}
