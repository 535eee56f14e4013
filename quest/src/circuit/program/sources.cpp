#include "circuit/program/sources.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/fingerprint.hpp"
#include "core/files/positions.hpp"

namespace quest::circuit {

const SourceFile& Sources::add(std::string name, std::string text, std::int64_t maxBytes,
                               std::optional<Location> includedAt) {
    if (size_ + std::ssize(text) > maxBytes)
        throw InputError(fmt::format("with '{}', the text is longer than the limit of {} bytes", name, maxBytes));
    if (const std::string_view mark = "\ufeff"; text.starts_with(mark)) text.erase(0, mark.size());
    const SourceFile& file = *files_.emplace_back(std::make_unique<SourceFile>(
        SourceFile{std::move(name), std::move(text), static_cast<Location>(size_), includedAt}));
    size_ += std::ssize(file.text) + 1;  // The end of a file has a location too.
    if (file.text.starts_with("\xff\xfe") || file.text.starts_with("\xfe\xff"))
        fail(file.base, "this file is in UTF-16; save it as UTF-8");
    return file;
}

const SourceFile& Sources::fileAt(Location location) const {
    return **std::prev(std::ranges::upper_bound(files_, location, {}, &SourceFile::base));
}

std::uint64_t Sources::fingerprint() const {
    Fingerprint print;
    for (const auto& file : files_) print.add(file->text);
    return print.value();
}

void Sources::fail(Location location, std::string_view cause) const {
    const SourceFile* file = &fileAt(location);
    std::string message = files::describeFault(file->name, file->text, location - file->base, cause);
    while (const std::optional<Location> include = file->includedAt) {
        file = &fileAt(*include);
        message.append("\n")
            .append(files::locate(file->name, file->text, *include - file->base))
            .append(": note: included from here");
    }
    throw SourceError(message);
}

}  // namespace quest::circuit
