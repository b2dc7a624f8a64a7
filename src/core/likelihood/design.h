// The map from free parameters to a model's inputs in each design cell.
#pragma once

#include <tiderace/model.h>

#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "core/likelihood/link.h"

namespace tiderace {

// On its link's scale, each input is a line: an intercept plus a slope on each regressor. A cell's
// `lines` hold these numbers for one input after another.
struct Design {
  struct Term {
    int input;
    int column;  // 0 for the intercept, and from 1 for the regressors
    int parameter;
    double weight;
    bool on_own_scale;  // the parameter is the value of a cell, so the link applies to it
  };
  struct Mapped {
    Cell cell;
    std::vector<double> offset;  // the lines' fixed parts
    std::vector<Term> terms;
    int mirrored = -1;            // an input that the model gets as 1 minus its value
    std::vector<int> sloped;      // the inputs that may differ from trial to trial
    std::vector<int> regressors;  // that they follow
  };

  std::vector<std::string> names;  // of the free parameters
  std::vector<Link> links;         // of each input: the model's, then those of Attention
  int regressors = 0;
  std::vector<Mapped> cells;

  int columns() const { return 1 + regressors; }

  void lines(int cell, const double* parameters, std::vector<double>& out) const {
    out = cells[cell].offset;
    for (const Term& term : cells[cell].terms) {
      const double value = parameters[term.parameter];
      out[term.input * columns() + term.column] +=
          term.weight * (term.on_own_scale ? links[term.input].apply(value) : value);
    }
  }

  // An input as the model gets it, from its value on the link's scale.
  double input(int cell, int index, double linked) const {
    const double value = links[index].invert(linked);
    return index == cells[cell].mirrored ? 1 - value : value;
  }

  // The inputs of a trial with the regressors `x`, or with all of them 0 if that is null. False
  // when one is out of its range.
  bool inputs(int cell, const double* parameters, std::vector<double>& out,
              const double* x = nullptr) const {
    lines(cell, parameters, out);
    bool possible = true;
    for (int i = 0; i < int(links.size()); ++i) {
      double linked = out[i * columns()];
      for (int j = 0; x != nullptr && j < regressors; ++j)
        linked += out[i * columns() + 1 + j] * x[j];
      out[i] = input(cell, i, linked);
      possible = possible && links[i].allows(out[i]);
    }
    out.resize(links.size());
    return possible;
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
