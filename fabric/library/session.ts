import { guidText } from "../../base/text.ts";
import { AdministrationClient } from "../../mad/clients/administration.ts";
import { ManagementClient } from "../../mad/clients/management.ts";
import { PerformanceClient } from "../../mad/clients/performance.ts";
import type { Subscription } from "../../mad/clients/reports.ts";
import { SaClient } from "../../mad/clients/sa_client.ts";
import { MadClient } from "../../mad/engine/client.ts";
import type { Settings } from "../../mad/engine/engine.ts";
import { Log, LogLevel, logPacket, warnOfLoss } from "../../mad/trace/log.ts";
import { PcapFile } from "../../mad/trace/pcap.ts";
import { Tap } from "../../mad/trace/tap.ts";
import { listLocalDevices, type PortChoice } from "../../mad/transport/local_ports.ts";
import type { LocalPort, Transport } from "../../mad/transport/transport.ts";
import { UmadTransport } from "../../mad/transport/umad_transport.ts";
import { BaseboardClient } from "../../mad/vendor/baseboard.ts";
import { VendorSpecificClient } from "../../mad/vendor/mellanox/client.ts";
import { ConfigSpaceClient } from "../../mad/vendor/mellanox/config_space.ts";
import type { Keys } from "../../mad/wire/classes.ts";
import { gidOf } from "../../mad/wire/gid.ts";
import { discover as discoverWith, type DiscoverOptions } from "../discovery/discover.ts";
import type { Topology } from "../topology/topology.ts";

export interface SessionOptions extends PortChoice, Keys {
  /** A topology file, cache or snapshot, or `sample`, to answer in place of the live fabric. */
  readonly fabric?: string;
  /** Without it, whatever would change a device is refused unsent. */
  readonly write?: boolean;
  /** For each try; 1000 by default. */
  readonly timeoutMs?: number;
  /** Four by default, and more on a fabric that is seen to lose packets. */
  readonly tries?: number;
  /** The P_Key index for all but subnet management. */
  readonly pkeyIndex?: number;
  /** In place of the subnet manager that the local port knows. */
  readonly smLid?: number;
  /** A sum of `LogLevel`s. By default none, or with a `logFile`, `Error` and `Info`. */
  readonly logLevels?: number;
  /** In place of standard error. */
  readonly logFile?: string;
  /** A capture file for every packet. */
  readonly pcap?: string;
  /** Leave keys in the log and the capture. */
  readonly showKeys?: boolean;
}

const clients = new WeakMap<Session, MadClient>();

/**
 * One local port, or one fabric file, with a client for each management class. Ask for everything at once:
 * the session paces the requests, tries again, and matches the replies.
 *
 * ```ts
 * import { NodeInfo, Session } from "@ibtool/ibtool";
 *
 * using session = await Session.open({ fabric: "sample" });
 * const { numPorts } = await session.sm.get(NodeInfo, "0,1");
 * console.log(`the first switch has ${numPorts} ports`);
 * ```
 */
export class Session implements Disposable {
  readonly sm: ManagementClient;
  readonly sa: AdministrationClient;
  readonly pm: PerformanceClient;
  readonly cr: ConfigSpaceClient;
  readonly vs: VendorSpecificClient;
  readonly bbm: BaseboardClient;
  /** The local port, as it was when the session opened. */
  readonly port: LocalPort;
  /** The timeout and the keys. A change applies from the next packet on. */
  readonly settings: Settings;
  readonly log: Log;
  readonly #pcap: PcapFile | undefined;
  readonly #subscriptions = new Set<Subscription>();

  /** Every port of this machine's readable devices, RoCE ports too. */
  static localPorts(): LocalPort[] {
    return listLocalDevices().devices.flatMap((device) => device.ports);
  }

  /** Opens the first active InfiniBand port that fits the options, or the fabric file. */
  static async open(options: SessionOptions = {}): Promise<Session> {
    return new Session(await openTransport(options), options);
  }

  protected constructor(transport: Transport, options: SessionOptions) {
    const { logFile, logLevels = logFile ? LogLevel.Error | LogLevel.Info : LogLevel.None, pcap } = options;
    try {
      this.log = new Log(logLevels, logFile);
      this.#pcap = pcap === undefined ? undefined : new PcapFile(pcap, options, warnOfLoss);
    } catch (error) {
      transport[Symbol.dispose]();
      throw error;
    }
    const tap = new Tap(transport, (event) => {
      this.#pcap?.record(event);
      logPacket(this.log, event, options);
    }, () => Boolean(this.#pcap || this.log.levels));
    const { timeoutMs, tries, pkeyIndex, mKey, smKey, saKey, vendorKey, baseboardKey, congestionKey } =
      options;
    const keys = { mKey, smKey, saKey, vendorKey, baseboardKey, congestionKey };
    const mad = new MadClient(tap, { readOnly: !options.write, timeoutMs, tries, pkeyIndex, ...keys });
    clients.set(this, mad);
    this.sm = new ManagementClient(mad);
    this.sa = new AdministrationClient(new SaClient(mad, options.smLid), this.#subscriptions);
    this.pm = new PerformanceClient(mad);
    this.cr = new ConfigSpaceClient(mad);
    this.vs = new VendorSpecificClient(mad);
    this.bbm = new BaseboardClient(mad);
    this.settings = mad.settings;
    const { device, number, guid } = this.port = mad.port;
    this.log.write(LogLevel.Info, `opened ${device} port ${number}, GUID ${guidText(guid)}`);
  }

  /** The local port's GID, as joins and service records need it. */
  get gid(): string {
    return gidOf(this.port.gidPrefix, this.port.guid);
  }

  /** Ends the subscriptions, cancels what is unfinished, and closes the port. */
  close(): void {
    for (const subscription of this.#subscriptions) subscription.close();
    clients.get(this)![Symbol.dispose]();
    this.log.write(LogLevel.Info, "closed");
    this.log[Symbol.dispose]();
    this.#pcap?.[Symbol.dispose]();
  }

  [Symbol.dispose](): void {
    this.close();
  }
}

export async function openTransport(options: SessionOptions): Promise<Transport> {
  if (options.fabric === undefined) return UmadTransport.open(options);
  const { readCapture } = await import("../files/fabric_file.ts");
  const { FabricModel } = await import("../model/model.ts");
  return new FabricModel(await readCapture(options.fabric));
}

/**
 * Scans the fabric by directed routes, with Gets only. What does not answer is listed in `gaps`; the call
 * rejects only if the first node does not.
 *
 * ```ts
 * import { discover, Session } from "@ibtool/ibtool";
 *
 * using session = await Session.open({ fabric: "sample" });
 * const { nodes, switches, gaps } = await discover(session);
 * console.log(`${nodes.length} nodes, ${switches.length} switches, ${gaps.length} gaps`);
 * ```
 */
export function discover(
  session: Session,
  options: Pick<DiscoverOptions, "from" | "maxHops" | "signal"> = {},
): Promise<Topology> {
  return discoverWith(clients.get(session)!, options);
}

/**
 * Reads the topology of a topology file, a cache or a snapshot. Rejects with an `InputError` that names it.
 *
 * ```ts
 * import { readTopology } from "@ibtool/ibtool";
 *
 * for (const node of (await readTopology("sample")).switches) console.log(node.lid, node.description);
 * ```
 */
export async function readTopology(path: string): Promise<Topology> {
  const { readCapture } = await import("../files/fabric_file.ts");
  return (await readCapture(path)).topology;
}
