#pragma once

#include <string>
#include <string_view>

namespace kernfit {

// A text file without its byte-order mark. UTF-16, which PowerShell writes, is converted into `storage`.
std::string_view as_utf8(std::string_view bytes, std::string& storage);

}  // namespace kernfit
