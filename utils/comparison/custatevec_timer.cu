/** @file
 * Times circuits on cuStateVec Ex, for custatevec.py: timer single|double QUBITS PROBE_INDEX QUBITS_ON_CARD
 *
 * It prints the library's version, then answers each job on its input with the seconds taken and the probed amplitude.
 * A job is a fusion width (0 for the default), the gates that prepare the state, and the gates to time. Every list
 * begins with its length.
 */
#include <custatevecEx.h>

#include <chrono>
#include <complex>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <map>
#include <string>
#include <vector>

namespace {

void check(custatevecStatus_t status, const char* step) {
    if (status == CUSTATEVEC_STATUS_SUCCESS) return;
    std::fprintf(stderr, "cuStateVec could not %s: %s\n", step, custatevecGetErrorString(status));
    std::exit(1);
}

template <typename Item>
std::istream& operator>>(std::istream& input, std::vector<Item>& list) {
    std::size_t length = 0;
    input >> length;
    list.resize(length);
    for (Item& item : list) input >> item;
    return input;
}

struct Gate {
    std::vector<int> targets;
    std::vector<int> controls;
    std::vector<std::complex<double>> elements;  ///< The rows, or only the diagonal.

    friend std::istream& operator>>(std::istream& input, Gate& gate) {
        return input >> gate.targets >> gate.controls >> gate.elements;
    }
};

/// It lasts as long as the process, and frees nothing.
template <typename T>
class Simulator {
public:
    Simulator(int numQubits, int numOnCard) : ones_(numQubits, 1) {
        constexpr int currentDevice = -1;
        custatevecExDictionaryDescriptor_t layout = nullptr;
        check(custatevecExConfigureStateVectorSingleDevice(&layout, type, numQubits, numOnCard, currentDevice, 0),
              "describe the state");
        check(custatevecExStateVectorCreateSingleProcess(&state_, layout, nullptr, 0, nullptr), "create the state");
    }

    void reset() { check(custatevecExStateVectorSetZeroState(state_), "reset the state"); }

    /// Returns the seconds from the first gate's call until the device has finished.
    double apply(const std::vector<Gate>& gates, int width) {
        const custatevecExSVUpdaterDescriptor_t updater = updaterOfWidth(width);
        check(custatevecExSVUpdaterClear(updater), "clear its queue");
        const auto start = std::chrono::steady_clock::now();
        for (const auto& [targets, controls, elements] : gates) {
            const bool isDiagonal = elements.size() == std::size_t{1} << targets.size();
            check(custatevecExSVUpdaterEnqueueMatrix(
                      updater, elements.data(), CUDA_C_64F,
                      isDiagonal ? CUSTATEVEC_EX_MATRIX_DIAGONAL : CUSTATEVEC_EX_MATRIX_DENSE,
                      CUSTATEVEC_MATRIX_LAYOUT_ROW, 0, targets.data(), static_cast<int>(targets.size()),
                      controls.data(), controls.empty() ? nullptr : ones_.data(), static_cast<int>(controls.size())),
                  "queue a gate");
        }
        check(custatevecExSVUpdaterApply(updater, state_, nullptr, 0), "apply the gates");
        wait();
        return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    }

    /// A state that is partly on the host is left with its qubits out of order.
    std::complex<double> amplitude(custatevecIndex_t basisState) {
        std::vector<int> qubitAt(ones_.size());
        check(custatevecExStateVectorGetProperty(state_, CUSTATEVEC_EX_SV_PROP_WIRE_ORDERING, qubitAt.data(),
                                                 qubitAt.size() * sizeof(int)),
              "give the order of its qubits");
        custatevecIndex_t index = 0;
        for (std::size_t bit = 0; bit < qubitAt.size(); bit++) index |= ((basisState >> qubitAt[bit]) & 1) << bit;
        std::complex<T> value;
        check(custatevecExStateVectorGetState(state_, &value, type, index, index + 1, 1), "read an amplitude");
        wait();
        return value;
    }

private:
    static constexpr cudaDataType_t type = sizeof(T) == sizeof(float) ? CUDA_C_32F : CUDA_C_64F;

    void wait() { check(custatevecExStateVectorSynchronize(state_), "finish"); }

    /// Each is kept, so that a second run finds its workspace ready.
    custatevecExSVUpdaterDescriptor_t updaterOfWidth(int width) {
        custatevecExSVUpdaterDescriptor_t& updater = updaters_[width];
        if (updater != nullptr) return updater;
        const custatevecExSVUpdaterConfigItem_t item{CUSTATEVEC_EX_SVUPDATER_CONFIG_DENSE_FUSION_SIZE, {width}};
        custatevecExDictionaryDescriptor_t options = nullptr;
        check(custatevecExConfigureSVUpdater(&options, type, width == 0 ? nullptr : &item, width == 0 ? 0 : 1),
              "set the fusion width");
        check(custatevecExSVUpdaterCreate(&updater, options, nullptr), "create its queue");
        return updater;
    }

    std::vector<int> ones_;
    custatevecExStateVectorDescriptor_t state_ = nullptr;
    std::map<int, custatevecExSVUpdaterDescriptor_t> updaters_;
};

template <typename T>
void serve(int numQubits, custatevecIndex_t probe, int numOnCard) {
    Simulator<T> simulator(numQubits, numOnCard);
    const std::size_t version = custatevecGetVersion();
    std::cout << version / 10000 << '.' << version / 100 % 100 << '.' << version % 100 << std::endl;
    std::cout.precision(17);

    int width = 0;
    std::vector<Gate> preparation;
    std::vector<Gate> gates;
    while (std::cin >> width >> preparation >> gates) {
        simulator.reset();
        simulator.apply(preparation, width);
        const double seconds = simulator.apply(gates, width);
        const std::complex<double> amplitude = simulator.amplitude(probe);
        std::cout << seconds << ' ' << amplitude.real() << ' ' << amplitude.imag() << std::endl;
    }
}

}  // namespace

int main(int argc, char** argv) {
    const std::vector<std::string> words(argv, argv + argc);
    std::ios::sync_with_stdio(false);
    (words.at(1) == "single" ? serve<float> : serve<double>)(std::stoi(words.at(2)), std::stoll(words.at(3)),
                                                             std::stoi(words.at(4)));
}
