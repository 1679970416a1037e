/** Which lines are of one node, in the forms that give only the GUIDs of ports. */
import { NodeType } from "../../../mad/attributes/node.ts";
import { foldName } from "../../topology/description.ts";

/**
 * The ports of one adapter have the same description, and GUIDs that count up with their numbers or, if they are
 * the planes of one port, the same GUID.
 */
export class NodeIds {
  readonly #byPortGuid = new Map<string, string>();

  of(type: number, description: string, portGuid: bigint, number: number): string {
    if (type === NodeType.Switch) return `switch ${portGuid} ${foldName(description)}`;
    const key = `${portGuid} ${foldName(description)}`;
    const id = this.#byPortGuid.get(key) ?? `adapter ${portGuid - BigInt(number)} ${foldName(description)}`;
    this.#byPortGuid.set(key, id);
    return id;
  }
}
