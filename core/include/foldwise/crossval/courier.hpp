#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "foldwise/runtime/error.hpp"
#include "foldwise/runtime/index.hpp"

namespace foldwise {

/// Says which part of a plan a chunk is: the first and the end of each of two ranges.
using Ticket = std::array<Index, 4>;

/// Carries a run's chunks, as bytes, from other machines and to and from a disk. The result is the
/// same to the last bit whichever chunks it brings.
class Courier {
 public:
  virtual ~Courier() = default;

  /// If not, it hears nothing of a run that is not worth cutting.
  [[nodiscard]] virtual bool takes_short_runs() const = 0;

  /// Takes the plan and how many chunks suit it, and says about how many to make. The same plan,
  /// model and count give the same chunks.
  virtual Index open(std::string_view plan, Index n_chunks) = 0;

  /// All chunks, in the order in which they will be fetched.
  virtual void expect(const std::vector<Ticket>& tickets) = 0;

  /// Without an answer, or with one that is not that chunk's result, the chunk is run here.
  virtual std::optional<std::string> fetch(const Ticket& ticket) = 0;

  /// Takes a chunk that was run here. Any thread may call it, and several at once.
  virtual void keep(const Ticket& ticket, std::string_view result) = 0;
};

/// Whether the courier has the chunk, and `read` takes it without an `InputError`.
inline bool is_delivered(Courier& courier, const Ticket& ticket,
                         const std::function<void(std::string_view)>& read) {
  const std::optional<std::string> bytes = courier.fetch(ticket);
  try {
    if (bytes) {
      read(*bytes);
    }
    return bytes.has_value();
  } catch (const InputError&) {
    return false;
  }
}

/// Chunks are sized by a rough count of operations, and never by a clock, so that a resumed run is
/// cut as the first was. This many take a core a second or two.
inline constexpr double kChunkOperations = 2e10;
/// A chunk does at least this many times the work that every chunk repeats.
inline constexpr double kLeastGain = 30;

}  // namespace foldwise
