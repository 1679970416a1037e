/**
 * What soft-RoCE never reports: InfiniBand links, drivers' fields, raw data and counter sets. The replies are
 * made up, and Debian's rdma is given the same ones.
 */
import { Buffer } from "node:buffer";
import { Attributes, encodeMessage, messagesOf, messageType, put } from "../../rdma/messages.ts";
import { Attr as A, Cmd, NETLINK_CONSTANTS as C } from "../../rdma/protocol.ts";
import { assert } from "../lab/assert.ts";
import { rdmaOver, socketsOf } from "../lab/netlink.ts";
import { mustRun, ROOT, run, Scratch } from "../lab/process.ts";

const { u8, u32, text, nested } = put;
const bytes = (type, payload) => [4 + payload.length, 0, type, 0, ...payload];
const u64 = (type, value) => bytes(type, new Uint8Array(BigUint64Array.of(value).buffer));
// Each table's rows have the type that follows the table's own.
const table = (type, ...rows) => nested(type, rows.map((row) => nested(type + 1, row)));

const DEVICE = [u32(A.DEV_INDEX, 3), text(A.DEV_NAME, "mlx5_0")], PORT = u32(A.PORT_INDEX, 1);
const ADAPTER = [
  ...[PORT, u64(A.CAP_FLAGS, 2n ** 40n - 1n), text(A.FW_VERSION, "28.39.1002"), u8(A.DEV_NODE_TYPE, 1)],
  ...[u64(A.NODE_GUID, 0xb83fd20300a1b2c3n), u64(A.SYS_IMAGE_GUID, 5n), u8(A.DEV_DIM, 1)],
];
const KERNEL = text(A.RES_KERN_NAME, "ib_ipoib"), RAW = bytes(A.RES_RAW, [0, 17, 255, 4]);
const name = (word) => text(A.DRIVER_STRING, word), IN_HEX = u8(A.DRIVER_PRINT_TYPE, 1);
const DRIVER = nested(A.DRIVER, [
  ...[name("state"), name("idle"), name("flags"), IN_HEX, u32(A.DRIVER_U32, 0xbeef)],
  ...[name("offset"), u32(A.DRIVER_S32, -7), name("wr_id"), u64(A.DRIVER_U64, 99n)],
  ...[1, 2, 3, 4, 5, 6].flatMap((number) => [name(`long_name_${number}`), u32(A.DRIVER_U32, number)]),
]);
const counter = (word, ...more) => [text(A.STAT_HWCOUNTER_ENTRY_NAME, word), ...more];
const COUNTERS = table(
  A.STAT_HWCOUNTERS,
  counter("rx_write_requests", u64(A.STAT_HWCOUNTER_ENTRY_VALUE, 2n ** 64n - 1n)),
  counter("out_of_buffer", u64(A.STAT_HWCOUNTER_ENTRY_VALUE, 0n)),
);
const QPS = table(A.RES_QP, [u32(A.RES_LQPN, 178)], [u32(A.RES_LQPN, 180)]);
const SET = [PORT, u32(A.STAT_COUNTER_ID, 4), u8(A.RES_TYPE, 2), KERNEL, QPS, COUNTERS];
const qp = (
  ...more
) => [u32(A.RES_LQPN, 9), u32(A.RES_SQ_PSN, 1), u8(A.RES_TYPE, 0xff), u8(A.RES_STATE, 6), ...more];

/** By the name of the file that `fake_mnl.c` reads. */
const REPLIES = {
  [Cmd.GET]: ADAPTER,
  [`${Cmd.GET}-dump`]: ADAPTER,
  [Cmd.PORT_GET]: [
    ...[PORT, u64(A.CAP_FLAGS, 2n ** 40n - 1n), u64(A.SUBNET_PREFIX, 0xfe80n << 48n), u32(A.LID, 49151)],
    ...[u32(A.SM_LID, 1), u8(A.LMC, 2), u8(A.PORT_STATE, 2), u8(A.PORT_PHYS_STATE, 6)],
  ],
  [`${Cmd.RES_QP_GET}-dump`]: [table(A.RES_QP, qp(PORT, KERNEL, DRIVER), qp(KERNEL))],
  [`${Cmd.RES_CQ_GET_RAW}-dump`]: [table(A.RES_CQ, [RAW], [RAW])],
  [Cmd.RES_MR_GET_RAW]: [RAW],
  [Cmd.RES_QP_GET_RAW]: [PORT, RAW],
  [`${Cmd.RES_SRQ_GET}-dump`]: [table(A.RES_SRQ, [
    ...[u32(A.RES_SRQN, 1), u8(A.RES_TYPE, 1), u32(A.RES_CQN, 8), KERNEL],
    table(A.RES_QP, [u32(A.RES_LQPN, 5)], [u32(A.MIN_RANGE, 10), u32(A.MAX_RANGE, 20)]),
  ])],
  [Cmd.STAT_GET]: [...SET, u32(A.STAT_MODE, 1), u32(A.STAT_AUTO_MODE_MASK, 3)],
  [`${Cmd.STAT_GET}-dump`]: [table(A.STAT_COUNTER, SET), table(A.RES_MR, [u32(A.RES_MRN, 2), COUNTERS])],
  [Cmd.STAT_GET_STATUS]: [
    PORT,
    table(
      A.STAT_HWCOUNTERS,
      counter("fixed", u32(A.STAT_HWCOUNTER_INDEX, 0)),
      counter("cc_rx_ce_pkts", u32(A.STAT_HWCOUNTER_INDEX, 1), u8(A.STAT_HWCOUNTER_DYNAMIC, 1)),
      counter("cc_rx_cnp_pkts", u32(A.STAT_HWCOUNTER_INDEX, 2), u8(A.STAT_HWCOUNTER_DYNAMIC, 0)),
    ),
  ],
};
const CHANGES = [Cmd.SET, Cmd.STAT_SET, Cmd.STAT_DEL, Cmd.NEWLINK, Cmd.DELLINK, Cmd.SYS_SET];

function reply(key) {
  const body = key in REPLIES
    ? encodeMessage(messageType(parseInt(key)), 0, 0, [...DEVICE, ...REPLIES[key]])
    : [];
  const end = encodeMessage(key.endsWith("dump") ? C.NLMSG_DONE : C.NLMSG_ERROR, 0, 0, [Array(20).fill(0)]);
  return Uint8Array.from([...body, ...end]);
}

/** The requests that change something, whatever the order of their attributes. */
function changesIn(requests) {
  return [...messagesOf(requests)].filter(({ type }) => CHANGES.map(messageType).includes(type))
    .map((
      { type, payload },
    ) => [type, ...new Attributes(payload).list.map((a) => `${a.type}=${a.bytes.join()}`).sort()]);
}

Deno.test("rdma prints and sends what Debian's does, for a made-up adapter", async (test) => {
  using scratch = new Scratch();
  const preload = `${scratch.path}/fake_mnl.so`;
  await mustRun(["gcc", "-shared", "-fPIC", "-o", preload, `${ROOT}/tests/lab/fake_mnl.c`]);
  for (const key of [...Object.keys(REPLIES), ...CHANGES]) scratch.write(`${key}`, reply(`${key}`));

  async function compare(args) {
    const log = scratch.write("requests", ""), requests = [];
    const theirs = await run(["rdma", ...args.trim().split(" ")], {
      cwd: scratch.path,
      env: { LD_PRELOAD: preload },
    });
    const answer = (request) => {
      requests.push(request);
      return [reply(`${request[4]}${request.readUInt16LE(6) & C.NLM_F_DUMP ? "-dump" : ""}`)];
    };
    assert.deepEqual({ args, ...await rdmaOver(socketsOf({ answer }), args) }, { args, ...theirs });
    const changes = changesIn(Buffer.concat(requests));
    assert.deepEqual(changes, changesIn(Deno.readFileSync(log)), args);
    return { stdout: theirs.stdout, changes };
  }

  await test.step("listings", async () => {
    const listings = `dev, link, res show qp, res show qp link mlx5_0/-, -r res show cq, -r res show mr mrn 2,
      -r res show qp link mlx5_0/1 lqpn 9, res show srq, res show srq lqpn 12-14,15,18,30 type xrc, stat, stat mr,
      stat qp, stat qp show link mlx5_0/1 cntn 4 qp-type rc, stat qp mode, stat mode, stat mode supported`;
    for (const listing of listings.split(/,\s+/)) {
      for (const flags of ["", "-dd", "-dd -p", "-dd -j", "-d -j -p"]) {
        const { stdout, changes } = await compare(`${flags} ${listing}`);
        assert.match(stdout, /mlx5_0/);
        assert.deepEqual(changes, []);
      }
    }
  });

  await test.step("changes", async () => {
    const changes = `dev set mlx5_0 adaptive-moderation on, dev set mlx5_0 ad off, dev set mlx5_0 name ib0,
      link add siw0 type siw netdev eth0, link delete mlx5_0, system set netns shared,
      stat qp set link mlx5_0/1 auto type,pid on, stat qp set link mlx5_0 auto off,
      stat qp bind link mlx5_0/1 lqpn 178, stat qp bind link mlx5_0/1 lqpn 178 cntn 4,
      stat qp unbind link mlx5_0/1 cntn 4 lqpn 178, stat qp unbind link mlx5_0/1 cntn 4,
      stat set link mlx5_0/1 optional-counters cc_rx_cnp_pkts,cc_rx_ce_pkts, stat unset link mlx5_0/1 optional-counters`;
    for (const change of changes.split(/,\s+/)) {
      for (const flags of ["", "-j"]) assert.ok((await compare(`${flags} ${change}`)).changes.length);
    }
  });
});
