#include "tools/spinir-bench/table.h"

#include <cmath>
#include <iomanip>
#include <map>
#include <sstream>

#include "spinir/util/error.h"
#include "tools/common/files.h"

namespace spinir::bench {
namespace {

using Rows = std::vector<const Row*>;

constexpr int kNameWidth = 14, kCountWidth = 9, kFigureWidth = 12;

struct Ratio {
  std::optional<double> geometric_mean;
  std::optional<double> summed;
};

/// The sets by name, and then all rows. A file's first directory names its set.
std::vector<std::pair<std::string, Rows>> group(std::span<const Row> rows) {
  std::map<std::string, Rows> sets;
  Rows all;
  for (const Row& row : rows) {
    const size_t slash = row.file.find('/', 1);
    if (slash != std::string::npos) sets[row.file.substr(0, slash)].push_back(&row);
    all.push_back(&row);
  }
  std::vector<std::pair<std::string, Rows>> groups(sets.begin(), sets.end());
  groups.emplace_back("all", all);
  return groups;
}

size_t count(const Rows& rows, Result Row::* compiler, Status status) {
  return std::count_if(rows.begin(), rows.end(), [&](const Row* row) { return (row->*compiler).status == status; });
}

std::optional<double> total(const Rows& rows, Column column, double unit) {
  std::optional<double> sum;
  for (const Row* row : rows) {
    if (const auto figure = row->ours.figures[column]) sum = sum.value_or(0) + static_cast<double>(*figure) / unit;
  }
  return sum;
}

Ratio ratio(const Rows& rows, Column column) {
  double logarithms = 0, pairs = 0, mesa_sum = 0, our_sum = 0;
  for (const Row* row : rows) {
    if (!row->mesa.figures[column] || !row->ours.figures[column]) continue;
    const auto mesa = static_cast<double>(std::max<uint64_t>(*row->mesa.figures[column], 1));
    const auto ours = static_cast<double>(std::max<uint64_t>(*row->ours.figures[column], 1));
    logarithms += std::log(mesa / ours);
    mesa_sum += mesa;
    our_sum += ours;
    ++pairs;
  }
  return pairs == 0 ? Ratio{} : Ratio{std::exp(logarithms / pairs), mesa_sum / our_sum};
}

std::string cell(std::optional<double> figure, int decimals, const char* unit) {
  if (!figure) return "-";
  std::ostringstream text;
  text << std::fixed << std::setprecision(decimals) << *figure << unit;
  return text.str();
}

template <class Count>
std::string line(std::string_view name, std::initializer_list<Count> counts, std::initializer_list<std::string> cells) {
  std::ostringstream text;
  text << std::left << std::setw(kNameWidth) << name << std::right;
  for (const Count& number : counts) text << std::setw(kCountWidth) << number;
  for (const std::string& figure : cells) text << std::setw(kFigureWidth) << figure;
  return text.str() + "\n";
}

}  // namespace

std::vector<Row> read_manifest(const std::string& path) {
  const std::string contents = tools::read_file(path);
  std::string_view text = tools::without_byte_order_mark(contents);
  require(tools::take_line(text).starts_with("file\tstage\tentry"), path,
          " is not a manifest: its first line must name the tab-separated columns file, stage and entry");
  std::vector<Row> rows;
  for (unsigned number = 2; !text.empty(); ++number) {
    std::istringstream fields{std::string(tools::take_line(text))};
    if (fields.view().empty()) continue;
    Row& row = rows.emplace_back();
    for (std::string* field : {&row.file, &row.stage, &row.entry}) std::getline(fields, *field, '\t');
    require(!fields.fail(), path, ":", number, ": a row needs a file, a stage and an entry point, parted by tabs");
    std::getline(fields, row.environment, '\t');
  }
  return rows;
}

std::string format_results(std::span<const Row> rows, Result Row::* compiler) {
  std::string text = "file\tstage\tentry\tstatus\ttranslate_ns\toptimize_ns\tpeak_bytes\toperations\n";
  for (const Row& row : rows) {
    const Result& result = row.*compiler;
    text += concat(row.file, "\t", row.stage, "\t", row.entry, "\t", result.status);
    for (const auto& figure : result.figures) text += figure ? concat("\t", *figure) : "\t";
    text += '\n';
  }
  return text;
}

std::string format_totals(std::span<const Row> rows) {
  std::string text =
      line("set", {"rows", "ok", "rejected", "crashed"}, {"translate", "optimize", "peak", "operations"});
  for (const auto& [name, set] : group(rows)) {
    const auto ours = [&rows = set](Status status) { return count(rows, &Row::ours, status); };
    text += line(name, {set.size(), ours(Status::ok), ours(Status::rejected), ours(Status::crashed)},
                 {cell(total(set, kTranslateNs, 1e6), 2, " ms"), cell(total(set, kOptimizeNs, 1e6), 2, " ms"),
                  cell(total(set, kPeakBytes, 1e6), 2, " MB"), cell(total(set, kOperations, 1), 0, "")});
  }
  return text;
}

std::string format_ratios(std::span<const Row> rows) {
  std::string text = "Mesa's figures over ours, so higher is better: geometric means, then the ratios of sums\n";
  text += line("set", {"mesa ok", "ours ok"},
               {"translate", "optimize", "peak", "operations", "translate", "optimize", "operations"});
  for (const auto& [name, set] : group(rows)) {
    const auto mean = [&rows = set](Column column) { return cell(ratio(rows, column).geometric_mean, 2, "x"); };
    const auto summed = [&rows = set](Column column) { return cell(ratio(rows, column).summed, 2, "x"); };
    text += line(name, {count(set, &Row::mesa, Status::ok), count(set, &Row::ours, Status::ok)},
                 {mean(kTranslateNs), mean(kOptimizeNs), mean(kPeakBytes), mean(kOperations), summed(kTranslateNs),
                  summed(kOptimizeNs), summed(kOperations)});
  }
  return text;
}

}  // namespace spinir::bench
