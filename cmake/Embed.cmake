# Writes the page and the completion scripts under SOURCES to OUTPUT, as C++. Run with cmake -P.
function(embed name text)
  string(HEX "${text}" bytes)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
  file(APPEND ${OUTPUT}
       "static const unsigned char ${name}_bytes[] = {${bytes}};\n"
       "extern const std::string_view ${name}(reinterpret_cast<const char*>(${name}_bytes), sizeof ${name}_bytes);\n")
endfunction()
file(WRITE ${OUTPUT} "#include <string_view>\nnamespace kernfit {\n")

file(GLOB modules ${SOURCES}/web/*.js)
list(REMOVE_ITEM modules ${SOURCES}/web/main.js)
foreach(module IN LISTS modules ITEMS ${SOURCES}/web/main.js)
  file(READ ${module} code)
  # In one module, the files see each other without their imports.
  string(REGEX REPLACE "import {[^}]*} from \"[^\"]*\";\r?\n" "" code "${code}")
  string(APPEND script "${code}")
endforeach()
file(GLOB sheets ${SOURCES}/web/*.css)
foreach(sheet IN LISTS sheets)
  file(READ ${sheet} rules)
  string(APPEND style "${rules}")
endforeach()
file(READ ${SOURCES}/web/page.html page)
string(REPLACE "/* style */" "${style}" page "${page}")
string(REPLACE "/* script */" "${script}" page "${page}")
embed(page_template "${page}")

foreach(shell bash zsh fish)
  file(READ ${SOURCES}/completion/kernfit.${shell} script)
  embed(${shell}_completion "${script}")
endforeach()
file(APPEND ${OUTPUT} "}\n")
