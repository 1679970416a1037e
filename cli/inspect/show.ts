import { distinct } from "../../base/collections.ts";
import { hostlist } from "../../base/lists.ts";
import { guidText, hex, printable } from "../../base/text.ts";
import { has, PORT_STATES } from "../../fabric/capture/capture.ts";
import { usageAt } from "../../fabric/check/congestion/spans.ts";
import { sharesJson } from "../../fabric/check/congestion/tree.ts";
import type { Evidence } from "../../fabric/check/evidence.ts";
import { layerOf } from "../../fabric/check/physical_scope.ts";
import { COUNTERS, errorsText } from "../../fabric/counters/reading.ts";
import { CounterReader, type Readings } from "../../fabric/counters/sweep.ts";
import { aboutTargets } from "../../fabric/inspect/questions.ts";
import { membershipsJson, partitionsText } from "../../fabric/inspect/subnet.ts";
import { portPhysicalJson } from "../../fabric/physical/json.ts";
import type { PhysicalLayer } from "../../fabric/physical/layer.ts";
import { linkSummary, ratesColumn, switchSummary } from "../../fabric/physical/text.ts";
import { routesAdaptively } from "../../fabric/routing/adaptive_routing.ts";
import { storedFirmware } from "../../fabric/sources/firmware.ts";
import { countersOf } from "../../fabric/sources/port_counters.ts";
import { type JsonObject, nodeJson, portJson, statesText, typeName } from "../../fabric/naming/describe.ts";
import { labelOf } from "../../fabric/naming/port_labels.ts";
import { portsOf, type Target, type TargetResolver } from "../../fabric/naming/targets.ts";
import type { FabricNode, FabricPort } from "../../fabric/topology/topology.ts";
import { PhysicalState } from "../../mad/attributes/port_info.ts";
import { colorsFor } from "../core/colors.ts";
import { command, flag } from "../core/command.ts";
import { readingJson } from "../core/counter_json.ts";
import { UsageError } from "../core/failures.ts";
import type { Output } from "../core/output.ts";
import { scaled, tableLines } from "../core/table.ts";
import { TARGET_HELP } from "../core/targets.ts";
import {
  findingsJson,
  inspect,
  inspectionOptions,
  rateText,
  resolverOf,
  writeFindingsAndScope,
} from "./inspection.ts";
import { showLocal } from "./show_local.ts";
import { intervalOption, USAGE_HEADINGS, usageCells, usageNotes } from "./usage_text.ts";

/** The check's evidence, and all the counters of the ports that are shown and of their peers. */
interface View extends Evidence {
  readonly readings: Readings;
  readonly layer: PhysicalLayer;
  readonly resolver: TargetResolver;
}

function nodeRow({ capture, names }: View, node: FabricNode): string[] {
  const firmware = storedFirmware(capture, node);
  return [
    names.name(node).trim() || "-",
    typeName(node),
    guidText(node.guid),
    distinct(node.endPorts.map(({ lid }) => lid)).join(","),
    `0x${hex(node.deviceId, 4)}`,
    firmware?.version ?? "",
    firmware?.psid ?? "",
  ];
}

function portRow(view: View, port: FabricPort): string[] {
  const { capture, resolver, readings, layer } = view;
  const reading = readings.get(port);
  const bytes = (name: "xmitData" | "rcvData"): string => {
    if (reading?.isSaturated(name)) return "saturated";
    return reading?.count(name) === undefined ? "" : `${scaled(Number(reading.bytes(name)))}B`;
  };
  const state = port.isActive && port.isRead ? "Active" : statesText(port);
  return [
    resolver.spelling(port),
    labelOf(port) ?? "",
    has(capture, PORT_STATES) ? state : "",
    port.peer ? rateText(port) : "",
    port.peer ? resolver.spelling(port.peer) : "-",
    layer.port(port).module?.serial ?? "",
    ratesColumn(layer.port(port)) ?? "",
    bytes("xmitData"),
    bytes("rcvData"),
    ...usageCells(view, port),
    reading ? errorsText(reading) || "none" : "",
    errorsText(readings.get(port.peer!)),
  ];
}

/** One port is shown with the far end of its link. */
function shownPorts(target: Target): FabricPort[] {
  return target.port ? portsOf(target).flatMap((port) => port.ends) : portsOf(target);
}

function writeTarget(out: Output, view: View, target: Target): void {
  const colors = colorsFor(out);
  const writeTable = (rows: string[][]): void => {
    const [headings, ...lines] = tableLines(rows);
    out.line([colors.bold(headings), ...lines, ""].join("\n"));
  };
  const ports = shownPorts(target);
  const isEmpty = (port: FabricPort): boolean =>
    !target.port && port.physicalState === PhysicalState.Polling && !port.peer &&
    !errorsText(view.readings.get(port));
  const nodes = distinct([...target.nodes, ...ports.map(({ node }) => node)]);
  const used = ports.filter((port) => !isEmpty(port));
  const farErrors = target.port ? [] : ["ERRORS AT THE PEER"];
  writeTable([
    ["NODE", "TYPE", "GUID", "LID", "DEVICE", "FIRMWARE", "PSID"],
    ...nodes.map((node) => nodeRow(view, node)),
  ]);
  if (used.length) {
    const headings = [
      "PORT",
      "LABEL",
      "STATE",
      "RATE",
      "PEER",
      "CABLE",
      "RAW/EFFECTIVE BER",
      "SENT",
      "RECEIVED",
      ...USAGE_HEADINGS,
      "ERRORS",
      ...farErrors,
    ];
    writeTable([headings, ...used.map((port) => portRow(view, port))]);
    const notes = usageNotes(view, used);
    if (notes.length) out.line(notes.join("\n") + "\n");
  }
  const members = ports.filter((port) => !port.node.isSwitch || target.port).flatMap((port) => {
    const memberships = membershipsJson(view.capture, port);
    return memberships && port.isActive ? [[view.resolver.spelling(port), partitionsText(memberships)]] : [];
  });
  if (members.length) writeTable([["PORT", "PARTITIONS"], ...members]);
  const details = target.port
    ? linkSummary(view.layer.link(target.port), view.names)
    : target.nodes.flatMap((node) => {
      const lines = switchSummary(view.layer, node, routesAdaptively(view.layer.capture, node));
      if (target.nodes.length === 1 || lines.length === 0) return lines;
      return `${printable(view.names.name(node))}: ${lines.join("; ")}`;
    });
  if (details.length) out.line(details.join("\n") + "\n");
  const empty = ports.filter(isEmpty).map((port) => view.resolver.spelling(port));
  if (empty.length) out.line(`Without a link: ${printable(hostlist(empty))}\n`);
}

function targetJson(view: View, target: Target): JsonObject {
  const { capture, names, readings, layer } = view;
  const countersJson = (port: FabricPort | undefined): JsonObject | undefined =>
    port && readings.has(port)
      ? { ...readingJson(readings.get(port)!, COUNTERS), ...sharesJson(usageAt(view, port)) }
      : undefined;
  const ports = portsOf(target);
  const nodes = target.nodes.map((node) => ({
    ...nodeJson(node, names, []),
    firmware: storedFirmware(capture, node)?.version,
    psid: storedFirmware(capture, node)?.psid,
    health: layer.health(node),
    adaptiveRouting: routesAdaptively(layer.capture, node),
    ports: ports.filter((port) => port.node === node).map((port) => ({
      ...portJson(port, names),
      ...countersJson(port),
      partitions: membershipsJson(capture, port),
      atPeer: countersJson(port.peer),
      physical: layer.link(port).map((end) => portPhysicalJson(end, names)),
    })),
  }));
  return { name: target.name, nodes };
}

export default command({
  operands: "[target...]",
  options: {
    local: flag(
      "--local",
      "show this machine's own ports, with their PCIe, GPU and RoCE settings; it needs no privileges",
    ),
    ...intervalOption,
    ...inspectionOptions,
  },
  details: `${TARGET_HELP} It reads only what concerns the targets.`,
  examples: ["gpu001", "leaf-1", "leaf-2/14 --fabric sample", "--local"],
  async run(options, operands, context) {
    if (options.local) return showLocal(options, operands, context);
    if (operands.length === 0) throw new UsageError("give a host, a switch or a port, or --local");
    const { connection: { mad, capture }, diagnosis } = await inspect(
      options,
      context,
      aboutTargets((evidence) => resolverOf(evidence).ofWords(operands)),
    );
    const { evidence, findings } = diagnosis;
    const resolver = resolverOf(evidence);
    const targets = resolver.ofWords(operands);
    const ports = targets.flatMap(portsOf);
    const ends = distinct(ports.flatMap((port) => port.ends));
    // A check reads only the errors.
    const reader = new CounterReader(mad, { store: evidence.capture.attributes, sl: options.sl });
    const view = {
      ...evidence,
      resolver,
      layer: layerOf(evidence),
      readings: capture ? countersOf(capture) : (await reader.sweep(ends)).readings,
    };
    return {
      text(out): void {
        for (const target of targets) writeTarget(out, view, target);
        writeFindingsAndScope(out, diagnosis, findings, options.verbose > 0);
      },
      json: () => ({
        targets: targets.map((target) => targetJson(view, target)),
        ...findingsJson(diagnosis, findings),
      }),
    };
  },
});
