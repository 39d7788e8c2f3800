#pragma once

#include <gtest/gtest.h>

#include <keel/core/error.hpp>
#include <string>

namespace keel::testing {

/// Whether `work` throws an `Expected` whose message contains `words`. Use it in EXPECT_TRUE.
template <class Expected = InputError, class Work>
::testing::AssertionResult throws_with(const std::string& words, Work&& work) {
  try {
    work();
  } catch (const Expected& error) {
    if (std::string(error.what()).find(words) != std::string::npos) return ::testing::AssertionSuccess();
    return ::testing::AssertionFailure() << "the message \"" << error.what() << "\" lacks \"" << words << '"';
  }
  return ::testing::AssertionFailure() << "nothing was thrown";
}

}  // namespace keel::testing
