#include "tune/search.h"

namespace kernfit {
namespace {

using namespace std::chrono_literals;

constexpr int most_generations = 7;
// As parts of a kernel's time.
constexpr double price_of_an_edit = 0.002;
constexpr double least_progress = 0.005;
constexpr double tolerable_loss = 0.04;  // Of a move that may still pay beside another.
constexpr size_t most_partners = 10;
// Ctrl-C and the progress bar wait for a batch of timings.
constexpr auto longest_batch = 20s;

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

std::vector<Pack> Search::pack(std::vector<Moves> moves, int generation) {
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
        const auto same = [&](const Pack& other) { return other.proposals.front().second == edits; };
        place = static_cast<size_t>(std::ranges::find_if(packs, same) - packs.begin());
      }
      packs.resize(std::max(packs.size(), place + 1), {.generation = generation});
      packs[place].proposals.emplace_back(&target, std::move(edits));
    }
  }
  return packs;
}

void Search::admit(const Pack& pack) {
  ++packs_done_;
  const Edits all = pack.edits();
  const std::vector<const Function*> all_kernels = context_.bench.baseline().kernels();
  std::vector<Pack> apart;
  for (const auto& [target, edits] : pack.proposals) {
    const bool alone = edits == all;
    if (!alone && !pack.variant->built()) {
      apart.push_back({{{target, edits}}, pack.generation});
      continue;
    }
    Candidate& candidate =
        unmeasured_.emplace_back(Unmeasured{target, {edits}, pack.generation, pack.is_opening}).candidate;
    context_.judge.admit(candidate, *pack.variant, alone ? all_kernels : target->instances);
    if (candidate.fate == VariantFate::timed &&
        std::ranges::find_first_of(candidate.changed, target->subjects) == candidate.changed.end())
      candidate.drop(VariantFate::duplicate, "the machine code does not change");
  }
  queue_.add(std::move(apart));
}

void Search::measure() {
  for (const Pack& pack : queue_.take_built()) admit(pack);
  std::ranges::stable_sort(unmeasured_, std::greater(), [](const Unmeasured& each) {
    return std::pair(each.is_opening, each.generation);
  });
  std::chrono::duration<double> left =
      std::clamp<Clock::duration>(deadline_ - Clock::now(), 1s, longest_batch);
  std::vector<Candidate*> batch;
  for (Unmeasured& each : unmeasured_) {
    left -= 1s * context_.judge.seconds_for(each.candidate);
    if (left < 0s && !batch.empty() && !each.is_opening) break;
    batch.push_back(&each.candidate);
  }
  context_.judge.measure(batch, Care::first_look);

  for (size_t i = 0; i < batch.size(); ++i, unmeasured_.pop_front())
    unmeasured_.front().target->candidates.push_back(std::move(unmeasured_.front().candidate));
}

double Search::best_speedup() {
  double saving = 0;
  for (Target& target : context_.targets)
    saving += std::min(best_saving(target, context_.allowed), 0.99 * target.share);
  return 1 / (1 - saving);
}

// While builds are still under way, only a new leader is worth another generation.
void Search::breed(bool idle) {
  std::vector<Moves> moves;
  for (Target& target : context_.targets) {
    const std::vector<Candidate*> best = leaders(target, context_.allowed, 1);
    const bool is_worth_it = !best.empty() && (explored_.insert(best.front()).second || idle);
    Moves& its_moves = moves.emplace_back(is_worth_it ? combinations(target, context_.allowed) : Moves());
    // What the user has not allowed is only a hint, and gets one generation.
    if (generation_ == 0) add_all(its_moves, {}, combinations(target, context_.widest()));
  }
  std::vector<Pack> packs = pack(std::move(moves), generation_ + 1);
  if (!packs.empty()) ++generation_;
  queue_.add(std::move(packs));
}

void Search::explore() {
  std::vector<Moves> first;
  first.reserve(context_.targets.size());
  for (Target& target : context_.targets) first.push_back(first_moves(target));
  queue_.add(pack(std::move(first), 0));
  // Combinations gain more than the last single moves do, so they get their part of the time.
  const Clock::time_point singles_end = Clock::now() + (deadline_ - Clock::now()) * 6 / 10;
  do {
    context_.progress("searching", packs_done_, queue_.added(), best_speedup());
    const Clock::time_point turn = generation_ == 0 && Clock::now() < singles_end ? singles_end : deadline_;
    if (unmeasured_.empty()) queue_.wait(std::min(Clock::now() + context_.measuring_period, turn));
    measure();
    const bool is_through = queue_.is_through(generation_) &&
                            std::ranges::count(unmeasured_, generation_, &Unmeasured::generation) == 0;
    if (generation_ + 1 < most_generations &&
        (is_through || (generation_ == 0 && Clock::now() > singles_end)))
      breed(queue_.is_idle());
  } while (Clock::now() < deadline_ && !(queue_.is_idle() && unmeasured_.empty()));
}

bool Search::run() {
  try {
    explore();
  } catch (...) {
    queue_.stop();  // The compilers must see Ctrl-C before the caller forgets it.
    throw;
  }
  queue_.stop();
  measure();
  return Clock::now() < deadline_;
}

}  // namespace kernfit
