#include "search/survey.h"

#include <algorithm>
#include <set>

#include "read/debug_functions.h"
#include "search/declaration.h"
#include "support/parallel.h"
#include "support/text.h"
#include "toolkit/includes.h"

namespace kernfit {
namespace {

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

std::vector<Definition> definitions_in(const Words& ptx_texts, const CompiledUnit& plain, size_t unit) {
  std::set<fs::path> own;
  std::ranges::transform(plain.own_files, std::inserter(own, own.end()), real_path);
  std::map<std::string, fs::path> real_paths;
  std::map<std::tuple<size_t, std::string, int>, size_t> seen;  // Each architecture has most of them.
  std::vector<Definition> definitions;
  for (const std::string& ptx : ptx_texts) {
    for (const DebugFunction& function : read_debug_functions(ptx)) {
      const auto [path, is_new_path] = real_paths.try_emplace(function.file);
      if (is_new_path) path->second = real_path(plain.unit->folder / function.file);
      const auto [index, is_new] =
          seen.try_emplace({function.name.hash(), function.file, function.line}, definitions.size());
      if (is_new) {
        definitions.push_back({function.name, path->second, function.line, unit, function.is_kernel,
                               own.contains(path->second)});
      }
      std::ranges::copy(function.callees, std::back_inserter(definitions[index->second].callees));
    }
  }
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
    Unit unit = *plain.unit;
    unit.turn_lto_off();
    skip_other_architectures({&unit, 1}, gpus_);
    auto found = std::make_unique<Found>();
    parallel_for(2, [&](size_t task) {
      if (task == 1) {
        found->macros = MacroTable(toolkit_.preprocess(unit), unit.folder);
        return;
      }
      const auto place = [&] {
        return "a build with -G says where each function is defined, and it fails for " + plain.label;
      };
      found->definitions = at_place(
          place, [&] { return definitions_in(toolkit_.compile_ptx(debug_unit(unit)), plain, index); });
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

std::vector<const Definition*> Survey::reachable(const Definition& root) {
  std::vector<const Definition*> queue{&root};
  std::set<const Definition*> seen{&root};
  for (size_t i = 0; i < queue.size(); ++i) {
    const Definition& caller = *queue[i];
    for (const Name name : caller.callees) {
      for (const Definition* callee : resolve(name, caller.unit)) {
        if (seen.insert(callee).second) queue.push_back(callee);
      }
    }
  }
  return queue;
}

std::vector<const Definition*> Survey::callees(const Definition& root) {
  Places places;
  for (const Definition* function : reachable(root)) {
    if (function->own && !function->is_kernel) places.add(*function);
  }
  return places.list;
}

bool Survey::reaches(const Definition& root, const std::function<bool(Name)>& test) {
  return std::ranges::any_of(reachable(root), [&](const Definition* function) {
    return std::ranges::any_of(function->callees, test);
  });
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
