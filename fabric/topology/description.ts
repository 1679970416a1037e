/** A NodeDescription, or a name that stands for one, taken apart. No other module reads the text of a description. */

/** Only the node's type tells a host's name from a switch's, so `leaf-1` has a `host` as well as a `chassis`. */
export interface Description {
  /** Nobody has set it, so any number of nodes may have it. */
  readonly isFactory: boolean;
  /** It names the adapter that does SHARP's arithmetic inside a switch. */
  readonly isAggregation: boolean;
  /** `gpu-07` of `gpu-07.example.org mlx5_0`, `gpu-07/mlx5_0` or `gpu-07-mlx5_0`. A factory name or an appliance has none. */
  readonly host?: string;
  /** `gpu-`: the {@link stemOf} the host, or empty if there is none. */
  readonly stem: string;
  /** `example.org`. */
  readonly domain?: string;
  /** `mlx5_0`, or whatever else follows the host. It may be empty. */
  readonly device: string;
  /** `core` of `MF0;core:MCS8500/L01/U2` or `core/L01/U2`, and otherwise the whole text. */
  readonly chassis: string;
  /** `MCS8500`. Only a managed switch names its model. */
  readonly model?: string;
  /** `L01`. */
  readonly slot?: string;
  /** The kind of a director's board, where the firmware says so. A spine board has no ports on the front. */
  readonly board?: "line" | "spine";
  /** 2 for `U2`. */
  readonly chip?: number;
}

const MAKERS_NAME =
  /\b(mellanox|nvidia|qlogic|voltaire|intel|cornelis) +(technologies|corporation|infiniband)\b|^MT\d{4,5} +\w/i;
const MAKER =
  /^(voltaire|mellanox|nvidia|qlogic|silverstorm|topspin|cisco|xsigo|sun|oracle|obsidian|intel|cornelis|bridgex)$/i;
/** What a host is called before anyone has named it, or the device's name with no host's before it. */
const PLACEHOLDER = /^(localhost(\..*)?|\(none\)|(hca-|mlx\d_(bond_|ib)?|hfi1_|qib|mthca)\d+|)$/i;

/** What drivers and udev call an adapter. */
const DEVICE = /(?:hca-?|mlx\d_(?:bond_|ib)?|hfi1_|qib|mthca|ib)\d+|(?:ib|roce)[pso]\d\w*/i;
const STARTS_WITH_DEVICE = new RegExp(`^(?:${DEVICE.source})\\b`, "i");
const ENDS_WITH_DEVICE = new RegExp(`^(\\S+?)[-_/:](${DEVICE.source})$`, "i");

const MANAGED_PREFIX = /^MF\d+;/;
/** `MF0;name:model[/slot[:board]][/Uchip]`. */
const MANAGED = /^MF\d+;([^:]*):([^/]*)(?:\/([LS]\d+)[^/]*)?(?:\/U(\d+))?/;
/** `name[/slot][/Uchip]`, as name maps and plans shorten it. */
const SHORTENED = /^(.+?)(?:\/([LS]\d+))?(?:\/U(\d+))?$/s;
/** Voltaire's fabric and line boards. */
const VOLTAIRE_BOARD = /\bs([FL])B-\d+D?\b/;
const BOARD_LETTERS: Readonly<Record<string, Description["board"]>> = { L: "line", S: "spine", F: "spine" };

/** A serial number, or the hash that an anonymized snapshot has for a name. */
const SERIAL = /(?=[a-f]*\d)[0-9a-f]{7}/i;
/** As in `a05-p1-dgx-c01`. */
const RACK_PREFIX = /^([a-z]?\d+(?!\d)[-_]?)+(?=[a-z]{2})/;

/** What the names of hosts or switches in one role share: `gpu-` for `gpu-07`. Empty where a name tells nothing. */
export function stemOf(name: string): string {
  return SERIAL.test(name) ? "" : name.toLowerCase().replace(RACK_PREFIX, "").replace(/\d+/g, "");
}

function firstWordAndRest(text: string): [string, string] {
  const space = text.search(/\s/);
  return space < 0 ? [text, ""] : [text.slice(0, space), text.slice(space).trim()];
}

/** A gateway's description starts with its maker or its switch. A computer may be called `sun`, but its device follows. */
function isApplianceName(first: string, rest: string): boolean {
  return MANAGED_PREFIX.test(first) || (MAKER.test(first) && rest !== "" && !STARTS_WITH_DEVICE.test(rest));
}

function hostParts(text: string): Pick<Description, "isFactory" | "host" | "domain" | "device"> {
  const joined = PLACEHOLDER.test(text) ? undefined : ENDS_WITH_DEVICE.exec(text);
  const [first, device] = joined ? joined.slice(1) : firstWordAndRest(text);
  const isFactory = MAKERS_NAME.test(text) || PLACEHOLDER.test(first);
  if (isFactory || isApplianceName(first, device)) return { isFactory, device };
  const dot = /^[\d.]+$/.test(first) ? -1 : first.indexOf(".");
  if (dot < 1) return { isFactory, host: first, device };
  return { isFactory, host: first.slice(0, dot), domain: first.slice(dot + 1) || undefined, device };
}

function switchParts(text: string): Pick<Description, "chassis" | "model" | "slot" | "board" | "chip"> {
  const managed = MANAGED.exec(text);
  if (managed) {
    const [, name, model, slot, chip] = managed;
    const board = slot ? BOARD_LETTERS[slot[0]] : undefined;
    return { chassis: name || text, model, slot, board, chip: chip ? Number(chip) : undefined };
  }
  const [, chassis = text, slot, chip] = (text.includes("/") && SHORTENED.exec(text)) || [];
  const letter = VOLTAIRE_BOARD.exec(text)?.[1];
  const board = letter ? BOARD_LETTERS[letter] : undefined;
  return { chassis, slot, board, chip: chip ? Number(chip) : undefined };
}

/** A subnet has under 50,000 nodes, each with a description and a mapped name. A monitor must not keep more for ever. */
const MOST_REMEMBERED = 200_000;
const parsed = new Map<string, Description>();

export function parseDescription(text: string): Description {
  let description = parsed.get(text);
  if (!description) {
    if (parsed.size >= MOST_REMEMBERED) parsed.clear();
    const { isFactory, host, domain, device } = hostParts(text.trim());
    const { chassis, model, slot, board, chip } = switchParts(text.trim());
    const isAggregation = /\baggregation node\b/i.test(text);
    description = {
      isFactory,
      isAggregation,
      host,
      stem: stemOf(host ?? ""),
      domain,
      device,
      chassis,
      model,
      slot,
      board,
      chip,
    };
    parsed.set(text, description);
  }
  return description;
}

export function isFactoryName(text: string): boolean {
  return parseDescription(text).isFactory;
}

/** Whether an adapter is part of a gateway or the like: `Voltaire 4036E IO gateway-1`. */
export function isAppliance(text: string): boolean {
  const { isFactory, host } = parseDescription(text);
  return !isFactory && host === undefined;
}

/** For a node of which only the name is known. Most names of switches do not tell. */
export function typeByName(text: string): "switch" | "adapter" | undefined {
  const { isFactory, isAggregation, device } = parseDescription(text);
  const isOfAdapter = [device, text].some((part) => STARTS_WITH_DEVICE.test(part));
  if (
    isOfAdapter || isAggregation ||
    (isFactory && /connect-?(x|ib)|bluefield|infinihost/i.test(text))
  ) {
    return "adapter";
  }
  return isManagedChipName(text) || (isFactory && /switch|quantum|infiniscale/i.test(text))
    ? "switch"
    : undefined;
}

/** `MF0;leaf-1:Q3400_RA/U1/RT`. */
export function isBuiltInRouterName(text: string): boolean {
  return MANAGED_PREFIX.test(text) && text.endsWith("/RT");
}

/** The firmware of a managed switch wrote it for a chip. */
export function isManagedChipName(text: string): boolean {
  return MANAGED_PREFIX.test(text) && /\/U\d+$/.test(text);
}

export function hostName(text: string): string | undefined {
  return parseDescription(text).host;
}

/** `leaf-1` for `MF0;leaf-1:MQM8700/U1`. A director's board keeps its slot, and a further chip its number: `core/L01/U2`. */
export function switchName(text: string): string {
  const { chassis, model, slot, chip = 1 } = parseDescription(text);
  if (model === undefined || chassis === text.trim()) return text.trim();
  return [chassis, slot, chip === 1 ? undefined : `U${chip}`].filter(Boolean).join("/");
}

/** The names of one chip, shortest first: `core/L01`, `core/L01/U1`. */
export function switchNames(text: string): string[] {
  const { chassis, slot, chip } = parseDescription(text);
  const board = slot ? `${chassis}/${slot}` : chassis;
  return [...(chip ?? 1) === 1 ? [board] : [], ...chip === undefined ? [] : [`${board}/U${chip}`]];
}

/** A name as it is compared: in lower case, with single spaces. */
export function foldName(name: string): string {
  return name.trim().replace(/\s+/g, " ").toLowerCase();
}
