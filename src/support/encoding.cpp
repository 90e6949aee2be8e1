#include "support/encoding.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/Support/ConvertUTF.h>

#include "support/error.h"
#include "support/text.h"

namespace kernfit {

std::string_view as_utf8(std::string_view bytes, std::string& storage) {
  const llvm::ArrayRef<char> raw(bytes.data(), bytes.size());
  if (!llvm::hasUTF16ByteOrderMark(raw)) {
    consume(bytes, "\xef\xbb\xbf");
    return bytes;
  }
  if (!llvm::convertUTF16ToUTF8String(raw, storage)) fail("it starts as UTF-16, but is damaged or cut short");
  return storage;
}

}  // namespace kernfit
