#pragma once

#include <keel/core/error.hpp>

namespace keel::cli {

/// Runs `work`, and puts `culprit`, an option or a file, before the message of a user's mistake.
template <class Work>
auto blaming(const std::string& culprit, const Work& work) {
  try {
    return work();
  } catch (const InputError& error) {
    throw InputError(culprit, ": ", error.what());
  }
}

}  // namespace keel::cli
