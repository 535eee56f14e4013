#include "core/launch/launch.hpp"

#include <mutex>
#include <vector>

namespace quest {

namespace {

std::mutex observersMutex;
std::vector<Observer*> observers;

}  // namespace

std::atomic<bool> detail::isObserved{false};

void addObserver(Observer& observer) {
    const std::scoped_lock lock(observersMutex);
    observers.push_back(&observer);
    detail::isObserved = true;
}

void removeObserver(Observer& observer) {
    const std::scoped_lock lock(observersMutex);
    std::erase(observers, &observer);
    detail::isObserved = !observers.empty();
}

detail::ObservedLaunch::ObservedLaunch(const Launch& launch) : launch_(launch) {
    const std::scoped_lock lock(observersMutex);
    for (Observer* observer : observers) observer->begin(launch_);
}

detail::ObservedLaunch::~ObservedLaunch() {
    const std::scoped_lock lock(observersMutex);
    for (auto observer = observers.rbegin(); observer != observers.rend(); ++observer) (*observer)->end(launch_);
}

}  // namespace quest
