/** Our offsets, sizes and constants, against what the C compiler makes of the installed headers. */
import { DESCRIPTOR_CONSTANTS, DESCRIPTOR_LAYOUTS } from "../../ffi/descriptors.ts";
import { ETHTOOL_CONSTANTS, ETHTOOL_LAYOUTS } from "../../ffi/ethtool.ts";
import { Errno } from "../../ffi/libc.ts";
import { CM_CONSTANTS, CM_LAYOUTS, CmEvent } from "../../ffi/rdma_cm.ts";
import { ADDRESS_CONSTANTS, ADDRESS_LAYOUTS } from "../../ffi/socket_address.ts";
import { UMAD_LAYOUTS } from "../../ffi/umad_symbols.ts";
import { ACS_CONSTANTS } from "../../rdma/host/acs.ts";
import { DCB_CONSTANTS, DCB_LAYOUTS } from "../../rdma/host/dcb.ts";
import { Attr, Cmd, NETLINK_CONSTANTS, NETLINK_LAYOUTS } from "../../rdma/protocol.ts";
import { assert } from "../lab/assert.ts";
import { mustRun, Scratch } from "../lab/process.ts";

const prefixed = (prefix, constants) =>
  Object.fromEntries(Object.entries(constants).map(([name, value]) => [prefix + name, value]));

const offsets = (layouts) =>
  Object.fromEntries(
    Object.entries(layouts).flatMap(([type, members]) =>
      Object.entries(members).map(([member, value]) => [
        member === "sizeof" ? `sizeof(${type})` : `offsetof(${type}, ${member})`,
        value,
      ])
    ),
  );

/** By the headers to include: C expressions, and the values that we take them to have. */
const EXPECTED = {
  "infiniband/umad.h": offsets(UMAD_LAYOUTS),
  "errno.h": Errno,
  "fcntl.h poll.h sys/eventfd.h": { ...DESCRIPTOR_CONSTANTS, ...offsets(DESCRIPTOR_LAYOUTS) },
  "net/if.h linux/ethtool.h linux/sockios.h": { ...ETHTOOL_CONSTANTS, ...offsets(ETHTOOL_LAYOUTS) },
  "linux/rtnetlink.h linux/dcbnl.h": { ...DCB_CONSTANTS, ...offsets(DCB_LAYOUTS) },
  "linux/pci_regs.h": ACS_CONSTANTS,
  "netinet/in.h": { ...ADDRESS_CONSTANTS, ...offsets(ADDRESS_LAYOUTS) },
  "rdma/rdma_user_cm.h": { ...CM_CONSTANTS, ...offsets(CM_LAYOUTS) },
  "rdma/rdma_cma.h": prefixed("RDMA_CM_EVENT_", CmEvent),
  "linux/netlink.h rdma/rdma_netlink.h": {
    ...NETLINK_CONSTANTS,
    ...offsets(NETLINK_LAYOUTS),
    ...prefixed("RDMA_NLDEV_CMD_", Cmd),
    ...prefixed("RDMA_NLDEV_ATTR_", Attr),
  },
};

for (const [headers, expected] of Object.entries(EXPECTED)) {
  Deno.test(`layouts and constants equal those of ${headers}`, async () => {
    using scratch = new Scratch();
    const expressions = Object.keys(expected), program = `${scratch.path}/layouts`;
    const source = [
      ...["stddef.h", "stdio.h", ...headers.split(" ")].map((header) => `#include <${header}>`),
      "int main(void) {",
      ...expressions.map((expression) => `  printf("%ld\\n", (long)(${expression}));`),
      "}",
    ];
    await mustRun(["gcc", "-o", program, scratch.write("layouts.c", source.join("\n"))]);
    const values = (await mustRun([program])).split("\n").map(Number);
    assert.deepEqual(expected, Object.fromEntries(expressions.map((text, index) => [text, values[index]])));
  });
}
