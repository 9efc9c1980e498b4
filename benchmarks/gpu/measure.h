#pragma once

#include "contender.h"

namespace spinir::benchmark {

/// Runs the problem once on each contender. Throws an Error that names the first of them to give a wrong element.
std::vector<std::unique_ptr<Job>> checked_jobs(std::span<Contender* const> contenders, const Program& program,
                                               const Problem& problem);

/// The seconds that each job takes. They run by turns, so that a drift of the GPU's clock meets all alike.
std::vector<double> run_times(std::span<const std::unique_ptr<Job>> jobs);

/// The median of a few calls, in seconds on the host's clock.
double host_time(const std::function<void()>& work);

}  // namespace spinir::benchmark
