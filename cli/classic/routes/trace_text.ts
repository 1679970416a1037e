/** The stops of ibtracert, as text and as JSON. */
import { guidText, hex } from "../../../base/text.ts";
import type { Stop } from "../../../fabric/routing/trace.ts";
import { endJson, type JsonObject, typeName } from "../../../fabric/naming/describe.ts";
import type { NameMap } from "../../../fabric/naming/name_map.ts";
import type { FabricPort } from "../../../fabric/topology/topology.ts";
import { NodeInfo } from "../../../mad/attributes/node.ts";

function kindOf({ node }: FabricPort): string {
  return typeName(node).replace("unknown", "???");
}

export class TraceText {
  constructor(readonly names: NameMap, readonly brief: boolean) {}

  /** `word` is `From`, `To` or the like. */
  end(word: string, { port }: Stop): string {
    const guid = `{${guidText(port.node.guid)}}`;
    return this.brief
      ? `${word} ${guid}[${port.number}]\n`
      : `${word} ${kindOf(port)} ${guid} portnum ${port.number} ${this.#lidsAndName(port)}\n`;
  }

  hop({ port, inPort, from }: Stop): string {
    const place = `{${guidText(port.guid)}}[${inPort}]`;
    return `[${from!.outPort}] -> ${
      this.brief ? place : `${kindOf(port)} port ${place} ${this.#lidsAndName(port)}`
    }\n`;
  }

  multicastWay(way: readonly Stop[]): string {
    const [first, last] = [way[0], way.at(-1)!];
    // For the ends, the classic tool shows the port by which its own query came in.
    const askedBy = ({ port }: Stop): number => NodeInfo.fields.localPort.get(port.node.info);
    const end = (word: string, stop: Stop): string =>
      `${word} ${kindOf(stop.port)} 0x${hex(stop.port.node.guid)} port ${askedBy(stop)} ${
        this.#lidsAndName(stop.port)
      }\n`;
    const hops = way.slice(1).map((stop) => {
      const { port } = stop;
      const { node } = port;
      const inPort = stop === last ? askedBy(stop) : stop.inPort;
      const place = this.brief
        ? `{${guidText(node.guid)}}[${inPort}]`
        : `0x${hex(node.guid)}[${inPort}] lid ${port.lid} "${this.names.label(node)}"`;
      return `[${stop.from!.outPort}] -> ${kindOf(port)} ${place}\n`;
    });
    return end("From", first) + hops.join("") + end("To", last);
  }

  #lidsAndName({ lid, lmc, node }: FabricPort): string {
    return `lid ${lid}-${lid + (1 << lmc) - 1} "${this.names.label(node)}"`;
  }
}

export function stopJson({ port, inPort, from }: Stop, names: NameMap): JsonObject {
  return { ...endJson(port, names), lmc: port.lmc, outPort: from?.outPort, inPort: from && inPort };
}
