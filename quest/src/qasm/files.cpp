#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "qasm/parser.hpp"
#include "qasm/quantinuum.hpp"

namespace quest::circuit {

void Parser::parseVersion() {
    advance();
    const Token number = token_;
    if (number.kind != Token::Kind::integer && number.kind != Token::Kind::real) failExpecting("a version number");
    isVersion2_ = number.is("2") || number.is("2.0");
    if (!isVersion2_ && !number.is("3") && !number.text.starts_with("3."))
        fail(number.location, fmt::format("OpenQASM {} is unknown; the versions are 2.0 and 3", number.text));
    hasVersion_ = true;
    advance();
    expect(";");
}

/// Called at each construct that version 2 lacks.
void Parser::noteVersion3() const {
    if (isVersionPresumed_) throw NeedsVersion3();
}

void Parser::refuseVersion() { fail(token_.location, "the version must be the first statement of its file"); }

void Parser::refusePulses() {
    fail(token_.location,
         fmt::format("'{}' is pulse-level code, which a gate simulator cannot run; define a 'gate'", token_.text));
}

void Parser::parseInclude() {
    advance();
    if (token_.kind != Token::Kind::string) failExpecting("a file name in quotes");
    const Token name = advance();
    const std::string_view file = name.text.substr(1, name.text.size() - 2);
    const bool isQuantinuums = file == "hqslib1.inc" || file == "hqslib1_dev.inc";
    if (isQuantinuums || file == "qelib1.inc" || file == "stdgates.inc") {
        if (file == "stdgates.inc") noteVersion3();
        isVersionPresumed_ = false;
        if (!hasVersion_ && !hasStandardGates_) isVersion2_ = file != "stdgates.inc";
        hasStandardGates_ = true;
        if (isQuantinuums && !definedGates_.contains("U1q")) parseText(name, "<hqslib1.inc>", quantinuumGates());
        if (file == "hqslib1_dev.inc" && !definedGates_.contains("order2"))
            parseText(name, "<hqslib1_dev.inc>", quantinuumDirectives());
    } else {
        if (!token_.is(";")) expect(";");
        parseIncluded(name, (std::filesystem::path(openFiles_.back()).parent_path() / file).string());
    }
    expect(";");
}

void Parser::parseIncluded(const Token& name, const std::string& path) {
    const Limits& limits = program_.limits;
    const auto isThis = [normal = std::filesystem::path(path).lexically_normal()](const std::filesystem::path& open) {
        return open.lexically_normal() == normal;
    };
    if (std::ranges::any_of(openFiles_, isThis)) fail(name.location, fmt::format("{} includes itself", name.text));
    if (std::ssize(openFiles_) > limits.includeDepth)
        fail(name.location, fmt::format("includes are nested more deeply than the limit of {}", limits.includeDepth));
    if (++numIncludes_ > limits.includes)
        fail(name.location, fmt::format("there are more includes than the limit of {}", limits.includes));

    std::string text;
    program_.sources.at(name.location, [&] { text = readInclude_(path); });
    builder_.noteInclude(path);
    parseText(name, path, std::move(text));
}

/// Parses the text that the include `name` stands for.
void Parser::parseText(const Token& name, const std::string& path, std::string text) {
    const SourceFile* file = nullptr;
    program_.sources.at(name.location, [&] {
        file = &builder_.sources().add(path, std::move(text), program_.limits.sourceBytes, name.location);
    });
    const Lexer outerLexer = std::exchange(lexer_, Lexer(program_.sources, *file));
    const Token outerToken = std::exchange(token_, lexer_.next());
    openFiles_.push_back(path);
    if (token_.is("OPENQASM")) {
        const bool wasVersion2 = isVersion2_;
        parseVersion();
        if (!isVersion2_) noteVersion3();
        isVersion2_ = wasVersion2;
    }
    while (token_.kind != Token::Kind::end) parseStatement();
    openFiles_.pop_back();
    lexer_ = outerLexer;
    token_ = outerToken;
}

}  // namespace quest::circuit
