#pragma once

#include <map>

#include "model/explanation.h"
#include "render/page.h"

namespace kernfit {

// Gives a source file's text, or nothing where it is not there.
using SourceReader = std::function<std::string(std::string_view path)>;

// Shows the lines that an explanation names, each with what it costs and a few lines around it.
class AnnotatedSource {
 public:
  AnnotatedSource(Page& page, SourceReader read) : page_(page), read_(std::move(read)) {}

  // One for each file that can be read.
  Parts parts(const Explanation& explanation);

 private:
  const std::vector<std::string>& lines_of(std::string_view file);

  Page& page_;
  SourceReader read_;
  std::map<std::string, std::vector<std::string>, std::less<>> files_;
};

}  // namespace kernfit
