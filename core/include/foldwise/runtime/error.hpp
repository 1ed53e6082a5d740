#pragma once

#include <sstream>
#include <stdexcept>
#include <string>

namespace foldwise {

/// The parts, printed one after the other.
template <class... Parts>
std::string sentence(const Parts&... parts) {
  std::ostringstream stream;
  stream.precision(4);
  (stream << ... << parts);
  return stream.str();
}

/// A problem with what the caller passed. The message names the value and the remedy.
class InputError : public std::invalid_argument {
 public:
  template <class... Parts>
  explicit InputError(const char* start, const Parts&... rest)
      : std::invalid_argument(sentence(start, rest...)) {}
};

/// Something about an analysis that its reader should know.
struct Finding {
  std::string code;
  std::string evidence;
  std::string remedy;
};

}  // namespace foldwise
