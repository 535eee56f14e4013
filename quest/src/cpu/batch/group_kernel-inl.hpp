/** @file
 * Runs a batch's program for one group of members. No instruction mixes lanes, so a member's results do not depend on
 * its neighbours. Highway includes this once for each target.
 *
 * The gradient is by the adjoint method. The bra starts as the observable times the final ket, and both go back through
 * the gates. The slope by the angle of a rotation about P is Im <bra|P|ket>, taken just after that rotation. For a
 * density matrix the energy is linear in the ket, so the bra starts as half of the observable's matrix.
 */
#if defined(QUEST_CPU_GROUP_KERNEL) == defined(HWY_TARGET_TOGGLE)
#ifdef QUEST_CPU_GROUP_KERNEL
#undef QUEST_CPU_GROUP_KERNEL
#else
#define QUEST_CPU_GROUP_KERNEL
#endif

#include <hwy/highway.h>

#include <algorithm>

#include "cpu/batch/program.hpp"

HWY_BEFORE_NAMESPACE();
namespace quest::cpu::HWY_NAMESPACE {

template <typename Lanes>
class GroupRunner {
public:
    GroupRunner(const batch::Program& program, const batch::Workspace& workspace)
        : program_(program), space_(workspace) {}

    /// The cosines and sines must be ready.
    void run() const {
        multiplyRuns();
        for (const batch::PhaseProduct& product : program_.phaseProducts) multiplyPhases(product);
        const std::size_t stateSize = (2 * width) << program_.numQubits;
        if (!program_.hasInitialStates) {
            std::fill_n(space_.ket, stateSize, 0.0);
            std::fill_n(space_.ket, width, 1.0);
        }
        std::fill_n(space_.energies, width * program_.numObservables, 0.0);
        goForward(program_.gates);
        if (space_.bra != nullptr && program_.isDensityMatrix) std::fill_n(space_.bra, stateSize, 0.0);
        goForward(program_.observables);
        if (space_.bra == nullptr) return;

        std::fill_n(space_.overlaps, 3 * width * program_.runs.size(), 0.0);
        std::fill_n(space_.angleSlopes, width * program_.angles.size(), 0.0);
        std::fill_n(space_.phaseOverlaps, width * program_.numPhases, 0.0);
        goBackward();
        differentiateRuns();
        for (const batch::PhaseProduct& product : program_.phaseProducts) differentiatePhases(product);
    }

private:
    using Vector = typename Lanes::Vector;
    using Step = batch::Step;
    using Kind = Step::Kind;
    using Place = batch::Place;
    static constexpr std::size_t width = Lanes::count;

    struct Amp {
        Vector re, im;
    };
    struct Pair {
        Amp low, high;
    };
    struct Quaternion {
        Vector w, x, y, z;
    };

    static HWY_INLINE Vector all(double value) { return Lanes::broadcast(value); }
    static HWY_INLINE Vector times(Vector a, Vector b) { return Lanes::multiply(a, b); }
    static HWY_INLINE Vector plus(Vector sum, Vector a, Vector b) { return Lanes::addProduct(sum, a, b); }
    static HWY_INLINE Vector minus(Vector sum, Vector a, Vector b) { return Lanes::subtractProduct(sum, a, b); }
    static HWY_INLINE Vector negated(Vector a) { return times(a, all(-1)); }

    static HWY_INLINE Amp times(Vector a, Amp b) { return {times(a, b.re), times(a, b.im)}; }
    static HWY_INLINE Amp plus(Amp sum, Vector a, Amp b) { return {plus(sum.re, a, b.re), plus(sum.im, a, b.im)}; }
    static HWY_INLINE Amp minus(Amp sum, Vector a, Amp b) { return {minus(sum.re, a, b.re), minus(sum.im, a, b.im)}; }

    /// sum + i a b, and sum - i a b.
    static HWY_INLINE Amp plusI(Amp sum, Vector a, Amp b) { return {minus(sum.re, a, b.im), plus(sum.im, a, b.re)}; }
    static HWY_INLINE Amp minusI(Amp sum, Vector a, Amp b) { return {plus(sum.re, a, b.im), minus(sum.im, a, b.re)}; }

    /// The parts of conj(a) b, alone or with a sum.
    static HWY_INLINE Vector real(Amp a, Amp b) { return plus(times(a.re, b.re), a.im, b.im); }
    static HWY_INLINE Vector imag(Amp a, Amp b) { return minus(times(a.re, b.im), a.im, b.re); }
    static HWY_INLINE Vector plusReal(Vector sum, Amp a, Amp b) { return plus(plus(sum, a.re, b.re), a.im, b.im); }
    static HWY_INLINE Vector minusReal(Vector sum, Amp a, Amp b) { return minus(minus(sum, a.re, b.re), a.im, b.im); }
    static HWY_INLINE Vector plusImag(Vector sum, Amp a, Amp b) { return minus(plus(sum, a.re, b.im), a.im, b.re); }

    static HWY_INLINE Vector get(const double* array, std::size_t k) { return Lanes::loadOnce(array + (k * width)); }
    static HWY_INLINE void put(double* array, std::size_t k, Vector v) { Lanes::store(v, array + (k * width)); }
    static HWY_INLINE void addTo(double* array, std::size_t k, Vector v) {
        put(array, k, Lanes::add(get(array, k), v));
    }

    static HWY_INLINE Amp ampAt(const double* state, Place place) {
        const double* const amp = state + (2 * width * batch::addressOf(place));
        return {get(amp, 0), get(amp, 1)};
    }
    static HWY_INLINE void putAmp(double* state, Place place, Amp value) {
        double* const amp = state + (2 * width * batch::addressOf(place));
        put(amp, 0, value.re);
        put(amp, 1, value.im);
    }
    static HWY_INLINE Pair pairAt(const double* state, Place place, Place flip) {
        return {ampAt(state, place), ampAt(state, place ^ flip)};
    }
    static HWY_INLINE void putPair(double* state, Place place, Place flip, const Pair& pair) {
        putAmp(state, place, pair.low);
        putAmp(state, place ^ flip, pair.high);
    }

    static HWY_INLINE Quaternion inverse(const Quaternion& q) {
        return {q.w, negated(q.x), negated(q.y), negated(q.z)};
    }

    static HWY_INLINE Quaternion product(const Quaternion& a, const Quaternion& b) {
        return {minus(minus(minus(times(a.w, b.w), a.x, b.x), a.y, b.y), a.z, b.z),
                minus(plus(plus(times(a.w, b.x), a.x, b.w), a.y, b.z), a.z, b.y),
                minus(plus(plus(times(a.w, b.y), a.y, b.w), a.z, b.x), a.x, b.z),
                minus(plus(plus(times(a.w, b.z), a.z, b.w), a.x, b.y), a.y, b.x)};
    }

    template <Kind kind>
    static HWY_INLINE Pair rotated(Vector cosine, Vector sine, const Pair& p) {
        if constexpr (kind == Kind::realRotation)
            return {minus(times(cosine, p.low), sine, p.high), plus(times(cosine, p.high), sine, p.low)};
        else
            return {minusI(times(cosine, p.low), sine, p.high), minusI(times(cosine, p.high), sine, p.low)};
    }

    template <Kind kind>
    static HWY_INLINE Pair afterRun(const Quaternion& q, const Pair& p) {
        if constexpr (kind == Kind::runsAboutX)
            return rotated<Kind::imaginaryRotation>(q.w, q.x, p);
        else if constexpr (kind == Kind::runsAboutY)
            return rotated<Kind::realRotation>(q.w, q.y, p);
        else
            return {minusI(minus(minusI(times(q.w, p.low), q.z, p.low), q.y, p.high), q.x, p.high),
                    minusI(plus(plusI(times(q.w, p.high), q.z, p.high), q.y, p.low), q.x, p.low)};
    }

    template <Kind kind>
    static HWY_INLINE void putAfterRuns(double* state, Place place, Place flip, Place otherFlip, const Quaternion& q,
                                        const Quaternion& other, const Pair& near, const Pair& far) {
        const Pair first = afterRun<kind>(q, near);
        const Pair second = afterRun<kind>(q, far);
        putPair(state, place, otherFlip, afterRun<kind>(other, {first.low, second.low}));
        putPair(state, place ^ flip, otherFlip, afterRun<kind>(other, {first.high, second.high}));
    }

    /// Adds Im <b|P|k> to the part of `sums` for each P that such a run needs. A lone sum is kept off the critical
    /// path.
    template <Kind kind>
    static HWY_INLINE void addOverlaps(Quaternion& sums, const Pair& b, const Pair& k) {
        if constexpr (kind == Kind::runsAboutX) {
            sums.x = Lanes::add(sums.x, plusImag(imag(b.low, k.high), b.high, k.low));
        } else if constexpr (kind == Kind::runsAboutY) {
            sums.y = Lanes::add(sums.y, minusReal(real(b.high, k.low), b.low, k.high));
        } else {
            sums.x = plusImag(plusImag(sums.x, b.low, k.high), b.high, k.low);
            sums.y = minusReal(plusReal(sums.y, b.high, k.low), b.low, k.high);
            sums.z = plusImag(plusImag(sums.z, b.low, k.low), k.high, b.high);
        }
    }

    [[nodiscard]] HWY_INLINE Quaternion quaternionOf(const batch::Factor& factor) const {
        if (factor.axis == 0)
            return {all(factor.fixed[0]), all(factor.fixed[1]), all(factor.fixed[2]), all(factor.fixed[3])};
        const Vector sine = get(space_.sines, factor.angle);
        return {get(space_.cosines, factor.angle), factor.axis == 1 ? sine : all(0), factor.axis == 2 ? sine : all(0),
                factor.axis == 3 ? sine : all(0)};
    }

    template <bool isInverse>
    [[nodiscard]] HWY_INLINE Quaternion productOf(int run) const {
        const double* const parts = space_.products + (4 * width * run);
        const Quaternion q{get(parts, 0), get(parts, 1), get(parts, 2), get(parts, 3)};
        return isInverse ? inverse(q) : q;
    }

    HWY_INLINE void storeOverlaps(int run, const Quaternion& sums) const {
        double* const overlaps = space_.overlaps + (3 * width * run);
        addTo(overlaps, 0, sums.x);
        addTo(overlaps, 1, sums.y);
        addTo(overlaps, 2, sums.z);
    }

    void multiplyRuns() const {
        double* result = space_.products;
        for (const std::vector<batch::Factor>& run : program_.runs) {
            Quaternion q = quaternionOf(run[0]);
            for (std::size_t k = 1; k < run.size(); k++) q = product(quaternionOf(run[k]), q);
            put(result, 0, q.w);
            put(result, 1, q.x);
            put(result, 2, q.y);
            put(result, 3, q.z);
            result += 4 * width;
        }
    }

    /// A run's three overlaps turn like a Bloch vector as its factors are undone, so they give all of its slopes.
    void differentiateRuns() const {
        const double* overlaps = space_.overlaps;
        for (const std::vector<batch::Factor>& run : program_.runs) {
            Quaternion g{all(0), get(overlaps, 0), get(overlaps, 1), get(overlaps, 2)};
            for (std::size_t k = run.size(); k-- > 0;) {
                const int axis = run[k].axis;
                if (axis != 0) put(space_.angleSlopes, run[k].angle, axis == 1 ? g.x : axis == 2 ? g.y : g.z);
                if (k == 0) break;
                const Quaternion q = quaternionOf(run[k]);
                g = product(inverse(q), product(g, q));
            }
            overlaps += 3 * width;
        }
    }

    void multiplyPhases(const batch::PhaseProduct& product) const {
        double* const phases = space_.phases + (2 * width * product.first);
        for (int key = 0; key < product.numKeys; key++) putAmp(phases, key, {all(1), all(0)});
        for (const batch::PhaseFactor& factor : product.factors) {
            const Vector cosine = get(space_.cosines, factor.angle);
            const Vector sine = get(space_.sines, factor.angle);
            const Mask active = factor.active & lowBits(product.numKeys);
            for (const int key : BitsOf(active & ~factor.negated))
                putAmp(phases, key, minusI(times(cosine, ampAt(phases, key)), sine, ampAt(phases, key)));
            for (const int key : BitsOf(active & factor.negated))
                putAmp(phases, key, plusI(times(cosine, ampAt(phases, key)), sine, ampAt(phases, key)));
        }
    }

    void differentiatePhases(const batch::PhaseProduct& product) const {
        const double* const overlaps = space_.phaseOverlaps + (width * product.first);
        for (const batch::PhaseFactor& factor : product.factors) {
            Vector slope = all(0);
            for (const int key : BitsOf(factor.active & lowBits(product.numKeys)))
                slope = plus(slope, all(hasBit(factor.negated, key) ? -1 : 1), get(overlaps, key));
            put(space_.angleSlopes, factor.angle, slope);
        }
    }

    template <bool isBackward>
    void applyPhases(const Step& step, Place start) const {
        const double* const phases = space_.phases + (2 * width * step.operand);
        double* const ket = space_.ket;
        [[maybe_unused]] double* const bra = space_.bra;
        [[maybe_unused]] double* const overlaps = isBackward ? space_.phaseOverlaps + (width * step.operand) : nullptr;
        for (const Place place : batch::Walk(step, start)) {
            const Amp phase = ampAt(phases, batch::keyOf(place));
            const Amp k = ampAt(ket, place);
            if constexpr (isBackward) {
                const Amp b = ampAt(bra, place);
                addTo(overlaps, batch::keyOf(place), imag(b, k));
                putAmp(ket, place, minusI(times(phase.re, k), phase.im, k));
                putAmp(bra, place, minusI(times(phase.re, b), phase.im, b));
            } else {
                putAmp(ket, place, plusI(times(phase.re, k), phase.im, k));
            }
        }
    }

    template <Kind kind, bool isBackward>
    void applyOneRun(const Step& step, Place start) const {
        const Quaternion q = productOf<isBackward>(step.operand);
        const Place flip = step.flips[0];
        double* const ket = space_.ket;
        [[maybe_unused]] double* const bra = space_.bra;
        [[maybe_unused]] Quaternion sums{all(0), all(0), all(0), all(0)};
        for (const Place place : batch::Walk(step, start)) {
            const Pair k = pairAt(ket, place, flip);
            putPair(ket, place, flip, afterRun<kind>(q, k));
            if constexpr (isBackward) {
                const Pair b = pairAt(bra, place, flip);
                addOverlaps<kind>(sums, b, k);
                putPair(bra, place, flip, afterRun<kind>(q, b));
            }
        }
        if constexpr (isBackward) storeOverlaps(step.operand, sums);
    }

    /// The runs are on different qubits, so neither changes the other's overlaps.
    template <Kind kind, bool isBackward>
    void applyTwoRuns(const Step& step, Place start) const {
        const Quaternion q = productOf<isBackward>(step.operand);
        const Quaternion other = productOf<isBackward>(step.operand + 1);
        const Place flip = step.flips[0];
        const Place otherFlip = step.flips[1];
        double* const ket = space_.ket;
        [[maybe_unused]] double* const bra = space_.bra;
        [[maybe_unused]] Quaternion sums{all(0), all(0), all(0), all(0)};
        [[maybe_unused]] Quaternion otherSums = sums;
        for (const Place place : batch::Walk(step, start)) {
            const Pair near = pairAt(ket, place, flip);
            const Pair far = pairAt(ket, place ^ otherFlip, flip);
            if constexpr (isBackward) {
                const Pair braNear = pairAt(bra, place, flip);
                const Pair braFar = pairAt(bra, place ^ otherFlip, flip);
                addOverlaps<kind>(sums, braNear, near);
                addOverlaps<kind>(sums, braFar, far);
                addOverlaps<kind>(otherSums, {braNear.low, braFar.low}, {near.low, far.low});
                addOverlaps<kind>(otherSums, {braNear.high, braFar.high}, {near.high, far.high});
                putAfterRuns<kind>(bra, place, flip, otherFlip, q, other, braNear, braFar);
            }
            putAfterRuns<kind>(ket, place, flip, otherFlip, q, other, near, far);
        }
        if constexpr (isBackward) {
            storeOverlaps(step.operand, sums);
            storeOverlaps(step.operand + 1, otherSums);
        }
    }

    template <Kind kind, bool isBackward>
    void applyRuns(const Step& step, Place start) const {
        if (step.numFlips == 1) return applyOneRun<kind, isBackward>(step, start);
        applyTwoRuns<kind, isBackward>(step, start);
    }

    template <Kind kind, bool isBackward>
    void rotate(const Step& step, Place start) const {
        const Vector cosine = get(space_.cosines, step.operand);
        const Vector sine = times(get(space_.sines, step.operand), all(isBackward ? -1 : 1));
        const double* const signs = &program_.tables[step.table];
        [[maybe_unused]] const Place flip = step.flips[0];
        double* const ket = space_.ket;
        [[maybe_unused]] double* const bra = space_.bra;
        [[maybe_unused]] Vector slope = all(0);
        for (const Place place : batch::Walk(step, start)) {
            const Vector sign = all(signs[batch::keyOf(place)]);
            const Vector signedSine = times(sign, sine);
            if constexpr (kind == Kind::diagonalRotation) {
                const Amp k = ampAt(ket, place);
                putAmp(ket, place, minusI(times(cosine, k), signedSine, k));
                if constexpr (isBackward) {
                    const Amp b = ampAt(bra, place);
                    putAmp(bra, place, minusI(times(cosine, b), signedSine, b));
                    slope = plus(slope, sign, imag(b, k));
                }
            } else {
                const Pair k = pairAt(ket, place, flip);
                putPair(ket, place, flip, rotated<kind>(cosine, signedSine, k));
                if constexpr (isBackward) {
                    const Pair b = pairAt(bra, place, flip);
                    putPair(bra, place, flip, rotated<kind>(cosine, signedSine, b));
                    slope = plus(slope, sign,
                                 kind == Kind::realRotation ? minusReal(real(b.high, k.low), b.low, k.high)
                                                            : plusImag(imag(b.high, k.low), b.low, k.high));
                }
            }
        }
        if constexpr (isBackward) addTo(space_.angleSlopes, step.operand, slope);
    }

    /// A `numFlips` of -1 stands for the step's own, and serves the rare wide matrices.
    template <int numFlips>
    static void multiply(const Step& step, Place start, const double* table, double* state) {
        const std::size_t size = std::size_t{1} << (numFlips < 0 ? step.numFlips : numFlips);
        constexpr std::size_t maxSize = std::size_t{1} << (numFlips < 0 ? maxOperationTargets : numFlips);
        std::array<Place, maxSize> offsets{};
        for (std::size_t k = 1; k < size; k++) offsets[k] = offsets[k & (k - 1)] ^ step.flips[lowestBit(k)];
        std::array<Amp, maxSize> old{};
        for (const Place place : batch::Walk(step, start)) {
            const double* element = table + (2 * size * size * batch::keyOf(place));
            for (std::size_t k = 0; k < size; k++) old[k] = ampAt(state, place ^ offsets[k]);
            for (std::size_t row = 0; row < size; row++, element += 2 * size) {
                Amp sum = plusI(times(all(element[0]), old[0]), all(element[1]), old[0]);
                for (std::size_t k = 1; k < size; k++)
                    sum = plusI(plus(sum, all(element[2 * k]), old[k]), all(element[(2 * k) + 1]), old[k]);
                putAmp(state, place ^ offsets[row], sum);
            }
        }
    }

    HWY_NOINLINE void applyFixed(const Step& step, Place start, int table, double* state) const {
        const double* const elements = &program_.tables[table];
        if (step.numFlips == 0) return multiply<0>(step, start, elements, state);
        if (step.numFlips == 1) return multiply<1>(step, start, elements, state);
        if (step.numFlips == 2) return multiply<2>(step, start, elements, state);
        multiply<-1>(step, start, elements, state);
    }

    /// Adds to the energy and to the bra, if there is one. The first diagonal terms overwrite the bra.
    template <Kind kind>
    void applyTerms(const Step& step, Place start) const {
        const double* const weights = &program_.tables[step.table];
        [[maybe_unused]] const Place flip = step.flips[0];
        const double* const ket = space_.ket;
        double* const bra = space_.bra;
        const Vector share = bra != nullptr ? get(space_.weights, step.operand) : all(0);
        [[maybe_unused]] const bool isFirst = step.operand == 0;
        Vector sum = all(0);
        for (const Place place : batch::Walk(step, start)) {
            const Vector weight = all(weights[batch::keyOf(place)]);
            if constexpr (kind == Kind::diagonalTerms) {
                const Amp k = ampAt(ket, place);
                sum = plus(sum, weight, real(k, k));
                if (bra == nullptr) continue;
                const Vector factor = times(share, weight);
                putAmp(bra, place, isFirst ? times(factor, k) : plus(ampAt(bra, place), factor, k));
            } else {
                const Pair k = pairAt(ket, place, flip);
                sum = plus(sum, weight, kind == Kind::realTerms ? real(k.low, k.high) : imag(k.low, k.high));
                if (bra == nullptr) continue;
                const Pair b = pairAt(bra, place, flip);
                const Vector factor = times(share, weight);
                if constexpr (kind == Kind::realTerms)
                    putPair(bra, place, flip, {plus(b.low, factor, k.high), plus(b.high, factor, k.low)});
                else
                    putPair(bra, place, flip, {minusI(b.low, factor, k.high), plusI(b.high, factor, k.low)});
            }
        }
        addTo(space_.energies, step.operand, times(sum, all(kind == Kind::diagonalTerms ? 1 : 2)));
    }

    void traceTerms(const Step& step, Place start) const {
        const double* const elements = &program_.tables[step.table];
        const Vector share = space_.bra != nullptr ? times(all(0.5), get(space_.weights, step.operand)) : all(0);
        Vector sum = all(0);
        for (const Place place : batch::Walk(step, start)) {
            const Amp element{all(elements[2 * batch::keyOf(place)]), all(elements[(2 * batch::keyOf(place)) + 1])};
            sum = plusReal(sum, element, ampAt(space_.ket, place));
            if (space_.bra != nullptr) putAmp(space_.bra, place, plus(ampAt(space_.bra, place), share, element));
        }
        addTo(space_.energies, step.operand, sum);
    }

    template <bool isBackward>
    void perform(const Step& step, int block) const {
        const Place start = program_.starts[step.blockStarts + block];
        if (start == batch::nowhere) return;
        switch (step.kind) {
            case Kind::runs:
                return applyRuns<Kind::runs, isBackward>(step, start);
            case Kind::runsAboutX:
                return applyRuns<Kind::runsAboutX, isBackward>(step, start);
            case Kind::runsAboutY:
                return applyRuns<Kind::runsAboutY, isBackward>(step, start);
            case Kind::phases:
                return applyPhases<isBackward>(step, start);
            case Kind::realRotation:
                return rotate<Kind::realRotation, isBackward>(step, start);
            case Kind::imaginaryRotation:
                return rotate<Kind::imaginaryRotation, isBackward>(step, start);
            case Kind::diagonalRotation:
                return rotate<Kind::diagonalRotation, isBackward>(step, start);
            case Kind::fixed:
                if (isBackward) applyFixed(step, start, step.adjointTable, space_.bra);
                return applyFixed(step, start, isBackward ? step.inverseTable : step.table, space_.ket);
            case Kind::diagonalTerms:
                return applyTerms<Kind::diagonalTerms>(step, start);
            case Kind::realTerms:
                return applyTerms<Kind::realTerms>(step, start);
            case Kind::imaginaryTerms:
                return applyTerms<Kind::imaginaryTerms>(step, start);
            case Kind::tracedTerms:
                return traceTerms(step, start);
        }
    }

    HWY_NOINLINE void goForward(const std::vector<batch::Stage>& stages) const {
        for (const batch::Stage& stage : stages)
            for (int block = 0; block < program_.numBlocks; block++)
                for (const Step& step : stage) perform<false>(step, block);
    }

    HWY_NOINLINE void goBackward() const {
        for (std::size_t stage = program_.gates.size(); stage-- > 0;) {
            const batch::Stage& steps = program_.gates[stage];
            for (int block = 0; block < program_.numBlocks; block++)
                for (std::size_t k = steps.size(); k-- > 0;) perform<true>(steps[k], block);
        }
    }

    const batch::Program& program_;
    batch::Workspace space_;
};

}  // namespace quest::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
