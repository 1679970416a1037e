/** `ibtool rdma` over bytes that Linux 6.12 sent: whole, cut and damaged. */
import { Buffer } from "node:buffer";
import { SystemError } from "../../ffi/descriptors.ts";
import { Errno } from "../../ffi/libc.ts";
import capture from "../../fixtures/netlink.json" with { type: "json" };
import { deviceChanges } from "../../rdma/events.ts";
import { encodeMessage, messageType, put } from "../../rdma/messages.ts";
import { Attr, Cmd, NETLINK_CONSTANTS, RECENT_CONSTANTS } from "../../rdma/protocol.ts";
import { assert, assertSameText } from "../lab/assert.ts";
import { rdmaOver, socketsOf } from "../lab/netlink.ts";
import { Scratch } from "../lab/process.ts";
import { Random } from "../lab/random.ts";

const decode = (text) => Buffer.from(text, "base64");
const EVENTS = capture.events.map(decode);
const REFUSAL = encodeMessage(NETLINK_CONSTANTS.NLMSG_ERROR, 0, 0, [[
  256 - Errno.EINVAL,
  255,
  255,
  255,
]]);
const answer = (request) => capture.replies[request.toString("base64")]?.map(decode) ?? [REFUSAL];
const replay = (args, kernel = {}) => rdmaOver(socketsOf({ answer, ...kernel }), args);
/** The guest's processes are not those of this machine. */
const withoutNames = (text) =>
  text.replace(/(pid \d+ )comm .*? (?=src-addr|$)/gm, "$1").replace(/("pid": ?\d+),\s*"comm": ?".*?"/g, "$1");

const event = (code, index, name) =>
  encodeMessage(messageType(RECENT_CONSTANTS.RDMA_NLDEV_CMD_MONITOR), 0, 0, [
    put.u32(Attr.DEV_INDEX, index),
    put.text(Attr.DEV_NAME, name),
    put.u8(RECENT_CONSTANTS.RDMA_NLDEV_ATTR_EVENT_TYPE, code),
  ]);
const [REGISTER, UNREGISTER, RENAME] = [0, 1, 4];

Deno.test("captured replies give what Debian's rdma printed", async () => {
  assert.ok(Object.keys(capture.outputs).length > 90);
  for (const [args, expected] of Object.entries(capture.outputs)) {
    const { status, stdout, stderr } = await replay(args);
    assert.deepEqual({ args, status, stderr }, { args, status: 0, stderr: "" });
    assertSameText(withoutNames(stdout), withoutNames(expected), args);
  }
});

Deno.test("captured events give iproute2's lines", async () => {
  assert.match(
    (await replay("monitor --count 3", { events: EVENTS.values() })).stdout,
    /^\[REGISTER\]\tdev 2 rxe2\n\[NETDEV_ATTACH\]\tdev 2 rxe2 port 1 netdev \d+ d2\n\[UNREGISTER\]\tdev 2 rxe2\n$/,
  );
});

Deno.test("a port that cannot be read hides no other", async () => {
  const isFirstPort = (request) => request[4] === Cmd.STAT_GET && request.readUInt32LE(20) === 0;
  assert.deepEqual(
    await replay("stat", { answer: (request) => isFirstPort(request) ? [REFUSAL] : answer(request) }),
    {
      status: 1,
      stdout: capture.outputs["st show link rxe1/1"],
      stderr: "rdma: cannot read the counters of rxe0/1: its driver keeps none\n",
    },
  );
});

Deno.test("a reply that is cut anywhere is an error, never a shorter listing", async () => {
  const longest = Math.max(...Object.values(capture.replies).flat().map((text) => decode(text).length));
  for (const args of ["dev", "res show qp", "res show cm_id", "stat"]) {
    const whole = await replay(args);
    for (let length = 1; length < longest; length += length < 200 ? 1 : 13) {
      const result = await replay(args, { spoil: (bytes) => bytes.subarray(0, length) });
      if (result.status === 0) assert.deepEqual(result, whole);
      else assert.match(result.stderr, /^rdma: .*(malformed netlink message|did not finish its reply).*\n$/);
    }
  }
});

Deno.test("damaged replies give valid JSON, plain text and a plain error", async () => {
  const random = new Random(3), cases = Object.keys(capture.outputs).filter((args) => !/sys/.test(args));
  const statuses = new Set();
  for (let round = 0; round < 2000; round++) {
    const args = random.pick(cases);
    const { status, stdout, stderr } = await replay(args, {
      spoil(bytes) {
        while (random.chance(0.4)) {
          bytes[random.below(bytes.length)] = random.pick([0, 1, 27, 255, random.below(256)]);
        }
        return bytes;
      },
    });
    statuses.add(status);
    assert.ok(status === 0 || (status === 1 && stderr), `round ${round}, ${args}: ${stderr}`);
    assert.doesNotMatch(stdout + stderr, /[^\P{Cc}\n]/u);
    if (args.startsWith("-j") && (stdout || status === 0)) assert.ok(Array.isArray(JSON.parse(stdout)));
  }
  assert.deepEqual([...statuses].sort(), [0, 1]);
});

Deno.test("monitor outlives cut and damaged events, and says that it lost some", async () => {
  const random = new Random(4);
  const spoiled = Array.from({ length: 3000 }, () => {
    const bytes = Uint8Array.from(random.pick(EVENTS));
    bytes[random.below(bytes.length)] = random.below(256);
    return random.pick([bytes, bytes.subarray(0, random.below(bytes.length)), undefined]);
  });
  const events = [...spoiled, event(REGISTER, 77, "last")].values();
  const { status, stdout, stderr } = await replay("monitor --json --count 1 dev last", { events });
  const objects = stdout.trimEnd().split("\n").map((line) => JSON.parse(line));
  assert.equal(status, 0);
  assert.equal(objects.pop().device, "last");
  assert.deepEqual([...new Set(objects.map(({ event }) => event))], ["LOST"]);
  assert.match(stderr, /events were lost: the kernel sent a malformed netlink message/);
});

Deno.test("after an overflow, an event that the dump made up for is not printed again", async () => {
  const overflow = new SystemError("receive", Errno.ENOBUFS), gone = event(UNREGISTER, 5, "x");
  const events = [event(REGISTER, 5, "x"), overflow, undefined, gone, event(REGISTER, 5, "x"), gone].values();
  const { stdout, stderr } = await replay("monitor --count 4", { events });
  assert.equal(stdout, "[REGISTER]\tdev 5 x\n[UNREGISTER]\tdev 5 x\n".repeat(2));
  assert.match(stderr, /^rdma: events were lost/);
});

Deno.test("the device filter follows a rename, and takes no prefix", async () => {
  const events = [event(REGISTER, 7, "rxe00"), event(RENAME, 0, "a\x1bb"), event(UNREGISTER, 0, "a")]
    .values();
  const { stdout } = await replay("monitor --device rxe0 --count 2", { events });
  assert.equal(stdout, "[RENAME]\tdev 0 a b\n[UNREGISTER]\tdev 0 a\n");
});

Deno.test("a kernel too old to be asked about events is polled", async () => {
  const old = (request) => request[4] === Cmd.SYS_GET ? [REFUSAL] : answer(request);
  const { status, stderr } = await replay("monitor --timeout 0.01", { answer: old });
  assert.match(stderr, /sends no RDMA events/);
  assert.equal(status, 0);
});

Deno.test("a port that changes its interface is detached, then attached", () => {
  const state = (netdevIndex) => new Map([[0, { name: "a", ports: new Map([[1, { netdevIndex }]]) }]]);
  const between = (before, after) =>
    [...deviceChanges(state(before), state(after))].map(({ event }) => event);
  assert.deepEqual(between(4, 5), ["NETDEV_DETACH", "NETDEV_ATTACH"]);
  assert.deepEqual(between(4, undefined), ["NETDEV_DETACH"]);
  assert.deepEqual(between(4, 4), []);
});

Deno.test("a batch file may have comments, quotes, continued lines, CRLF and a byte-order mark", async () => {
  using scratch = new Scratch();
  const path = scratch.write(
    "batch",
    "\ufeff# all\r\n\r\n link\tlist \\\r\n 'rxe1/1' # one\r\nnonsense\r\ndev",
  );
  const stopped = await replay(`-b ${path}`), forced = await replay(`-f -b ${path}`);
  assert.equal(stopped.stdout, capture.outputs["link list rxe1/1"]);
  assert.equal(forced.stdout, stopped.stdout + capture.outputs["dev"]);
  assert.match(stopped.stderr, /not "nonsense"\nrdma: Command failed .*batch:5\n$/);
  assert.deepEqual([stopped.status, forced.status], [1, 1]);
});

Deno.test("help and the version need no kernel, and a wrong word is a failure", async () => {
  const noKernel = () => assert.fail("it opened a socket");
  for (const object of ["", "dev", "link", "resource", "monitor", "system", "statistic"]) {
    assert.match((await rdmaOver(noKernel, `${object} help`)).stdout, new RegExp(`^Usage: rdma ${object}`));
  }
  assert.match((await rdmaOver(noKernel, "-V")).stdout, /^rdma utility, ibtool-\d/);
  for (
    const args of ["devs", "dev show a b", "link add x type", "link --ports", "mon --timeout soon", "mon x"]
  ) {
    const { status, stderr } = await rdmaOver(noKernel, args);
    assert.match(stderr, /; see --help\n$/);
    assert.equal(status, 1);
  }
});
