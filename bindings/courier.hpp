#pragma once

#include <nanobind/stl/array.h>

#include "bindings.hpp"
#include "foldwise/crossval/courier.hpp"

namespace foldwise::python {

inline std::string_view view_of(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }
inline nb::bytes bytes_of(std::string_view bytes) { return nb::bytes(bytes.data(), bytes.size()); }

/// What `work` returns. It runs without the interpreter's lock.
inline nb::bytes bytes_from(const std::function<std::string()>& work) {
  std::string bytes;
  {
    const nb::gil_scoped_release unlock;
    bytes = work();
  }
  return bytes_of(bytes);
}

/// A Python object with the methods of a courier, or None. The caller keeps it alive.
class PythonCourier final : public Courier {
 public:
  explicit PythonCourier(nb::handle object) : object_(object) {}

  Courier* get() { return object_.is_none() ? nullptr : this; }

  [[nodiscard]] bool takes_short_runs() const override {
    const nb::gil_scoped_acquire lock;
    return nb::cast<bool>(object_.attr("takes_short_runs")());
  }

  Index open(std::string_view plan, Index n_chunks) override {
    const nb::gil_scoped_acquire lock;
    return nb::cast<Index>(object_.attr("open")(bytes_of(plan), n_chunks));
  }

  void expect(const std::vector<Ticket>& tickets) override {
    const nb::gil_scoped_acquire lock;
    nb::list tuples;
    for (const Ticket& ticket : tickets) {
      tuples.append(tuple_of(ticket));
    }
    object_.attr("expect")(tuples);
  }

  std::optional<std::string> fetch(const Ticket& ticket) override {
    const nb::gil_scoped_acquire lock;
    const nb::object found = object_.attr("fetch")(tuple_of(ticket));
    if (found.is_none()) {
      return std::nullopt;
    }
    return std::string(view_of(nb::cast<nb::bytes>(found)));
  }

  void keep(const Ticket& ticket, std::string_view result) override {
    const nb::gil_scoped_acquire lock;
    object_.attr("keep")(tuple_of(ticket), bytes_of(result));
  }

 private:
  static nb::tuple tuple_of(const Ticket& ticket) {
    return nb::make_tuple(ticket[0], ticket[1], ticket[2], ticket[3]);
  }

  nb::handle object_;
};

}  // namespace foldwise::python
