/** An endless stream of a captured event. It comes from a stand-in for libmnl, as an emulated kernel is too slow. */
import { Buffer } from "node:buffer";
import capture from "../../fixtures/netlink.json" with { type: "json" };
import { Cmd } from "../../rdma/protocol.ts";
import { assert } from "../lab/assert.ts";
import { BINARY, mustRun, ROOT, Scratch } from "../lab/process.ts";

const WARM_EVENTS = 100_000, LAST_EVENT = 200_000;
const decode = (text) => Buffer.from(text, "base64");

async function floodedFolder() {
  const scratch = new Scratch();
  await mustRun([
    "gcc",
    "-shared",
    "-fPIC",
    "-o",
    `${scratch.path}/libmnl.so.0`,
    `${ROOT}/tests/lab/fake_mnl.c`,
  ]);
  for (const [request, replies] of Object.entries(capture.replies)) {
    const command = decode(request)[4];
    scratch.write(`${command}${command === Cmd.GET ? "-dump" : ""}`, Buffer.concat(replies.map(decode)));
  }
  scratch.write("event", decode(capture.events[1]));
  return scratch;
}

Deno.test("the library's monitor gives the command's events, and ends with its loop", async () => {
  using scratch = await floodedFolder();
  const place = { cwd: scratch.path, env: { LD_LIBRARY_PATH: scratch.path } };
  scratch.write(
    "first.ts",
    `import { monitorRdma } from "ibtool";
     for await (const event of monitorRdma({ ports: false })) {
       console.log(JSON.stringify(event));
       break;
     }`,
  );
  const ours = JSON.parse(await mustRun([...BINARY, "run", "first.ts"], place));
  const printed = JSON.parse(await mustRun([...BINARY, "rdma", "monitor", "--count", "1", "--json"], place));
  assert.deepEqual({ ...ours, time: printed.time }, printed);
});

Deno.test("monitor's memory is flat in a flood, and SIGTERM still ends it", async () => {
  using scratch = await floodedFolder();
  await using child = new Deno.Command(BINARY[0], {
    args: ["rdma", "monitor", "--timeout", "300"],
    cwd: scratch.path,
    env: { LD_LIBRARY_PATH: scratch.path },
    stdout: "piped",
  }).spawn();
  const kilobytes = () =>
    Number(/RssAnon:\s*(\d+)/.exec(Deno.readTextFileSync(`/proc/${child.pid}/status`))[1]);

  let events = 0, warm, last;
  for await (const chunk of child.stdout) {
    for (const byte of chunk) if (byte === 10) events++;
    if (events >= WARM_EVENTS) warm ??= kilobytes();
    if (events < LAST_EVENT || last) continue;
    last = kilobytes();
    child.kill("SIGTERM");
  }
  assert.ok(last - warm < 8192, `memory grew from ${warm} to ${last} KiB`);
  assert.equal((await child.status).code, 0);
});
