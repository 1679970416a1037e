import { IbtoolError } from "../../base/errors.ts";
import { hex, parseInteger, printable } from "../../base/text.ts";
import { linkName, type RdmaLink, selectLinks } from "../../rdma/devices.ts";
import { Netlink } from "../../rdma/netlink.ts";
import { probe, probeWarnings } from "../../rdma/probe.ts";
import { dscpNamed, explainTos, readDefaultTos, transportOf, writeDefaultTos } from "../../rdma/tos.ts";
import { command, flag, type OptionValues, type Report, value } from "../core/command.ts";
import type { Context } from "../core/context.ts";
import { millisecondsOption } from "../core/duration.ts";
import { UsageError } from "../core/failures.ts";
import type { Output } from "../core/output.ts";
import { Words } from "./words.ts";

const DEFAULT_TIMEOUT_MS = 2000;

const parseTos = (text: string): number => parseInteger(text, "a type of service", 0, 255);

const OPTIONS = {
  tos: value("--tos <value>", "the type of service: one byte, 0 to 255", parseTos),
  dscp: value(
    "--dscp <n>",
    "give the value as a DSCP: 0 to 63, or a name such as AF31",
    (text) => dscpNamed(text) ?? parseInteger(text, "--dscp", 0, 63),
  ),
  ecn: value(
    "--ecn <n>",
    "with --dscp, the two low bits (default: 0)",
    (text) => parseInteger(text, "--ecn", 0, 3),
  ),
  source: value("--source <address>", "probe: the local address to start from"),
  timeoutMs: millisecondsOption(
    "--timeout <seconds>",
    "probe: how long the address, and then the path, may take to resolve (default: 2)",
  ),
  write: flag("--write", "default: set the value"),
  strict: flag("--strict", "probe: exit with 1 if there is a warning"),
};
type Values = OptionValues<typeof OPTIONS>;

export default command({
  operands: "explain VALUE | probe ADDRESS | default [DEV[/PORT] [VALUE]]",
  details: `  explain  what a value of RDMA_OPTION_ID_TOS means on each transport
  probe    the path that the kernel picks for a value; it resolves the address, and never connects
  default  the value that RoCE ports use when a program sets none`,
  examples: [
    "explain 106",
    "explain --dscp 26",
    "probe 192.0.2.7 --tos 106",
    "default",
    "default mlx5_0/1 106 --write",
  ],
  options: OPTIONS,
  run(options, operands, context) {
    const words = new Words(operands);
    const netlink = context.own(new Netlink());
    return words.choose({
      explain: () => explain(chosenTos(options, words.ending(words.optional()))),
      probe: () => probePath(netlink, words.ending(words.value("an IP address")), options, context),
      default() {
        const name = words.optional();
        const tos = chosenTos(options, words.ending(words.optional()));
        if (options.write && (name === undefined || tos === undefined)) {
          throw new UsageError("--write needs a port and a value, as in `default mlx5_0/1 106 --write`");
        }
        if (!options.write && tos !== undefined) throw new UsageError("add --write to set the default");
        return defaults(roceLinks(netlink, name), tos);
      },
    });
  },
});

function chosenTos({ tos, dscp, ecn }: Values, operand?: string): number | undefined {
  if ([tos, dscp, operand].filter((given) => given !== undefined).length > 1) {
    throw new UsageError("give the value once: as a number, by --tos or by --dscp");
  }
  if (dscp !== undefined) return dscp << 2 | (ecn ?? 0);
  if (ecn !== undefined) throw new UsageError("--ecn goes with --dscp");
  return operand === undefined ? tos : parseTos(operand);
}

function summary(tos: number): string {
  const { dscp, ecn, linuxPriority } = explainTos(tos);
  return `${tos} (DSCP ${dscp}, ECN ${ecn}, Linux priority ${linuxPriority})`;
}

function writeFacts(out: Output, facts: Readonly<Record<string, string | number | undefined>>): void {
  for (const [label, text] of Object.entries(facts)) {
    if (text !== undefined) out.line(`${label}:`.padEnd(18) + printable(String(text)));
  }
}

function explain(tos: number | undefined): Report {
  if (tos === undefined) throw new UsageError("expected a value from 0 to 255, or --dscp");
  const meaning = explainTos(tos);
  const { dscp, dscpName, ecn, ecnName, linuxPriority } = meaning;
  const transports = {
    infinibandIpv4: `asks the subnet manager for QoS class ${tos}; its QoS policy picks the SL`,
    infinibandIpv6: "ignored",
    roceV2: `traffic class ${tos}, which is DSCP ${dscp} and ECN ${ecn} in the IP header`,
    roceV1: `traffic class ${tos} in the global route header`,
    roceSl:
      `Linux priority ${linuxPriority} picks the SL, by the interface's traffic classes or VLAN egress map`,
    iwarp: "handed to the driver for the TCP connection; the driver may ignore it",
  };
  return {
    json: () => ({ ...meaning, dscpName: dscpName ?? null, transports }),
    text(out) {
      writeFacts(out, {
        "Type of service": `${tos} (0x${hex(tos, 2)})`,
        "DSCP": dscpName ? `${dscp} (${dscpName})` : dscp,
        "ECN": `${ecn} (${ecnName})`,
        "Linux priority": linuxPriority,
      });
      out.line();
      writeFacts(out, {
        "InfiniBand, IPv4": transports.infinibandIpv4,
        "InfiniBand, IPv6": transports.infinibandIpv6,
        "RoCE v2": transports.roceV2,
        "RoCE v1": transports.roceV1,
        "RoCE, both": transports.roceSl,
        "iWARP": transports.iwarp,
      });
    },
  };
}

function probePath(netlink: Netlink, address: string, options: Values, context: Context): Report {
  const tos = chosenTos(options);
  const { timeoutMs = DEFAULT_TIMEOUT_MS } = options;
  const result = probe(netlink, { address, source: options.source, tos, timeoutMs });
  const { link, transport, source, destination, path } = result;
  const warnings = probeWarnings(result, tos);
  for (const warning of warnings) context.incomplete(warning);
  const lids = transport === "InfiniBand" ? path : undefined;
  return {
    json: () => ({
      device: link.device.name,
      port: link.port,
      transport,
      source,
      destination,
      tos: tos ?? null,
      ...path,
      sourceLid: lids?.sourceLid,
      destinationLid: lids?.destinationLid,
      warnings,
    }),
    text: (out) =>
      writeFacts(out, {
        "Device": linkName(link),
        "Transport": transport,
        "Addresses": `${source} -> ${destination}`,
        "Type of service": tos === undefined ? "not set" : summary(tos),
        "Traffic class": path?.trafficClass,
        "SL": path?.sl,
        "GIDs": path && `${path.sourceGid} -> ${path.destinationGid}`,
        "LIDs": lids && `${lids.sourceLid} -> ${lids.destinationLid}`,
        "P_Key": path && `0x${hex(path.pkey, 4)}`,
        "MTU": path?.mtu,
        "Hop limit": path?.hopLimit,
      }),
  };
}

function roceLinks(netlink: Netlink, name: string | undefined): RdmaLink[] {
  const links = selectLinks(netlink, name).filter((link) => transportOf(link) === "RoCE");
  if (links.length) return links;
  throw new IbtoolError(
    `${name ?? "this machine"} has no RoCE port, and only those have a default type of service`,
  );
}

function defaults(links: readonly RdmaLink[], newTos: number | undefined): Report {
  const ports = links.map((link) => {
    if (newTos === undefined) return { link, tos: readDefaultTos(link) };
    const previous = readDefaultTos(link);
    writeDefaultTos(link, newTos);
    return { link, tos: readDefaultTos(link), previous };
  });
  return {
    json: () => ({
      ports: ports.map(({ link, tos, previous }) => ({
        device: link.device.name,
        port: link.port,
        ...explainTos(tos),
        previous,
      })),
    }),
    text(out): void {
      for (const { link, tos, previous } of ports) {
        const was = previous === undefined ? "" : `, was ${previous}`;
        out.line(`${printable(linkName(link))}: ${summary(tos)}${was}`);
      }
    },
  };
}
