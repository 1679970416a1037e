import { guidText } from "../../base/text.ts";
import { AdministrationClient } from "../../mad/clients/administration.ts";
import { ManagementClient } from "../../mad/clients/management.ts";
import { PerformanceClient } from "../../mad/clients/performance.ts";
import type { Subscription } from "../../mad/clients/reports.ts";
import { MadClient } from "../../mad/engine/client.ts";
import type { Settings } from "../../mad/engine/engine.ts";
import { Log, LogLevel } from "../../mad/trace/log.ts";
import { PacketLog } from "../../mad/trace/packet_log.ts";
import { listLocalDevices, type PortChoice } from "../../mad/transport/local_ports.ts";
import type { LocalPort } from "../../mad/transport/transport.ts";
import { UmadTransport } from "../../mad/transport/umad_transport.ts";
import { BaseboardClient } from "../../mad/vendor/baseboard.ts";
import { VendorSpecificClient } from "../../mad/vendor/mellanox/client.ts";
import { ConfigSpaceClient } from "../../mad/vendor/mellanox/config_space.ts";
import type { Keys } from "../../mad/wire/classes.ts";
import { gidOf } from "../../mad/wire/gid.ts";
import { refuseLogOver } from "../files/kept_files.ts";
import { type FabricConnection, openModel, type Wire } from "./connection.ts";

export interface SessionOptions extends PortChoice, Keys {
  /** Any fabric file or folder, or `sample`, to answer in place of the live fabric. */
  readonly fabric?: string;
  /** Without it, whatever would change a device is refused unsent. */
  readonly write?: boolean;
  /** For each try; 1000 by default. */
  readonly timeoutMs?: number;
  /** Four by default, and more on a fabric that is seen to lose packets. */
  readonly tries?: number;
  /** The most SMPs in flight; 8 by default. Below 8, the most MADs of all classes. */
  readonly outstanding?: number;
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
  readonly log: Log;
  readonly #connection: FabricConnection;
  readonly #packets: PacketLog;
  readonly #subscriptions = new Set<Subscription>();

  /** Every port of this machine's readable devices, RoCE ports too. */
  static localPorts(): LocalPort[] {
    return listLocalDevices().devices.flatMap((device) => device.ports);
  }

  /** Opens the first active InfiniBand port that fits the options, or the fabric file. */
  static async open(options: SessionOptions = {}): Promise<Session> {
    const { fabric } = options;
    const wire = fabric === undefined ? { transport: UmadTransport.open(options) } : await openModel(fabric);
    return new Session(wire, options);
  }

  protected constructor({ transport, capture }: Wire, options: SessionOptions) {
    const { logFile, logLevels = logFile ? LogLevel.Error | LogLevel.Info : LogLevel.None } = options;
    try {
      for (const path of [logFile, options.pcap]) if (path !== undefined) refuseLogOver(path);
      this.log = new Log(logLevels, logFile, { isOwnerOnly: options.showKeys });
      this.#packets = new PacketLog(this.log, options);
    } catch (error) {
      transport[Symbol.dispose]();
      throw error;
    }
    const { timeoutMs, tries, outstanding, pkeyIndex } = options;
    const { mKey, smKey, saKey, vendorKey, baseboardKey, congestionKey } = options;
    const keys = { mKey, smKey, saKey, vendorKey, baseboardKey, congestionKey };
    const mad = new MadClient(this.#packets.tap(transport), {
      readOnly: !options.write,
      timeoutMs,
      tries,
      outstanding,
      pkeyIndex,
      ...keys,
    });
    this.#connection = { mad, capture };
    this.sm = new ManagementClient(mad);
    this.sa = new AdministrationClient(mad, options.smLid, this.#subscriptions);
    this.pm = new PerformanceClient(mad);
    this.cr = new ConfigSpaceClient(mad);
    this.vs = new VendorSpecificClient(mad);
    this.bbm = new BaseboardClient(mad);
    const { smiDevice: _, siblings: __, ...port } = mad.port;
    const { device, number, guid } = port;
    this.port = port;
    this.log.write(LogLevel.Info, `opened ${device} port ${number}, GUID ${guidText(guid)}`);
  }

  /** The timeout and the keys. A change applies from the next packet on. */
  get settings(): Settings {
    return this.#connection.mad.settings;
  }

  /** @internal What the library's own functions work on. */
  get connection(): FabricConnection {
    return this.#connection;
  }

  /** The local port's GID, as joins and service records need it. */
  get gid(): string {
    return gidOf(this.port.gidPrefix, this.port.guid);
  }

  /** Ends the subscriptions, cancels what is unfinished, and closes the port. */
  close(): void {
    for (const subscription of this.#subscriptions) subscription.close();
    this.#connection.mad[Symbol.dispose]();
    this.log.write(LogLevel.Info, "closed");
    this.log[Symbol.dispose]();
    this.#packets[Symbol.dispose]();
  }

  [Symbol.dispose](): void {
    this.close();
  }
}
