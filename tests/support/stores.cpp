#include "support/stores.hpp"

namespace quest::test {

namespace {

template <typename Body>
void withRealTypeOf(Precision precision, const Body& body) {
    if (precision == Precision::fp32) return body(float{});
    if (precision == Precision::fp64) return body(double{});
    body(Real{});
}

}  // namespace

void setContents(Store& store, const oracle::Vector& amps) {
    withRealTypeOf(store.spec().precision, [&]<typename T>(T) {
        const std::vector<std::complex<T>> rounded(amps.begin(), amps.end());
        store.upload(0, store.numAmps(), rounded.data());
    });
}

oracle::Vector contentsOf(Store& store) {
    oracle::Vector amps;
    withRealTypeOf(store.spec().precision, [&]<typename T>(T) {
        std::vector<std::complex<T>> stored(store.numAmps());
        store.download(0, store.numAmps(), stored.data());
        amps.assign(stored.begin(), stored.end());
    });
    return amps;
}

oracle::Real toleranceOf(Precision precision) {
    return precision == Precision::fp32 ? 5e-6L : precision == Precision::fp64 ? 2e-14L : 2e-17L;
}

}  // namespace quest::test
