/** The queries of the shipped dashboard, as Grafana would send them. */
import { ROOT } from "./process.ts";

const SECONDS = { s: 1, m: 60, h: 3600 };
/** What a data source takes for the scrape interval, until someone sets another. */
const DEFAULT_SCRAPE_INTERVAL = "15s";

function secondsOf(duration) {
  const [, count, unit] = /^(\d+)([smh])$/.exec(duration);
  return count * SECONDS[unit];
}

/**
 * Grafana's `calculateRateInterval`, in pkg/promlib/models/query.go. A query's own minimum step takes the place of the
 * scrape interval, which a panel's does not.
 */
function rateInterval(stepSeconds, minStep = DEFAULT_SCRAPE_INTERVAL) {
  return Math.max(stepSeconds + secondsOf(minStep), 4 * secondsOf(minStep));
}

/** Each has its panel's `title`, and an `expr` in which only `$instance` and `$node` are left to fill. */
export function dashboardQueries({ range = "6h", points = 1500, isLocal = false } = {}) {
  const { panels, templating } = JSON.parse(Deno.readTextFileSync(`${ROOT}/packaging/ibtool-dashboard.json`));
  const step = Math.ceil(secondsOf(range) / points);
  const variables = templating.list.filter(({ type }) => type === "query")
    .map(({ label, query }) => ({ title: label, expr: /^label_values\((.*), \w+\)$/.exec(query)[1] }));
  const shown = panels.filter(({ title }) => isLocal || !title.includes("needs --local"));
  const targets = shown.flatMap(({ title, targets = [] }) =>
    targets.map(({ expr, interval }) => ({
      title,
      isRate: expr.includes("$__rate_interval"),
      expr: expr.replaceAll("$__range", range).replaceAll(
        "$__rate_interval",
        `${rateInterval(step, interval)}s`,
      ),
    }))
  );
  return [...variables, ...targets];
}
