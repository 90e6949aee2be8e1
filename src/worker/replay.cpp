#include "worker/replay.h"

#include <cmath>
#include <numeric>
#include <random>

#include "worker/scene.h"

namespace kernfit::worker {
namespace {

using probe::must;
using protocol::Fate;
using protocol::Performance;

// A race may show in only some runs.
constexpr int thorough_checks = 3;
// A first look stops timing what is this much slower than the yardstick.
constexpr double hopeless = 1.1;

// A kernel has left the context unusable.
struct Fault {
  std::string error;
};

class Contest {
 public:
  Contest(const protocol::Trial& trial, const std::string& folder, CUdevice device,
          const UtilityKernels& utilities, Progress& progress)
      : trial_(trial),
        folder_(folder),
        utilities_(utilities),
        progress_(progress),
        scene_(trial, folder, device, utilities),
        kernels_(trial.contenders.size()),
        performances_(trial.contenders.size()),
        fastest_(trial.contenders.size(), INFINITY) {}

  std::vector<Performance> hold(const Casualties& casualties);

 private:
  double run(size_t contender);
  void check(size_t contender);
  void time_rounds();

  const protocol::Trial& trial_;
  const std::string& folder_;
  const UtilityKernels& utilities_;
  Progress& progress_;
  Scene scene_;
  probe::Stopwatch stopwatch_;
  std::vector<std::optional<LoadedKernel>> kernels_;
  std::vector<Performance> performances_;
  std::vector<double> fastest_;  // Of all its runs, the checked ones too.
};

double Contest::run(size_t contender) {
  LoadedKernel& kernel = *kernels_[contender];
  scene_.restore(kernel);
  must(CU(cuCtxSynchronize)(), "restoring its memory");
  // A tight register cap can make a kernel 7 times slower, and a first launch may have to grow the stack.
  progress_.deadline =
      Clock::now() + std::chrono::seconds(2) + 20 * std::chrono::nanoseconds(trial_.sample.nanoseconds);
  progress_.contender = contender;
  utilities_.linger();
  stopwatch_.start(nullptr);
  kernel.launch();
  try {
    stopwatch_.stop(nullptr);
    const double nanoseconds = stopwatch_.nanoseconds();
    progress_.deadline = Clock::time_point::max();
    progress_.contender = Progress::nobody;
    fastest_[contender] = std::min(fastest_[contender], nanoseconds);
    return nanoseconds;
  } catch (const probe::DriverFailure& failure) {
    throw Fault{failure.what()};
  }
}

void Contest::check(size_t contender) {
  Performance& performance = performances_[contender];
  try {
    kernels_[contender].emplace(trial_.sample, trial_.contenders[contender], folder_);
    for (int pass = 0; pass < (trial_.thorough ? thorough_checks : 1); ++pass) {
      run(contender);
      const protocol::Difference difference = scene_.compare(*kernels_[contender]);
      protocol::Difference& worst = performance.difference;
      performance.varies |= pass != 0 && difference.fields() != worst.fields();
      worst = {std::max(worst.elements, difference.elements), std::max(worst.largest, difference.largest),
               worst.guessed || difference.guessed};
    }
  } catch (const std::runtime_error& error) {
    progress_.deadline = Clock::time_point::max();
    progress_.contender = Progress::nobody;
    performance = {Fate::refused, error.what()};
  }
}

// Each round times every contender once, in a new order, so that drift in the clocks favours none.
void Contest::time_rounds() {
  std::vector<size_t> running(performances_.size());
  std::iota(running.begin(), running.end(), 0);
  std::erase_if(running, [&](size_t i) {
    return performances_[i].fate != Fate::ran || std::isinf(performances_[i].difference.largest);
  });
  if (running.empty() || running.front() != 0) return;
  const auto end = Clock::now() + std::chrono::duration<double>(trial_.seconds);
  std::minstd_rand random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  for (int round = 0; round < trial_.most_rounds; ++round) {
    if (round >= trial_.least_rounds && Clock::now() > end) break;
    std::ranges::shuffle(running, random);
    for (const size_t i : running) performances_[i].nanoseconds.push_back(run(i));
    if (!trial_.thorough)
      std::erase_if(running, [&](size_t i) { return fastest_[i] > hopeless * fastest_[0]; });
  }
}

std::vector<Performance> Contest::hold(const Casualties& casualties) {
  for (size_t i = 0; i < performances_.size(); ++i) {
    const auto casualty = casualties.find({trial_.contenders[i].cubin, trial_.contenders[i].kernel});
    if (casualty != casualties.end()) {
      performances_[i] = casualty->second;
    } else if (performances_[0].fate != Fate::ran) {
      performances_[i] = {Fate::refused, "the original does not replay"};
    } else {
      check(i);
    }
  }
  time_rounds();
  return performances_;
}

// Makes the sample's GPU current. A launcher may offer fewer GPUs than the program had.
CUdevice enter_device(int ordinal) {
  int count = 0;
  CUdevice device = 0;
  must(CU(cuDeviceGetCount)(&count), "finding the GPU");
  must(CU(cuDeviceGet)(&device, ordinal < count ? ordinal : 0), "finding the GPU");
  CUcontext context = nullptr;
  must(CU(cuDevicePrimaryCtxRetain)(&context, device), "starting CUDA");
  must(CU(cuCtxSetCurrent)(context), "starting CUDA");
  return device;
}

// Returns false after a fault.
bool replay_batch(const std::vector<protocol::Trial>& trials, const std::string& folder,
                  AddressSpace& addresses, const Casualties& casualties,
                  std::map<CUdevice, UtilityKernels>& utilities, Progress& progress) {
  for (; progress.trial < trials.size(); ++progress.trial) {
    const protocol::Trial& trial = trials[progress.trial];
    protocol::Result result{progress.trial};
    std::optional<Contest> contest;
    try {
      must(CU(cuInit)(0), "starting CUDA");
      addresses.reserve();
      addresses.require(trial.sample);
      const CUdevice device = enter_device(trial.sample.call.device);
      must(CU(cuCtxSetLimit)(CU_LIMIT_STACK_SIZE, trial.sample.stack_limit), "setting its stack size");
      result.performances =
          contest.emplace(trial, folder, device, utilities[device], progress).hold(casualties);
    } catch (const Fault& fault) {
      fault.error.copy(progress.error.data(), progress.error.size() - 1);
      return false;
    } catch (const std::runtime_error& error) {
      progress.deadline = Clock::time_point::max();
      progress.contender = Progress::nobody;
      result.error = error.what();
    }
    answer(folder, result);
  }
  return true;
}

}  // namespace

void replay(const std::string& folder, AddressSpace& addresses, const Casualties& casualties,
            Progress& progress) {
  const Inbox inbox(folder);
  std::map<CUdevice, UtilityKernels> utilities;
  while (replay_batch(inbox.taken(), folder, addresses, casualties, utilities, progress) &&
         inbox.take_next(addresses))
    progress.trial = 0;
}

}  // namespace kernfit::worker
