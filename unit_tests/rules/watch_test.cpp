/// The watch itself must see each kind of breach.
#include "watch.hpp"

#include <keel/core/version.hpp>

namespace keel::rules {
namespace {

struct Idle {
  KOKKOS_FUNCTION void operator()(std::int64_t /*i*/) const {}
};

template <class Work>
std::string breaches_of(const Exec& exec, Phase phase, const Work& work) {
  Watch watch(exec, phase);
  work();
  return join(watch.take_breaches(), "; ");
}

TEST(Watch, SeesLabelsAndAllocations) {
  embedded([](const Exec& exec, const Communicator&) {
    const auto launch = [&](const char* label) { Kokkos::parallel_for(label, index_range(exec, 1), Idle{}); };
    const auto make = [&](const char* label) { return allocate<Kokkos::View<int*>>(exec, label, 4); };
    Kokkos::View<int*> kept;
    EXPECT_EQ(breaches_of(exec, Phase::step, [&] { launch("keel::idle"); }), "");
    EXPECT_EQ(breaches_of(exec, Phase::step, [&] { launch("idle"); }), "a kernel without a keel:: label: idle");
    EXPECT_EQ(breaches_of(exec, Phase::set_up, [&] { make("a"); }), "an allocation without a keel:: label: a");
    EXPECT_EQ(breaches_of(exec, Phase::step, [&] { kept = make("keel::a"); }),
              "a step launched no kernel; an allocation in a step: keel::a");
  });
}

TEST(Watch, SeesGlobalFences) {
  if (kokkos_version().starts_with("3.")) GTEST_SKIP() << "Kokkos 3 reports no fences";
  embedded([](const Exec& exec, const Communicator&) {
    const Kokkos::View<int*> a("a", 4), b("b", 4);
    EXPECT_EQ(breaches_of(exec, Phase::set_up, [&] { fence(exec, "keel::reason"); }), "");
    EXPECT_TRUE(breaches_of(exec, Phase::set_up, [] { Kokkos::fence(); }).starts_with("a fence beyond"));
    EXPECT_TRUE(breaches_of(exec, Phase::set_up, [&] { Kokkos::deep_copy(a, b); }).starts_with("a fence beyond"));
    EXPECT_TRUE(breaches_of(exec, Phase::set_up, [&] { exec.fence(); }).starts_with("a fence without"));
  });
}

TEST(Watch, SeesOtherInstancesAndWaits) {
  if (!is_gpu<Exec>) GTEST_SKIP() << "host instances cannot be told apart";
  embedded([](const Exec& exec, const Communicator&) {
    const auto stray = [&] {
      Kokkos::parallel_for("keel::idle", index_range(Exec(), 1), Idle{});
      fence(exec, "keel::reason");
    };
    EXPECT_EQ(breaches_of(exec, Phase::step_without_waiting, stray),
              "a kernel on another instance: keel::idle; a wait in a step: keel::reason");
  });
}

}  // namespace
}  // namespace keel::rules
