#include "gpu/station.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Program.h>

#include "gpu/foreground.h"
#include "support/bytes.h"
#include "support/text.h"
#include "toolkit/shell_words.h"
#include "toolkit/steps.h"

namespace kernfit {
namespace {

using protocol::records_in;

// Beside this program in a build tree, and under lib/ once installed.
fs::path worker_path() {
  const fs::path own_folder = fs::path(llvm::sys::fs::getMainExecutable("kernfit", nullptr)).parent_path();
  for (const fs::path& folder : {own_folder, own_folder.parent_path() / "lib/kernfit"}) {
    if (fs::exists(folder / protocol::worker_file) && fs::exists(folder / protocol::probe_file))
      return folder / protocol::worker_file;
  }
  fail("{} and {} are missing from {}. Install kernfit again", protocol::worker_file, protocol::probe_file,
       (own_folder.parent_path() / "lib/kernfit").string());
}

Words cupti_folders() {
  Words roots{environment("CUDA_HOME"), environment("CUDA_PATH")};
  if (const std::optional<std::string> nvcc = find_tool("nvcc"))
    roots.push_back(fs::canonical(*nvcc).parent_path().parent_path().string());
  roots.insert(roots.end(), {environment("CONDA_PREFIX"), "/usr/local/cuda"});
  std::erase(roots, "");
  Words folders;
  for (const std::string& root : roots) {
    for (const char* below : {"/lib64", "/extras/CUPTI/lib64", "/lib"}) folders.push_back(root + below);
  }
  return folders;
}

// A cluster's nodes share the home folder, but each has its own temporary one.
fs::path make_shared_folder(fs::path parent) {
  if (llvm::SmallString<128> cache; parent.empty() && llvm::sys::path::cache_directory(cache))
    parent = fs::path(cache.str().str()) / "kernfit-work";
  std::error_code error;
  fs::create_directories(parent, error);
  llvm::SmallString<128> path;
  error = llvm::sys::fs::createUniqueDirectory((fs::absolute(parent) / "kernfit").string(), path);
  if (error)
    fail("cannot make a folder in {}: {}. Choose another with --work-dir", parent.string(), error.message());
  fs::permissions(path.str().str(), fs::perms::owner_all, error);
  return path.str().str();
}

}  // namespace

Station::Station(const StationOptions& options)
    : launcher_(split_words(options.launcher)),
      folder_(launcher_.empty() && options.work_folder.empty() ? scratch_.path()
                                                               : make_shared_folder(options.work_folder)) {}

Station::~Station() {
  dismiss_replayer();
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

Words Station::launched(const Words& command) const {
  Words words = launcher_;
  words.insert(words.end(), command.begin(), command.end());
  const auto found = llvm::sys::findProgramByName(words.front());
  if (!found) fail("cannot run {}: it is not on PATH", words.front());
  words.front() = *found;
  return words;
}

Words Station::worker_command(const Words& task) {
  dismiss_replayer();  // A GPU can be set to serve one process at a time.
  write_file(folder_ / protocol::answers_file, "");
  Words words{worker_path().string(), folder_.string()};
  words.insert(words.end(), task.begin(), task.end());
  return launched(words);
}

std::string Station::answers() const {
  std::string text = read_file(folder_ / protocol::answers_file);
  for (const protocol::Refusal& refusal : records_in<protocol::Refusal>(text)) throw Error(refusal.message);
  return text;
}

std::string Station::answers_after(const Finished& finished) const {
  std::string text = answers();
  if (!finished.succeeded)
    fail("{} failed:\n{}", launcher_.empty() ? "the worker" : "the launcher", trimmed(finished.output));
  return text;
}

std::vector<Gpu> Station::gpus() {
  std::vector<Gpu> gpus;
  const Finished finished = system_runner().run({worker_command({"devices"}), fs::current_path()});
  for (const protocol::Device& device : records_in<protocol::Device>(answers_after(finished))) {
    if (const std::optional<Gpu> gpu = gpu_of(device)) gpus.push_back(*gpu);
  }
  if (gpus.empty()) fail("no GPU found whose limits are known. `kernfit gpus` lists those");
  return gpus;
}

Journals Station::watch(const Words& program, const WatchOptions& options) {
  const auto& [sampled_kernels, log, seconds] = options;
  write_file(folder_ / protocol::request_file,
             protocol::line_of(
                 protocol::Request{cupti_folders(), sampled_kernels, fs::space(folder_).available / 2}));
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_)) {
    if (entry.path().extension() == protocol::journal_suffix) fs::remove(entry.path());
  }
  Words task = program;
  task.insert(task.begin(), {"watch", std::to_string(seconds)});
  const Ending ending = run_in_foreground(worker_command(task), log);
  if (answers().empty() && ending.signal == 0) {
    fail("the launcher did not start the program{}{}", log.empty() ? "" : ":\n",
         log.empty() ? "" : read_file(log));
  }
  Journals journals = read_journals(folder_);
  journals.recording.ending = ending;
  return journals;
}

Finished Station::run(const Words& command) {
  return system_runner().run({launched(command), fs::current_path()});
}

std::string Station::add_cubin(std::string_view image) {
  std::string name = digest(image) + ".cubin";
  if (!fs::exists(folder_ / name)) write_file(folder_ / name, image);
  return name;
}

void Station::submit(const std::vector<protocol::Trial>& trials) {
  std::string lines;
  for (const protocol::Trial& trial : trials) lines += protocol::line_of(trial);
  write_file(folder_ / protocol::answers_file, "");
  write_file(folder_ / protocol::trials_file, lines);
}

// Returns false if the worker left instead.
bool Station::await_answers() {
  while (replayer_.wait_for(std::chrono::milliseconds(1)) != std::future_status::ready) {
    if (launcher_.empty() && !fs::exists(folder_ / protocol::trials_file) &&
        !fs::exists(folder_ / protocol::taken_file))
      return true;
  }
  return false;
}

void Station::dismiss_replayer() {
  std::error_code ignored;
  fs::remove(folder_ / protocol::stay_file, ignored);
  replayer_ = {};  // This waits for it.
}

std::vector<protocol::Result> Station::replay(const std::vector<protocol::Trial>& trials) {
  if (trials.empty()) return {};
  if (replayer_.valid()) submit(trials);
  // The last worker may have tired of waiting, lack these addresses, or have been stopped by Ctrl-C.
  bool stays = replayer_.valid() && await_answers();
  if (!stays) {
    Process worker{worker_command({"replay"}), fs::current_path()};
    // A cluster's GPU is not held while the login node compiles.
    if (launcher_.empty()) write_file(folder_ / protocol::stay_file, "");
    submit(trials);
    replayer_ =
        std::async(std::launch::async, [worker = std::move(worker)] { return system_runner().run(worker); });
    stays = await_answers();
  }
  std::vector<protocol::Result> results =
      records_in<protocol::Result>(stays ? answers() : answers_after(replayer_.get()));
  if (results.size() != trials.size())
    fail("{} of {} replays answered. A launcher must start one task", results.size(), trials.size());
  return results;
}

}  // namespace kernfit
