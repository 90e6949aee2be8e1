#include "search/survey.h"

#include <algorithm>
#include <set>
#include <unordered_set>

#include "read/debug_functions.h"
#include "search/declaration.h"
#include "support/parallel.h"
#include "support/text.h"
#include "toolkit/includes.h"

namespace kernfit {
namespace {

void add_calls(const Module& module, std::unordered_map<Name, std::vector<Name>>& calls) {
  for (const Function& function : module.functions) {
    std::vector<Name>& callees = calls[function.name.stable()];
    for (const Call& call : function.calls) callees.push_back(call.callee.stable());
    for (const AddressTaken& taken : module.address_taken) {
      if (std::ranges::count(function.indirect_prototypes, taken.prototype) != 0)
        callees.push_back(taken.function.callee.stable());
    }
  }
}

std::string place_of(const Definition& definition) {
  return formatted("{}:{}", definition.file.filename().string(), definition.line);
}

void add_labels(std::vector<Definition>& definitions) {
  std::map<std::string, std::set<std::string>> places;
  for (Definition& definition : definitions) {
    const std::string_view qualified = definition.name.qualified();
    const std::string_view bare = definition.name.bare();
    const std::string scope =
        without_template_arguments(qualified.substr(0, static_cast<size_t>(bare.data() - qualified.data())));
    definition.label = replaced(scope, "(anonymous namespace)::", "").append(bare);
    places[definition.label].insert(place_of(definition));
  }
  for (Definition& definition : definitions) {
    if (is_lambda(definition.name) && contains(definition.label, "'lambda")) {
      definition.label = "the lambda at " + place_of(definition);
    } else if (places[definition.label].size() > 1) {
      append(definition.label, " ({})", place_of(definition));
    }
  }
}

// "vec3.h:42" names what is defined there, such as a lambda or one of several overloads.
bool is_named_by(const Pattern& pattern, const Definition& definition) {
  const bool is_place = contains(pattern.text(), ".") && contains(pattern.text(), ":");
  return pattern.matches(definition.name) ||
         (is_place &&
          formatted("{}:{}", definition.file.string(), definition.line).ends_with('/' + pattern.text()));
}

std::vector<Definition> definitions_in(const Program& debug, const Words& own_files, size_t unit) {
  std::set<fs::path> own;
  std::ranges::transform(own_files, std::inserter(own, own.end()), real_path);
  std::map<std::string, fs::path> real_paths;
  std::set<std::tuple<size_t, std::string, int>> seen;  // Each architecture has most of them.
  std::vector<Definition> definitions;
  std::unordered_map<Name, std::vector<Name>> calls;
  std::unordered_set<Name> kernels;
  for (const Module& module : debug.modules) {
    if (!module.image) continue;
    add_calls(module, calls);
    for (const Function& function : module.functions) {
      if (function.is_kernel()) kernels.insert(function.name.stable());
    }
    for (const DebugFunction& function : read_debug_functions(CubinFile(*module.image))) {
      std::ranges::copy(function.inlined, std::back_inserter(calls[function.name]));
      if (!seen.emplace(function.name.hash(), function.file, function.line).second) continue;
      const auto [path, added] = real_paths.try_emplace(function.file);
      if (added) path->second = real_path(function.file);
      definitions.push_back({function.name, path->second, function.line, unit,
                             kernels.contains(function.name), own.contains(path->second)});
    }
  }
  for (Definition& definition : definitions) definition.callees = calls[definition.name];
  add_labels(definitions);
  return definitions;
}

class Places {
 public:
  void add(const Definition& definition) {
    if (seen_.emplace(definition.file, definition.line, definition.name.bare()).second)
      list.push_back(&definition);
  }
  std::vector<const Definition*> list;

 private:
  std::set<std::tuple<fs::path, int, std::string_view>> seen_;
};

bool exports(const CompiledUnit& unit, Name name) {
  return std::ranges::any_of(unit.program.modules, [&](const Module& module) {
    return std::ranges::count(module.functions, name, &Function::name) != 0;
  });
}

}  // namespace

// Limits that the optimised code keeps to can break a -G build, and none of them moves a definition.
Unit debug_unit(Unit unit) {
  unit.turn_lto_off();
  unit.drop_ptxas_options();
  unit.flags.insert(unit.flags.end(), {"-G", "-w"});
  return unit;
}

void Survey::look_at(const std::vector<size_t>& units) {
  parallel_for(units.size(), [&](size_t i) {
    const size_t index = units[i];
    if (found_[index]) return;
    const CompiledUnit& plain = units_[index];
    const Unit unit = debug_unit(*plain.unit);
    auto found = std::make_unique<Found>();
    parallel_for(2, [&](size_t task) {
      if (task == 1) {
        found->macros = MacroTable(toolkit_.preprocess(*plain.unit), unit.folder);
        return;
      }
      const CompiledUnit debug =
          compile_unit(toolkit_, unit, plain.label, {}, {.cubin = {.keep_image = true}});
      if (!debug.program.errors.empty())
        fail("a build with -G says where each function is defined, and it fails for {}",
             debug.program.errors.front());
      found->definitions = definitions_in(debug.program, plain.own_files, index);
    });
    for (const Definition& definition : found->definitions)
      found->by_name.emplace(definition.name, &definition);
    found_[index] = std::move(found);
  });
}

std::vector<const Definition*> Survey::find(const Pattern& pattern, std::optional<bool> kernels) {
  std::vector<size_t> all(units_.size());
  for (size_t i = 0; i < all.size(); ++i) all[i] = i;
  std::vector<size_t> likely = all;
  std::erase_if(likely, [&](size_t unit) {
    return std::ranges::none_of(units_[unit].own_files, [&](const std::string& file) {
      return contains(MappedFile(file).bytes(), pattern.certain_text());
    });
  });
  Words names;
  std::string problem;
  // A macro can paste a name together, so the other units are the second resort.
  for (const std::vector<size_t>* units : {&likely, &all}) {
    look_at(*units);
    Places places;
    for (const size_t unit : *units) {
      for (const Definition& definition : found_[unit]->definitions) {
        const bool usable = definition.own && definition.is_kernel == kernels.value_or(definition.is_kernel);
        if (usable) names.emplace_back(definition.name.bare());
        if (!is_named_by(pattern, definition)) continue;
        if (usable) places.add(definition);
        problem = definition.own
                      ? formatted("{} is {} kernel", definition.name.brief(), kernels == true ? "not a" : "a")
                      : formatted("{} is defined in {}, which is not one of your files",
                                  definition.name.brief(), definition.file.string());
      }
    }
    if (!places.list.empty()) return places.list;
    if (!problem.empty()) throw Error(problem);
  }
  fail("the device code {} '{}'.{}", kernels == true ? "has no kernel named" : "uses no function named",
       pattern.text(), suggestion(pattern.text(), names));
}

const Definition& Survey::kernel(Name name, const std::vector<size_t>& units) {
  for (const size_t unit : units) {
    look_at({unit});
    const auto found = found_[unit]->by_name.find(name.stable());
    if (found != found_[unit]->by_name.end()) return *found->second;
  }
  fail("the debug information does not say where {} is defined", name.brief());
}

std::vector<const Definition*> Survey::resolve(Name name, size_t unit) {
  std::vector<const Definition*> definitions;
  const auto take = [&](size_t index) {
    const auto [first, last] = found_[index]->by_name.equal_range(name);
    for (auto each = first; each != last; ++each) definitions.push_back(each->second);
  };
  take(unit);
  if (!definitions.empty() || !units_[unit].unit->relocatable || name.is_builtin()) return definitions;
  std::vector<size_t> others;
  for (size_t i = 0; i < units_.size(); ++i) {
    if (units_[i].unit->has_lto() || exports(units_[i], name)) others.push_back(i);
  }
  look_at(others);
  std::ranges::for_each(others, take);
  return definitions;
}

std::vector<const Definition*> Survey::callees(const Definition& root) {
  std::vector<const Definition*> queue{&root};
  std::set<const Definition*> seen{&root};
  Places places;
  for (size_t i = 0; i < queue.size(); ++i) {
    const Definition& caller = *queue[i];
    if (caller.own && !caller.is_kernel) places.add(caller);
    for (const Name name : caller.callees) {
      for (const Definition* callee : resolve(name, caller.unit)) {
        if (seen.insert(callee).second) queue.push_back(callee);
      }
    }
  }
  return places.list;
}

std::vector<Name> Survey::instances(const Definition& function) const {
  std::vector<Name> names;
  for (const std::unique_ptr<Found>& found : found_) {
    if (!found) continue;
    for (const Definition& other : found->definitions) {
      if (other.same_place(function)) names.push_back(other.name);
    }
  }
  return names;
}

Macros Survey::macros(const Definition& function, const fs::path& file, int line) const {
  return {found_[function.unit]->macros, file, line};
}

}  // namespace kernfit
