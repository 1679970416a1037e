import { IbtoolError } from "../../base/errors.ts";
import { counted, hex } from "../../base/text.ts";
import { USE_PHYSICAL_FUNCTION } from "../../ffi/umad_port.ts";
import { PhysicalState, PortState } from "../attributes/port_info.ts";
import type { OpenPort } from "../transport/transport.ts";
import { isSubnetManagement, SaStatus, Status, SUBNET_ADMINISTRATION } from "./classes.ts";
import type { AttributeSpec } from "./layout.ts";
import type { Request } from "./packet.ts";
import { type Route, routeText } from "./route.ts";

export type MadErrorKind = "timeout" | "status" | "redirect" | "cancelled" | "not-captured" | "not-sent";

/** A request that got no usable reply. */
export class MadError extends IbtoolError {
  readonly route: Route;
  readonly attribute: AttributeSpec;
  readonly modifier: number;

  /** `reason` is the message without the attribute and the route. */
  constructor(readonly kind: MadErrorKind, request: Request, readonly reason: string) {
    const { attribute, route, modifier = 0 } = request;
    super(`${attribute.name}${modifier ? `(${modifier})` : ""} at ${routeText(route)}: ${reason}`);
    this.route = route;
    this.attribute = attribute;
    this.modifier = modifier;
  }
}

/** What was known at our end when a request timed out. */
export interface Sender {
  readonly hasKey: boolean;
  readonly port?: OpenPort;
}

/** The likeliest cause of a timeout on our own side, if there is one. */
function hintFor({ attribute, route }: Request, { hasKey, port }: Sender): string | undefined {
  if (port?.state === PortState.Down && port.physicalState === PhysicalState.LinkUp) {
    return `${port.device} port ${port.number} is LinkUp but Down, as a virtual function is that its host ` +
      `has not enabled; ${USE_PHYSICAL_FUNCTION}`;
  }
  if (!isSubnetManagement(attribute.class.id)) return undefined;
  // A node answers a wrong M_Key with silence.
  const keyHint = hasKey ? "the M_Key may be wrong" : "if the node is protected by an M_Key, give it with -y";
  if (route.kind === "directed" || port?.smiDevice === undefined) return keyHint;
  return `a multi-plane port may carry no LID-routed SMPs, so try a directed route with -D; ${keyHint}`;
}

export class MadTimeoutError extends MadError {
  /**
   * A `tries` of 0 means that the node was given up after other requests to it went unanswered. A boolean `sender`
   * says only whether an M_Key was given.
   */
  constructor(request: Request, readonly tries: number, sender: Sender | boolean) {
    const hint = hintFor(request, typeof sender === "boolean" ? { hasKey: sender } : sender);
    const reason = tries
      ? `no answer after ${counted(tries, "try", "tries")}`
      : "the node has stopped answering";
    super("timeout", request, hint ? `${reason} (${hint})` : reason);
  }
}

/** The node answered, with a status other than success. */
export class MadStatusError extends MadError {
  constructor(request: Request, readonly status: number) {
    super("status", request, statusText(status, request.attribute.class.id));
  }
}

const COMMON_STATUS: Readonly<Record<number, string>> = {
  [Status.BadVersion]: "the class version is not supported",
  [Status.BadMethod]: "the method is not supported",
  [Status.BadAttribute]: "the attribute is not supported",
  [Status.BadValue]: "a field or the modifier is invalid",
};

const SA_STATUS: Readonly<Record<number, string>> = {
  [SaStatus.NoResources]: "the subnet manager is out of resources",
  [SaStatus.Invalid]: "the subnet manager finds the request invalid",
  [SaStatus.NoRecords]: "no record matches",
  [SaStatus.TooManyRecords]: "more than one record matches",
  [SaStatus.InvalidGid]: "the GID is invalid",
  [SaStatus.InsufficientComponents]: "the request gives too few fields",
  [SaStatus.Denied]: "the subnet manager denies the request",
};

function meaningOf(status: number, classId: number): string | undefined {
  if (status & Status.Busy) return "the node stayed busy";
  const ofClass = classId === SUBNET_ADMINISTRATION.id ? SA_STATUS[status & 0xff00] : undefined;
  return COMMON_STATUS[status & 0x1c] ?? ofClass;
}

export function statusText(status: number, classId: number): string {
  return `${meaningOf(status, classId) ?? "the node refused"} (status 0x${hex(status, 4)})`;
}

/** A result for one of many targets, where a failure must not hide the others. */
export type Outcome<T> =
  | { readonly ok: true; readonly value: T }
  | { readonly ok: false; readonly error: MadError };

/** The value, or throws the error. */
export function unwrap<T>(outcome: Outcome<T>): T {
  if (outcome.ok) return outcome.value;
  throw outcome.error;
}
