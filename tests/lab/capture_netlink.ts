/** Writes fixtures/netlink.json afresh, from Linux 6.12: `deno run -A tests/lab/capture_netlink.ts`. */
import { Buffer } from "node:buffer";
import { openRdmaSocket, type SocketOpener } from "../../rdma/netlink.ts";
import { Guest, GUEST_ROOT } from "./kernel.ts";
import { type Capture, rdmaOver, withSequence } from "./netlink.ts";
import { mustRun, ROOT } from "./process.ts";
import { FLAG_SETS, FORMATS, POPULATE, SELECTIONS } from "./rdma_cases.ts";

const NOTIFY_GROUP_MASK = 8;

async function capture(): Promise<Capture> {
  const replies: Capture["replies"] = {}, outputs: Capture["outputs"] = {}, events: string[] = [];
  const recording: SocketOpener = (groups) => {
    const socket = openRdmaSocket(groups);
    let answers: string[];
    return {
      send(request) {
        answers = replies[withSequence(request, 0).toString("base64")] = [];
        socket.send(request);
      },
      receive(timeoutMs) {
        const datagram = socket.receive(timeoutMs);
        if (datagram) answers.push(withSequence(datagram, 0).toString("base64"));
        return datagram;
      },
      sleep: (timeoutMs, signal) => socket.sleep(timeoutMs, signal),
      [Symbol.dispose]: () => socket[Symbol.dispose](),
    };
  };
  for (const listing of [...FORMATS, ...SELECTIONS]) {
    await rdmaOver(recording, listing);
    for (const flags of FORMATS.includes(listing) ? FLAG_SETS : [""]) {
      const args = `${flags} ${listing}`.trim();
      outputs[args] = await mustRun(["rdma", ...args.split(" ")]);
    }
  }
  using listener = openRdmaSocket(NOTIFY_GROUP_MASK);
  await mustRun([
    "sh",
    "-ec",
    "ip link add d2 type dummy; rdma link add rxe2 type rxe netdev d2; rdma link del rxe2",
  ]);
  for (let datagram; (datagram = listener.receive(0));) events.push(Buffer.from(datagram).toString("base64"));
  return { kernel: Deno.osRelease(), replies, outputs, events };
}

if (Deno.args[0] === "in-guest") console.log(JSON.stringify(await capture(), undefined, 1));
else {
  await using guest = await Guest.boot("6.12");
  await guest.must(POPULATE);
  const self = `'${Deno.execPath()}' run -A ${GUEST_ROOT}/tests/lab/capture_netlink.ts in-guest`;
  Deno.writeTextFileSync(`${ROOT}/fixtures/netlink.json`, await guest.must(self));
}
