import { parseInteger, printable } from "../../base/text.ts";
import * as counters from "../../rdma/counters.ts";
import { type RdmaLink, selectLinks } from "../../rdma/devices.ts";
import { Attr } from "../../rdma/protocol.ts";
import { Resource } from "../../rdma/resources.ts";
import { UsageError } from "../core/failures.ts";
import type { Call } from "./call.ts";
import { type Column, counterFields, numberColumn, OWNER, passesFilters } from "./columns.ts";
import { filterKinds, type Listing, MRN, QP_TYPE, showListing, viewOf } from "./listings.ts";
import { CONTINUATION, field, indexedLinkHeading, linkHeading, type PrintedRow } from "./rows.ts";

const USAGE = [
  "statistic show [link DEV[/PORT]]",
  "statistic mode [supported] [link DEV[/PORT]]",
  "statistic set link DEV/PORT optional-counters NAME[,NAME]...",
  "statistic unset link DEV/PORT optional-counters",
  "statistic mr [dev DEV] [mrn N]",
  "statistic qp show [link DEV[/PORT]] [{ cntn | lqpn | pid | qp-type } VALUE]...",
  "statistic qp mode [link DEV[/PORT]]",
  "statistic qp set link DEV[/PORT] auto { { type | pid | type,pid } on | off }",
  "statistic qp bind link DEV/PORT lqpn N [cntn N]",
  "statistic qp unbind link DEV/PORT cntn N [lqpn N]",
];

const MR_COUNTERS: Listing = {
  kind: Resource.mrCounters,
  filters: filterKinds("mrn# dev"),
  columns: [MRN, { fields: counterFields }],
};

const SET_FILTERS = filterKinds("link cntn# lqpn# pid# qp-type");
const SET_COLUMNS: readonly Column[] = [
  numberColumn("cntn", Attr.STAT_COUNTER_ID),
  QP_TYPE,
  OWNER,
  { fields: counterFields },
  {
    filters: { lqpn: counters.boundQps },
    fields(set) {
      const value = counters.boundQps(set);
      return [{ key: "lqpn", value, text: `${CONTINUATION}LQPN: <${value.join(",")}>` }];
    },
  },
];

export function statistic(call: Call): void {
  const { words, netlink, options } = call;
  const help = (): void => call.usage(USAGE);
  const mr = (): void => showListing(call, MR_COUNTERS);
  const link = (): void =>
    listLinks(call, (link) => [[
      ...linkHeading(link.device.name, link.port),
      ...counterFields(counters.readPortCounters(netlink, link), options),
    ]]);
  const show = (): void => words.choose({ link, mr, help }, "link");
  const showEnabled = (): void => listLinks(call, (link) => optionalRows(call, link, false));
  const showSupported = (): void => listLinks(call, (link) => optionalRows(call, link, true));
  const enable = (): void => setOptional(call, () => words.value("counter names").split(","));
  const disable = (): void => setOptional(call, () => []);
  words.choose({
    show,
    list: show,
    help,
    qp: () => qp(call, help),
    mr,
    mode: () =>
      words.choose({
        link: showEnabled,
        show: showEnabled,
        supported: () => words.choose({ link: showSupported, help }, "link"),
        help,
      }, "link"),
    set: () => words.choose({ link: enable, help }, "help"),
    unset: () => words.choose({ link: disable, help }, "help"),
  }, "show");
}

function qp(call: Call, help: () => void): void {
  const { words, netlink } = call;
  const number = (keyword: string): number => parseInteger(words.value(`a number after ${keyword}`), keyword);
  const required = (keyword: string): number => number(words.keyword([keyword]));
  const last = (keyword: string): number | undefined =>
    words.ending(words.accept(keyword) ? number(keyword) : undefined);
  const onLink = (action: (link: RdmaLink) => void): void =>
    words.choose({ link: () => changeLink(call, action), help }, "help");
  const show = (): void => words.accept("help") ? help() : showSets(call);
  const showMode = (): void => listLinks(call, (link) => [modeRow(call, link)]);
  words.choose({
    show,
    list: show,
    mode: () => words.choose({ link: showMode, help }, "link"),
    set: () => words.choose({ link: () => words.left.length > 1 ? setMode(call) : showMode(), help }, "help"),
    bind: () => onLink((link) => counters.bindQp(netlink, link, required("lqpn"), last("cntn"))),
    unbind: () => onLink((link) => counters.unbindQps(netlink, link, required("cntn"), last("lqpn"))),
    help,
  }, "show");
}

/** Lists the ports that the last word names, or all of them. */
function listLinks(call: Call, rows: (link: RdmaLink) => PrintedRow[]): void {
  call.list(() => selectLinks(call.netlink, call.words.ending(call.words.optional())), rows);
}

function changeLink(call: Call, action: (link: RdmaLink) => void): void {
  call.change(() => {
    const name = call.words.value("DEV/PORT");
    if (!/\/./.test(name)) throw new UsageError(`name one port, as in ${name}/1`);
    action(selectLinks(call.netlink, name)[0]);
  });
}

function setOptional(call: Call, readNames: () => string[]): void {
  changeLink(call, (link) => {
    call.words.keyword(["optional-counters"]);
    counters.setOptionalCounters(call.netlink, link, call.words.ending(readNames()));
  });
}

function optionalRows({ netlink, options }: Call, link: RdmaLink, supported: boolean): PrintedRow[] {
  const value = counters.listOptionalCounters(netlink, link).filter(({ isEnabled }) => supported || isEnabled)
    .map(({ name }) => name);
  const key = `${supported ? "supported " : ""}optional-counters`;
  const names = value.map((name) => (options.pretty ? CONTINUATION : "") + printable(name));
  const text = `${key} ${names.join(",")}`;
  return value.length ? [[...linkHeading(link.device.name, link.port), { key, value, text }]] : [];
}

function modeRow({ netlink }: Call, link: RdmaLink): PrintedRow {
  const criteria = counters.readAutoMode(netlink, link);
  const mode = criteria.length ? `${criteria.join(",")} on` : "off";
  return [...indexedLinkHeading(link.device, link.port), field("mode", `qp auto ${mode}`)];
}

function setMode(call: Call): void {
  const { words, netlink } = call;
  call.change(() => {
    const links = selectLinks(netlink, words.value("DEV/PORT"));
    words.keyword(["auto"]);
    const criteria = words.accept("off") ? [] : words.value("type, pid or off").split(",");
    if (criteria.length) words.keyword(["on"]);
    words.end();
    for (const link of links) counters.setAutoMode(netlink, link, criteria);
  });
}

function showSets(call: Call): void {
  // A bare `link` means all of them.
  if (call.words.left.length === 1) call.words.accept("link");
  const view = viewOf(call, SET_FILTERS);
  call.list(() => selectLinks(call.netlink, view.filters.text("link")), (link) => {
    const heading = indexedLinkHeading(link.device, link.port);
    return counters.listCounterSets(call.netlink, link).filter((set) => passesFilters(SET_COLUMNS, set, view))
      .map((set) => [...heading, ...SET_COLUMNS.flatMap((column) => column.fields(set, view))]);
  });
}
