#include "search/source_edits.h"

#include <algorithm>

#include "search/body.h"
#include "search/instances.h"
#include "search/source_file.h"
#include "support/error.h"
#include "support/text.h"
#include "toolkit/includes.h"

namespace kernfit {
namespace {

constexpr std::string_view forcing_words =
    " __forceinline__ __forceinline always_inline __always_inline__ __inline_hint__ ";
constexpr std::string_view forbidding_words = " __noinline__ noinline ";
constexpr std::string_view inline_words = " inline __inline__ __inline ";
constexpr std::string_view kernel_limits = " __launch_bounds__ __maxnreg__ ";

// One declaration or definition, which is looked up anew after each change.
class Site {
 public:
  Site(SourceFile& file, const Macros& macros, std::function<Declaration()> find)
      : file_(file), macros_(macros), find_(std::move(find)) {}

  bool has(std::string_view words) const { return first_with(words).has_value(); }

  void apply(const Edit& edit) {
    switch (edit.kind) {
      case EditKind::force_inline: return force_inline();
      case EditKind::forbid_inline: return forbid_inline();
      case EditKind::shared_spilling: return spill_to_shared();
      case EditKind::grid_constant: return make_grid_constant(item(tokens().list(find_().open, true), edit));
      case EditKind::static_table: return make_static(item(find_tables(tokens(), find_()), edit));
      case EditKind::unroll: return unroll(item(find_loops(tokens(), find_()), edit), edit.value);
      default: {
        const std::string attribute = edit.only.empty() ? kernel_attribute(edit) : bounds_for_instances(edit);
        strip(kernel_limits);
        insert_before(find_().declarator, attribute);
      }
    }
  }

 private:
  const Tokens& tokens() const { return file_.tokens(); }
  void insert_before(size_t at, const std::string& text) { file_.insert(tokens()[at].offset, text + ' '); }

  template <class T>
  static T item(const std::vector<T>& items, const Edit& edit) {
    if (static_cast<size_t>(edit.index) >= items.size()) fail("{} is not there", edit.subject);
    return items[static_cast<size_t>(edit.index)];
  }

  // Among its specifiers, and the attributes after its parameters.
  std::optional<size_t> first_with(std::string_view words) const {
    const Declaration declaration = find_();
    for (size_t at = declaration.first; at < declaration.end; ++at) {
      if (at == declaration.open) at = tokens()[at].partner;
      if (tokens()[at].text == ":" && at > declaration.open) break;
      if (leads_to(tokens(), at, macros_, words)) return at;
    }
    return std::nullopt;
  }

  // One that is followed by a directive may be in a branch that is not compiled.
  bool surely_has(std::string_view words) const {
    const std::optional<size_t> at = first_with(words);
    return at && std::none_of(tokens().begin() + static_cast<ptrdiff_t>(*at),
                              tokens().begin() + static_cast<ptrdiff_t>(find_().end),
                              std::mem_fn(&Token::is_directive));
  }

  void strip(std::string_view words) {
    while (const std::optional<size_t> found = first_with(words)) {
      const size_t at = *found;
      const Tokens& all = tokens();
      if (macros_.expand_once(all, at)) {
        file_.expand(at, macros_);
      } else if (all[at - 3].text == "__attribute__" && all[at + 1].text == ")") {
        file_.replace({at - 3, at + 3}, "");
      } else if (is_one_of(all[at].text, kernel_limits)) {
        file_.replace({at, all.after(at + 1)}, "");
      } else {
        file_.replace({all[at - 1].text == "::" ? at - 2 : at, at + 1}, "");
      }
    }
  }

  // The other instances keep what they have. A bound of 0 is none.
  std::string bounds_for_instances(const Edit& edit) {
    std::optional<size_t> old;
    while ((old = first_with(kernel_limits)) && macros_.expand_once(tokens(), *old))
      file_.expand(*old, macros_);
    Words bounds{"0"};
    if (old) {
      if (!surely_has(" __launch_bounds__ ")) fail("the other instances could not keep their limit");
      bounds.clear();
      for (const TokenRange bound : tokens().list(*old + 1, true)) bounds.push_back(tokens().spelling(bound));
    }
    if (edit.blocks != 0 && bounds.size() == 1) bounds.emplace_back("0");
    const std::string test = instance_test(tokens(), find_(), edit.only);
    for (size_t i = 0; i < std::min<size_t>(bounds.size(), 2); ++i)
      bounds[i] = formatted("{} ? {} : {}", test, i == 0 ? edit.value : edit.blocks, bounds[i]);
    return formatted("__launch_bounds__({})", joined(bounds, ", "));
  }

  void add_specifier(const std::string& specifier, const std::string& attribute) {
    // Nothing may come in front of a template header, a linkage or a [[standard attribute]].
    std::optional<size_t> device;
    while (!find_().is_lambda && (device = first_with(" __device__ ")) &&
           leads_to(tokens(), *device, macros_, " template extern [ "))
      file_.expand(*device, macros_);
    const Declaration declaration = find_();
    if (declaration.is_lambda) {
      const std::string parameters = tokens()[declaration.open].text == "(" ? "" : "()";
      const size_t last = parameters.empty() ? tokens()[declaration.open].partner : declaration.end - 1;
      file_.insert(tokens()[last].end(), formatted("{} __attribute__(({}))", parameters, attribute));
    } else if (device && tokens()[*device].text == "__device__") {
      file_.insert(tokens()[*device].end(), ' ' + specifier);
    } else {
      insert_before(device.value_or(declaration.first), specifier);
    }
  }

  void force_inline() {
    if (surely_has(" __forceinline__ always_inline __always_inline__ ") && !has(forbidding_words)) return;
    for (const std::string_view words : {forbidding_words, forcing_words, inline_words}) strip(words);
    add_specifier("__forceinline__", "always_inline");
  }

  // __forceinline__ also lets several units define the function, and that must stay so.
  void forbid_inline() {
    const bool needs_inline = has(" __forceinline__ __forceinline ") && !has(inline_words);
    if (surely_has(forbidding_words) && !has(forcing_words)) return;
    for (const std::string_view words : {forbidding_words, forcing_words}) strip(words);
    add_specifier(needs_inline ? "inline __noinline__" : "__noinline__", "noinline");
  }

  void spill_to_shared() {
    const size_t body = find_().end;
    if (contains(tokens().spelling({body, tokens().after(body)}), "enable_smem_spilling")) return;
    file_.insert(tokens()[body].end(), R"( asm volatile(".pragma \"enable_smem_spilling\";");)");
  }

  void make_grid_constant(TokenRange parameter) {
    if (tokens().has(parameter, "__grid_constant__")) return;
    const bool is_const =
        tokens()[parameter.first].text == "const" || tokens()[parameter.last - 2].text == "const";
    insert_before(parameter.first, is_const ? "__grid_constant__" : "__grid_constant__ const");
  }

  void make_static(const LocalTable& table) {
    for (auto fill = table.fills.rbegin(); fill != table.fills.rend(); ++fill) {
      size_t end = fill->last;
      while (tokens()[end - 1].text == ";") --end;
      file_.replace(*fill,
                    tokens().spelling({fill->first + 5, end}) + (fill == table.fills.rbegin() ? "};" : ","));
    }
    if (!table.fills.empty()) file_.replace({table.end, table.end + 1}, " = {");
    insert_before(table.first, table.is_const ? "static" : "static const");
  }

  void unroll(size_t loop, int times) {
    const std::string pragma = times == 0 ? "unroll" : formatted("unroll {}", times);
    const size_t earlier = tokens()[loop - 1].text == ")" ? tokens()[loop - 1].partner - 1 : loop - 1;
    const std::optional<Expansion> macro = macros_.expand_fully(tokens(), earlier);
    const std::string hint = macro ? macro->text : tokens().spelling({earlier, loop});
    const bool replaces = (hint.starts_with('#') || hint.starts_with("_Pragma")) &&
                          contains(lowercase(hint), "pragma") && contains(hint, "unroll");
    const std::optional<std::string> indentation = file_.indentation(replaces ? earlier : loop);
    const bool own_line = indentation && (!replaces || file_.indentation(loop));
    const std::string text = own_line ? "#pragma " + pragma : formatted("_Pragma(\"{}\")", pragma);
    if (replaces) return file_.replace({earlier, loop}, text);
    file_.insert(tokens()[loop].offset,
                 own_line ? formatted("{}{}{}", text, file_.line_end(), *indentation) : text + ' ');
  }

  SourceFile& file_;
  const Macros& macros_;
  std::function<Declaration()> find_;
};

class Editor {
 public:
  explicit Editor(const Survey& survey) : survey_(survey) {}

  void apply(const Edit& edit) {
    const Definition& function = *edit.function;
    if (!function.own) fail("it is defined in {}, which is not one of your files", function.file.string());
    SourceFile& file = open(function.file);
    const Macros macros = survey_.macros(function, function.file, function.line);
    const bool limits = edit.kind == EditKind::launch_bounds || edit.kind == EditKind::kernel_cap;
    if (limits && edit.only.empty() && limit_through_argument(file, edit, macros)) return;
    const Declaration definition = file.definition(function, macros);
    const Signature signature(file.tokens(), definition);
    Site site(file, macros, [&] { return file.definition(function, macros); });
    if (!function.is_kernel && function.file.extension() != ".cu" && function.file.extension() != ".cuh" &&
        edit.kind <= EditKind::forbid_inline &&
        !file.tokens().has({definition.first, definition.declarator}, "__device__"))
      shared_with_host_ = function.file;
    if (edit.kind == EditKind::force_inline && !site.has(" __host__ "))
      std::ranges::copy(survey_.instances(function), std::back_inserter(result_.device_only));
    const std::string before = file.text();
    site.apply(edit);
    if (file.text() == before) result_.needless.push_back(edit.text() + ": the source already says so");
    if (definition.is_lambda ||
        !(limits || edit.kind <= EditKind::forbid_inline || edit.kind == EditKind::grid_constant))
      return;
    for (const std::string& path : survey_.own_files(function))
      edit_declarations(real_path(path), edit, signature, definition.is_template);
  }

  EditedSources finish() const {
    EditedSources edited = result_;
    for (const auto& [path, file] : files_) {
      if (file.text() == read_file(path)) continue;
      edited.texts[path] = file.text();
      if (!file.expanded().empty())
        edited.notes.push_back(formatted("The patch writes out a use of the macro {} in {}.",
                                         file.expanded().front(), display_path(path)));
    }
    if (edited.texts.contains(shared_with_host_)) {
      edited.notes.push_back(
          formatted("If other compilers than nvcc read {}, put the new keyword behind a macro.",
                    display_path(shared_with_host_)));
    }
    return edited;
  }

 private:
  SourceFile& open(const fs::path& path) {
    const auto known = files_.find(path);
    return known != files_.end() ? known->second : files_.emplace(path, read_file(path)).first->second;
  }

  // KERNEL(__launch_bounds__(256) name) is a smaller change than writing the macro out.
  static bool limit_through_argument(SourceFile& file, const Edit& edit, const Macros& macros) {
    const Tokens& tokens = file.tokens();
    const std::optional<size_t> macro = file.defining_macro(*edit.function, macros);
    if (!macro || leads_to(tokens, *macro, macros, kernel_limits) ||
        leads_to(tokens, *macro, macros, " template "))
      return false;
    const std::optional<size_t> name =
        macros.declarator_argument(tokens, *macro, spelled_name(edit.function->name));
    if (name) file.insert(tokens[*name].offset, kernel_attribute(edit) + ' ');
    return name.has_value();
  }

  // A template takes its attributes from its first declaration. Any other must only not contradict them.
  void edit_declarations(const fs::path& path, const Edit& edit, const Signature& signature,
                         bool is_template) {
    const Definition& function = *edit.function;
    if (!files_.contains(path) && !contains(MappedFile(path).bytes(), spelled_name(function.name))) return;
    SourceFile& file = open(path);
    const Macros macros = survey_.macros(
        function, path, path == function.file ? function.line : std::numeric_limits<int>::max());
    const auto find = [&] {
      std::vector<Declaration> all = find_declarations(file.tokens(), macros, function.name);
      std::vector<Declaration> same = all;
      std::erase_if(same, [&](const Declaration& one) {
        const Signature other(file.tokens(), one);
        if (!one.instantiates) return !other.matches(signature);
        return edit.kind != EditKind::grid_constant || other.parameters.size() != signature.parameters.size();
      });
      if (!same.empty() || !signature.is_qualified) return same;
      // A member is sure to be declared, though perhaps with other names for its types.
      std::erase_if(all, [&](const Declaration& one) {
        const Signature other(file.tokens(), one);
        return other.name != signature.name || other.is_const != signature.is_const ||
               other.parameters.size() != signature.parameters.size();
      });
      return all.size() == 1 ? all : same;
    };
    std::string_view rival = edit.kind == EditKind::force_inline ? forbidding_words : forcing_words;
    if (function.is_kernel) rival = kernel_limits;
    for (size_t i = 0, count = find().size(); i < count; ++i) {
      Site site(file, macros, [&] {
        const std::vector<Declaration> found = find();
        if (found.size() != count) fail("a macro hides its declaration in {}", display_path(path));
        return found[i];
      });
      if (is_template || edit.kind == EditKind::grid_constant || site.has(rival)) site.apply(edit);
    }
  }

  const Survey& survey_;
  std::map<fs::path, SourceFile> files_;
  fs::path shared_with_host_;
  EditedSources result_;
};

}  // namespace

EditedSources edit_sources(const Edits& edits, const Survey& survey) {
  Edits ordered = edits;
  std::erase_if(ordered, [](const Edit& edit) { return !edit.edits_source(); });
  // Only unrolling adds lines, so it comes last. Going backwards keeps lines and indexes true.
  std::ranges::stable_sort(ordered, {}, [](const Edit& edit) {
    return std::tuple(edit.kind == EditKind::unroll, -edit.function->line, -edit.index);
  });
  Editor editor(survey);
  for (const Edit& edit : ordered) at_place([&] { return edit.text(); }, [&] { editor.apply(edit); });
  return editor.finish();
}

}  // namespace kernfit
