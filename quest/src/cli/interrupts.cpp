#include "cli/interrupts.hpp"

#include <atomic>
#include <csignal>
#include <initializer_list>

namespace quest::cli {

namespace {

std::atomic<int> noted = 0;

void note(int signal) { noted = signal; }

void replaceHandlers(void (*from)(int), void (*to)(int)) {
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
        struct sigaction action{};
        if (sigaction(signal, nullptr, &action) != 0 || action.sa_handler != from) continue;
        action.sa_handler = to;
        action.sa_flags = SA_RESTART;
        sigaction(signal, &action, nullptr);
    }
}

}  // namespace

void deferInterrupts() { replaceHandlers(SIG_DFL, note); }

bool wasInterrupted() { return noted != 0; }

void resumeInterrupts() {
    replaceHandlers(note, SIG_DFL);
    if (wasInterrupted()) std::raise(noted);
}

}  // namespace quest::cli
