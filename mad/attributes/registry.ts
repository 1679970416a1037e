/** Every attribute that we know, for whatever names one at run time: traces, `decode-mad` and `mad`. */
import * as baseboard from "../vendor/baseboard.ts";
import * as mellanox from "../vendor/mellanox/attributes.ts";
import * as configSpace from "../vendor/mellanox/config_space.ts";
import { DIRECTED_SUBNET_MANAGEMENT, type ManagementClass, SUBNET_MANAGEMENT } from "../wire/classes.ts";
import { Attribute } from "../wire/layout.ts";
import * as congestion from "./congestion.ts";
import * as counters from "./counters.ts";
import * as node from "./node.ts";
import * as notice from "./notice.ts";
import * as optionalCounters from "./optional_counters.ts";
import * as portInfo from "./port_info.ts";
import * as portInfoExtended from "./port_info_extended.ts";
import * as records from "./records.ts";
import * as serviceRecords from "./service_records.ts";
import * as tables from "./tables.ts";

const MODULES: readonly object[] = [
  node,
  portInfo,
  tables,
  notice,
  records,
  serviceRecords,
  counters,
  portInfoExtended,
  optionalCounters,
  congestion,
  baseboard,
  configSpace,
  mellanox,
];

export const ATTRIBUTES: readonly Attribute[] = MODULES.flatMap((module) => Object.values(module))
  .filter((value): value is Attribute => value instanceof Attribute)
  .sort((a, b) => a.class.id - b.class.id || a.id - b.id);

const CLASSES = [DIRECTED_SUBNET_MANAGEMENT, ...ATTRIBUTES.map((known) => known.class)];

/** These share one attribute id, and the modifier tells them apart. */
const EXTERNAL_PORTS: Readonly<Record<number, Attribute>> = {
  [mellanox.ExternalPort.Cpu]: mellanox.CpuAccess,
  [mellanox.ExternalPort.I2c1]: mellanox.I2cAccess,
  [mellanox.ExternalPort.I2c2]: mellanox.I2cAccess,
  [mellanox.ExternalPort.Gpio]: mellanox.GpioAccess,
};

/** The class with this id on the wire, if we know it. */
export function classWithId(id: number): ManagementClass | undefined {
  return CLASSES.find((known) => known.id === id);
}

/** The attribute that a MAD's header names, if we know it. */
export function attributeWithId(classId: number, id: number, modifier: number): Attribute | undefined {
  if (classId === mellanox.VENDOR_SPECIFIC.id && id === mellanox.CpuAccess.id) {
    return EXTERNAL_PORTS[modifier];
  }
  const owner = classId === DIRECTED_SUBNET_MANAGEMENT.id ? SUBNET_MANAGEMENT.id : classId;
  return ATTRIBUTES.find((attribute) => attribute.class.id === owner && attribute.id === id);
}
