// Registers. Arrays arrive in the library's layout, and are filled in place.
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/unique_ptr.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "lists.hpp"
#include "quest/include/bindings.h"
#include "quest/include/checkpoints.h"
#include "quest/include/distribution.h"
#include "quest/include/entanglement.h"
#include "register.hpp"

namespace quest::python {

namespace {

using Qubits = std::vector<int>;
using Class = nb::class_<Register>;

std::unique_ptr<Register> own(Qureg qureg) { return std::make_unique<Register>(qureg); }

int countOf(const Qubits& qubits) { return static_cast<int>(qubits.size()); }

template <typename... Arguments>
auto changing(void (*function)(Qureg, Arguments...)) {
    return [function](Register& self, Arguments... arguments) {
        self.change([&](Qureg qureg) { function(qureg, arguments...); });
    };
}

template <typename Result, typename... Arguments>
auto reading(Result (*function)(Qureg, Arguments...)) {
    return [function](Register& self, Arguments... arguments) { return function(self.get(), arguments...); };
}

/// A density matrix comes by rows.
void readState(Register& self, const Array<qcomp>& out) {
    const Qureg qureg = self.get();
    checkSize(out.size(), qureg.numAmps);
    if (qureg.isDensityMatrix == 0) return getQuregAmps(out.data(), qureg, 0, qureg.numAmps);
    const qindex size = qindex{1} << qureg.numQubits;
    std::vector<qcomp*> rows(size);
    for (qindex row = 0; row < size; row++) rows[row] = out.data() + (row * size);
    getDensityQuregAmps(rows.data(), qureg, 0, 0, size, size);
}

/// Takes a state vector, or a density matrix by columns.
void writeState(Register& self, const Array<const qcomp>& in) {
    self.overwrite([&](Qureg qureg) {
        if (qureg.isDistributed != 0) checkQuESTBytesAgree(in.data(), in.nbytes());
        auto* const amps = const_cast<qcomp*>(in.data());
        if (static_cast<qindex>(in.size()) == qindex{1} << qureg.numQubits) return initArbitraryPureState(qureg, amps);
        checkSize(in.size(), qureg.numAmps);
        setDensityQuregFlatAmps(qureg, 0, amps, qureg.numAmps);
    });
}

/// What a view owns: it keeps the register alive, and its memory current.
class Pin {
public:
    explicit Pin(nb::pointer_and_handle<Register> owner) : owner_(nb::borrow(owner.h)), register_(*owner.p) {
        const LibraryCall call;
        storage_ = register_.pin();
    }
    Pin(const Pin&) = delete;
    Pin& operator=(const Pin&) = delete;
    ~Pin() {
        cleanUp([this] { register_.unpin(); });
    }

    [[nodiscard]] const QuregStorage& storage() const { return storage_; }

private:
    nb::object owner_;
    Register& register_;
    QuregStorage storage_{};
};

nb::ndarray<nb::array_api> viewOf(nb::pointer_and_handle<Register> self) {
    auto* const pin = new Pin(self);
    const nb::capsule owner(pin, [](void* dead) noexcept { delete static_cast<Pin*>(dead); });
    const QuregStorage& storage = pin->storage();
    const Qureg& qureg = self.p->description();
    const std::size_t numRows = qureg.isDensityMatrix != 0 ? qindex{1} << qureg.numQubits : qureg.numAmpsPerNode;
    const std::array<std::size_t, 2> shape{numRows, qureg.numAmpsPerNode / numRows};
    const std::array<std::int64_t, 2> strides{1, static_cast<std::int64_t>(numRows)};
    constexpr int gpu = QUEST_COMPILE_HIP != 0 ? nb::device::rocm::value : nb::device::cuda::value;
    return {storage.amps,
            qureg.isDensityMatrix != 0 ? 2U : 1U,
            shape.data(),
            owner,
            strides.data(),
            storage.numRealBits == 32 ? nb::dtype<std::complex<float>>() : nb::dtype<std::complex<double>>(),
            storage.gpuOrdinal < 0 ? nb::device::cpu::value : gpu,
            std::max(storage.gpuOrdinal, 0)};
}

void applyGate(Register& self, int gate, nb::handle givenQubits, nb::handle givenAngles, nb::handle givenModifiers) {
    const List<int> qubits(givenQubits);
    const List<double> angles(givenAngles);
    checkOperands(gate, qubits.size(), angles.size());
    const Modifiers modifiers(givenModifiers);
    self.applyGate(
        [&](const Qureg& qureg) { applyQuESTGate(qureg, gate, qubits.data(), angles.data(), modifiers.get()); });
}

void applyPauliRotation(Register& self, const std::string& paulis, nb::handle given, qreal angle) {
    const List<int> qubits(given);
    const PauliStr string = getPauliStr(paulis, Qubits(qubits.span().begin(), qubits.span().end()));
    self.applyGate([&](const Qureg& qureg) { applyPauliGadget(qureg, string, angle); });
}

void applyKraus(Register& self, const Array<const qcomp>& elements, Qubits targets) {
    const Owned<KrausMap, destroyKrausMap> owned(createKrausMap(countOf(targets), static_cast<int>(elements.shape(0))));
    const KrausMap& map = owned.get();
    checkSize(elements.size(), map.numMatrices * map.numRows * map.numRows);
    for (qindex row = 0; row < map.numMatrices * map.numRows; row++)
        std::copy_n(elements.data() + (row * map.numRows), map.numRows,
                    map.matrices[row / map.numRows][row % map.numRows]);
    syncKrausMap(map);
    self.change([&](Qureg qureg) { mixKrausMap(qureg, std::move(targets), map); });
}

void readProbabilities(Register& self, Qubits qubits, const Array<qreal>& out) {
    checkSize(out.size(), qindex{1} << std::min(countOf(qubits), self.description().numQubits));
    calcProbsOfAllMultiQubitOutcomes(out.data(), self.get(), qubits.data(), countOf(qubits));
}

void readDensityMatrix(Register& self, const Qubits& qubits, const Array<qcomp>& out) {
    checkSize(out.size(), qindex{1} << std::min(2 * countOf(qubits), 62));
    calcReducedDensityMatrixElems(out.data(), self.get(), qubits.data(), countOf(qubits));
}

void evolveWithJumps(Register& self, const OwnedSum& sum, const std::vector<const OwnedSum*>& jumps,
                     std::vector<qreal> rates, qreal time, int order, int reps) {
    checkSize(rates.size(), std::ssize(jumps), "rates");
    std::vector<PauliStrSum> sums;
    sums.reserve(jumps.size());
    for (const OwnedSum* jump : jumps) sums.push_back(jump->get());
    self.change([&](Qureg qureg) {
        applyTrotterizedNoisyTimeEvolution(qureg, sum.get(), rates.data(), sums.data(), static_cast<int>(sums.size()),
                                           time, order, reps);
    });
}

/// The norm grows or decays exponentially, so it is restored after every step.
void evolveInImaginaryTime(Register& self, const OwnedSum& sum, qreal time, int order, int reps, bool isNormalised) {
    self.change([&](Qureg qureg) {
        if (!isNormalised) return applyTrotterizedImaginaryTimeEvolution(qureg, sum.get(), time, order, reps);
        for (int step = 0; step < reps; step++) {
            applyTrotterizedImaginaryTimeEvolution(qureg, sum.get(), time / reps, order, 1);
            // setQuregToRenormalized would refuse a small norm, which a positive energy soon gives.
            const qreal total = calcTotalProb(qureg);
            if (!std::isnormal(total))
                throw Refusal("evolve_imaginary: a step left no state to normalise. Start again, with more steps.");
            setQuregToWeightedSum(qureg, {1 / (qureg.isDensityMatrix != 0 ? total : std::sqrt(total))}, {qureg});
        }
    });
}

nb::dict sample(Register& self, const Qubits& qubits, qindex numShots, std::optional<unsigned long long> seed) {
    const OwnedCounts counts([&] {
        const LibraryCall call;
        if (seed) return sampleQuregWithSeed(self.get(), qubits.data(), countOf(qubits), numShots, *seed);
        return sampleQureg(self.get(), qubits.data(), countOf(qubits), numShots);
    }());
    return histogramOf(counts.get());
}

void bindLifetime(Class& type) {
    type.def_static(
            "create",
            [](int numQubits, bool isDensity, int distribution, int gpu, bool isSingle) {
                const auto create = isSingle ? createSinglePrecisionQureg : createCustomQureg;
                return own(create(numQubits, isDensity ? 1 : 0, distribution, gpu, -1));
            },
            Unlocked())
        .def_static("load",
                    [](const nb::bytes& path, int numRealBits, int distribution, int gpu) {
                        const char* const name = path.c_str();
                        const LibraryCall call;
                        return own(createCustomQuregFromFile(name, numRealBits, distribution, gpu, -1));
                    })
        .def("save",
             [](Register& self, const nb::bytes& path) {
                 const char* const name = path.c_str();
                 const LibraryCall call;
                 saveQuregToFile(self.get(), name);
             })
        .def(
            "copy", [](Register& self) { return own(createCloneQureg(self.get())); }, Unlocked())
        .def(
            "reduced",
            [](Register& self, Qubits qubits) { return own(calcReducedDensityMatrix(self.get(), std::move(qubits))); },
            Unlocked())
        .def("is_single", &Register::isSinglePrecision, Unlocked())
        .def("describe", [](const Register& self) {
            const Qureg& qureg = self.description();
            return nb::make_tuple(qureg.numQubits, qureg.isDensityMatrix != 0, qureg.isGpuAccelerated != 0,
                                  qureg.isDistributed != 0);
        });
}

void bindOverwrites(Class& type) {
    type.def(
            "reset",
            [](Register& self, qindex index) {
                self.overwrite([&](Qureg qureg) { initClassicalState(qureg, index); });
            },
            Unlocked())
        .def(
            "randomize", [](Register& self) { self.overwrite(initRandomPureState); }, Unlocked())
        .def("write", writeState, Unlocked())
        .def(
            "assign",
            [](Register& self, Register& source) {
                const Qureg other = source.get();
                self.overwrite([&](Qureg qureg) {
                    if (other.isDensityMatrix == qureg.isDensityMatrix) return setQuregToClone(qureg, other);
                    initPureState(qureg, other);
                });
            },
            Unlocked())
        .def(
            "prepare",
            [](Register& self, const OwnedCircuit& circuit, const OwnedOptions& options) {
                self.overwrite([&](Qureg qureg) { setQuregToCircuit(qureg, circuit.get(), options.get()); });
            },
            Unlocked());
}

void bindChanges(Class& type) {
    type.def("gate", applyGate, nb::arg(), nb::arg(), nb::arg(), nb::arg("modifiers") = nb::none())
        .def("pauli_rotation", applyPauliRotation)
        .def("apply_gates", &Register::applyGates, Unlocked())
        .def("apply", &Register::apply, Unlocked())
        .def(
            "evolve",
            [](Register& self, const OwnedSum& sum, qreal time, int order, int reps) {
                self.change(
                    [&](Qureg qureg) { applyTrotterizedUnitaryTimeEvolution(qureg, sum.get(), time, order, reps); });
            },
            Unlocked())
        .def("evolve_with_jumps", evolveWithJumps, Unlocked())
        .def("evolve_imaginary", evolveInImaginaryTime, Unlocked())
        .def(
            "measure",
            [](Register& self, Qubits qubits) {
                return self.change([&](Qureg qureg) { return applyMultiQubitMeasurement(qureg, std::move(qubits)); });
            },
            Unlocked())
        .def(
            "postselect",
            [](Register& self, const Qubits& qubits, const Qubits& outcomes) {
                return self.change(
                    [&](Qureg qureg) { return applyForcedMultiQubitMeasurement(qureg, qubits, outcomes); });
            },
            Unlocked())
        .def("kraus", applyKraus, Unlocked())
        .def("dephase", changing(mixDephasing), Unlocked())
        .def("dephase_pair", changing(mixTwoQubitDephasing), Unlocked())
        .def("depolarize", changing(mixDepolarising), Unlocked())
        .def("depolarize_pair", changing(mixTwoQubitDepolarising), Unlocked())
        .def("damp", changing(mixDamping), Unlocked());
}

void bindReads(Class& type) {
    type.def("read", readState, Unlocked())
        .def("view", viewOf)
        .def("synchronize", &Register::synchronize, Unlocked())
        .def("sample", sample, nb::arg(), nb::arg(), nb::arg().none())
        .def("probabilities", readProbabilities, Unlocked())
        .def("density_matrix", readDensityMatrix, Unlocked())
        .def(
            "entropy",
            [](Register& self, const Qubits& qubits, qreal order) {
                return calcRenyiEntropy(self.get(), qubits.data(), countOf(qubits), order);
            },
            Unlocked())
        .def("amplitude", reading(getQuregAmp), Unlocked())
        .def("total_probability", reading(calcTotalProb), Unlocked())
        .def("purity", reading(calcPurity), Unlocked())
        .def(
            "expectation",
            [](Register& self, const OwnedSum& sum) { return calcExpecPauliStrSum(self.get(), sum.get()); }, Unlocked())
        .def(
            "fidelity", [](Register& self, Register& other) { return calcFidelity(self.get(), other.get()); },
            Unlocked())
        .def(
            "inner_product", [](Register& self, Register& other) { return calcInnerProduct(self.get(), other.get()); },
            Unlocked());
}

}  // namespace

void bindRegisters(nb::module_& module) {
    Class type(module, "Register", nb::is_weak_referenceable());
    bindLifetime(type);
    bindOverwrites(type);
    bindChanges(type);
    bindReads(type);
}

}  // namespace quest::python
