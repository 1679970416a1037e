/** What `--debug`, `--trace` and `--pcap` do. Loaded only when one of them is given. */
import { PcapFile } from "../../mad/trace/pcap.ts";
import { Tap, type WireObserver } from "../../mad/trace/tap.ts";
import { traceJson, traceText } from "../../mad/trace/trace.ts";
import { umadText } from "../../mad/trace/umad_dump.ts";
import type { Transport } from "../../mad/transport/transport.ts";
import type { WireValues } from "./connection.ts";
import type { Context } from "./context.ts";
import { jsonText } from "./output.ts";

function openPcap(path: string, options: WireValues, context: Context): PcapFile {
  const onFailure = (message: string): void => context.incomplete(message);
  return context.own(new PcapFile(path, options, onFailure, context.streamAt(path)));
}

export function tapping(options: WireValues, context: Context): (transport: Transport) => Transport {
  const pcap = options.pcap === undefined ? undefined : openPcap(options.pcap, options, context);
  let isHeard = Boolean(options.debug || options.trace);
  const observe: WireObserver = (event) => {
    pcap?.record(event);
    if (!isHeard) return;
    const trace = (): string =>
      context.json ? jsonText(traceJson(event, options)) + "\n" : traceText(event, options);
    const text = (options.debug ? umadText(event) : "") + (options.trace ? trace() : "");
    try {
      context.endProgress();
      context.err.write(text);
      context.err.flush();
    } catch {
      // The reader of the trace has gone, which is no fault of the fabric: the command goes on.
      isHeard = false;
    }
  };
  return (transport) => new Tap(transport, observe);
}
