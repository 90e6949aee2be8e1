# Joins the files of the folder WEB into one page, and writes it to OUTPUT as C++. Run with cmake -P.
file(GLOB modules ${WEB}/*.js)
list(REMOVE_ITEM modules ${WEB}/main.js)
foreach(module IN LISTS modules ITEMS ${WEB}/main.js)
  file(READ ${module} code)
  # In one module, the files see each other without their imports.
  string(REGEX REPLACE "import {[^}]*} from \"[^\"]*\";\r?\n" "" code "${code}")
  string(APPEND script "${code}")
endforeach()
file(GLOB sheets ${WEB}/*.css)
foreach(sheet IN LISTS sheets)
  file(READ ${sheet} rules)
  string(APPEND style "${rules}")
endforeach()

file(READ ${WEB}/page.html page)
string(REPLACE "/* style */" "${style}" page "${page}")
string(REPLACE "/* script */" "${script}" page "${page}")
string(HEX "${page}" bytes)
string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
file(WRITE ${OUTPUT} "#include <string_view>
namespace kernfit {
static const unsigned char bytes[] = {${bytes}};
extern const std::string_view page_template(reinterpret_cast<const char*>(bytes), sizeof bytes);
}
")
