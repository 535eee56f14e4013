/** @file
 * The kernels that carry out a Step, over any kind of Lanes. Highway includes this once for each target.
 */
#if defined(QUEST_CPU_STEP_KERNELS) == defined(HWY_TARGET_TOGGLE)
#ifdef QUEST_CPU_STEP_KERNELS
#undef QUEST_CPU_STEP_KERNELS
#else
#define QUEST_CPU_STEP_KERNELS
#endif

#include <hwy/highway.h>

#include <bit>
#include <utility>

#include "cpu/simd/visit-inl.hpp"
#include "cpu/tile/program.hpp"

HWY_BEFORE_NAMESPACE();
namespace quest::cpu::HWY_NAMESPACE {

template <typename Lanes>
class StepKernels {
    using T = typename Lanes::Scalar;
    using Vector = typename Lanes::Vector;
    using Action = Step::Action;

public:
    struct Cell {
        Vector re, im;
    };

    static HWY_INLINE Cell load(const T* source) {
        return {Lanes::loadOnce(source), Lanes::loadOnce(source + Lanes::count)};
    }

    static HWY_INLINE void store(const Cell& cell, T* destination) {
        Lanes::store(cell.re, destination);
        Lanes::store(cell.im, destination + Lanes::count);
    }

    static HWY_INLINE void run(const Step& step, T* buffer, Position origin, const T* coefficients) {
        kernelFor(step)({step, buffer, origin, coefficients});
    }

private:
    struct Arguments {
        const Step& step;
        T* buffer;
        Position origin;
        const T* coefficients;
    };

    using Kernel = void (*)(const Arguments&);

    static HWY_INLINE Kernel kernelFor(const Step& step) {
        static constexpr std::array<std::array<Kernel, 4>, 5> products{
            {{multiply<1>},
             {multiply<2>, multiply<2, Form::unitButLast>, multiply<2, Form::unit>},
             {multiply<4>, multiply<4, Form::unitButLast>, multiply<4, Form::unit>, multiply<4, Form::unitReal>},
             {multiply<8>},
             {multiply<16>}}};
        static constexpr std::array<Kernel, 5> laneProducts{
            multiply<1, Form::general, true>, multiply<2, Form::general, true>, multiply<4, Form::general, true>,
            multiply<8, Form::general, true>, multiply<16, Form::general, true>};
        static constexpr std::array<std::array<Kernel, maxShearBits + 1>, maxShearBits> shears{
            {{shear<1, 0>, shear<1, 1>},
             {shear<2, 0>, shear<2, 1>, shear<2, 2>},
             {shear<3, 0>, shear<3, 1>, shear<3, 2>, shear<3, 3>}}};
        static constexpr std::array<Kernel, 4> rotations{rotate<1>, rotate<2>, rotate<4>, rotate<6>};
        static constexpr auto transpositions = listTranspositions(std::make_integer_sequence<unsigned, Lanes::count>());

        switch (step.action) {
            case Action::multiply:
                return products[lowestBit(step.numRows)][static_cast<int>(step.form)];
            case Action::multiplyLanes:
                return laneProducts[lowestBit(step.numRows)];
            case Action::shear:
                return shears[lowestBit(step.numRows) - 1][step.numImaginary];
            case Action::rotate:
                return rotations[step.numRotations / 2];
            case Action::swap:
                return swap<false>;
            case Action::swapLanes:
                return swap<true>;
            case Action::transpose:
                break;
        }
        return transpositions[step.laneBits];
    }

    template <unsigned... laneBits>
    static constexpr std::array<Kernel, Lanes::count> listTranspositions(
        std::integer_sequence<unsigned, laneBits...> /*masks*/) {
        return {transpose<laneBits>...};
    }

    template <int numRows>
    static HWY_INLINE std::array<Mask, numRows> rowsOf(const Step& step) {
        std::array<Mask, numRows> rows{};
        for (int row = 1; row < numRows; row++) rows[row] = step.rows[row];
        return rows;
    }

    template <bool variesByLane>
    static HWY_INLINE Cell coefficient(const T* coefficients, int number) {
        if constexpr (variesByLane) return load(coefficients + 2 * Lanes::count * number);
        return {Lanes::broadcast(coefficients[2 * number]), Lanes::broadcast(coefficients[2 * number + 1])};
    }

    static HWY_INLINE Cell product(const Cell& factor, const Cell& x) {
        return {Lanes::subtractProduct(Lanes::multiply(factor.re, x.re), factor.im, x.im),
                Lanes::addProduct(Lanes::multiply(factor.re, x.im), factor.im, x.re)};
    }

    template <Form form>
    static HWY_INLINE Cell addProduct(Cell sum, const Cell& factor, const Cell& x) {
        sum = {Lanes::addProduct(sum.re, factor.re, x.re), Lanes::addProduct(sum.im, factor.re, x.im)};
        if constexpr (form != Form::unitReal)
            sum = {Lanes::subtractProduct(sum.re, factor.im, x.im), Lanes::addProduct(sum.im, factor.im, x.re)};
        return sum;
    }

    /// Goes a column at a time, so that the sums of a few rows stay in hardware registers and are independent.
    template <int numRows, int rowsAtOnce, Form form, typename Element, typename Input>
    static HWY_INLINE void sumRows(int top, const Element& element, const Input& input, Vector (&sums)[numRows][2]) {
        constexpr int numOnes = form == Form::general ? 0 : form == Form::unitButLast ? numRows - 1 : numRows;
        std::array<Cell, rowsAtOnce> partial{};
#pragma GCC unroll 4
        for (int row = 0; row < rowsAtOnce; row++)
            partial[row] = row < numOnes ? input(row) : product(element(top + row, 0), input(0));
#pragma GCC unroll 16
        for (int column = 0; column < numRows; column++) {
            const Cell x = input(column);
#pragma GCC unroll 4
            for (int row = 0; row < rowsAtOnce; row++)
                if (column != (row < numOnes ? row : 0))
                    partial[row] = addProduct<form>(partial[row], element(top + row, column), x);
        }
#pragma GCC unroll 4
        for (int row = 0; row < rowsAtOnce; row++) {
            sums[top + row][0] = partial[row].re;
            sums[top + row][1] = partial[row].im;
        }
    }

    template <int numRows, Form form = Form::general, bool variesByLane = false>
    static HWY_NOINLINE void multiply(const Arguments& arguments) {
        constexpr int rowsAtOnce = numRows < 4 ? numRows : 4;
        constexpr bool hasSelector = variesByLane || numRows == 1;
        constexpr bool fitsRegisters = !hasSelector && numRows == 2;
        T* buffer = arguments.buffer;
        const T* coefficients = arguments.coefficients;
        const std::array rows = rowsOf<numRows>(arguments.step);
        std::array<Cell, 4> held{};
        if constexpr (fitsRegisters)
            held = {coefficient<false>(coefficients, 0), coefficient<false>(coefficients, 1),
                    coefficient<false>(coefficients, 2), coefficient<false>(coefficients, 3)};

        visit<4 / rowsAtOnce>(arguments.step.walk, arguments.origin, [&](Position at) QUEST_KERNEL_BODY {
            const T* matrix = coefficients + (hasSelector ? at.selector : 0);
            const auto element = [&](int row, int column) QUEST_KERNEL_BODY {
                const int number = row * numRows + column;
                return fitsRegisters ? held[number % 4] : coefficient<variesByLane>(matrix, number);
            };
            const auto input = [&](int row) QUEST_KERNEL_BODY { return load(buffer + (at.address ^ rows[row])); };
            Vector sums[numRows][2];  // A class's implicit constructor would not be compiled for the target.
#pragma GCC unroll 1
            for (int top = 0; top < numRows; top += rowsAtOnce)
                sumRows<numRows, rowsAtOnce, form>(top, element, input, sums);
#pragma GCC unroll 4
            for (int row = 0; row < numRows; row++)
                store({sums[row][0], sums[row][1]}, buffer + (at.address ^ rows[row]));
        });
    }

    /// A real shear keeps real and imaginary parts apart, and an imaginary one pairs each with the other. Either way
    /// the rows' parts fall into two halves that never meet, and only one need be in hardware registers.
    template <int numBits, int numImaginary, int half>
    static HWY_INLINE void shearHalf(const std::array<T*, 1 << numBits>& rows, const Vector (&elements)[2 * numBits]) {
        constexpr int numRows = 1 << numBits;
        const auto partOf = [](unsigned row) { return (half + std::popcount(row % (1U << numImaginary))) % 2; };
        Vector parts[numRows];
#pragma GCC unroll 8
        for (int row = 0; row < numRows; row++) parts[row] = Lanes::loadOnce(rows[row] + partOf(row) * Lanes::count);
#pragma GCC unroll 3
        for (int k = 0; k < numBits; k++) {
#pragma GCC unroll 8
            for (int row = 0; row < numRows; row++) {
                if (hasBit(row, k)) continue;
                const int partner = row | 1 << k;
                const Vector x = parts[row];
                const Vector y = parts[partner];
                parts[row] = addOrSubtract(k < numImaginary && partOf(row) == 0, x, elements[2 * k], y);
                parts[partner] = addOrSubtract(k < numImaginary && partOf(row) == 1, y, elements[2 * k + 1], x);
            }
        }
#pragma GCC unroll 8
        for (int row = 0; row < numRows; row++) Lanes::store(parts[row], rows[row] + partOf(row) * Lanes::count);
    }

    static HWY_INLINE Vector addOrSubtract(bool subtracts, Vector sum, Vector a, Vector b) {
        return subtracts ? Lanes::subtractProduct(sum, a, b) : Lanes::addProduct(sum, a, b);
    }

    template <int numBits, int numImaginary>
    static HWY_NOINLINE void shear(const Arguments& arguments) {
        T* buffer = arguments.buffer;
        const std::array toggles = rowsOf<1 << numBits>(arguments.step);
        Vector elements[2 * numBits];
        for (int k = 0; k < 2 * numBits; k++) elements[k] = Lanes::broadcast(arguments.coefficients[k]);
        visit<numBits == 1 ? 2 : 1>(arguments.step.walk, arguments.origin, [&](Position at) QUEST_KERNEL_BODY {
            std::array<T*, 1 << numBits> rows{};
#pragma GCC unroll 8
            for (int row = 0; row < 1 << numBits; row++) {
                rows[row] = buffer + (at.address ^ toggles[row]);
                asm("" : "+r"(rows[row]));  // Otherwise GCC works each half's addresses out anew, and spills them.
            }
            shearHalf<numBits, numImaginary, 0>(rows, elements);
            shearHalf<numBits, numImaginary, 1>(rows, elements);
        });
    }

    static HWY_INLINE void rotateCells(Cell& x, Cell& y, Vector twist, Vector cross, Vector back) {
        const Cell twisted{Lanes::subtractProduct(y.re, twist, y.im), Lanes::addProduct(y.im, twist, y.re)};
        y = addProduct<Form::unitReal>(twisted, {back, back}, x);
        x = addProduct<Form::unitReal>(x, {cross, cross}, twisted);
    }

    template <int numRotations>
    static HWY_NOINLINE void rotate(const Arguments& arguments) {
        constexpr int numRows = numRotations == 1 ? 2 : 4;
        constexpr bool hasFactor = numRotations == 2 || numRotations == 6;
        constexpr int numHeld = realsPerRotation * numRows / 2;
        T* buffer = arguments.buffer;
        const T* coefficients = arguments.coefficients;
        const std::array rows = rowsOf<numRows>(arguments.step);
        Vector held[numHeld];
        for (int k = 0; k < numHeld; k++) held[k] = Lanes::broadcast(coefficients[k]);
        const auto real = [&](int k) QUEST_KERNEL_BODY {
            return numRotations < 6 ? held[k % numHeld] : Lanes::broadcast(coefficients[k]);
        };

        visit<4 / numRows>(arguments.step.walk, arguments.origin, [&](Position at) QUEST_KERNEL_BODY {
            std::array<Cell, numRows> cells{};
#pragma GCC unroll 4
            for (int row = 0; row < numRows; row++) cells[row] = load(buffer + (at.address ^ rows[row]));
#pragma GCC unroll 6
            for (int k = 0; k < numRotations; k++) {
                const int first = realsPerRotation * (numRotations == 4 ? k / 2 : k);
                rotateCells(cells[rotatedRows[k][0]], cells[rotatedRows[k][1]], real(first), real(first + 1),
                            real(first + 2));
            }
            if constexpr (hasFactor)
                cells[0] = product(coefficient<false>(coefficients + realsPerRotation * numRotations, 0), cells[0]);
#pragma GCC unroll 4
            for (int row = 0; row < numRows; row++) store(cells[row], buffer + (at.address ^ rows[row]));
        });
    }

    static HWY_INLINE Cell choose(const typename Lanes::Choice& choice, const Cell& chosen, const Cell& otherwise) {
        return {Lanes::choose(choice, chosen.re, otherwise.re), Lanes::choose(choice, chosen.im, otherwise.im)};
    }

    template <bool variesByLane>
    static HWY_NOINLINE void swap(const Arguments& arguments) {
        T* buffer = arguments.buffer;
        const Mask partner = arguments.step.rows[1];
        const auto swapped =
            Lanes::whereNonZero(variesByLane ? Lanes::load(arguments.coefficients) : Lanes::broadcast(1));
        visit<2>(arguments.step.walk, arguments.origin, [&](Position at) QUEST_KERNEL_BODY {
            const Cell a = load(buffer + at.address);
            const Cell b = load(buffer + (at.address ^ partner));
            store(variesByLane ? choose(swapped, b, a) : b, buffer + at.address);
            store(variesByLane ? choose(swapped, a, b) : a, buffer + (at.address ^ partner));
        });
    }

    template <int laneBit>
    static HWY_INLINE void transposeCells(Cell& low, Cell& high) {
        Lanes::template transpose<laneBit>(low.re, high.re);
        Lanes::template transpose<laneBit>(low.im, high.im);
    }

    template <unsigned laneBits>
    static HWY_NOINLINE void transpose(const Arguments& arguments) {
        constexpr int numRows = 1 << std::popcount(laneBits);
        if constexpr (numRows == 2 || numRows == 4) {
            T* buffer = arguments.buffer;
            const std::array rows = rowsOf<numRows>(arguments.step);
            visit<4 / numRows>(arguments.step.walk, arguments.origin, [&](Position at) QUEST_KERNEL_BODY {
                std::array<Cell, numRows> cells{};
#pragma GCC unroll 4
                for (int row = 0; row < numRows; row++) cells[row] = load(buffer + (at.address ^ rows[row]));
                transposeCells<std::countr_zero(laneBits)>(cells[0], cells[1]);
                if constexpr (numRows == 4) {
                    transposeCells<std::countr_zero(laneBits)>(cells[2], cells[3]);
                    transposeCells<std::bit_width(laneBits) - 1>(cells[0], cells[2]);
                    transposeCells<std::bit_width(laneBits) - 1>(cells[1], cells[3]);
                }
#pragma GCC unroll 4
                for (int row = 0; row < numRows; row++) store(cells[row], buffer + (at.address ^ rows[row]));
            });
        }
    }
};

}  // namespace quest::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
