/**
 * Runs in the guest, and prints as JSON what libibumad does on a real `/dev/infiniband/umad0`. Soft-RoCE is
 * Ethernet, so packets carry a global route, and go from the port to itself.
 */
import { reasonOf } from "../../base/errors.ts";
import { readLocalDevice } from "../../ffi/umad_devices.ts";
import type { Incoming, UmadAddress } from "../../mad/transport/transport.ts";
import { UmadTransport } from "../../mad/transport/umad_transport.ts";
import { Method, RESPONSE_BIT, SUBNET_ADMINISTRATION as SA } from "../../mad/wire/classes.ts";
import { GSI_QKEY, MAD_BYTES, tidOf } from "../../mad/wire/packet.ts";

const PATIENCE_MS = 30_000, ECHO_TIMEOUT_MS = 300, TABLE_BYTES = 5000;
const RMPP = { version: 24, type: 25, flags: 26 };

function request(tid: number): Uint8Array {
  const mad = new Uint8Array(MAD_BYTES);
  mad.set([1, SA.id, SA.version, Method.GetTable]);
  new DataView(mad.buffer).setUint32(12, tid);
  return mad;
}

function next(what: string, transport: UmadTransport): Incoming {
  for (const deadline = transport.now() + PATIENCE_MS; transport.now() < deadline;) {
    const incoming = transport.receive(100);
    if (incoming) return incoming;
  }
  throw new Error(`${what} never came`);
}

function failureOf(action: () => void): string | undefined {
  try {
    action();
  } catch (error) {
    return reasonOf(error);
  }
}

function exercise(name: string, gidIndex: number): unknown {
  const [port] = readLocalDevice(name).ports, pair = { smi: port, gsi: port };
  using client = new UmadTransport(pair), server = new UmadTransport(pair), rival = new UmadTransport(pair);
  server.listen(SA, [Method.GetTable]);
  const secondListener = failureOf(() => rival.listen(SA, [Method.GetTable]));

  const gidText = Deno.readTextFileSync(`/sys/class/infiniband/${name}/ports/1/gids/${gidIndex}`);
  const gid = Uint8Array.from(gidText.match(/[0-9a-f]{2}/g)!, (byte) => parseInt(byte, 16));
  const global = { gid, gidIndex, hopLimit: 64, trafficClass: 0, flowLabel: 0 };
  const self: UmadAddress = { lid: 0, qp: 1, qkey: GSI_QKEY, sl: 0, pkeyIndex: 0, global };

  const sentAt = client.now();
  client.send(SA, request(0x1111), self, ECHO_TIMEOUT_MS);
  const ignored = tidOf(next("the first request", server).mad), { status, mad } = next("the echo", client);
  const echo = {
    status,
    length: mad.length,
    tid: tidOf(mad),
    waited: client.now() - sentAt >= ECHO_TIMEOUT_MS - 10,
  };

  client.send(SA, request(0x2222), self, PATIENCE_MS);
  const asked = next("the second request", server), from = asked.from;
  const table = Uint8Array.from({ length: SA.dataOffset + TABLE_BYTES }, (_, index) => index % 251);
  table.set(asked.mad.subarray(0, SA.dataOffset));
  table[3] |= RESPONSE_BIT;
  for (const offset of Object.values(RMPP)) table[offset] = 1;
  server.send(SA, table, { ...from, qkey: GSI_QKEY }, PATIENCE_MS);
  const reply = next("the table", client);
  const isIntact = reply.mad.every((byte, index) => index < SA.dataOffset || byte === table[index]);
  return {
    linkLayer: port.linkLayer,
    secondListener,
    ignored,
    echo,
    sender: { qp: from.qp, isSelf: String(from.global?.gid) === String(gid) },
    table: { status: reply.status, tid: tidOf(reply.mad), bytes: reply.mad.length - SA.dataOffset, isIntact },
  };
}

const failure = failureOf(() => console.log(JSON.stringify(exercise(Deno.args[0], Number(Deno.args[1])))));
if (failure) console.error(failure);
Deno.exit(failure ? 1 : 0);
