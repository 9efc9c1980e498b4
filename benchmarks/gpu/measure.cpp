#include "measure.h"

#include <algorithm>
#include <bit>
#include <chrono>
#include <cmath>

namespace spinir::benchmark {
namespace {

constexpr unsigned kRounds = 5;
constexpr double kSecondsInRound = 0.008;
constexpr unsigned kHostCalls = 3;

double median(std::vector<double> samples) {
  std::ranges::sort(samples);
  return samples[samples.size() / 2];
}

void check(const Words& output, const Answer& answer, std::string_view who) {
  const std::vector<double>& expected = answer.checked;
  for (size_t i = 0; i < expected.size(); ++i) {
    const uint32_t word = output[i * answer.stride];
    const double found = answer.tolerance == 0 ? static_cast<double>(word) : std::bit_cast<float>(word);
    if (std::abs(found - expected[i]) <= answer.tolerance) continue;
    fail(ErrorCode::fault, "element ", i * answer.stride, " is ", std::to_string(found), " and should be ",
         std::to_string(expected[i]), ", on ", who);
  }
}

}  // namespace

std::vector<std::unique_ptr<Job>> checked_jobs(std::span<Contender* const> contenders, const Program& program,
                                               const Problem& problem) {
  std::vector<std::unique_ptr<Job>> jobs;
  for (Contender* contender : contenders) {
    Job& job = *jobs.emplace_back(contender->prepare(program, problem));
    job.run(1);
    check(job.output(), problem.answer, contender->name);
  }
  return jobs;
}

std::vector<double> run_times(std::span<const std::unique_ptr<Job>> jobs) {
  const auto times = static_cast<unsigned>(std::ceil(kSecondsInRound / jobs[0]->run(1)));
  std::vector<std::vector<double>> samples(jobs.size());
  for (unsigned round = 0; round < kRounds; ++round) {
    for (size_t i = 0; i < jobs.size(); ++i) samples[i].push_back(jobs[i]->run(times) / times);
  }
  std::vector<double> seconds(jobs.size());
  std::ranges::transform(samples, seconds.begin(), median);
  return seconds;
}

double host_time(const std::function<void()>& work) {
  std::vector<double> samples;
  for (unsigned i = 0; i < kHostCalls; ++i) {
    const auto start = std::chrono::steady_clock::now();
    work();
    samples.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  return median(samples);
}

}  // namespace spinir::benchmark
