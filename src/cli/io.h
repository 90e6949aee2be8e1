// What every command does before and after its own work.
#pragma once

#include "cli/commands.h"
#include "render/document.h"
#include "render/records.h"

namespace kernfit {

class Page;

// The inputs, loaded and linked. It lasts until the process ends, as freeing it would only cost time.
// Null where nothing could be read; the errors are printed either way.
const Program* load_program(const Arguments& arguments, CubinOptions cubin = {});
// Empty where it is not there.
std::string read_source(std::string_view path);
// Counts on standard error. Empty unless that is a terminal.
std::function<void(size_t done, size_t total)> progress_line(const char* activity, const char* things);
bool is_piped(const std::string& input);
LoadOptions load_options(const Arguments& arguments, CubinOptions cubin);

// To standard output, or to the file of -o.
void write_result(const Arguments& arguments, const std::function<void(const Sink&)>& produce);
// Without `fill_page`, the HTML page shows the document.
void print_result(const Arguments& arguments, const RecordList& records,
                  const std::function<Document()>& document,
                  const std::function<void(Page&)>& fill_page = {});
void print_error(std::string_view message);

}  // namespace kernfit
