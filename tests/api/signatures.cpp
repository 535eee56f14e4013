// Source compatibility: programs redeclare prototypes, take addresses, call with braces and define short global names.
#include <catch2/catch.hpp>
#include <type_traits>

#include "quest/include/quest.h"
#include "support/matchers.hpp"

// A redeclaration that differed would add an overload, and taking the address would then be ambiguous.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
void applyMultiStateControlledCompMatr1(Qureg, int*, int*, int, int, CompMatr1);
void applyMultiStateControlledCompMatr1(Qureg, std::vector<int>, std::vector<int>, int, CompMatr1);
void applyRotateAroundAxis(Qureg, int, qreal, qreal, qreal, qreal);
void applyFullQuantumFourierTransform(Qureg, bool);
qreal calcFidelity(Qureg, Qureg);
qcomp calcInnerProduct(Qureg, Qureg);
qcomp getQuregAmp(Qureg, qindex);
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

// None of these may clash with a name of the headers or the library.
int apply, none, zero, one, any, scalar, matrices, qvector, qmatrix, getPow2, getMatrix, validate, gates, cpu, gpu;

namespace {

using Ints = std::vector<int>;
using Amps = std::vector<qcomp>;
using Rows = std::vector<Amps>;

#define ONLY(function, ...) static_assert(std::is_same_v<decltype(&(function)), std::add_pointer_t<__VA_ARGS__>>)
#define OVERLOAD(function, ...) static_assert(requires { static_cast<std::add_pointer_t<__VA_ARGS__>>(&(function)); })

ONLY(applyRotateAroundAxis, void(Qureg, int, qreal, qreal, qreal, qreal));
ONLY(applyFullQuantumFourierTransform, void(Qureg, bool));
ONLY(applyControlledPauliGadget, void(Qureg, int, PauliStr, qreal));
ONLY(applyNonUnitaryPauliGadget, void(Qureg, PauliStr, qcomp));
ONLY(applyQubitMeasurementAndGetProb, int(Qureg, int, qreal*));
ONLY(applyTrotterizedPauliStrSumGadget, void(Qureg, PauliStrSum, qreal, int, int, bool));
ONLY(applyTrotterizedNoisyTimeEvolution, void(Qureg, PauliStrSum, qreal*, PauliStrSum*, int, qreal, int, int, bool));
ONLY(rightapplyPauliStrSum, void(Qureg, PauliStrSum, Qureg));
ONLY(calcFidelity, qreal(Qureg, Qureg));
ONLY(calcInnerProduct, qcomp(Qureg, Qureg));
ONLY(calcExpecFullStateDiagMatrPower, qreal(Qureg, FullStateDiagMatr, qreal));
ONLY(calcExpecNonHermitianFullStateDiagMatrPower, qcomp(Qureg, FullStateDiagMatr, qcomp));
ONLY(getQuregAmp, qcomp(Qureg, qindex));
ONLY(getDensityQuregAmp, qcomp(Qureg, qindex, qindex));
ONLY(initArbitraryPureState, void(Qureg, qcomp*));
ONLY(initRandomMixedState, void(Qureg, qindex));
ONLY(setQuregToRenormalized, qreal(Qureg));
ONLY(mixPaulis, void(Qureg, int, qreal, qreal, qreal));
ONLY(setDiagMatrFromMultiVarFunc, void(DiagMatr, qcomp (*)(qindex*), int*, int, int));
ONLY(setQuESTInputErrorHandler, void(void (*)(const char*, const char*)));
ONLY(getQuESTGpuCacheSize, qindex());
ONLY(initCustomMpiQuESTEnv, void(int, bool, int, int));

OVERLOAD(applyMultiStateControlledCompMatr, void(Qureg, int*, int*, int, int*, int, CompMatr));
OVERLOAD(applyMultiStateControlledCompMatr, void(Qureg, Ints, Ints, Ints, CompMatr));
OVERLOAD(applyMultiStateControlledSqrtSwap, void(Qureg, Ints, Ints, int, int));
OVERLOAD(applyControlledDiagMatrPower, void(Qureg, int, Ints, DiagMatr, qcomp));
OVERLOAD(applyMultiQubitMeasurement, qindex(Qureg, int*, int));
OVERLOAD(applyForcedMultiQubitMeasurement, qreal(Qureg, Ints, Ints));
OVERLOAD(applyQuantumFourierTransform, void(Qureg, int*, int, bool));
OVERLOAD(applyQuantumFourierTransform, void(Qureg, Ints, bool));
OVERLOAD(leftapplyMultiQubitProjector, void(Qureg, int*, int*, int));
OVERLOAD(calcProbsOfAllMultiQubitOutcomes, void(qreal*, Qureg, int*, int));
OVERLOAD(calcProbsOfAllMultiQubitOutcomes, std::vector<qreal>(Qureg, Ints));
OVERLOAD(getDensityQuregAmps, Rows(Qureg, qindex, qindex, qindex, qindex));
OVERLOAD(setQuregToWeightedSum, void(Qureg, Amps, std::vector<Qureg>));
OVERLOAD(setKrausMap, void(KrausMap, std::vector<Rows>));
OVERLOAD(getPauliStr, PauliStr(std::string, Ints));
OVERLOAD(createPauliStrSum, PauliStrSum(PauliStr*, qcomp*, qindex));
OVERLOAD(reportScalar, void(std::string, qreal));

template <typename... Handles>
constexpr bool arePlain = ((std::is_aggregate_v<Handles> && std::is_trivially_copyable_v<Handles>) && ...);

static_assert(arePlain<Qureg, QuESTEnv, CompMatr1, CompMatr2, CompMatr, DiagMatr1, DiagMatr2, DiagMatr,
                       FullStateDiagMatr, KrausMap, SuperOp, PauliStr, PauliStrSum>);
static_assert(std::is_same_v<qindex, long long> && std::is_same_v<qcomp, std::complex<qreal>>);
static_assert(QUEST_VERSION_MAJOR == 4 && QUEST_VERSION_MINOR == 3 && FLOAT_PRECISION == QUEST_FLOAT_PRECISION);

using quest::test::requireClose;

template <typename Real, typename Other>
void checkArithmetic() {
    const std::complex<Real> z(2, 4);
    const Other two(2);
    static_assert(std::is_same_v<decltype(z * two), qcomp> && std::is_same_v<decltype(two / z), qcomp>);
    requireClose({z + two, two + z, z - two, two - z, z * two, two * z, z / two, two / z},
                 {{4, 4}, {4, 4}, {0, 4}, {0, -4}, {4, 8}, {4, 8}, {1, 2}, {0.2L, -0.4L}});
    std::complex<Real> running = z;
    (((running += two) *= two) -= two) /= two;
    requireClose(running, {3, 4});
}

}  // namespace

TEST_CASE("complex numbers mix with every other arithmetic type", "[signatures]") {
    checkArithmetic<float, int>();
    checkArithmetic<float, double>();
    checkArithmetic<float, std::complex<double>>();
    checkArithmetic<double, long>();
    checkArithmetic<double, unsigned>();
    checkArithmetic<double, short>();
    checkArithmetic<double, unsigned long long>();
    checkArithmetic<double, long double>();
    checkArithmetic<long double, long long>();
    checkArithmetic<long double, unsigned long>();
    checkArithmetic<long double, float>();
    requireClose({3_i, .5_i, 2i * getQcomp(1, 1)}, {{0, 3}, {0, 0.5L}, {-2, 2}});
}

TEST_CASE("calls with bare braces find one overload, and the older argument lists work", "[signatures]") {
    const Qureg qureg = createQureg(3);
    const DiagMatr matrix = createDiagMatr(1);
    const int target = 2;
    CHECK_THROWS(setDiagMatr(matrix, {1}));
    CHECK_THROWS(createPauliStrSum({}, {.1}));
    setDiagMatr(matrix, {1_i, 1});

    applyDiagMatr(qureg, {target}, matrix);
    applyPauliStr(qureg, getPauliStr("X", {target}));
    const CompMatr2 flipFirst = getCompMatr2({{0, 1, 0, 0}, {1, 0, 0, 0}, {0, 0, 0, 1}, {0, 0, 1, 0}});
    applyMultiStateControlledCompMatr2(qureg, Ints{2}, Ints{1}, 1, 0, 1, flipFirst);
    applyMultiStateControlledSqrtSwap(qureg, Ints{1}, Ints{0}, 1, 0, 2);
    requireClose(getQuregAmp(qureg, 0b101), {0, 1});

    destroyDiagMatr(matrix);
    destroyQureg(qureg);
}
