import { assert } from "../lab/assert.ts";
import { fatTree } from "../lab/fabrics.ts";
import { BINARY, BUILDS, ibtool, mustRun, until } from "../lab/process.ts";
import { Simulator } from "../lab/simulator.ts";

Deno.test("top on ibsim", async ({ step }) => {
  await using simulator = await Simulator.start(fatTree(4, 2), { sm: "once" });
  const { path } = simulator.scratch;
  await simulator.console(
    'PerformanceSet "l1-1"[2] PortCounters.SymbolErrorCounter=65535',
    'PerformanceSet "l1-0"[1] PortCounters.PortRcvErrors=9',
  );
  const top = (build, flags) => simulator.run([...build, "top", "-i", "0.1", ...flags.split(" ")]);

  for (const [name, build] of BUILDS) {
    await step(`--json streams, and the sweep's own cable is the busiest (${name})`, async () => {
      const frames = (await top(build, "-n 2 --rows 3 --json")).stdout.trim().split("\n").map((l) =>
        JSON.parse(l)
      );
      assert.equal(frames.length, 2);
      const { busiest, mostErrors, ports, complete } = frames[1];
      assert.deepEqual([busiest.length, ports, complete], [3, 48 + 8, true]);
      assert.deepEqual([busiest[0].name, busiest[0].peer.name].sort(), ["h0-0-0", "l0-0"]);
      assert.ok(busiest[0].xmitBytesPerSecond > 1000);
      assert.deepEqual(mostErrors.map(({ name, errors, saturated }) => [name, errors, saturated]), [
        ["l1-1", { SymbolErrorCounter: "65535" }, ["SymbolErrorCounter"]],
        ["l1-0", { PortRcvErrors: "9" }, []],
      ]);
    });
  }

  await step("a pipe gets plain text, and --match narrows it", async () => {
    const { stdout, status } = await top(BINARY, "-n 1 --match H1-1-1");
    assert.equal(status, 0);
    assert.match(stdout, /2 ports, 1 with errors/);
    assert.match(stdout, /l1-1\/2 +h1-1-1 +0 +65.5k +SymbolErrorCounter saturated/);
    assert.ok(!stdout.includes("\x1b"));
  });

  await step("in tmux it is live, and gives the terminal back however it ends", async () => {
    const tmux = (...args) => mustRun(["tmux", "-f", "/dev/null", "-S", `${path}/tmux`, ...args]);
    const shows = (pattern) =>
      until(`${pattern} on the screen`, async () => pattern.test(await tmux("capture-pane", "-p")));
    const type = (...keys) => tmux("send-keys", ...keys);
    const env = Object.entries(simulator.env).map(([name, value]) => `export ${name}='${value}'\n`).join("");
    simulator.scratch.write("top", `${env}echo $$ >pid; exec ${BINARY[0]} top -i 0.2 2>/dev/null`);
    const pid = () => Number(Deno.readTextFileSync(`${path}/pid`));
    const restored = async (status) => {
      await shows(new RegExp(`^restored-${status}$`, "m"));
      assert.equal(await tmux("display", "-p", "#{alternate_on}#{cursor_flag}#{wrap_flag}"), "011\n");
    };
    const check =
      'before=$(stty -g); check() { s=$?; clear; [ "$(stty -g)" = "$before" ] && echo restored-$s; }';
    await tmux("new-session", "-d", "-x", "80", "-y", "24", "-c", path, "sh -i");
    try {
      await type(check, "Enter", "sh top; check", "Enter");
      await shows(/h0-0-0 +l0-0\/1 +\d[^]*l1-0\/1 +h1-0-0 +0 +9 +PortRcvErrors 9\n.*q quit/);
      await simulator.console('PerformanceSet "l1-0"[1] PortCounters.PortRcvErrors=14');
      await shows(/COUNTERS\nl1-0\/1 +h1-0-0 +5 +14 /);
      await type("s");
      await shows(/Most congested/);
      await tmux("resize-window", "-x", "120", "-y", "12");
      await shows(/^ibtool top[^]*TX p\/s[^]*q quit/);
      await type("C-z");
      await restored(147);
      await type("fg; check", "Enter");
      await shows(/Most congested/);
      await type("q");
      await restored(0);
      for (const [end, status] of [[() => type("C-c"), 130], [() => Deno.kill(pid(), "SIGTERM"), 143]]) {
        await type("sh top; check", "Enter");
        await shows(/Busiest/);
        await end();
        await restored(status);
      }
    } finally {
      await tmux("kill-server");
    }
  });
});

Deno.test("top refuses bad flags, and names a device that is not there", async () => {
  for (
    const [args, status, message] of [
      ["-i 0", 2, /--interval takes a time/],
      ["--sort size", 2, /traffic or wait/],
      ["--local --fabric x", 2, /does not go with/],
      ["--local -C nothing0", 1, /has no port of nothing0/],
    ]
  ) {
    const result = await ibtool(["top", ...args.split(" ")]);
    assert.equal(result.status, status, args);
    assert.match(result.stderr, message);
  }
});
