// The part of CUDA C++ that the kernels use, for the host compiler.
#pragma once
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <tuple>

#include "fibers.h"

#define KERNEL static void
#define EAGER_KERNEL KERNEL
#define DEVICE inline
#define DYNAMIC_SHARED(name) uint4* name = (uint4*)simulated::position.shared
#define SHARED_ADDRESS(pointer) unsigned((char*)(pointer) - (char*)simulated::position.shared)
#define STORE_SHARED_BYTE_IF(condition, address, value) \
    ((condition) ? void(((unsigned char*)simulated::position.shared)[address] = (value)) : void())
#define PREFETCH(address) (void)(address)
#define __shared__ static thread_local

#define threadIdx (Index{simulated::position.thread})
#define blockIdx (Index{simulated::position.block})
#define gridDim (Index{simulated::position.blocks})

struct Index {
    unsigned x;
};
struct alignas(8) uint2 {
    unsigned x, y;
};
struct alignas(16) uint4 {
    unsigned x, y, z, w;
};
inline uint2 make_uint2(unsigned x, unsigned y) { return {x, y}; }
inline uint4 make_uint4(unsigned x, unsigned y, unsigned z, unsigned w) { return {x, y, z, w}; }

// Mixed signedness goes by the usual conversions, as in CUDA's overloads.
template <class A, class B, class T = decltype(A() + B())>
T min(A a, B b) { return T(a) < T(b) ? T(a) : T(b); }
template <class A, class B, class T = decltype(A() + B())>
T max(A a, B b) { return T(a) > T(b) ? T(a) : T(b); }

template <class T>
T __ldg(const T* at) {
    if (uintptr_t(at) % sizeof(T) == 0) return *at;
    fputs("simulated driver: misaligned load\n", stderr);
    abort();
}

inline unsigned __umulhi(unsigned left, unsigned right) { return uint64_t(left) * right >> 32; }
inline int __popc(unsigned bits) { return __builtin_popcount(bits); }
inline int __ffs(unsigned bits) { return __builtin_ffs(bits); }
inline int __ffsll(unsigned long long bits) { return __builtin_ffsll(bits); }
inline int __clz(unsigned bits) { return bits ? __builtin_clz(bits) : 32; }
inline int __clzll(unsigned long long bits) { return bits ? __builtin_clzll(bits) : 64; }

inline long long __double_as_longlong(double value) { return __builtin_bit_cast(long long, value); }
inline double __longlong_as_double(long long bits) { return __builtin_bit_cast(double, bits); }
// `volatile` keeps the compiler from fusing the two.
inline double __dadd_rn(volatile double left, volatile double right) { return left + right; }
inline double __dmul_rn(double left, double right) { return left * right; }
inline float __fdividef(float left, float right) { return left / right; }
inline float __uint_as_float(unsigned bits) { return __builtin_bit_cast(float, bits); }

inline uint64_t joined(unsigned low, unsigned high) { return uint64_t(high) << 32 | low; }
inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned by) { return joined(low, high) >> by % 32; }
inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned by) { return joined(low, high) << by % 32 >> 32; }
inline unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned by) { return joined(low, high) << min(by, 32u) >> 32; }

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned picks) {
    auto byte = [&](int i) { return unsigned(joined(low, high) >> 8 * (picks >> 4 * i & 7) & 0xFF) << 8 * i; };
    return byte(0) | byte(1) | byte(2) | byte(3);
}

inline unsigned __dp4a(unsigned left, unsigned right, unsigned sum) {
    for (int shift = 0; shift < 32; shift += 8) sum += (left >> shift & 0xFF) * (right >> shift & 0xFF);
    return sum;
}

inline unsigned __dp2a_lo(unsigned halves, unsigned bytes, unsigned sum) {
    return sum + (halves & 0xFFFF) * (bytes & 0xFF) + (halves >> 16) * (bytes >> 8 & 0xFF);
}

inline unsigned __brev(unsigned bits) {
    unsigned reversed = 0;
    for (int bit = 0; bit < 32; bit++) reversed |= (bits >> bit & 1) << (31 - bit);
    return reversed;
}

// One launch runs on one host thread, so these need only be atomic between fibers.
template <class T, class Update>
T updated(T* at, Update update) {
    T old = *at;
    *at = update(old);
    return old;
}
template <class T> T atomicAdd(T* at, T value) { return updated(at, [=](T old) { return old + value; }); }
template <class T> T atomicOr(T* at, T value) { return updated(at, [=](T old) { return old | value; }); }
template <class T> T atomicAnd(T* at, T value) { return updated(at, [=](T old) { return old & value; }); }
template <class T> T atomicXor(T* at, T value) { return updated(at, [=](T old) { return old ^ value; }); }
template <class T> T atomicMin(T* at, T value) { return updated(at, [=](T old) { return min(old, value); }); }
template <class T> T atomicMax(T* at, T value) { return updated(at, [=](T old) { return max(old, value); }); }
template <class T> T atomicCAS(T* at, T expected, T value) { return updated(at, [=](T old) { return old == expected ? value : old; }); }
template <class T> T atomicExch(T* at, T value) { return updated(at, [=](T) { return value; }); }

template <class T>
T __shfl_sync(unsigned, T value, unsigned lane) { return T(simulated::exchange_in_warp(uint64_t(value))[lane % 32]); }

template <class T>
T __shfl_up_sync(unsigned mask, T value, unsigned distance) {
    unsigned lane = threadIdx.x % 32;
    return __shfl_sync(mask, value, lane < distance ? lane : lane - distance);
}

template <class T>
T __shfl_down_sync(unsigned mask, T value, unsigned distance) {
    unsigned lane = threadIdx.x % 32;
    return __shfl_sync(mask, value, lane + distance < 32 ? lane + distance : lane);
}

inline unsigned __ballot_sync(unsigned, bool vote) {
    const uint64_t* votes = simulated::exchange_in_warp(vote);
    unsigned bits = 0;
    for (int lane = 0; lane < 32; lane++) bits |= unsigned(votes[lane]) << lane;
    return bits;
}

inline unsigned __match_any_sync(unsigned, unsigned value) {
    const uint64_t* values = simulated::exchange_in_warp(value);
    unsigned bits = 0;
    for (int lane = 0; lane < 32; lane++) bits |= unsigned(values[lane] == value) << lane;
    return bits;
}

inline bool __any_sync(unsigned mask, bool vote) { return __ballot_sync(mask, vote) != 0; }
inline void __syncwarp() { simulated::exchange_in_warp(0); }
inline bool __syncthreads_or(bool vote) { return simulated::vote_in_block(vote); }
inline void __syncthreads() { __syncthreads_or(false); }

namespace simulated {

// Arguments lie one after another, each at its own alignment.
template <class T>
size_t place(size_t& end) {
    end = (end + alignof(T) - 1) / alignof(T) * alignof(T) + sizeof(T);
    return end - sizeof(T);
}

template <auto FUNCTION, class... Arguments>
Kernel describe(void (*)(Arguments...)) {
    size_t bytes = 0;
    (place<Arguments>(bytes), ...);
    return {bytes, [](const char* packed) {
        size_t end = 0;
        std::apply(FUNCTION, std::tuple<const Arguments&...>{*(const Arguments*)(packed + place<Arguments>(end))...});
    }};
}

}  // namespace simulated

#define REGISTER_KERNEL(name) static bool name##_is_registered = simulated::register_kernel(#name, simulated::describe<name>(name))
