#pragma once

#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

#include "foldwise/design/folds.hpp"
#include "foldwise/runtime/error.hpp"

/// Values as bytes, for another process that runs the same version on the same kind of machine.
/// Equal values give equal bytes, so their checksum can name them.
namespace foldwise {

/// How many fields a structure has. With a wrong count, its transfer does not compile.
template <class Record>
inline constexpr int kFields = 0;
template <>
inline constexpr int kFields<Division> = 2;
template <>
inline constexpr int kFields<Split> = 2;
template <>
inline constexpr int kFields<Confounds> = 3;
template <>
inline constexpr int kFields<Study> = 7;

/// Writes values or reads them back, so that each structure is described once. No size that it
/// reads is believed beyond the bytes that are left.
class Archive {
 public:
  Archive() = default;
  explicit Archive(std::string_view bytes) : unread_(bytes), reading_(true) {}

  std::string take_written() { return std::move(written_); }
  void finish_reading() const { require(unread_.empty()); }

  template <class... Values>
  void operator()(Values&... values) {
    (transfer(values), ...);
  }

 private:
  void require(bool holds) const {
    if (reading_ && !holds) {
      throw InputError("The bytes of a plan or chunk are cut short or damaged.");
    }
  }

  void transfer_bytes(void* data, std::size_t count) {
    require(count <= unread_.size());
    if (count > 0 && reading_) {
      std::memcpy(data, unread_.data(), count);
      unread_.remove_prefix(count);
    } else if (count > 0) {
      written_.append(static_cast<const char*>(data), count);
    }
  }

  template <class Value>
    requires std::is_arithmetic_v<Value> || std::is_enum_v<Value>
  void transfer(Value& value) {
    transfer_bytes(&value, sizeof(value));
  }

  void transfer(bool& flag) {
    auto byte = static_cast<char>(flag);
    transfer(byte);
    flag = byte != 0;
  }

  template <class List>
    requires requires(List list) { list.push_back(list[0]); }
  void transfer(List& list) {
    using Entry = List::value_type;
    std::size_t size = list.size();
    transfer(size);
    if constexpr (std::is_arithmetic_v<Entry>) {
      require(size <= unread_.size() / sizeof(Entry));
      list.resize(size);
      transfer_bytes(list.data(), size * sizeof(Entry));
    } else {
      for (std::size_t k = 0; k < size; ++k) {
        transfer(reading_ ? list.emplace_back() : list[k]);
      }
    }
  }

  template <class Value>
  void transfer(std::optional<Value>& optional) {
    bool present = optional.has_value();
    transfer(present);
    if (present) {
      transfer(optional ? *optional : optional.emplace());
    }
  }

  template <class Value, int Rows, int Columns, int Order>
  void transfer(Eigen::Matrix<Value, Rows, Columns, Order>& matrix) {
    Index n_rows = matrix.rows();
    Index n_columns = matrix.cols();
    (*this)(n_rows, n_columns);
    require(n_rows >= 0 && n_columns >= 0 && (Rows < 0 || n_rows == Rows) &&
            (Columns < 0 || n_columns == Columns) &&
            real(n_rows) * real(n_columns) * sizeof(Value) <= real(std::ssize(unread_)));
    matrix.resize(n_rows, n_columns);
    transfer_bytes(matrix.data(), matrix.size() * sizeof(Value));
  }

  template <class Record>
    requires(kFields<Record> > 0)
  void transfer(Record& record) {
    constexpr int kCount = kFields<Record>;
    if constexpr (kCount == 2) {
      auto& [a, b] = record;
      (*this)(a, b);
    } else if constexpr (kCount == 3) {
      auto& [a, b, c] = record;
      (*this)(a, b, c);
    } else if constexpr (kCount == 4) {
      auto& [a, b, c, d] = record;
      (*this)(a, b, c, d);
    } else if constexpr (kCount == 5) {
      auto& [a, b, c, d, e] = record;
      (*this)(a, b, c, d, e);
    } else if constexpr (kCount == 6) {
      auto& [a, b, c, d, e, f] = record;
      (*this)(a, b, c, d, e, f);
    } else if constexpr (kCount == 7) {
      auto& [a, b, c, d, e, f, g] = record;
      (*this)(a, b, c, d, e, f, g);
    } else {
      auto& [a, b, c, d, e, f, g, h, i, j, k, l] = record;
      (*this)(a, b, c, d, e, f, g, h, i, j, k, l);
    }
  }

  std::string written_;
  std::string_view unread_;
  bool reading_ = false;
};

/// The values are not changed: they are writable only because reading takes the same path.
template <class... Values>
std::string to_bytes(Values&... values) {
  Archive archive;
  archive(values...);
  return archive.take_written();
}

/// Fills empty values. Throws `InputError` unless the bytes hold just those.
template <class... Values>
void from_bytes(std::string_view bytes, Values&... values) {
  Archive archive(bytes);
  archive(values...);
  archive.finish_reading();
}

}  // namespace foldwise
