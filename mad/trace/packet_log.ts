/** Gives a session's packets to its log and its capture file. It knows every attribute, so commands do not load it. */
import type { Transport } from "../transport/transport.ts";
import type { ShowOptions } from "../wire/layout.ts";
import { statusOf } from "../wire/packet.ts";
import { type Log, LogLevel, warnOfLoss } from "./log.ts";
import { PcapFile } from "./pcap.ts";
import { Tap, type WireEvent } from "./tap.ts";
import { traceLine, traceText } from "./trace.ts";
import { umadText } from "./umad_dump.ts";

function logPacket(log: Log, event: WireEvent, options: ShowOptions): void {
  const hasFailed = event.status !== 0 || statusOf(event.mad) !== 0;
  const lineLevels = hasFailed ? LogLevel.Verbose | LogLevel.Error : LogLevel.Verbose;
  if (log.levels & LogLevel.Debug) log.write(LogLevel.Debug, umadText(event));
  if (log.levels & LogLevel.Frames) log.write(LogLevel.Frames, traceText(event, options));
  else if (log.levels & lineLevels) log.write(lineLevels, traceLine(event));
}

export class PacketLog implements Disposable {
  readonly #pcap: PcapFile | undefined;

  constructor(readonly log: Log, readonly options: ShowOptions & { readonly pcap?: string }) {
    this.#pcap = options.pcap === undefined ? undefined : new PcapFile(options.pcap, options, warnOfLoss);
  }

  tap(transport: Transport): Transport {
    const observe = (event: WireEvent): void => {
      this.#pcap?.record(event);
      logPacket(this.log, event, this.options);
    };
    return new Tap(transport, observe, () => Boolean(this.#pcap || this.log.levels));
  }

  [Symbol.dispose](): void {
    this.#pcap?.[Symbol.dispose]();
  }
}
