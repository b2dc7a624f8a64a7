// Instruction sets, built-in models and designs.
#include <tiderace/target.h>

#include "bind/bindings.h"
#include "core/likelihood/design.h"

using tiderace::Design;
using tiderace::Model;

std::vector<std::string> cpp_instruction_sets() {
  std::vector<std::string> names;
#if TIDERACE_HAS_WIDE_TARGETS
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq")) {
      names.emplace_back("avx512");
    }
    names.emplace_back("avx2");
  }
#endif
  names.emplace_back("baseline");
  return names;
}

const tiderace::Kernels& tiderace::kernels_for(
    [[maybe_unused]] const std::string& instruction_set) {
#if TIDERACE_HAS_WIDE_TARGETS
  if (instruction_set == "avx512") return avx512_kernels();
  if (instruction_set == "avx2") return avx2_kernels();
#endif
  return baseline_kernels();
}

SEXP cpp_builtin_model(const std::string& name, const std::string& instruction_set) {
  return tiderace::to_handle(tiderace::kernels_for(instruction_set).builtin(name));
}

std::vector<std::string> cpp_parameter_names(SEXP model, int responses) {
  return tiderace::from_handle<const Model>(model)->parameter_names(responses);
}

// `offset` and `slopes` have a column per cell; `slopes` runs over parameters within inputs.
SEXP cpp_design(const std::vector<std::string>& names, const Rcpp::NumericMatrix& offset,
                const Rcpp::NumericMatrix& slopes, const std::vector<double>& lower,
                const std::vector<double>& upper, const std::vector<int>& index,
                const std::vector<double>& distractor, const std::vector<int>& target,
                int responses) {
  Design design{names, lower, upper, {}};
  const int free = int(names.size());
  for (int c = 0; c < offset.ncol(); ++c) {
    Design::Mapped mapped{{index[c], float(distractor[c]), responses, target[c]}, {}, {}};
    for (int input = 0; input < offset.nrow(); ++input) {
      mapped.offset.push_back(offset(input, c));
      for (int parameter = 0; parameter < free; ++parameter) {
        const double weight = slopes(input * free + parameter, c);
        if (weight != 0) mapped.terms.push_back({input, parameter, weight});
      }
    }
    design.cells.push_back(std::move(mapped));
  }
  return tiderace::to_handle(std::make_shared<const Design>(std::move(design)));
}
