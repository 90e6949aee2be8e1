import { page } from "./data.js";
import { html } from "./dom.js";
import { drawParts } from "./parts.js";

document.title = `kernfit ${page.command} ${page.subject ?? ""}`;
document.body.replaceChildren(
  html("header", "", [
    html("h1", "", [html("span", "brand", ["kernfit"]), ` ${page.command}`]),
    html("span", "subject", [page.subject ?? ""]),
  ]),
  html("main", "flow", drawParts(page.shown)),
);
