#include "api/validation/arguments.hpp"

#include "api/boundary.hpp"

namespace quest::api {

bool lengthsAgree(const char* function, std::size_t first, std::size_t second, const char* lists) {
    return call(function, [&] {
        insist(first == second, "The lists of {} have {} and {} entries. Make their lengths equal.", lists, first,
               second);
        return true;
    });
}

}  // namespace quest::api
