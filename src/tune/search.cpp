#include "tune/search.h"

#include "support/parallel.h"

namespace kernfit {
namespace {

using namespace std::chrono_literals;

constexpr int most_generations = 6;
// As parts of a kernel's time.
constexpr double price_of_an_edit = 0.002;
constexpr double least_progress = 0.005;
constexpr double tolerable_loss = 0.04;  // Of a move that may still pay beside another.
constexpr size_t most_partners = 10;

bool is_private(const Target& target, const Edits& edits) {
  return std::ranges::all_of(edits, [&](const Edit& edit) {
    return edit.edits_source() && edit.function->same_place(*target.definition);
  });
}

bool same_code(const Candidate& first, const Candidate& second) {
  return first.changed == second.changed && std::ranges::all_of(first.changed, [&](const Subject* subject) {
           return code_identity(Entry{subject, first.variant}.kernel()) ==
                  code_identity(Entry{subject, second.variant}.kernel());
         });
}

double best_saving(Target& target, const Allowance& allowance) {
  const std::vector<Candidate*> best = leaders(target, allowance, 1);
  return best.empty() ? 0 : std::max(best.front()->saving, 0.0);
}

void add_all(Moves& moves, const Edits& base, const Moves& more) {
  for (const Edits& move : more) moves.push_back(with_move(base, move));
}

}  // namespace

std::vector<Candidate*> leaders(Target& target, const Allowance& allowance, size_t most) {
  std::vector<Candidate*> all;
  for (Candidate& candidate : target.candidates) {
    if (candidate.meets(allowance)) all.push_back(&candidate);
  }
  std::ranges::stable_sort(all, std::greater(), [&](const Candidate* candidate) {
    const size_t costs = candidate->edits.size() + (candidate->conditions.max_block != 0 ? 1 : 0);
    return candidate->saving - price_of_an_edit * target.share * static_cast<double>(costs);
  });
  std::vector<Candidate*> best;
  for (Candidate* candidate : all) {
    if (best.size() == most) break;
    if (std::ranges::none_of(best, [&](const Candidate* other) { return same_code(*candidate, *other); }))
      best.push_back(candidate);
  }
  return best;
}

Moves Search::first_moves(Target& target) {
  Moves moves;
  for (const bool seen_blocks : {false, true})
    add_all(moves, {}, limit_moves(target, target.kernel(), context_.gpu, context_.safety, seen_blocks));
  for (Edits& move : code_moves(context_.bench, target)) {
    code_moves_[&target].insert(key_of(move));
    moves.push_back(std::move(move));
  }
  return moves;
}

Moves Search::combinations(Target& target, const Allowance& allowance) {
  // A move that alone lowers the largest block can be safe beside a limit.
  const std::vector<Candidate*> ranked = leaders(target, {allowance.tolerance, true}, SIZE_MAX);
  Moves partners;
  Moves moves;
  Edits all_winners;
  for (const Candidate* candidate : ranked) {
    if (partners.size() == most_partners || candidate->saving < -tolerable_loss * target.share) break;
    if (!code_moves_[&target].contains(key_of(candidate->edits))) continue;
    partners.push_back(candidate->edits);
    if (candidate->saving < least_progress * target.share) continue;
    moves.push_back(all_winners = with_move(candidate->edits, all_winners));
    add_all(moves, {}, unroll_refinements(candidate->edits));
  }
  const auto add_limits = [&](const Candidate& base) {
    add_all(moves, base.edits,
            limit_moves(target, *base.variant->twin(target.kernel()), context_.gpu, context_.safety,
                        allowance.seen_blocks));
  };
  const std::vector<Candidate*> best = leaders(target, allowance, 3);
  for (const Candidate* leader : best) {
    moves.push_back(with_move(all_winners, leader->edits));
    if (leader == best.front()) add_limits(*leader);
    add_all(moves, leader->edits, unroll_refinements(leader->edits));
    add_all(moves, leader->edits, partners);
    for (const Candidate* other : best) moves.push_back(with_move(other->edits, leader->edits));
  }
  const auto code_only = std::ranges::find_if(
      ranked, [](const Candidate* each) { return std::ranges::none_of(each->edits, is_limit); });
  if (code_only != ranked.end() && (*code_only)->saving > 0) add_limits(**code_only);
  return moves;
}

// Edits within different kernels cannot affect each other, so one build tries several.
std::vector<Search::Pack> Search::pack(std::vector<Moves> moves) {
  std::vector<Pack> packs;
  std::vector<size_t> shared_packs;
  std::vector<size_t> packed(moves.size());
  const size_t longest = std::ranges::max(moves, {}, &Moves::size).size();
  for (size_t rank = 0; rank < longest; ++rank) {
    for (size_t i = 0; i < moves.size(); ++i) {
      if (rank >= moves[i].size()) continue;
      Target& target = context_.targets[i];
      Edits& edits = moves[i][rank];
      if (edits.empty() || !proposed_.emplace(&target, key_of(edits)).second) continue;
      size_t place = packs.size();
      if (is_private(target, edits)) {
        if (packed[i] == shared_packs.size()) shared_packs.push_back(place);
        place = shared_packs[packed[i]++];
      } else {
        const auto same = [&](const Pack& other) { return other.front().second == edits; };
        place = static_cast<size_t>(std::ranges::find_if(packs, same) - packs.begin());
      }
      packs.resize(std::max(packs.size(), place + 1));
      packs[place].emplace_back(&target, std::move(edits));
    }
  }
  return packs;
}

void Search::build(std::span<const Pack> packs, std::vector<Pack>& later) {
  std::vector<Edits> batch;
  for (const Pack& pack : packs) {
    Edits& all = batch.emplace_back();
    for (const Proposal& proposal : pack) {
      if (all != proposal.second) all.insert(all.end(), proposal.second.begin(), proposal.second.end());
    }
  }
  const std::vector<const Variant*> variants = context_.bench.build(batch);
  const std::vector<const Function*> all_kernels = context_.bench.baseline().kernels();
  for (size_t i = 0; i < packs.size(); ++i) {
    for (const auto& [target, edits] : packs[i]) {
      const bool alone = edits == batch[i];
      if (!alone && !variants[i]->built()) {
        later.push_back({{target, edits}});
        continue;
      }
      Candidate& candidate = unmeasured_.emplace_back(target, Candidate{edits}).second;
      context_.judge.admit(candidate, *variants[i], alone ? all_kernels : target->instances);
      if (candidate.fate == VariantFate::timed &&
          std::ranges::find_first_of(candidate.changed, target->subjects) == candidate.changed.end())
        candidate.drop(VariantFate::duplicate, "the machine code does not change");
    }
  }
}

void Search::measure(const std::function<void()>& meanwhile) {
  std::vector<Candidate*> candidates;
  candidates.reserve(unmeasured_.size());
  for (auto& [target, candidate] : unmeasured_) candidates.push_back(&candidate);
  context_.judge.measure(candidates, Care::first_look, meanwhile);
  for (size_t i = 0; i < candidates.size(); ++i, unmeasured_.pop_front())
    unmeasured_.front().first->candidates.push_back(std::move(unmeasured_.front().second));
}

double Search::best_speedup() {
  double saving = 0;
  for (Target& target : context_.targets)
    saving += std::min(best_saving(target, context_.allowed), 0.99 * target.share);
  return 1 / (1 - saving);
}

std::chrono::duration<double> Search::backlog() const {
  double seconds = 0;
  for (const auto& [target, candidate] : unmeasured_) seconds += context_.judge.seconds_for(candidate);
  return 1s * seconds;
}

bool Search::try_packs(std::vector<Pack> packs, Clock::time_point until) {
  Clock::time_point measured = Clock::now();
  // A large batch keeps every core busy, and a small one keeps to the time.
  size_t batch = thread_limit();
  size_t done = 0;
  while (done < packs.size() && (done == 0 || Clock::now() < until)) {
    const Clock::time_point began = Clock::now();
    context_.progress("compiling", done, packs.size(), best_speedup());
    const size_t count = std::min(batch, packs.size() - done);
    std::vector<Pack> later;
    const auto compile = [&] { build(std::span(packs).subspan(done, count), later); };
    if (began - measured + backlog() < context_.measuring_period) {
      compile();
    } else {
      measure(compile);
      measured = began;
    }
    done += count;
    std::ranges::move(later, std::back_inserter(packs));
    const Clock::duration took = Clock::now() - began;
    if (took < 4s && Clock::now() + 4 * took < until && backlog() < 2 * took + 1s) batch *= 2;
  }
  context_.progress("timing", done, packs.size(), best_speedup());
  measure();
  for (const Pack& untried : std::span(packs).subspan(done)) {
    for (const auto& [target, edits] : untried) proposed_.erase({target, key_of(edits)});
  }
  return done == packs.size();
}

bool Search::run() {
  std::deque<Target>& targets = context_.targets;
  std::vector<Moves> first;
  first.reserve(targets.size());
  for (Target& target : targets) first.push_back(first_moves(target));
  // Combinations gain more than the last single moves do, so they get their part of the time.
  const bool tried_all = try_packs(pack(first), Clock::now() + (deadline_ - Clock::now()) * 6 / 10);

  std::set<const Candidate*> explored;
  for (int generation = 1; generation < most_generations && Clock::now() < deadline_; ++generation) {
    std::vector<Moves> moves(targets.size());
    for (size_t i = 0; i < targets.size(); ++i) {
      const std::vector<Candidate*> best = leaders(targets[i], context_.allowed, 1);
      if (!best.empty() && explored.insert(best.front()).second)
        moves[i] = combinations(targets[i], context_.allowed);
      // What the user has not allowed is only a hint, and gets one generation.
      if (generation == 1) add_all(moves[i], {}, combinations(targets[i], context_.widest()));
    }
    std::vector<Pack> packs = pack(std::move(moves));
    if (packs.empty() && !tried_all) packs = pack(first);
    if (packs.empty()) return true;
    if (!try_packs(std::move(packs), deadline_)) return false;
  }
  return Clock::now() < deadline_;
}

}  // namespace kernfit
