/** Access Control Services: whether a PCIe bridge sends traffic between devices up to the root complex. */

export const ACS_CONSTANTS = {
  PCI_CFG_SPACE_SIZE: 256,
  PCI_CFG_SPACE_EXP_SIZE: 4096,
  PCI_EXT_CAP_ID_ACS: 0x0d,
  PCI_EXT_CAP_ID_ATS: 0x0f,
  PCI_ACS_CTRL: 6,
  PCI_ACS_RR: 4,
  PCI_ACS_CR: 8,
  PCI_ACS_DT: 0x40,
  PCI_ATS_CTRL: 6,
  PCI_ATS_CTRL_ENABLE: 0x8000,
} as const;

const C = ACS_CONSTANTS;
/** A capability takes 8 bytes or more, so a longer list is a loop. */
const MOST_CAPABILITIES = (C.PCI_CFG_SPACE_EXP_SIZE - C.PCI_CFG_SPACE_SIZE) / 8;

/**
 * A register of an extended capability, or 0 if the function lacks it. Undefined without CAP_SYS_ADMIN, when the file
 * ends after 64 bytes. It follows the list, since some chips hang when undefined registers are read.
 */
function readRegister(folder: string, capability: number, offset: number): number | undefined {
  try {
    using file = Deno.openSync(`${folder}/config`);
    const read = (at: number, length: number): number | undefined => {
      const bytes = new Uint8Array(4);
      file.seekSync(at, Deno.SeekMode.Start);
      const isWhole = file.readSync(bytes.subarray(0, length)) === length;
      return isWhole ? new DataView(bytes.buffer).getUint32(0, true) : undefined;
    };
    let at: number = C.PCI_CFG_SPACE_SIZE;
    for (let step = 0; step < MOST_CAPABILITIES && at >= C.PCI_CFG_SPACE_SIZE; step++) {
      const header = read(at, 4);
      if (header === undefined) return undefined;
      if ((header & 0xffff) === capability) return read(at + offset, 2);
      at = header >>> 20 & 0xffc;
    }
    return 0;
  } catch {
    return undefined;
  }
}

/** The bridges that redirect the traffic of the adapter in this folder; undefined if one cannot be read. */
export function redirectingBridges(adapter: string, bridges: readonly string[]): string[] | undefined {
  const controls = bridges.map((bridge) => readRegister(bridge, C.PCI_EXT_CAP_ID_ACS, C.PCI_ACS_CTRL));
  if (controls.includes(undefined)) return undefined;
  // An adapter with ATS translates addresses itself, and a bridge may let such requests go straight through.
  const hasAts = (readRegister(adapter, C.PCI_EXT_CAP_ID_ATS, C.PCI_ATS_CTRL) ?? 0) & C.PCI_ATS_CTRL_ENABLE;
  const redirects = (control: number): boolean =>
    (control & (C.PCI_ACS_RR | C.PCI_ACS_CR)) !== 0 && !(hasAts && control & C.PCI_ACS_DT);
  return bridges.filter((_, index) => redirects(controls[index]!));
}
