#include "profiling/caliper.hpp"

#include "profiling/catalogue.hpp"

namespace quest {

void Caliper::createAttributes() {
    constexpr int stringType = 4;
    constexpr int doubleType = 6;
    constexpr int asValue = 1;
    constexpr int skipEvents = 64;
    constexpr int aggregatable = 2048;
    if (!create_.exists()) return;
    for (const catalogue::Attribute& attribute : catalogue::attributes())
        ids_.push_back(attribute.text != nullptr
                           ? create_(attribute.name, stringType, skipEvents)
                           : create_(attribute.name, doubleType, asValue | aggregatable | skipEvents));
}

void Caliper::describe(const Launch& launch) const {
    const catalogue::Kernel* const kernel = ids_.empty() ? nullptr : catalogue::find(launch.kernel.name);
    if (kernel == nullptr) return;
    const Totals totals = Totals::of(launch);
    for (std::size_t k = 0; k < ids_.size(); k++) {
        const catalogue::Attribute& attribute = catalogue::attributes()[k];
        if (attribute.text != nullptr)
            setText_(ids_[k], kernel->*attribute.text);
        else
            setNumber_(ids_[k], attribute.number != nullptr ? kernel->*attribute.number : attribute.ofLaunches(totals));
    }
}

}  // namespace quest
