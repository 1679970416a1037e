/** The page's style and script. */
import { lazy } from "../../../base/lazy.ts";
import { Markup } from "./markup.ts";
import { bundledPageScript } from "./page_bundle.ts";
import baseStyle from "./page/base.css" with { type: "text" };
import findingsStyle from "./page/findings.css" with { type: "text" };
import mapStyle from "./page/map.css" with { type: "text" };
import printStyle from "./page/print.css" with { type: "text" };
import signoffStyle from "./page/signoff.css" with { type: "text" };
import tableStyle from "./page/table.css" with { type: "text" };

export const STYLE = new Markup(
  [baseStyle, findingsStyle, mapStyle, tableStyle, printStyle, signoffStyle].join(""),
);

/** The build defines it. From source, the script is bundled when it is first needed. */
declare const BUILT_PAGE_SCRIPT: string | undefined;

export const pageScript: () => Markup = lazy(() =>
  new Markup(typeof BUILT_PAGE_SCRIPT === "string" ? BUILT_PAGE_SCRIPT : bundledPageScript())
);
