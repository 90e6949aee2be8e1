// One HTML page. It is data that the scripts in src/web/ draw, so no name is ever read as markup.
#pragma once

#include <llvm/ADT/StringMap.h>
#include <llvm/Support/Allocator.h>

#include "render/document.h"
#include "render/records.h"

namespace kernfit {

// A number that stands for something on the page. Equal parts are stored once.
using Part = int64_t;
using Parts = std::vector<Part>;

// What a table's row has besides its cells.
struct RowExtras {
  Parts details;                           // Shown under the table while the row is chosen.
  std::vector<std::string_view> keywords;  // Found by the filter, though not shown.
  std::vector<Cell> tags;                  // Each becomes a button that keeps the rows which have it.
};

// A figure in large type.
struct Tile {
  std::string label;
  Cell value;
  std::string remark;
};

class Page {
 public:
  Part part(const Block& block);
  Parts parts(const Document& document);
  Part table(const Table& table, const std::function<RowExtras(size_t)>& extras,
             std::string_view legend = "");
  Part tiles(const std::vector<Tile>& tiles);
  // An empty title leaves a plain frame.
  Part card(std::string_view title, const Parts& content);
  // Any other kind that src/web/types.d.ts describes.
  Part custom(std::string_view kind, const std::function<void(Record&)>& fill);

  void show(Part part) { shown_.push_back(part); }
  void show(const Document& document);
  void write(std::string_view command, std::string_view subject, const Sink& sink) const;

 private:
  // Numbers distinct strings in the order in which they come.
  struct Pool {
    llvm::StringMap<int64_t, llvm::BumpPtrAllocator> places;
    std::vector<std::string_view> items;

    int64_t add(std::string_view item);
  };

  int64_t toned(std::string_view text, Tone tone);
  Part encode(const Heading& heading);
  Part encode(const Paragraph& paragraph);
  Part encode(const Facts& facts);
  Part encode(const Table& content) { return table(content, {}); }
  Part encode(const Listing& listing);

  Pool texts_;
  Pool parts_;
  Parts shown_;
};

std::string_view to_text(Tone tone);

}  // namespace kernfit
