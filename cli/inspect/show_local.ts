/** `show --local`: this machine's own ports on one screen, a row for each. */
import { distinct, tally } from "../../base/collections.ts";
import { IbtoolError } from "../../base/errors.ts";
import { counted, printable } from "../../base/text.ts";
import { diagnoseHost, HOST_CHECKS, hostEvidenceOf } from "../../rdma/check/diagnose.ts";
import { hostDescription } from "../../rdma/check/json.ts";
import { type HostFacts, type PortFacts, readHostFacts } from "../../rdma/host/facts.ts";
import { roceMtuOf } from "../../rdma/host/netdevs.ts";
import { pciAddressOf, type PcieMode, pcieModeText } from "../../rdma/host/pci.ts";
import { hasLink, type HostChoice, isActive, whyNoPort } from "../../rdma/host/ports.ts";
import type { FlowControl } from "../../rdma/host/roce.ts";
import type { Roles } from "../../rdma/host/roles.ts";
import { sampleOf } from "../../rdma/host/samples.ts";
import { dscpsText, memlockText, pauseText, pfcText, scheduleText } from "../../rdma/host/wording.ts";
import { explainTos } from "../../rdma/tos.ts";
import { colorsFor } from "../core/colors.ts";
import type { OptionValues, Report } from "../core/command.ts";
import type { Context } from "../core/context.ts";
import { UsageError } from "../core/failures.ts";
import { writeHostVerdict } from "../core/host_verdict.ts";
import type { Output } from "../core/output.ts";
import { scaled, tableLines } from "../core/table.ts";
import { checkChoiceOf, type checkChoiceOptions } from "../core/verdicts.ts";

const OPTIONS_TAKEN = ["local", "device", "port", "json", "verbose", "only", "skip"];

/** Each row by heading. A column that no row has is left out. */
type Table = readonly Readonly<Record<string, string | number | undefined>>[];

function hostLine({ name, product, kernel, isVirtualMachine, gpus, memlock, ports }: HostFacts): string {
  const each = (label: string, values: readonly (string | undefined)[]): string[] =>
    distinct(values).flatMap((value) => value ? label + value : []);
  return `${name}: ` + [
    ...each("", [product, isVirtualMachine ? "a virtual machine" : ""]),
    ...each("Linux ", [kernel]),
    ...each("", ports.map(({ driver }) => driver)),
    ...Array.from(
      tally(gpus.map(({ model }) => model)),
      ([model, count]) => `${counted(count, "GPU")} ${model}`,
    ),
    ...each("IOMMU ", ports.map(({ pci }) => pci?.iommu)),
    ...each("memlock ", [memlock === undefined ? undefined : memlockText(memlock)]),
  ].join(", ");
}

function yesOrNo(answer: boolean | undefined): string | undefined {
  if (answer === undefined) return undefined;
  return answer ? "yes" : "no";
}

function acsText({ gpu }: PortFacts): string | undefined {
  if (gpu?.via !== "switch") return undefined;
  if (!gpu.redirectedAt) return "?";
  return gpu.redirectedAt.length ? "redirects" : "direct";
}

/** The link on the way up that carries least. */
function narrowest({ pci }: PortFacts): PcieMode | undefined {
  const modes = pci?.links.flatMap(({ current }) => current ?? []) ?? [];
  return modes.sort((a, b) => a.speed * a.width - b.speed * b.width)[0];
}

function portTable(ports: readonly PortFacts[], roles: Roles): Table {
  return ports.map((port) => {
    const pcie = narrowest(port);
    return {
      "PORT": port.key,
      "ROLE": roles.of(port),
      "LINK": port.linkLayer,
      "STATE": isActive(port) ? "Active" : port.statesText,
      "GB/S": hasLink(port) ? port.rateGbps : undefined,
      "NETDEV": port.netdev?.name,
      "FIRMWARE": port.firmware,
      "PCI": port.pci?.address,
      "PCIE": pcie && pcieModeText(pcie),
      "NUMA": port.pci?.numaNode,
      "NEAREST GPU": port.gpu && `${port.gpu.address} ${port.gpu.via}`,
      "ACS": acsText(port),
    };
  });
}

function roceTable(ports: readonly PortFacts[]): Table {
  return ports.flatMap(({ key, roce, netdev }) => {
    if (!roce || (!roce.gids && !netdev)) return [];
    const { gid, mtu, tos, cables } = roce;
    const each = (textOf: (cable: FlowControl) => string | number | undefined): string =>
      distinct(cables.flatMap((cable) => textOf(cable) ?? [])).join("|");
    const members = netdev?.bond?.members.map(({ name, state }) =>
      state === "up" ? name : `${name}(${state})`
    );
    return {
      "ROCE": key,
      "GID": gid ? `${gid.index} v${gid.version}` : roce.gids && "none",
      "ADDRESS": gid?.address,
      "VLAN": gid?.netdev === netdev?.name ? undefined : gid?.netdev,
      "MTU": mtu && `${mtu} (${roceMtuOf(mtu)})`,
      "TOS": tos,
      "DSCP": tos === undefined ? undefined : explainTos(tos).dscp,
      "TRUST": each(({ trust }) => trust),
      "PRIO": each(({ priority }) => priority),
      "PFC": each(({ pfc }) => pfc && pfcText(pfc)),
      "PAUSE": each(({ pause }) => pause && pauseText(pause)),
      "LOSSLESS": each(({ lossless }) => yesOrNo(lossless)),
      "ETS": each(({ ets }) => ets && scheduleText(ets)),
      "FEC": each(({ fec }) => fec),
      "BOND": members?.join(","),
    };
  });
}

/** Only the ports that have counted some congestion or error. */
function counterTable(ports: readonly PortFacts[]): Table {
  return ports.flatMap((port) => {
    const { congestion = {}, errors } = sampleOf(port);
    if (![...Object.values(congestion), ...Object.values(errors)].some(Boolean)) return [];
    const count = (name: string): string | undefined =>
      name in congestion ? scaled(Number(congestion[name])) : undefined;
    return {
      "COUNTS": port.key,
      "ECN": count("ecnMarked"),
      "CNP TX": count("cnpSent"),
      "CNP RX": count("cnpHandled"),
      "CNP IGNORED": count("cnpIgnored"),
      "PAUSE TX": count("pausesSent"),
      "PAUSE RX": count("pausesReceived"),
      "ERRORS": Object.entries(errors).map(([name, count]) => `${name} ${scaled(Number(count))}`).join(", "),
    };
  });
}

function gidTable(ports: readonly PortFacts[]): Table {
  return ports.flatMap(({ key, roce }) =>
    (roce?.gids ?? []).map(({ index, address, version, netdev }) => ({
      "GIDS": key,
      "INDEX": index,
      "ADDRESS": address,
      "VERSION": `v${version}`,
      "NETDEV": netdev,
      "USE": index === roce!.gid?.index ? "yes" : undefined,
    }))
  );
}

function priorityTable(ports: readonly PortFacts[]): Table {
  return ports.flatMap(({ roce, statistics }) =>
    (roce?.cables ?? []).flatMap(({ netdev }, index) => {
      const dcb = roce!.dcbs[index];
      return !dcb ? [] : Array.from({ length: 8 }, (_, priority) => {
        const ets = dcb.ets?.[priority];
        const count = (direction: string, what: string): string | undefined => {
          const value = statistics?.get(netdev)?.get(`${direction}_prio${priority}_${what}`);
          return value === undefined ? undefined : scaled(Number(value));
        };
        return {
          "PRIORITIES": netdev,
          "PRIO": priority,
          "PFC": dcb.pfc?.includes(priority) ? "on" : "off",
          "CLASS": ets?.trafficClass,
          "ETS": ets && scheduleText(ets),
          "DSCP": dscpsText(dcb, priority),
          "BYTES TX": count("tx", "bytes"),
          "BYTES RX": count("rx", "bytes"),
          "PAUSE TX": count("tx", "pause"),
          "PAUSE RX": count("rx", "pause"),
          "DISCARDS": count("rx", "discards"),
        };
      });
    })
  );
}

function pcieTable(ports: readonly PortFacts[]): Table {
  return ports.flatMap(({ key, pci, redirectingBridges }) =>
    (pci?.links ?? []).map(({ lower, upper, current, lowerMax, upperMax }) => ({
      "PCIE": key,
      "FROM": pciAddressOf(lower),
      "UP TO": pciAddressOf(upper),
      "LINK": current && pcieModeText(current),
      "LOWER END CAN": lowerMax && pcieModeText(lowerMax),
      "UPPER END CAN": upperMax && pcieModeText(upperMax),
      "ACS REDIRECTS": yesOrNo(redirectingBridges?.includes(upper)),
    }))
  );
}

function writeTable(out: Output, rows: Table): void {
  if (rows.length === 0) return;
  const cells = rows.map((row) => Object.values(row).map((cell) => String(cell ?? "")));
  const [headings, ...lines] = tableLines([Object.keys(rows[0]), ...cells]);
  out.line([colorsFor(out).bold(headings), ...lines, ""].join("\n"));
}

export function showLocal(
  options: HostChoice & OptionValues<typeof checkChoiceOptions> & { readonly verbose: number },
  operands: readonly string[],
  { given }: Context,
): Report {
  if (operands.length || given.some((key) => !OPTIONS_TAKEN.includes(key))) {
    throw new UsageError("--local looks at no fabric, and takes only -C, -P, -v, --only, --skip and --json");
  }
  const { device, port } = options;
  const choice = checkChoiceOf(options, HOST_CHECKS);
  const host = readHostFacts({ device, port, isThorough: true });
  if (host.ports.length === 0) throw new IbtoolError(whyNoPort(options));
  const diagnosis = diagnoseHost(hostEvidenceOf(host, { device, port }), choice);
  const { roles } = diagnosis.evidence;
  const isVerbose = options.verbose > 0;
  const ports = isVerbose ? host.ports : roles.physical;
  return {
    json: () => hostDescription(diagnosis),
    text(out): void {
      out.line(printable(hostLine(host)) + "\n");
      const details = isVerbose ? [gidTable(ports), priorityTable(ports), pcieTable(ports)] : [];
      for (const table of [portTable(ports, roles), roceTable(ports), counterTable(ports), ...details]) {
        writeTable(out, table);
      }
      const hidden = host.ports.length - ports.length;
      if (hidden) out.line(`And ${counted(hidden, "port")} with no cable of their own (-v lists them).\n`);
      writeHostVerdict(out, diagnosis, isVerbose);
    },
  };
}
