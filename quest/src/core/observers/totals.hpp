/** @file
 * The work and time of some launches, added up.
 */
#pragma once

#include "core/launch/launch.hpp"

namespace quest {

struct Totals {
    double calls = 0;
    double kernels = 0;
    double gates = 0;
    double seconds = 0;
    double bytesRead = 0;  ///< These three are as in Work: a byte counts in one only.
    double bytesWritten = 0;
    double bytesModified = 0;
    double flops = 0;
    double problemSize = 0;
    double iterations = 0;
    double threads = 0;

    /// What the kernels need at the peak rates: for their traffic, for their arithmetic, and for the slower of the two.
    double memorySeconds = 0;
    double arithmeticSeconds = 0;
    double rooflineSeconds = 0;

    static Totals of(const Launch& launch, double seconds = 0);

    void add(const Totals& other, double factor = 1);

    [[nodiscard]] double bytesMoved() const { return bytesRead + bytesWritten + 2 * bytesModified; }
};

}  // namespace quest
