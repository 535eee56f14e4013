/** @file
 * Users' texts, such as circuits and noise models, and messages that point at a position in them.
 */
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/errors.hpp"

namespace quest {

/// A byte offset in all the files, laid end to end. In a circuit that was built with no text, an instruction's number.
using Location = std::uint32_t;

/// In a circuit with no text, the location of what belongs to no instruction, such as a declaration.
inline constexpr Location noInstruction = UINT32_MAX;

/// Why a circuit was refused, in the order of CircuitFaultCode in builder.h.
enum class Fault : std::uint8_t { other, operand, number, block, limit, memory, method };

/// A refusal that has a code.
class CircuitError : public InputError {
public:
    CircuitError(Fault fault, const std::string& message) : InputError(message), fault_(fault) {}

    [[nodiscard]] Fault fault() const { return fault_; }

private:
    Fault fault_;
};

/// Its message is `FILE:LINE:COLUMN: error: CAUSE`, then the line, then a caret, then any includes that led there.
/// With no text, it is `Instruction NUMBER: CAUSE`.
class SourceError : public CircuitError {
public:
    explicit SourceError(const std::string& message, Fault fault = Fault::other) : CircuitError(fault, message) {}
    SourceError(Location instruction, std::string_view cause, Fault fault);

    [[nodiscard]] Location instruction() const { return instruction_; }

    /// The message without the instruction's number.
    [[nodiscard]] std::string_view cause() const;

private:
    Location instruction_ = noInstruction;
};

struct SourceFile {
    std::string name;
    std::string text;  ///< Without a byte-order mark.
    Location base = 0;
    std::optional<Location> includedAt{};
};

class Sources {
public:
    /// The reference stays valid as other files are added. Throws InputError if their total size exceeds `maxBytes`.
    const SourceFile& add(std::string name, std::string text, std::int64_t maxBytes,
                          std::optional<Location> includedAt = {});

    [[nodiscard]] std::int64_t size() const { return size_; }

    [[nodiscard]] bool hasText() const { return !files_.empty(); }

    /// A hash of the texts, which does not depend on the files' names.
    [[nodiscard]] std::uint64_t fingerprint() const;

    [[noreturn]] void fail(Location location, std::string_view cause, Fault fault = Fault::other) const;

    /// For a fault in the first file whose `place` is not a position, such as a JSON pointer. The place may be empty.
    [[noreturn]] void failAt(std::string_view place, std::string_view cause) const;

    /// Runs `body`, and gives a position to any InputError that has none. The body may change `location`.
    template <typename Body>
    void at(const Location& location, const Body& body) const {
        try {
            body();
        } catch (const SourceError&) {
            throw;
        } catch (const CircuitError& error) {
            fail(location, error.what(), error.fault());
        } catch (const InputError& error) {
            fail(location, error.what());
        }
    }

private:
    [[nodiscard]] const SourceFile& fileAt(Location location) const;

    std::vector<std::shared_ptr<const SourceFile>> files_;
    std::int64_t size_ = 0;
};

}  // namespace quest

namespace quest::files {

/// Some editors begin UTF-8 text with a byte-order mark.
std::string_view withoutByteOrderMark(std::string_view text);

/// `NAME:LINE:COLUMN: error: CAUSE`, then the line, then a caret under the byte at `offset`.
/// Lines may end in LF, CRLF or CR, and a column is a UTF-8 character.
std::string describeFault(std::string_view name, std::string_view text, std::size_t offset, std::string_view cause);

}  // namespace quest::files
