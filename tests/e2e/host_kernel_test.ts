/** The facts of a host on a real kernel, against `dcb`, `ethtool`, `lspci` and `ibv_devinfo`. The steps share one boot. */
import { assert } from "../lab/assert.ts";
import { Guest } from "../lab/kernel.ts";

const AS_NOBODY = "setpriv --reuid=65534 --regid=65534 --clear-groups";
/** A network card behind a PCIe switch. It has no peer, so nothing leaves the guest. */
const HARDWARE = {
  devices: [
    "-M",
    "q35",
    ...[
      "intel-iommu",
      "pcie-root-port,id=root,chassis=1",
      "x3130-upstream,id=up,bus=root",
      "xio3130-downstream,id=down,bus=up,chassis=2",
      "virtio-net-pci,bus=down,romfile=",
    ].flatMap((device) => ["-device", device]),
  ],
  parameters: "intel_iommu=on",
};

const SETUP = `
  modprobe -a crc32_generic dummy veth bonding 8021q virtio_net rdma_rxe rdma_ucm configfs
  chmod 666 /dev/infiniband/rdma_cm
  mount -t configfs none /sys/kernel/config
  ip link set lo up
  echo 0 >/proc/sys/net/ipv6/conf/default/router_solicitations
  for n in 0 1 2; do soft_roce $n; ip link set d$n mtu 9000; done
  ip link add d3 type dummy`;
/** On a slow guest, `dcb` now and then fails a write with "Protocol error", so each is repeated until it succeeds. */
const LOSSLESS = `for n in 0 1 2; do
    await dcb pfc set dev d$n prio-pfc all:off 3:on
    await dcb app add dev d$n dscp-prio 24:3 25:3 26:3 48:6
    await dcb ets set dev d$n prio-tc all:0 3:1 6:2 tc-tsa all:strict 0:ets 1:ets tc-bw all:0 0:30 1:70
    ethtool --set-fec d$n encoding rs
    mkdir /sys/kernel/config/rdma_cm/rxe$n
    echo 106 >/sys/kernel/config/rdma_cm/rxe$n/ports/1/default_roce_tos
    rmdir /sys/kernel/config/rdma_cm/rxe$n
  done`;

Deno.test("a host's facts, on Linux 6.12", async (test) => {
  await using guest = await Guest.boot("6.12", HARDWARE);
  await guest.must(SETUP);
  await guest.load("dummy_dcb.c");
  const json = async (script) => JSON.parse(await guest.must(script));
  const portsOf = async (prefix = "") =>
    Object.fromEntries(
      (await json(`${prefix} ibtool show --local --json`)).ports.map((port) => [port.device, port]),
    );
  const check = async (script = "", prefix = "") => {
    const { status, stdout, stderr } = await guest.run(`${script}\n${prefix} ibtool check --local`);
    return [status, ...(stdout + stderr).trim().split("\n")];
  };

  await test.step("lossy RoCE is healthy", async () => {
    assert.match((await check()).join(), /^0,No faults: 3 ports active at [\d.]+ Gb\/s\.$/);
  });

  await test.step("PFC, DSCP, ETS, pause, FEC, statistics and the ToS are as set, also without root", async () => {
    await guest.must(`${LOSSLESS}; ethtool -A d0 rx on tx off`);
    const { rxe0 } = await portsOf(AS_NOBODY);
    assert.deepEqual([rxe0.tos, rxe0.flowControl], [106, [{
      netdev: "d0",
      pfc: [3],
      trust: "dscp",
      dscpMap: "24-26:3 48:6",
      priority: 3,
      ets: { trafficClass: 1, algorithm: "ets", bandwidth: 70 },
      lossless: true,
      pause: { rx: true, tx: false },
      fec: /Active FEC encoding: (\w+)/.exec(await guest.must("ethtool --show-fec d0"))[1],
    }]]);
    const ets = await json("dcb -j ets show dev d0");
    assert.deepEqual(
      rxe0.dcb.d0.ets,
      ets.prio_tc.map((trafficClass) => ({
        trafficClass,
        algorithm: ets.tc_tsa[trafficClass],
        bandwidth: ets.tc_bw[trafficClass],
      })),
    );
    assert.deepEqual(
      rxe0.dcb.d0.dscp,
      Object.fromEntries((await json("dcb -j -N app show dev d0")).dscp_prio),
    );
    const statistics = Array.from(
      (await guest.must("ethtool -S d0")).matchAll(/^ +(\w+): (\d+)/gm),
      (match) => match.slice(1),
    );
    assert.deepEqual(rxe0.statistics.d0, Object.fromEntries(statistics.slice(1)));
  });

  await test.step("mismatches are found, and nothing is changed or sent", async () => {
    const state =
      "ls /sys/kernel/config/rdma_cm; cat /sys/class/net/{d?,lo}/statistics/tx_packets; rdma resource show";
    await guest.must(
      "ethtool -A d0 rx off",
    );
    assert.deepEqual(
      await check(
        "ip link set d1 mtu 1500; ip address flush dev d2 scope global; await dcb pfc set dev d0 prio-pfc 3:off",
      ),
      [
        1,
        "CRITICAL rxe2 port 1 has no routable GID: d2 has no IP address",
        "WARNING d1 (rxe1) has an MTU of 1500, where 1 peer has 9000",
        "WARNING d0 (rxe0) has PFC off, where 2 peers have 3",
      ],
    );
    const before = await guest.must(state);
    const moved =
      "ip link set d1 mtu 9000; ip address add 10.0.2.1/24 dev d2; for n in 0 1 2; do await dcb pfc set dev d$n prio-pfc 3:off 4:on; done";
    assert.deepEqual(await check(moved), [
      1,
      "WARNING RoCE traffic (default ToS 106) on rxe[0-2] lands in priority 3, which has no PFC; PFC is on 4",
    ]);
    assert.equal(await guest.must(state), before);
  });

  await test.step("another network namespace says what it cannot see, and its monitor polls", async () => {
    const inside = `unshare -nm sh -c 'mount -t sysfs none /sys && exec "$@"' sh`;
    const [status, blindSpots] = await check("", inside);
    assert.equal(status, 0);
    assert.match(blindSpots, /^Not looked at: error counters .* interfaces in another network namespace\.$/);
    const { stdout, stderr } = await guest.run(`
      start monitor unshare -n ibtool rdma monitor --count 1 --timeout 100
      await grep -q derived monitor.err
      rdma link delete rxe2
      finish monitor`);
    assert.match(stdout, /^\[UNREGISTER\]\tdev \d+ rxe2\n$/);
    assert.match(stderr, /only to the host's own network namespace/);
  });

  await test.step("GIDs, MTUs, VLAN priorities, bonds and the way up the PCIe tree", async () => {
    await guest.must(`
      ip link set d3 up mtu 4200
      rdma link add rxe3 type rxe netdev d3
      ip link add link d3 name v3 up type vlan id 100 egress-qos-map 0:5
      ip address add fd00::3/64 dev v3 nodad
      ip address add 10.0.3.1/24 dev v3
      ip link add bond0 type bond mode balance-xor miimon 100
      for n in a b; do ip link add leg$n type veth peer name far$n; ip link set far$n up; ip link set leg$n master bond0; done
      ip link set bond0 up
      ip address add 10.0.4.1/24 dev bond0
      rdma link add rxe4 type rxe netdev bond0
      ip link set farb down
      await grep -q down /sys/class/net/legb/bonding_slave/mii_status
      ip link set eth0 up
      rdma link add rxe5 type rxe netdev eth0`);
    const { ports, findings } = await json("ibtool show --local --json");
    const { rxe3, rxe4, rxe5 } = Object.fromEntries(ports.map((port) => [port.device, port]));
    const info = await guest.must("ibv_devinfo -v -d rxe3");
    const gids = Array.from(
      info.matchAll(/GID\[ *(\d+)\]:\s+(?:::ffff:)?(\S+), RoCE v(\d)/g),
      (match) => match.slice(1).join(),
    );
    assert.deepEqual(rxe3.gids.map(({ index, address, version }) => [index, address, version].join()), gids);
    assert(gids.includes(`${rxe3.gidIndex},10.0.3.1,2`));
    assert.deepEqual([rxe3.mtu, rxe3.roceMtu], [4200, Number(/active_mtu:\s+(\d+)/.exec(info)[1])]);
    assert.deepEqual([rxe3.flowControl[0].trust, rxe3.flowControl[0].priority], ["pcp", 5]);
    assert.deepEqual(rxe4.bond.members, [{ name: "lega", state: "up" }, { name: "legb", state: "down" }]);
    assert.deepEqual(findings.filter(({ where }) => where === "rxe4/1").map(({ title }) => title), [
      "bond0 (rxe4) lacks legb, which is down",
    ]);

    assert.equal(rxe5.iommu, "translated");
    assert.deepEqual(rxe5.pcieLinks.map(({ acsRedirects }) => acsRedirects), [false, true]);
    for (const { address, upper, current, upperMax, acsRedirects } of rxe5.pcieLinks) {
      const [lower, above] = [
        await guest.must(`lspci -vv -s ${address}`),
        await guest.must(`lspci -vv -s ${upper}`),
      ];
      const modeIn = (text, register) => {
        const [, speed, width] = new RegExp(`${register}:.*Speed ([\\d.]+)GT.*Width x(\\d+)`).exec(text) ??
          [];
        return speed && { speed: Number(speed), width: Number(width) };
      };
      assert.deepEqual([current, upperMax], [modeIn(lower, "LnkSta"), modeIn(above, "LnkCap")]);
      assert.equal(acsRedirects, /ACSCtl:.*ReqRedir\+/.test(above));
    }
    assert.deepEqual((await portsOf(AS_NOBODY)).rxe5.pcieLinks.map(({ acsRedirects }) => acsRedirects), [
      undefined,
      undefined,
    ]);
  });
});
