// Chooses the instruction set for this translation unit.
//
// Lane code is written once, between TIDERACE_LANES_BEGIN and TIDERACE_LANES_END, and compiled once
// per instruction set by defining TIDERACE_WIDTH (16, 8 or 4 floats) before any include. Each copy
// lives in its own inline namespace, so the linker never swaps a wide function for a narrow one.
// Includes must stay outside the pair: a standard header parsed inside it would get wide
// instructions under a name that baseline code shares.
#pragma once

// MinGW misaligns AVX spills on the stack, so Windows gets the baseline.
#if defined(__x86_64__) && !defined(_WIN32)
#define TIDERACE_HAS_WIDE_TARGETS 1
#else
#define TIDERACE_HAS_WIDE_TARGETS 0
#endif

#ifndef TIDERACE_WIDTH
#define TIDERACE_WIDTH 4
#endif

#define TIDERACE_PRAGMA(text) _Pragma(#text)

#ifdef __clang__
#define TIDERACE_PUSH_TARGET(features) \
  TIDERACE_PRAGMA(clang attribute push(__attribute__((target(features))), apply_to = function))
#define TIDERACE_POP_TARGET TIDERACE_PRAGMA(clang attribute pop)
#else
#define TIDERACE_PUSH_TARGET(features) \
  TIDERACE_PRAGMA(GCC push_options) TIDERACE_PRAGMA(GCC target(features))
#define TIDERACE_POP_TARGET TIDERACE_PRAGMA(GCC pop_options)
#endif

// g++ 14 and later drop whatever follows a target pragma in the same macro, so entering or leaving
// a target must come last in any macro that does so.
#if TIDERACE_WIDTH == 16
#define TIDERACE_NAMESPACE avx512
#define TIDERACE_ENTER_TARGET TIDERACE_PUSH_TARGET("avx2,fma,popcnt,avx512f,avx512dq")
#define TIDERACE_LEAVE_TARGET TIDERACE_POP_TARGET
#elif TIDERACE_WIDTH == 8
#define TIDERACE_NAMESPACE avx2
#define TIDERACE_ENTER_TARGET TIDERACE_PUSH_TARGET("avx2,fma,popcnt")
#define TIDERACE_LEAVE_TARGET TIDERACE_POP_TARGET
#else
#define TIDERACE_NAMESPACE baseline
#define TIDERACE_ENTER_TARGET
#define TIDERACE_LEAVE_TARGET
#endif

#define TIDERACE_LANES_BEGIN            \
  namespace tiderace {                  \
  inline namespace TIDERACE_NAMESPACE { \
  TIDERACE_ENTER_TARGET

#define TIDERACE_LANES_END \
  }                        \
  }                        \
  TIDERACE_LEAVE_TARGET

#define TIDERACE_INLINE inline __attribute__((always_inline))
