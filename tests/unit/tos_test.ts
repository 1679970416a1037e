import { probeWarnings } from "../../rdma/probe.ts";
import { assert } from "../lab/assert.ts";
import { ibtool } from "../lab/process.ts";

const tos = (args) => ibtool(["tos", ...args.split(" ")]);

Deno.test("tos explain splits a value, however it is given", async () => {
  const cases = {
    "106": [106, 26, "AF31", 2, 2],
    "--dscp 26": [104, 26, "AF31", 0, 2],
    "--dscp af31 --ecn 2": [106, 26, "AF31", 2, 2],
    "0xb8": [184, 46, "EF", 0, 4],
    "--tos 0": [0, 0, "CS0", 0, 0],
    "16": [16, 4, null, 0, 6],
    "255": [255, 63, null, 3, 4],
  };
  for (const [args, expected] of Object.entries(cases)) {
    const json = JSON.parse((await tos(`explain ${args} --json`)).stdout);
    assert.deepEqual([json.tos, json.dscp, json.dscpName, json.ecn, json.linuxPriority], expected);
  }
  assert.match(
    (await tos("explain 106")).stdout,
    /InfiniBand, IPv4: .*QoS class 106.*RoCE v2: .*DSCP 26.*iWARP/s,
  );
});

Deno.test("tos refuses what it cannot use, before it asks the kernel", async () => {
  const cases = {
    "explain 256": /from 0 to 255/,
    "explain --dscp 64": /from 0 to 63/,
    "explain 1 --dscp 1": /give the value once/,
    "explain --ecn 1": /goes with --dscp/,
    "explain": /expected a value/,
    "probe": /expected an IP address/,
    "probe not-an-address": /not an IPv4 or IPv6 address/,
    "default rxe0/1 106": /add --write/,
    "default --write": /needs a port and a value/,
  };
  for (const [args, message] of Object.entries(cases)) {
    const { status, stderr } = await tos(args);
    assert.match(stderr, message);
    assert.notEqual(status, 0);
  }
});

Deno.test("a probe warns where the value is ignored", () => {
  const warnings = (transport, destination, trafficClass, value) =>
    probeWarnings({ transport, destination, path: { trafficClass } }, value).join();
  assert.equal(warnings("InfiniBand", "192.0.2.1", 0, 106), "");
  assert.match(warnings("InfiniBand", "2001:db8::1", 0, 106), /ignores the type of service for IPv6/);
  assert.equal(warnings("InfiniBand", "2001:db8::1", 0, undefined), "");
  assert.equal(warnings("RoCE", "2001:db8::1", 106, 106), "");
  assert.match(warnings("RoCE", "192.0.2.1", 0, 106), /traffic class 0, not 106/);
  assert.match(warnings("iWARP", "192.0.2.1", undefined, 106), /no path to inspect/);
});
