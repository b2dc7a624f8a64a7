// The map from free parameters to a model's inputs in each design cell.
#pragma once

#include <tiderace/model.h>

#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

namespace tiderace {

struct Design {
  struct Term {
    int input;
    int parameter;
    double weight;
  };
  struct Mapped {
    Cell cell;
    std::vector<double> offset;  // one per input: the model's, then those of Attention
    std::vector<Term> terms;
  };

  std::vector<std::string> names;    // of the free parameters
  std::vector<double> lower, upper;  // of each input
  std::vector<Mapped> cells;

  // False when added effects take an input out of its range.
  bool inputs(int cell, const double* parameters, std::vector<double>& out) const {
    out = cells[cell].offset;
    for (const Term& term : cells[cell].terms) {
      out[term.input] += term.weight * parameters[term.parameter];
    }
    for (const Term& term : cells[cell].terms) {
      if (out[term.input] < lower[term.input] || out[term.input] > upper[term.input]) return false;
    }
    return true;
  }

  // Calls into a model, adding the parameters to any error that it raises.
  template <class Call>
  auto with_context(const double* parameters, const Call& call) const {
    try {
      return call();
    } catch (const std::exception& error) {
      std::ostringstream text;
      text << error.what() << "\nParameters:";
      for (std::size_t i = 0; i < names.size(); ++i) {
        text << (i > 0 ? ", " : " ") << names[i] << " = " << parameters[i];
      }
      throw std::runtime_error(text.str());
    }
  }
};

}  // namespace tiderace
