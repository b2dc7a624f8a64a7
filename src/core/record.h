// Plain, saveable state: named matrices of doubles. A class lists its state once, in
// `void fields(Record&)`, and that list serves both saving and loading.
#pragma once

#include <Eigen/Core>
#include <map>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace tiderace {

using Matrix = Eigen::MatrixXd;
using Vector = Eigen::VectorXd;

class Record {
 public:
  using Entries = std::map<std::string, Matrix>;

  Record() = default;
  explicit Record(Entries saved) : entries_(std::move(saved)), loading_(true) {}

  const Entries& entries() const { return entries_; }
  bool loading() const { return loading_; }

  void put(const std::string& name, Matrix value) { entries_[prefix_ + name] = std::move(value); }
  void put(const std::string& name, double value) { put(name, Matrix::Constant(1, 1, value)); }

  template <class T>
  void operator()(const std::string& name, T& field) {
    if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
      loading_ ? void(field = T(Wide<T>(at(name)(0)))) : put(name, double(Wide<T>(field)));
    } else if constexpr (std::is_same_v<T, Matrix> || std::is_same_v<T, Vector>) {
      loading_ ? void(field = at(name)) : put(name, field);
    } else {
      const std::size_t outer = prefix_.size();
      prefix_ += name + ".";
      field.fields(*this);
      prefix_.resize(outer);
    }
  }

  template <class T>
  void operator()(const std::string& name, std::vector<T>& field) {
    std::size_t size = field.size();
    (*this)(name, size);
    field.resize(size);
    for (std::size_t i = 0; i < size; ++i) (*this)(name + "." + std::to_string(i), field[i]);
  }

  void operator()(const std::string& name, std::vector<double>& field) {
    Vector packed = Vector::Map(field.data(), Eigen::Index(field.size()));
    (*this)(name, packed);
    field.assign(packed.data(), packed.data() + packed.size());
  }

 private:
  template <class T>
  using Wide = std::conditional_t<std::is_enum_v<T>, int, T>;

  const Matrix& at(const std::string& name) const { return entries_.at(prefix_ + name); }

  Entries entries_;
  std::string prefix_;
  bool loading_ = false;
};

}  // namespace tiderace
