/** @file
 * PortableLanes' interface on an instruction set's whole vectors. Highway includes this once for each target.
 */
#if defined(QUEST_CPU_HIGHWAY_LANES) == defined(HWY_TARGET_TOGGLE)
#ifdef QUEST_CPU_HIGHWAY_LANES
#undef QUEST_CPU_HIGHWAY_LANES
#else
#define QUEST_CPU_HIGHWAY_LANES
#endif

#include <hwy/highway.h>

#include <array>

#undef QUEST_CPU_HAS_VECTORS
#define QUEST_CPU_HAS_VECTORS (HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128 && HWY_HAVE_FLOAT64)

#if QUEST_CPU_HAS_VECTORS
HWY_BEFORE_NAMESPACE();
namespace quest::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <typename T>
struct HighwayLanes {
    using Tag = hn::ScalableTag<T>;
    using Scalar = T;
    using Vector = hn::Vec<Tag>;
    using Choice = hn::Mask<Tag>;
    using LaneNumber = hwy::MakeSigned<T>;
    using Shuffle = decltype(hn::SetTableIndices(Tag(), static_cast<const LaneNumber*>(nullptr)));
    static constexpr int count = static_cast<int>(hn::MaxLanes(Tag()));

    static HWY_INLINE Vector load(const T* source) { return hn::Load(Tag(), source); }
    static HWY_INLINE Vector loadOnce(const T* source) {
        Vector v = load(source);
#if HWY_ARCH_X86
        asm("" : "+v"(v.raw));  // Otherwise GCC repeats the load in each instruction that uses it.
#endif
        return v;
    }
    static HWY_INLINE void store(Vector v, T* destination) { hn::Store(v, Tag(), destination); }
    static HWY_INLINE Vector broadcast(T value) { return hn::Set(Tag(), value); }

    static HWY_INLINE Vector add(Vector a, Vector b) { return hn::Add(a, b); }
    static HWY_INLINE Vector multiply(Vector a, Vector b) { return hn::Mul(a, b); }
    static HWY_INLINE Vector addProduct(Vector sum, Vector a, Vector b) { return hn::MulAdd(a, b, sum); }
    static HWY_INLINE Vector subtractProduct(Vector sum, Vector a, Vector b) { return hn::NegMulAdd(a, b, sum); }

    static HWY_INLINE Choice whereNonZero(Vector flags) { return hn::Ne(flags, hn::Zero(Tag())); }
    static HWY_INLINE Vector choose(Choice choice, Vector chosen, Vector otherwise) {
        return hn::IfThenElse(choice, chosen, otherwise);
    }

    static HWY_INLINE Shuffle shuffleToggling(int toggle) {
        std::array<LaneNumber, count> sources{};
        for (int k = 0; k < count; k++) sources[k] = k ^ toggle;
        return hn::SetTableIndices(Tag(), sources.data());
    }
    static HWY_INLINE Vector shuffled(Vector v, Shuffle shuffle) { return hn::TableLookupLanes(v, shuffle); }
    static HWY_INLINE Vector swapNeighbours(Vector v) { return hn::Reverse2(Tag(), v); }

    template <int laneBit>
    static HWY_INLINE void transpose(Vector& low, Vector& high) {
        constexpr std::size_t bytesApart = sizeof(T) << laneBit;
        const Vector a = low;
        const Vector b = high;
        if constexpr (bytesApart == 4) {
            low = hn::OddEven(hn::DupEven(b), a);
            high = hn::OddEven(b, hn::DupOdd(a));
        } else if constexpr (bytesApart == 8) {
            const hn::Repartition<double, Tag> wide;
            low = hn::BitCast(Tag(), hn::InterleaveLower(wide, hn::BitCast(wide, a), hn::BitCast(wide, b)));
            high = hn::BitCast(Tag(), hn::InterleaveUpper(wide, hn::BitCast(wide, a), hn::BitCast(wide, b)));
        } else if constexpr (2 << laneBit == count) {
            low = hn::ConcatLowerLower(Tag(), b, a);
            high = hn::ConcatUpperUpper(Tag(), b, a);
        } else {
            static_assert(bytesApart == 16, "Vectors have at most 512 bits");
            low = hn::OddEvenBlocks(hn::SwapAdjacentBlocks(b), a);
            high = hn::OddEvenBlocks(b, hn::SwapAdjacentBlocks(a));
        }
    }
};

}  // namespace quest::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
