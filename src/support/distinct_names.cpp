#include "support/distinct_names.h"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

#include "support/parallel.h"
#include "support/text.h"

namespace kernfit {
namespace {

// A signature that is read word by word, and the pieces of it that are worth showing.
class Excerpt {
 public:
  explicit Excerpt(Name name) : name_(name), text_(name.demangled()) {
    text_.remove_prefix(offset_of(name.qualified()));
    const size_t bare = offset_of(name.bare());
    kept_[bare] = std::min(bare + name.bare().size() + 1, text_.size());
  }

  // A word or a sign. Empty at the end.
  std::string_view advance() {
    start_ = std::min(text_.find_first_not_of(' ', end_), text_.size());
    for (end_ = start_; end_ < text_.size() && is_word(text_[end_]);) ++end_;
    if (end_ == start_ && end_ < text_.size()) ++end_;
    return word();
  }
  std::string_view word() const { return text_.substr(start_, end_ - start_); }
  // A scope alone says little, so the name in it is kept too.
  void keep_word() {
    size_t end = end_;
    while (end < text_.size() && (is_word(text_[end]) || text_[end] == ':') && is_word(text_[start_])) ++end;
    kept_[start_] = std::max(kept_[start_], end);
  }

  std::string text(size_t width) {
    const size_t qualified = name_.qualified().size();
    const size_t end = kept_.rbegin()->first < qualified ? qualified : text_.size();
    if (end <= width) return std::string(text_.substr(0, end));
    if (!is_word(text_[end - 1])) kept_[end - 1] = end;
    constexpr std::string_view dots = "...";
    std::string out;
    size_t shown = kept_.begin()->first;
    for (auto [from, to] : kept_) {
      if (from > shown + dots.size()) {
        out += dots;
        shown = from;
      }
      to = std::clamp(to, shown, std::max(shown, end));
      out += text_.substr(shown, to - shown);
      shown = to;
    }
    return elided(out, width);
  }

 private:
  size_t offset_of(std::string_view part) const { return static_cast<size_t>(part.data() - text_.data()); }

  Name name_;
  std::string_view text_;
  size_t start_ = 0;
  size_t end_ = 0;
  std::map<size_t, size_t> kept_;  // Where each piece starts and ends.
};

using Group = std::vector<Excerpt*>;

// Reads the names side by side. Where they part, each keeps its word, and those that agree go on together.
void keep_differences(Group all) {
  for (std::vector<Group> groups{std::move(all)}; !groups.empty();) {
    const Group group = std::move(groups.back());
    groups.pop_back();
    for (bool agree = group.size() > 1; agree;) {
      const std::string_view first = group.front()->advance();
      for (size_t i = 1; i < group.size(); ++i) agree &= group[i]->advance() == first;
      if (agree && first.empty()) break;
      if (agree) continue;
      std::map<std::string_view, Group> parts;
      for (Excerpt* excerpt : group) {
        excerpt->keep_word();
        parts[excerpt->word()].push_back(excerpt);
      }
      for (auto& [word, part] : parts) groups.push_back(std::move(part));
    }
  }
}

}  // namespace

std::vector<std::string> distinct_names(const std::vector<Name>& names, size_t width) {
  std::vector<std::string> labels(names.size());
  // A page lists every row, so its names are demangled on all threads.
  parallel_for_small(names.size(), [&](size_t i) { labels[i] = names[i].brief(width); });
  // All the long instances of a template are set against each other, so that their rows can be compared.
  std::unordered_map<std::string_view, std::unordered_map<std::string_view, Name>> alike;
  for (size_t i = 0; i < names.size(); ++i) {
    if (names[i].empty()) continue;
    alike[contains(labels[i], "...") ? names[i].bare() : labels[i]].emplace(names[i].demangled(), names[i]);
  }
  std::unordered_map<std::string_view, std::string> better;
  for (const auto& [label, members] : alike) {
    if (members.size() < 2) continue;
    std::map<std::string_view, Excerpt> excerpts;
    Group group;
    for (const auto& [signature, name] : members)
      group.push_back(&excerpts.emplace(signature, name).first->second);
    keep_differences(std::move(group));
    for (auto& [signature, excerpt] : excerpts) better[signature] = excerpt.text(width);
  }
  for (size_t i = 0; i < names.size() && !better.empty(); ++i) {
    if (const auto found = better.find(names[i].demangled()); found != better.end())
      labels[i] = found->second;
  }
  return labels;
}

std::vector<std::string> distinct_headings(const std::vector<Name>& names) {
  std::vector<std::string> headings = distinct_names(names);
  std::unordered_map<std::string, std::set<std::string_view>> alike;
  for (const Name name : names) alike[name.brief()].insert(name.demangled());
  for (size_t i = 0; i < names.size(); ++i) {
    if (std::string brief = names[i].brief(); alike[brief].size() == 1) headings[i] = std::move(brief);
  }
  return headings;
}

}  // namespace kernfit
