/** The files of ibdiagnet and OpenSM that add to a fabric, in the order in which they are read. */
import type { Supplement } from "./supplements/supplement.ts";

type Read = (text: string, source: string, supplement: Supplement, isSameRun: boolean) => void;

export interface SupplementForm {
  readonly name: string;
  /** How its file's name ends. */
  readonly suffix: string;
  /** In the plural. */
  readonly holds: string;
  /** Matches a line that only this form has. */
  readonly sign: RegExp;
  /** The source for which it is not needed, if the fabric has that already. */
  readonly part?: string;
  /** It says something of the hardware, and so is of use even if an earlier run left it. */
  readonly outlastsItsRun?: boolean;
  load(): Promise<Read>;
}

export const NET_DUMP: SupplementForm = {
  name: "net_dump",
  suffix: ".net_dump",
  holds: "port states",
  sign: /^[^\S\r\n]{0,80}#[^\S\r\n]*:[^\S\r\n]*IB#/m,
  load: async () => (await import("./supplements/net_dump.ts")).readDumpFile,
};

export const NET_DUMP_EXT: SupplementForm = {
  ...NET_DUMP,
  name: "net_dump_ext",
  suffix: ".net_dump_ext",
  holds: "bit error rates",
  sign: /^[^\S\r\n]{0,80}Ty[^\S\r\n]*:[^\S\r\n]*#/m,
  part: "link-quality",
  outlastsItsRun: true,
};

export const SUPPLEMENT_FORMS: readonly SupplementForm[] = [NET_DUMP, NET_DUMP_EXT, {
  name: ".nodes_info file",
  suffix: ".nodes_info",
  holds: "firmware versions",
  sign: /^[^\S\r\n]{0,80}HWInfo_DeviceID=/m,
  part: "firmware",
  load: async () => (await import("./supplements/firmware.ts")).readFirmwareFile,
}, {
  name: ".cables file",
  suffix: ".cables",
  holds: "cables",
  sign:
    /^[^\S\r\n]{0,80}Port=\d+\s+Lid=\w+\s+GUID=\w+\s+Port Name=.{0,200}\s{1,80}-{1,200}\s{1,80}[\w ]{1,60}:/im,
  outlastsItsRun: true,
  load: async () => (await import("./supplements/cables.ts")).readCableFile,
}, {
  name: ".pm file",
  suffix: ".pm",
  holds: "counters",
  sign: /^[^\S\r\n]{0,80}symbol_error_counter\s?=\s?0x/m,
  part: "counters",
  load: async () => (await import("./supplements/counters.ts")).readCounterFile,
}, {
  name: ".sm file",
  suffix: ".sm",
  holds: "subnet managers",
  sign: /^[^\S\r\n]{0,80}ibdiagnet fabric SM report/m,
  part: "managers",
  load: async () => (await import("./supplements/managers.ts")).readManagerFile,
}, {
  name: ".pkey file",
  suffix: ".pkey",
  holds: "partitions",
  sign: /^[^\S\r\n]{0,80}GROUP\s+PKey:/m,
  part: "partitions",
  load: async () => (await import("./supplements/partitions.ts")).readPartitionFile,
}, {
  name: "dump of SL2VL tables",
  suffix: "-sl2vl.dump",
  holds: "QoS tables",
  sign: /^[^\S\r\n]{0,80}#in\s+out\s+:\s+0\s+1\s/m,
  part: "qos",
  load: async () => (await import("./supplements/qos.ts")).readSl2vlDump,
}, {
  name: ".slvl file",
  suffix: ".slvl",
  holds: "QoS tables",
  sign: /^[^\S\r\n]{0,80}0x\w{16}(\s{1,8}\d{1,3}){2}(\s{1,8}0x\w\w){8}/m,
  part: "qos",
  load: async () => (await import("./supplements/qos.ts")).readSlvlFile,
}, {
  name: "dump of LFTs",
  suffix: "-lfts.dump",
  holds: "forwarding tables",
  sign: /^[^\S\r\n]{0,80}Unicast\slids\s\[0-\d+\]\sof\sswitch/m,
  part: "routes",
  load: async () => (await import("./supplements/routes.ts")).readUnicastFile,
}, {
  name: ".fdbs file",
  suffix: ".fdbs",
  holds: "forwarding tables",
  sign: /dump_ucast_routes:\s+Switch 0x/,
  part: "routes",
  load: async () => (await import("./supplements/routes.ts")).readUnicastFile,
}, {
  name: ".mcfdbs file",
  suffix: ".mcfdbs",
  holds: "multicast tables",
  sign: /^[^\S\r\n]{0,80}LID\s+:\s+Out Port\(s\)/m,
  part: "multicast",
  load: async () => (await import("./supplements/routes.ts")).readMulticastFile,
}];

export function supplementFormOf(text: string): SupplementForm | undefined {
  return SUPPLEMENT_FORMS.find(({ sign }) => sign.test(text));
}
