// Batches, and the arrays on the GPU that they take and give.
#include "quest/include/batches.h"

#include <nanobind/stl/optional.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <memory>
#include <numeric>

#include "lists.hpp"

namespace quest::python {

namespace {

using Shape = std::vector<std::size_t>;

constexpr int gpuType = QUEST_COMPILE_HIP != 0 ? nb::device::rocm::value : nb::device::cuda::value;

/// Contiguous doubles or complex numbers in the GPU's memory, which may be another library's.
class GpuArray {
public:
    GpuArray(Shape shape, bool isComplex) : shape_(std::move(shape)), isComplex_(isComplex) {
        {
            const LibraryCall call;
            data_ = createQuESTGpuArray(numDoubles());
        }
        owned_ = {data_, [](double* dead) noexcept { cleanUp([dead] { destroyQuESTGpuArray(dead); }); }};
    }

    /// The array's own library converts it if it is not contiguous, or is of another type.
    template <typename Element>
    static std::optional<GpuArray> borrow(nb::handle source) {
        nb::ndarray<const Element, nb::c_contig> array;
        if (!nb::try_cast(source, array)) return std::nullopt;
        if (array.device_type() != gpuType || array.device_id() != getQuESTGpuOrdinal())
            throw Refusal(
                "An array is on a device that the simulator does not use. Move it to the host, or to the "
                "simulator's GPU.");
        GpuArray borrowed;
        for (std::size_t k = 0; k < array.ndim(); k++) borrowed.shape_.push_back(array.shape(k));
        borrowed.isComplex_ = !std::is_same_v<Element, double>;
        borrowed.data_ = const_cast<double*>(reinterpret_cast<const double*>(array.data()));
        borrowed.borrowed_ = nb::ndarray<nb::ro>(array);
        return borrowed;
    }

    [[nodiscard]] const Shape& shape() const { return shape_; }
    [[nodiscard]] double* data() const { return data_; }
    [[nodiscard]] qindex numDoubles() const {
        const std::size_t numParts = isComplex_ ? 2 : 1;
        return static_cast<qindex>(std::accumulate(shape_.begin(), shape_.end(), numParts, std::multiplies()));
    }

    /// `owner` is this array's Python object. If `isTransposed`, the last two axes are exchanged.
    [[nodiscard]] nb::ndarray<nb::array_api> view(nb::handle owner, bool isTransposed) const {
        std::vector<std::int64_t> strides(shape_.size(), 1);
        for (std::size_t k = shape_.size(); k-- > 1;)
            strides[k - 1] = strides[k] * static_cast<std::int64_t>(shape_[k]);
        if (isTransposed) std::swap(strides.at(strides.size() - 2), strides.back());
        return {data_,   shape_.size(),       shape_.data(),
                owner,   strides.data(),      isComplex_ ? nb::dtype<std::complex<double>>() : nb::dtype<double>(),
                gpuType, getQuESTGpuOrdinal()};
    }

private:
    GpuArray() = default;

    Shape shape_;
    bool isComplex_ = false;
    double* data_ = nullptr;
    std::shared_ptr<double> owned_;
    nb::ndarray<nb::ro> borrowed_;
};

struct Doubles {
    double* data = nullptr;
    qindex size = 0;
    bool isOnGpu = false;
};

/// Takes a GpuArray or a contiguous NumPy array, which the caller keeps alive. The buffer protocol is used because
/// DLPack would take a tenth of the time of a small circuit.
Doubles doublesOf(nb::handle given) {
    if (nb::isinstance<GpuArray>(given)) {
        const auto& array = nb::cast<const GpuArray&>(given);
        return {array.data(), array.numDoubles(), true};
    }
    Py_buffer buffer;
    if (PyObject_GetBuffer(given.ptr(), &buffer, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT) != 0) throw nb::python_error();
    const std::string_view format = buffer.format;
    const bool isKnown = format == "d" || format == "Zd";
    const Doubles doubles{static_cast<double*>(buffer.buf), buffer.len / qindex{sizeof(double)}};
    PyBuffer_Release(&buffer);
    if (!isKnown) throw Refusal("A batch's arrays must be aligned, and of float64 or complex128.");
    return doubles;
}

/// Finds the addresses of a batch's arrays, and checks their sizes.
class Addresses {
public:
    explicit Addresses(const nb::dict& arrays) {
        for (const auto [name, array] : arrays)
            arrays_.emplace_back(nb::borrow<nb::str>(name).c_str(), doublesOf(array));
    }

    [[nodiscard]] bool areOnGpu() const { return !arrays_.empty() && arrays_.front().second.isOnGpu; }

    double* of(std::string_view name, double numDoubles) {
        const auto found = std::ranges::find(arrays_, name, &Named::first);
        if (found == arrays_.end()) return nullptr;
        const Doubles& array = found->second;
        if (static_cast<double>(array.size) != numDoubles || array.isOnGpu != areOnGpu())
            throw Refusal("The array of " + std::string(name) + " does not fit the batch.");
        return array.data != nullptr ? array.data : &nothing_;
    }

private:
    using Named = std::pair<std::string_view, Doubles>;

    std::vector<Named> arrays_;
    double nothing_ = 0;  ///< An empty array still needs an address.
};

void copyArray(nb::handle destination, nb::handle source) {
    const Doubles to = doublesOf(destination);
    const Doubles from = doublesOf(source);
    checkSize(to.size, from.size);
    const LibraryCall call;
    copyQuESTGpuArray(to.data, from.data, to.size);
}

/// Passes progress to a Python function. If that raises, the batch is cancelled, and `rethrow` raises the error again.
class Progress {
public:
    Progress(CircuitOptions options, nb::handle function) : options_(options), function_(function) {
        if (!function.is_none()) setCircuitProgressHandler(options, report, this);
    }
    Progress(const Progress&) = delete;
    Progress& operator=(const Progress&) = delete;
    ~Progress() {
        if (!function_.is_none()) setCircuitProgressHandler(options_, nullptr, nullptr);
    }

    void rethrow() const {
        if (failure_) std::rethrow_exception(failure_);
    }

private:
    static bool report(CircuitStage /*stage*/, double fraction, void* context) {
        constexpr std::chrono::milliseconds interval(100);
        auto& self = *static_cast<Progress*>(context);
        const auto now = std::chrono::steady_clock::now();
        if (self.failure_ || self.isFinished_ || (fraction < 1 && now - self.lastReport_ < interval))
            return !self.failure_;
        self.lastReport_ = now;
        self.isFinished_ = fraction >= 1;
        try {
            callBack([&] { self.function_(fraction); });
        } catch (...) {
            self.failure_ = std::current_exception();
        }
        return !self.failure_;
    }

    CircuitOptions options_;
    nb::handle function_;
    std::exception_ptr failure_;
    bool isFinished_ = false;
    std::chrono::steady_clock::time_point lastReport_ = std::chrono::steady_clock::now();
};

/// `arrays` has the fields of CircuitBatch that hold doubles, under Python's names.
nb::dict runBatch(const OwnedCircuit& circuit, const OwnedOptions& options, qindex numSets, const nb::dict& arrays,
                  const std::vector<const OwnedSparseSum*>& observables, const std::vector<int>& qubits,
                  const std::optional<Array<const unsigned long long>>& seeds, bool wantsCounts,
                  nb::handle onProgress) {
    std::vector<SparsePauliSum> sums;
    sums.reserve(observables.size());
    for (const OwnedSparseSum* sum : observables) sums.push_back(sum->get());
    if (seeds) checkSize(seeds->size(), numSets, "seeds");
    std::vector<ShotCounts> counts(wantsCounts ? numSets : 0);

    // The sizes are doubles, which cannot overflow. They are exact for any array that exists.
    const auto sets = static_cast<double>(numSets);
    const auto numValues = sets * static_cast<double>(getCircuitNumVariables(circuit.get()));
    const auto numSums = static_cast<double>(std::max<std::size_t>(sums.size(), 1));
    const int numQubits = getCircuitNumQubits(circuit.get());
    Addresses address(arrays);
    CircuitBatch batch{};
    batch.numSets = numSets;
    batch.values = address.of("values", numValues);
    batch.initialStates = address.of("initial_states", std::ldexp(sets, numQubits + 1));
    batch.seeds = seeds ? seeds->data() : nullptr;
    batch.observables = sums.empty() ? nullptr : sums.data();
    batch.numObservables = std::ssize(sums);
    batch.weights = address.of("weights", sets * numSums);
    batch.qubits = qubits.empty() ? nullptr : qubits.data();
    batch.numQubits = qubits.empty() ? numQubits : static_cast<int>(qubits.size());
    batch.mayWriteEarly = true;
    batch.expectations = address.of("expectations", sets * numSums);
    batch.expectationErrors = address.of("expectation_errors", sets * numSums);
    batch.gradients = address.of("gradients", numValues);
    batch.jacobians = address.of("jacobians", numValues * numSums);
    batch.probabilities = address.of("probabilities", std::ldexp(sets, batch.numQubits));
    batch.states = address.of("states", std::ldexp(sets, numQubits + 1));
    batch.densityMatrices = address.of("density_matrices", std::ldexp(sets, (2 * numQubits) + 1));
    batch.counts = counts.empty() ? nullptr : counts.data();
    batch.isOnGpu = address.areOnGpu();

    Progress progress(options.get(), onProgress);
    const CircuitResult result = [&] {
        const LibraryCall call;
        return runCircuitBatch(circuit.get(), options.get(), &batch);
    }();
    progress.rethrow();
    if (result.wasCancelled) throw Refusal("Another rank has stopped the batch.");

    std::vector<nb::capsule> owners;
    owners.reserve(counts.size());
    for (const ShotCounts each : counts) owners.push_back(ownerOf(each));
    nb::list outcomes;
    for (std::size_t k = 0; k < counts.size(); k++)
        outcomes.append(outcomesOf(circuit, options, counts[k], std::exchange(owners[k], {}), result.numShots));
    nb::dict fields;
    fields["outcomes"] = outcomes;
    fields["device"] = result.isGpuAccelerated ? "gpu" : "cpu";
    fields["is_density_matrix"] = result.isDensityMatrix;
    fields["num_simulated_qubits"] = result.numSimulatedQubits;
    fields["num_threads"] = result.numThreads;
    fields["seconds"] = result.simulationSeconds;
    return fields;
}

}  // namespace

void bindBatches(nb::module_& module) {
    nb::class_<GpuArray>(module, "GpuArray")
        .def(nb::init<Shape, bool>())
        .def_static("borrow",
                    [](nb::handle source, bool isComplex) {
                        return isComplex ? GpuArray::borrow<std::complex<double>>(source)
                                         : GpuArray::borrow<double>(source);
                    })
        .def_prop_ro("shape", [](const GpuArray& self) { return nb::tuple(nb::cast(self.shape())); })
        .def("view", [](nb::pointer_and_handle<GpuArray> self, bool isTransposed) {
            return self.p->view(self.h, isTransposed);
        });
    module.def("copy_array", copyArray);
    module.def("run_batch", runBatch, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(),
               nb::arg().none(), nb::arg(), nb::arg().none());
}

}  // namespace quest::python
