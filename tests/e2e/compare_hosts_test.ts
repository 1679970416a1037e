/** `compare-hosts`, on the reports of made-up hosts, through the real clush, pdsh and dshbak. They only run `cat`. */
import { compareHosts } from "../../mod.ts";
import { assert } from "../lab/assert.ts";
import { HEALTHY } from "../lab/healthy_hosts.ts";
import { interleaved, reporter } from "../lab/host_reports.ts";
import { card, changed, gpuServer, ib, LOSSLESS, roce, times, UNPLUGGED } from "../lab/hosts.ts";
import { BINARY, ibtool, run, Scratch } from "../lab/process.ts";

const SERVER = gpuServer((index) => roce(index, LOSSLESS));
const allRails = (change) =>
  changed(SERVER, { ports: Object.fromEntries(times(8, (index) => [index, change])) });
const usual = reporter(SERVER);
const smallMtu = reporter(allRails({ mtu: 1500 }));
const ODD_MTU = "WARNING gpu3: MTU 1500 on mlx5_[0-7], where 2 peers have 9000";

async function compare(text, ...flags) {
  using scratch = new Scratch();
  const { status, stdout, stderr } = await ibtool(["compare-hosts", scratch.write("out", text), ...flags]);
  return { status, stderr, lines: stdout.split("\n").filter(Boolean), stdout };
}

const said = ({ lines }) =>
  lines.filter((line) => /^(CRITICAL|WARNING|ADVICE|No answer|No verdict on)/.test(line));
const among = (odd, ...flags) =>
  compare(usual("gpu1") + odd("gpu2") + usual("gpu3") + usual("gpu4"), ...flags);

Deno.test("hosts of several kinds, each like its peers, are healthy", async () => {
  const cpu = reporter({ cards: [card("MT_0000000834", [ib(), ib(UNPLUGGED)])] });
  const unprivileged = reporter({ ...SERVER, isRoot: false });
  const text = [usual("gpu1"), usual("gpu2"), unprivileged("gpu3.example.org"), cpu("cpu1"), cpu("cpu2")]
    .join("");
  const { status, lines } = await compare(text, "--hosts", "GPU[1-3],cpu[1-2].example.org");
  assert.deepEqual([status, lines.slice(0, 2), lines.at(-1)], [0, [
    "gpu[1-3] (3 hosts): GPU Server, GPU 10de:2330, 4 ports of MT_0000000834, 8 ports of MT_0000000838",
    "cpu[1-2] (2 hosts): Server, 2 ports of MT_0000000834",
  ], "No faults: 5 hosts, each set up as its peers are."]);
  assert(lines.includes("Not looked at on gpu3: ACS (it needs root)."));
});

Deno.test("a host that is healthy by itself, but set up differently, is named once", async () => {
  for (
    const [design, title] of [
      [
        changed(SERVER, { cards: { 2: { firmware: "28.39.1002" } } }),
        "firmware 28.39.1002 on mlx5_2, where 3 peers have 28.43.1014",
      ],
      [
        { ...SERVER, files: { "module/mlx5_core/version": "5.8" } },
        "driver mlx5_core 5.8 on mlx5_[0-11], where 3 peers have mlx5_core 24.10-1.1.4",
      ],
      [{ ...SERVER, host: { kernel: "5.15" } }, "kernel 5.15, where 3 peers have 6.8.0-45-generic"],
      [
        changed(SERVER, { ports: { 0: { name: "rocep19s0" } } }),
        "device names mlx5_[1-11],rocep19s0, where 3 peers have mlx5_[0-11]",
      ],
      [allRails({ gidIndex: 5 }), "GID index 5 on mlx5_[0-7], where 3 peers have 3"],
      [allRails({ pfc: [], pause: { rx: true, tx: true } }), "PFC off on mlx5_[0-7], where 3 peers have 3"],
      [allRails({ dscp: { 26: 3, 27: 3 } }), "DSCP map 26-27:3 on mlx5_[0-7], where 3 peers have 26:3 48:6"],
      [allRails({ tos: 104 }), "default ToS 104 on mlx5_[0-7], where 3 peers have 106"],
      [allRails({ gbps: 200 }), "rate 200 Gb/s on mlx5_[0-7], where 3 peers have 400 Gb/s"],
      [
        changed(SERVER, { cards: { all: { acs: 0x1d } }, cmdline: "pci=config_acs=1@0:0.0" }),
        "ACS redirection enabled on mlx5_[0-7], where 3 peers have disabled",
      ],
      [changed(SERVER, { ports: { 10: UNPLUGGED } }), "other active ports 3, where 3 peers have 4"],
      [changed(SERVER, { cards: { 5: { gpu: undefined } } }), "GPUs 7, where 3 peers have 8"],
    ]
  ) {
    const result = await among(reporter(design));
    assert.deepEqual([result.status, said(result)], [1, [`WARNING gpu2: ${title}`]]);
    assert.equal(result.lines.at(-1), "1 of 4 hosts is faulty or set up differently: gpu2");
  }
  assert.equal((await among(smallMtu, "--skip", "mtu")).status, 0);
  assert.equal((await among(reporter(allRails({ mtu: 4200 })))).status, 0, "RoCE's own MTU is the same");
  assert.equal((await among(usual, "--skip", "colour")).status, 2);
});

Deno.test("a host that has lost adapters or GPUs, however many, stays among its kind", async () => {
  for (const lost of [1, 4, 7]) {
    const cards = Object.fromEntries(times(lost, (index) => [index, { isGone: true }]));
    const { differences } = JSON.parse((await among(reporter(changed(SERVER, { cards })), "--json")).stdout);
    const { hosts, value, usual } = differences.find(({ setting }) => setting === "gpus");
    assert.deepEqual([hosts, value, usual], ["gpu2", String(8 - lost), "8"]);
    assert(differences.some(({ setting }) => setting === "rails"));
  }
  assert.deepEqual(said(await among(reporter(changed(SERVER, { cards: { all: { gpu: undefined } } })))), [
    "WARNING gpu2: GPUs 0, where 3 peers have 8",
  ]);
});

Deno.test("faults are gathered, also where every host has them, and the order of answers decides nothing", async () => {
  const down = reporter(changed(SERVER, { ports: { 4: UNPLUGGED } }));
  const all = await compare(times(3, (index) => down(`gpu${index + 1}`)).join("") + usual("gpu1"));
  assert.deepEqual([all.status, said(all)], [1, [
    "CRITICAL gpu[1-3]: mlx5_4 port 1 is down (DOWN/Disabled)",
  ]]);
  const pair = [usual("a"), smallMtu("b")];
  assert.equal((await compare(pair.join(""))).stdout, (await compare(pair.toReversed().join(""))).stdout);
  const { stdout } = await compare(pair.join(""), "--json");
  assert.deepEqual(compareHosts(pair.map((text) => JSON.parse(text))), JSON.parse(stdout));
});

Deno.test("what a host has reported itself is no difference too, but the rest of a difference is", async () => {
  const withPorts = (ports, cards = {}) => among(reporter(changed(SERVER, { ports, cards })));
  for (const change of [UNPLUGGED, { mtu: 1500 }, { gbps: 200 }, { gidIndex: 5 }, { tos: 104 }]) {
    const result = await withPorts({ 4: change });
    assert.deepEqual([result.status, said(result).length], [1, 1], result.stdout);
  }
  assert.match((await withPorts({ 4: UNPLUGGED }, { 5: { isGone: true } })).stdout, /active rails 6, where/);
});

Deno.test("the last line claims no peers and no others that there are not, and a short name garbles no reason", async () => {
  assert.equal((await compare(usual("gpu1"))).lines.at(-1), "No faults: 1 host.");
  const empty = await compare(reporter({ cards: [] })("gpu1"));
  assert.equal(empty.lines.at(-1), "No verdict: 1 host could not be judged.");
  assert.deepEqual(said(await compare("c: ssh: connect to host c port 22: No route to host\n")), [
    "No answer from c: ssh: connect to host HOST port 22: No route to host",
  ]);
});

Deno.test("clush and pdsh, in each of their forms, give the same result", async () => {
  using scratch = new Scratch();
  const files = {
    gpu1: usual("localhost"),
    gpu2: usual("localhost"),
    gpu3: smallMtu("localhost"),
    gpu4: usual("x").slice(0, 3000) + "\n",
  };
  for (const [name, text] of Object.entries({ ...files, gpu2: files.gpu1 })) scratch.write(name, text);
  const clush = (flags) => `clush -R exec ${flags} -w 'gpu[1-5]' 'cat %h && exit 1'`;
  const pdsh = "pdsh -R exec -w 'gpu[1-5]' cat %h";
  for (
    const fanOut of [
      ...["", "-b", "-B", "-L", "-bL"].map(clush),
      pdsh,
      `${pdsh} 2>&1 | dshbak -c`,
      `${pdsh} | dshbak`,
    ]
  ) {
    const script = `{ ${fanOut}; } 2>&1 | ${BINARY[0]} compare-hosts --hosts 'gpu[1-6]'`;
    const { status, stdout } = await run(["bash", "-c", script], { cwd: scratch.path });
    assert.deepEqual([status, said({ lines: stdout.split("\n") })], [1, [
      ODD_MTU,
      "No answer from gpu4: its output is cut off or garbled",
      "No answer from gpu5: cat: HOST: No such file or directory",
      "No answer from gpu6: it printed nothing",
    ]], `${fanOut}\n${stdout}`);
  }
});

Deno.test("srun's numbered lines are sorted out, however they are interleaved, and among error lines", async () => {
  const noisy = usual("gpu2").replace("\n", "\nibtool check: a warning\n");
  const streams = [
    [" 0", usual("gpu1")],
    [" 1", noisy],
    [" 2", smallMtu("gpu3")],
    [" 3", usual("gpu4").slice(0, 900)],
    ["10", "slurmstepd: error: execve(): ibtool: No such file or directory"],
    [
      "srun",
      "job 7 queued and waiting for resources\nerror: gpu11: task 10: Exited with exit code 2\nerror: gpu[3,12]: tasks 2,11: Killed",
    ],
  ];
  const text = [...interleaved(streams)].join("");
  for (const saved of [text, "\ufeff" + text.replaceAll("\n", "\r\n"), text.replaceAll("\n", " \n\n")]) {
    assert.deepEqual(said(await compare(saved)), [
      ODD_MTU,
      "No answer from gpu4: its output is cut off or garbled",
      "No answer from gpu11: slurmstepd: error: execve(): ibtool: No such file or directory",
      "No answer from gpu12: Killed",
    ]);
  }
  const unlabelled = await compare([...interleaved(streams.slice(0, 3))].join("").replace(/^ \d: /gm, ""));
  assert.deepEqual(unlabelled.status, 3);
  assert.match(unlabelled.stderr, /mixes the lines of several hosts, with no labels; use srun -l/);
});

Deno.test("hosts that share a name are all compared, and one that answers twice counts once", async () => {
  const domains = await compare(usual("gpu1.a.org") + smallMtu("gpu1.b.org") + usual("gpu2.a.org"));
  assert.deepEqual(said(domains), [ODD_MTU.replace("gpu3", "gpu1.b.org")]);
  const unnamed = await compare(usual("gpu1") + usual("localhost") + smallMtu("localhost"));
  assert.deepEqual(said(unnamed), [ODD_MTU.replace("gpu3", "localhost")]);
  const twice = await compare(usual("gpu1") + usual("GPU1.a.org") + usual("gpu2"));
  assert.equal(twice.lines.at(-1), "No faults: 2 hosts, each set up as its peers are.");
});

Deno.test("a file for each host may be on one line, empty, of the last release, or something else", async () => {
  using scratch = new Scratch();
  const paths = Object.entries({
    "a.json": JSON.stringify(JSON.parse(usual("gpu1"))),
    "b.json": JSON.stringify([usual("gpu2"), smallMtu("gpu3")].map((text) => JSON.parse(text)), null, "\t"),
    "gpu4.json": "",
    "gpu5.json": "bash: ibtool: command not found\n",
    "gpu6.json": '{"findings": [], "ports": [{"state": 4}]}',
    "gpu7.json": "No faults: 8 ports active at 400 Gb/s.\n",
    "old1.json": JSON.stringify({
      findings: [{ kind: "port-down", severity: "critical", title: "mlx5_0 \u001b[2Jis down" }],
      ports: [{ device: "mlx5_0", port: 1, linkLayer: "InfiniBand", state: "DOWN/Polling" }],
    }),
  }).map(([name, text]) => scratch.write(name, text));
  const { stdout } = await ibtool(["compare-hosts", ...paths]);
  assert.deepEqual(said({ lines: stdout.split("\n") }), [
    "CRITICAL old1: mlx5_0  [2Jis down",
    ODD_MTU,
    "No answer from gpu4: it is empty",
    "No answer from gpu5: bash: ibtool: command not found",
    "No answer from gpu6: its output is not that of `check --local --json`",
    "No answer from gpu7: it was run without --json",
  ]);
});

Deno.test("there is no all-clear without every answer", async () => {
  assert.equal((await compare(usual("gpu1") + usual("gpu2"), "--hosts", "gpu[1-3]")).status, 3);
  assert.equal((await compare("")).status, 3);
  const bare = await among(reporter({ ...HEALTHY["GPU server"], cards: [] }));
  assert.deepEqual([bare.status, said(bare)], [3, ["No verdict on gpu2: /sys/class/infiniband has no port"]]);
  assert.match((await compare(new Uint8Array(100))).stderr, /holds NUL bytes/);
  assert.match((await compare("x".repeat(5 << 20))).stderr, /passes the limit of 4 MiB/);
  assert.match((await ibtool(["compare-hosts", "/nonexistent"])).stderr, /cannot read \/nonexistent/);
});
