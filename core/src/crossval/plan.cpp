#include "foldwise/crossval/plan.hpp"

#include <cstring>
#include <type_traits>

#include "foldwise/runtime/error.hpp"

namespace foldwise {
namespace {

/// Writes values to bytes or reads them back, so that each structure is described once.
/// Structured bindings name the fields: adding one without listing it here does not compile.
class Archive {
 public:
  Archive() = default;
  explicit Archive(std::string_view bytes) : unread_(bytes), reading_(true) {}

  std::string take_written() { return std::move(written_); }

  template <class... Values>
  void operator()(Values&... values) {
    (transfer(values), ...);
  }

 private:
  void transfer_bytes(void* data, std::size_t count) {
    if (!reading_) {
      written_.append(static_cast<const char*>(data), count);
    } else if (count > 0) {
      require(count);
      std::memcpy(data, unread_.data(), count);
      unread_.remove_prefix(count);
    }
  }

  void require(std::size_t count) const {
    if (reading_ && count > unread_.size()) {
      throw InputError("The plan is cut short or damaged.");
    }
  }

  template <class Value>
    requires std::is_trivially_copyable_v<Value>
  void transfer(Value& value) {
    transfer_bytes(&value, sizeof(value));
  }

  template <class List>
    requires requires(List list) { list.push_back(list[0]); }
  void transfer(List& list) {
    std::size_t size = list.size();
    transfer(size);
    require(size);
    list.resize(size);
    for (auto& entry : list) {
      transfer(entry);
    }
  }

  void transfer(Matrix& matrix) {
    Index n_rows = matrix.rows();
    Index n_columns = matrix.cols();
    (*this)(n_rows, n_columns);
    require(static_cast<std::size_t>(n_rows) * n_columns);
    matrix.resize(n_rows, n_columns);
    transfer_bytes(matrix.data(), matrix.size() * sizeof(double));
  }

  template <class Pair>
    requires std::is_same_v<Pair, Division> || std::is_same_v<Pair, Split> ||
             std::is_same_v<Pair, TargetDensity>
  void transfer(Pair& pair) {
    auto& [a, b] = pair;
    (*this)(a, b);
  }

  template <class Triple>
    requires std::is_same_v<Triple, Confounds> || std::is_same_v<Triple, Cleaning> ||
             std::is_same_v<Triple, Folds> || std::is_same_v<Triple, GaussianModel>
  void transfer(Triple& triple) {
    auto& [a, b, c] = triple;
    (*this)(a, b, c);
  }

  void transfer(Study& study) {
    auto& [a, b, c, d, e, f, g] = study;
    (*this)(a, b, c, d, e, f, g);
  }

  void transfer(Relabelings& relabelings) {
    auto& [a, b, c, d, e, f, g, h, i, j, k, l] = relabelings;
    (*this)(a, b, c, d, e, f, g, h, i, j, k, l);
  }

  void transfer(Plan& plan) {
    auto& [a, b, c, d, e, f, g, h, i, j, k, l] = plan;
    (*this)(a, b, c, d, e, f, g, h, i, j, k, l);
  }

  std::string written_;
  std::string_view unread_;
  bool reading_ = false;
};

}  // namespace

Index Plan::n_tests() const {
  Index count = 0;
  for (const Split& split : folds.splits) {
    count += std::ssize(split.test);
  }
  return count;
}

std::string serialize(const Plan& plan) {
  Plan copy = plan;
  Archive archive;
  archive(copy);
  return archive.take_written();
}

Plan deserialize_plan(std::string_view bytes) {
  Plan plan;
  Archive archive(bytes);
  archive(plan);
  return plan;
}

}  // namespace foldwise
