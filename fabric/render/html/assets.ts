/** The page's style and script, each joined from its files. */
import { Markup } from "./markup.ts";
import baseStyle from "./page/base.css" with { type: "text" };
import data from "./page/data.js" with { type: "text" };
import findingsStyle from "./page/findings.css" with { type: "text" };
import hostBoxes from "./page/host_boxes.js" with { type: "text" };
import main from "./page/main.js" with { type: "text" };
import mapStyle from "./page/map.css" with { type: "text" };
import overlay from "./page/overlay.js" with { type: "text" };
import printStyle from "./page/print.css" with { type: "text" };
import search from "./page/search.js" with { type: "text" };
import selection from "./page/selection.js" with { type: "text" };
import shapes from "./page/shapes.js" with { type: "text" };
import tableStyle from "./page/table.css" with { type: "text" };
import table from "./page/table.js" with { type: "text" };

export const STYLE = new Markup([baseStyle, findingsStyle, mapStyle, tableStyle, printStyle].join(""));

/** The modules become one, each after those that it imports, so no two may declare the same name. */
export const SCRIPT = new Markup(
  [data, search, selection, table, shapes, hostBoxes, overlay, main].join("").replace(
    /^import [^;]*;\n/gm,
    "",
  ),
);
