// Everything that a model written in C++ needs; see ?model_custom_cpp. A model's source is
//
//   #include <tiderace.h>
//   TIDERACE_MODEL_BEGIN
//   struct MyModel : Stepper { MyModel(const Parameters& p, const Cell& cell); ... };
//   TIDERACE_MODEL_END(MyModel)
#pragma once

#include <cstdio>
#include <exception>
#include <type_traits>
#include <utility>

#include "tiderace/compiled_model.h"
#include "tiderace/diffusion.h"
#include "tiderace/step_engine.h"

TIDERACE_LANES_BEGIN

// Whether Row can be initialised from enough Real or Bits values to fill it. A float or a Mask
// member, which a test of size would miss, makes that fail.
template <std::size_t>
struct AnyLanes {
  template <class T, class = std::enable_if_t<std::is_same_v<T, Real> || std::is_same_v<T, Bits>>>
  operator T() const;
};
template <class Row, std::size_t... I>
constexpr auto all_lanes(std::index_sequence<I...>, int) -> decltype(Row{AnyLanes<I>()...}, true) {
  return sizeof...(I) > 0 && std::is_trivially_copyable_v<Row>;
}
template <class Row, class Sequence>
constexpr bool all_lanes(Sequence, long) {
  return false;
}

template <class S>
bool serve(const CompiledRequest& request) {
  using State = typename S::State;
  constexpr bool kValid =
      all_lanes<State>(std::make_index_sequence<sizeof(State) / sizeof(Real)>(), 0);
  static_assert(kValid, "A State may hold only Real members and arrays of them, at least one.");
  try {
    S stepper(request.parameters, request.cell);
    run_steps(stepper, request.simulation, request.time, request.response);
    return true;
  } catch (const std::exception& error) {
    std::snprintf(request.error, CompiledRequest::kErrorSize, "%s", error.what());
  } catch (...) {
    std::snprintf(request.error, CompiledRequest::kErrorSize, "It threw an unknown exception.");
  }
  return false;
}

TIDERACE_LANES_END

// The unnamed namespace keeps two loaded models apart even when their types share a name.
#define TIDERACE_MODEL_BEGIN            \
  namespace tiderace {                  \
  inline namespace TIDERACE_NAMESPACE { \
  namespace {                           \
  TIDERACE_ENTER_TARGET

#define TIDERACE_MODEL_END(Type)                                            \
  using CompiledStepper = Type;                                             \
  }                                                                         \
  }                                                                         \
  }                                                                         \
  extern "C" __attribute__((visibility("default"))) bool tiderace_simulate( \
      const tiderace::CompiledRequest* request) {                           \
    return tiderace::serve<tiderace::CompiledStepper>(*request);            \
  }                                                                         \
  TIDERACE_LEAVE_TARGET
