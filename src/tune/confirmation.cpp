#include "tune/confirmation.h"

#include "search/impact.h"
#include "support/format.h"
#include "support/parallel.h"

namespace kernfit {
namespace {

constexpr size_t finalists_allowed = 4;
constexpr int most_attempts = 4;
// An edit that does less for the kernels that it changes is left out.
constexpr double least_contribution = 1.003;

struct Winner {
  Target* target;
  Candidate* candidate;
};

void add_missing(Edits& edits, const Edits& more) {
  for (const Edit& edit : more) {
    if (std::ranges::none_of(edits, [&](const Edit& other) { return other.rivals(edit); }))
      edits.push_back(edit);
  }
}

Edits edits_of(std::span<const Winner> winners) {
  Edits edits;
  for (const Winner& winner : winners) add_missing(edits, winner.candidate->edits);
  return edits;
}

// The edits, and then the same without each of them.
std::vector<Edits> with_omissions(const Edits& edits) {
  std::vector<Edits> all(edits.size() + 1, edits);
  for (size_t i = 0; i < edits.size(); ++i) all[i + 1].erase(all[i + 1].begin() + static_cast<ptrdiff_t>(i));
  return all;
}

class Confirmation {
 public:
  explicit Confirmation(TuneContext& context) : context_(context), judge_(context.judge) {
    const Allowance allowed = context.allowed;
    for (const Allowance wider : {Allowance{allowed.tolerance, true},
                                  Allowance{context.widest().tolerance, false}, context.widest()}) {
      if (wider != allowed && std::ranges::count(wider_, wider) == 0) wider_.push_back(wider);
    }
  }

  std::optional<Candidate> run(Tuning& tuning);

 private:
  void hold_finals();
  std::vector<Winner> winners(const Allowance& allowance);
  std::vector<Candidate> build_and_time(const std::vector<Edits>& batch, size_t omissions = 0);
  void find_objections(const std::vector<const Variant*>& variants);
  std::vector<Candidate> try_result(const Edits& edits, const std::vector<Edits>& others);
  bool is_sound(Candidate& candidate, const Allowance& allowance);
  void blame(const std::vector<Winner>& winners);
  std::optional<Speedup> contribution(const Candidate& with, const Candidate& without) const;
  std::vector<Candidate> trim(std::vector<Candidate> tried);
  Recommendation recommend(const Candidate& candidate);

  TuneContext& context_;
  Judge& judge_;
  std::vector<Allowance> wider_;
  std::set<const Candidate*> finalists_;
  std::map<const Variant*, std::pair<std::string, Words>> objections_;  // And notes.
};

void Confirmation::hold_finals() {
  std::vector<Candidate*> finalists;
  for (Target& target : context_.targets) {
    const auto enter = [&](const Allowance& allowance, size_t most) {
      for (Candidate* candidate : leaders(target, allowance, most)) {
        if (candidate->saving > 0.005 * target.share && finalists_.insert(candidate).second)
          finalists.push_back(candidate);
      }
    };
    enter(context_.allowed, finalists_allowed);
    for (const Allowance& wider : wider_) enter(wider, 1);
  }
  judge_.measure(finalists, Care::thorough);
}

std::vector<Winner> Confirmation::winners(const Allowance& allowance) {
  std::vector<Winner> found;
  for (Target& target : context_.targets) {
    const Edits taken = edits_of(found);
    const auto clashes = [&](const Edit& edit) {
      return std::ranges::any_of(
          taken, [&](const Edit& other) { return other.rivals(edit) && key_of({other}) != key_of({edit}); });
    };
    for (Candidate* candidate : leaders(target, allowance, SIZE_MAX)) {
      if (!finalists_.contains(candidate) || !judge_.gains(*candidate) ||
          std::ranges::any_of(candidate->edits, clashes))
        continue;
      found.push_back({&target, candidate});
      break;
    }
  }
  return found;
}

void Confirmation::find_objections(const std::vector<const Variant*>& variants) {
  std::vector<std::pair<std::string, Words>> found(variants.size());
  parallel_for(variants.size(),
               [&](size_t i) { found[i].first = context_.bench.objection(*variants[i], found[i].second); });
  for (size_t i = 0; i < variants.size(); ++i) objections_[variants[i]] = std::move(found[i]);
}

// The omissions follow the first. The others may be offered, so their host code compiles meanwhile.
std::vector<Candidate> Confirmation::build_and_time(const std::vector<Edits>& batch, size_t omissions) {
  const std::vector<const Variant*> variants = context_.bench.build(batch);
  const std::vector<const Function*> kernels = context_.bench.baseline().kernels();
  std::vector<Candidate> candidates(batch.size());
  std::vector<Candidate*> pointers;
  std::vector<const Variant*> contenders;
  for (size_t i = 0; i < batch.size(); ++i) {
    candidates[i].edits = batch[i];
    judge_.admit(*pointers.emplace_back(&candidates[i]), *variants[i], kernels);
    if ((i == 0 || i > omissions) && candidates[i].fate == VariantFate::timed)
      contenders.push_back(variants[i]);
  }
  judge_.measure(pointers, Care::thorough, [&] { find_objections(contenders); });
  return candidates;
}

// The result, each omission from it, and then the others.
std::vector<Candidate> Confirmation::try_result(const Edits& edits, const std::vector<Edits>& others) {
  std::vector<Edits> batch = with_omissions(edits);
  batch.insert(batch.end(), others.begin(), others.end());
  return build_and_time(batch, edits.size());
}

bool Confirmation::is_sound(Candidate& candidate, const Allowance& allowance) {
  if (!candidate.meets(allowance) || !judge_.gains(candidate)) return false;
  const std::string& objection = objections_.at(candidate.variant).first;
  if (!objection.empty()) candidate.drop(VariantFate::not_built, first_error(objection));
  return objection.empty();
}

// Takes out of the running the first winner that does not work beside the hotter ones.
void Confirmation::blame(const std::vector<Winner>& winners) {
  std::vector<Edits> batch;
  for (size_t count = 1; count < winners.size(); ++count)
    batch.push_back(edits_of(std::span(winners).first(count)));
  std::vector<Candidate> tried = build_and_time(batch);
  size_t culprit = 0;
  while (culprit < tried.size() && is_sound(tried[culprit], context_.allowed)) ++culprit;
  finalists_.erase(winners[culprit].candidate);
}

// Nothing where the rest does not work without it.
std::optional<Speedup> Confirmation::contribution(const Candidate& with, const Candidate& without) const {
  if (without.fate != VariantFate::duplicate && !without.meets(context_.allowed)) return std::nullopt;
  Subjects moved = with.changed;
  moved.insert(moved.end(), without.changed.begin(), without.changed.end());
  std::ranges::sort(moved);
  moved.erase(std::unique(moved.begin(), moved.end()), moved.end());
  std::erase_if(moved, [&](const Subject* subject) {
    return code_identity(Entry{subject, with.variant}.kernel()) ==
           code_identity(Entry{subject, without.variant}.kernel());
  });
  return speedup_of(quotient(judge_.ratios(with, moved), judge_.ratios(without, moved)));
}

// Two edits can each make the other needless, so the result without the idle ones has to prove itself.
std::vector<Candidate> Confirmation::trim(std::vector<Candidate> tried) {
  for (int pass = 0; pass < 2; ++pass) {
    const Edits edits = tried.front().edits;
    Edits useful;
    size_t idlest = edits.size();
    double least = least_contribution;
    for (size_t i = 0; i < edits.size(); ++i) {
      const std::optional<Speedup> part = contribution(tried.front(), tried[i + 1]);
      if (!part || part->value >= least_contribution) useful.push_back(edits[i]);
      if (part && part->value < least) std::tie(idlest, least) = std::pair(i, part->value);
    }
    if (idlest == edits.size()) break;
    const Edits one_fewer = tried[idlest + 1].edits;
    std::vector<Candidate> lean = try_result(useful, {edits});
    const std::optional<Speedup> loss = contribution(lean.back(), lean.front());
    if (loss && loss->value < Speedup::least_gain && is_sound(lean.front(), context_.allowed)) {
      tried = std::move(lean);
      continue;
    }
    // Readings are replaced by later ones, so whichever is kept must be the last to be timed.
    lean = try_result(one_fewer, {});
    if (!is_sound(lean.front(), context_.allowed)) return try_result(edits, {});
    tried = std::move(lean);
  }
  return tried;
}

Recommendation Confirmation::recommend(const Candidate& candidate) {
  Recommendation recommendation{
      recipe_of(*candidate.variant), {}, judge_.program_speedup(candidate), candidate.conditions};
  Recipe& recipe = recommendation.recipe;
  recipe.notes = objections_.at(candidate.variant).second;
  if (candidate.guessed_types)
    recipe.notes.emplace_back(
        "Some output lies behind a structure or an untyped pointer, so its type was told from its values.");
  Words unseen;
  for (const Row& row : kernel_rows(context_.bench.baseline(), {{&context_.gpu}})) {
    if (std::ranges::count(candidate.changed, row.function, &Subject::kernel) == 0 &&
        code_identity(*row.function) != code_identity(*candidate.variant->twin(*row.function)))
      unseen.push_back(row.function->name.brief());
  }
  if (!unseen.empty())
    recipe.notes.push_back(formatted("It also changes {}, which this run did not launch.", listed(unseen)));
  return recommendation;
}

std::optional<Candidate> Confirmation::run(Tuning& tuning) {
  context_.progress("confirming", 0, 3, 0);
  tuning.offers.clear();
  hold_finals();
  std::vector<Edits> offers;
  offers.reserve(wider_.size());
  for (const Allowance& wider : wider_) offers.push_back(edits_of(winners(wider)));

  context_.progress("confirming", 1, 3, 0);
  std::vector<Candidate> tried;
  std::vector<Winner> chosen;
  for (int attempt = 1; attempt <= most_attempts; ++attempt) {
    chosen = winners(context_.allowed);
    if (attempt == most_attempts && !chosen.empty()) chosen.resize(1);
    tried = try_result(edits_of(chosen), offers);
    if (chosen.empty() || is_sound(tried.front(), context_.allowed)) break;
    blame(chosen);
  }
  std::vector<Candidate> offered(tried.end() - static_cast<ptrdiff_t>(offers.size()), tried.end());

  context_.progress("confirming", 2, 3, 0);
  std::optional<Candidate> result;
  if (is_sound(tried.front(), context_.allowed)) tried = trim(std::move(tried));
  if (is_sound(tried.front(), context_.allowed)) {
    result = tried.front();
    tuning.result = recommend(*result);
    for (size_t i = 0; i < result->edits.size(); ++i)
      tuning.result->contributions.push_back({result->edits[i].text(), contribution(*result, tried[i + 1])});
    for (const Winner& winner : chosen) winner.target->chosen = winner.candidate;
  }
  const double reached = tuning.result ? tuning.result->speedup.value : 1;
  double best = reached;
  for (size_t i = 0; i < offered.size(); ++i) {
    Candidate& offer = offered[i];
    if (!offer.meets(wider_[i]) || offer.meets(context_.allowed)) continue;
    const Speedup speedup = judge_.program_speedup(offer);
    const double bar = wider_[i] == context_.widest() ? best : reached;
    if (speedup.low <= bar || speedup.value < bar * Speedup::least_gain || !is_sound(offer, wider_[i]))
      continue;
    best = std::max(best, speedup.value);
    tuning.offers.push_back(recommend(offer));
    if (!offer.needs_promise) tuning.offers.back().conditions.max_block = 0;
  }
  return result;
}

}  // namespace

std::optional<Candidate> confirm(TuneContext& context, Tuning& tuning) {
  return Confirmation(context).run(tuning);
}

}  // namespace kernfit
