#include "spinir/nir/pass_queue.h"

#include <algorithm>
#include <charconv>
#include <chrono>

#include "spinir/nir/text.h"
#include "spinir/nir/validate.h"
#include "spinir/util/error.h"

namespace spinir::nir {
namespace {

#ifdef NDEBUG
constexpr bool kAlwaysValidates = false;
#else
constexpr bool kAlwaysValidates = true;
#endif

constexpr std::string_view kSeparators = ", \t\r\n";

// Takes off the front all that comes before one of `stops`.
std::string_view take_until(std::string_view& text, std::string_view stops) {
  const std::string_view front = text.substr(0, text.find_first_of(stops));
  text.remove_prefix(front.size());
  return front;
}

// Returns whether anything is left.
bool skip_any(std::string_view& text, std::string_view separators) {
  text.remove_prefix(std::min(text.find_first_not_of(separators), text.size()));
  return !text.empty();
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> parts;
  while (skip_any(text, separators)) parts.push_back(take_until(text, separators));
  return parts;
}

const NamedPass& find_pass(std::string_view name) {
  const auto found = std::ranges::find(named_passes(), name, &NamedPass::name);
  if (found != named_passes().end()) return *found;
  std::string names;
  for (const NamedPass& pass : named_passes()) names += concat(" ", pass.name);
  fail(ErrorCode::not_found, "there is no pass `", name, "`; the passes are:", names);
}

PassOptions read_options(const NamedPass& pass, std::string_view text) {
  const std::vector<std::string_view> keys = split(pass.keys, " ");
  PassOptions options;
  for (std::string_view item : split(text, kSeparators)) {
    const std::string_view key = take_until(item, "=");
    require(std::ranges::count(keys, key) != 0, "the pass ", pass.name, " has no option `", key, "`",
            keys.empty() ? "" : "; it has: ", pass.keys);
    options.set(key, item.empty() ? "true" : item.substr(1));
  }
  return options;
}

}  // namespace

std::optional<std::string_view> PassOptions::text(std::string_view key) const {
  std::optional<std::string_view> last;
  for (const auto& [name, value] : values_) {
    if (name == key) last = value;
  }
  return last;
}

bool PassOptions::flag(std::string_view key, bool otherwise) const {
  const std::string_view value = text(key).value_or(otherwise ? "true" : "false");
  require(value == "true" || value == "false" || value == "1" || value == "0", key, " is true or false, not ", value);
  return value == "true" || value == "1";
}

uint32_t PassOptions::number(std::string_view key, uint32_t otherwise) const {
  const std::optional<std::string_view> digits = text(key);
  const uint64_t value = digits ? to_number(*digits) : otherwise;
  require(value <= UINT32_MAX, key, " does not fit in 32 bits");
  return value;
}

std::vector<std::string_view> PassOptions::list(std::string_view key) const {
  return split(text(key).value_or(""), "|");
}

unsigned PassOptions::index_in(std::span<const char* const> names, std::string_view name) {
  const auto found = std::find(names.begin(), names.end(), name);
  if (found != names.end()) return found - names.begin();
  std::string choices;
  for (const char* choice : names) choices += concat(" ", choice);
  fail(ErrorCode::invalid, "`", name, "` is none of:", choices);
}

uint64_t PassOptions::to_number(std::string_view digits) {
  const bool is_hex = digits.starts_with("0x");
  const char* const last = digits.data() + digits.size();
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(digits.data() + (is_hex ? 2 : 0), last, value, is_hex ? 16 : 10);
  require(error == std::errc{} && end == last, "`", digits, "` is no unsigned number");
  return value;
}

void PassQueue::add(std::string_view name, Pass pass) { entries_.push_back({std::string(name), std::move(pass)}); }

void PassQueue::add_named(std::string_view specs) {
  std::vector<Entry> added;
  while (skip_any(specs, kSeparators)) {
    const NamedPass& pass = find_pass(take_until(specs, concat(kSeparators, "(")));
    PassOptions options;
    if (specs.starts_with('(')) {
      options = read_options(pass, take_until(specs, ")").substr(1));
      require(!specs.empty(), "the options of ", pass.name, " lack their `)`");
      specs.remove_prefix(1);
    }
    added.push_back({std::string(pass.name), [&pass, options](Shader& shader) { return pass.run(shader, options); }});
  }
  entries_.insert(entries_.end(), added.begin(), added.end());
}

void PassQueue::skip(std::string_view name) {
  if (std::erase_if(entries_, [&](const Entry& entry) { return entry.name == name; }) == 0)
    fail(ErrorCode::not_found, "no pass called `", name, "` is queued");
}

bool PassQueue::run(Shader& shader) const {
  bool progress = false;
  for (const Entry& entry : entries_) {
    try {
      progress |= run(entry, shader);
    } catch (Error& error) {
      error.message = concat(entry.name, ": ", error.message);
      throw;
    }
  }
  return progress;
}

bool PassQueue::run(const Entry& entry, Shader& shader) const {
  if (skips && skips(entry.name)) return false;
  const auto start = std::chrono::steady_clock::now();
  const bool progress = entry.pass(shader);
  const auto took = std::chrono::duration_cast<std::chrono::microseconds>(std::chrono::steady_clock::now() - start);
  if (validates || kAlwaysValidates) {
    try {
      validate(shader);
    } catch (Error& error) {
      error.code = ErrorCode::internal;
      throw;
    }
  }
  if (inspect && progress) inspect(shader, entry.name);
  if (log && (prints || times)) {
    log(concat("// ", entry.name, progress ? ": changed" : ": unchanged",
               times ? concat(", ", took.count(), " us") : "", "\n", prints && progress ? print(shader) : ""));
  }
  return progress;
}

}  // namespace spinir::nir
