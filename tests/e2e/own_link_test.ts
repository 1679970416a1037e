/** ibportstate, when it takes down the link that it is using. */
import { PhysicalState, PortInfo, PortState } from "../../mad/attributes/port_info.ts";
import { Method } from "../../mad/wire/classes.ts";
import { assert, assertSameText } from "../lab/assert.ts";
import { DIAGS_65 } from "../lab/classic_tools.ts";
import { checkAll, linesOf, words } from "../lab/command_lines.ts";
import { FabricBuilder } from "../lab/fabrics.ts";
import { machineOn, modelAnswer, modelOf, portOf } from "../lab/modelled_machine.ts";
import { BINARY, ibtool, mustRun, ROOT } from "../lab/process.ts";
import { Simulator } from "../lab/simulator.ts";

/** The head has LIDs 1 and 2, the triangle of switches 3, 4 and 5, and the host 6. */
function triangle() {
  const fabric = new FabricBuilder();
  const head = fabric.add("Ca", "head", 2, { deviceId: 0x1023 });
  const [a, b, c] = ["a", "b", "c"].map((name) => fabric.add("Switch", name, 8, { deviceId: 0xbd36 }));
  const host = fabric.add("Ca", "host", 1, { deviceId: 0x1023 });
  fabric.cable(head, 1, a, 1);
  fabric.cable(a, 2, b, 2);
  fabric.cable(b, 3, c, 3);
  fabric.cable(c, 4, a, 4);
  fabric.cable(b, 5, host, 1);
  fabric.cable(head, 2, c, 6);
  return fabric.toString();
}

const LOCAL_PORT = /port 1 is the local port/;
const LOCAL_PEER = /port 1 is the other end of the local port's cable/;
const ON_THE_WAY = /port \d is on a link that this command is using/;
const FAILED = /iberror: failed: smp set portinfo failed\n$/;

Deno.test("ibportstate warns of every link that is in use, and of no other", async () => {
  const cases = [
    [LOCAL_PORT, "-D 0 1 disable | -D 0 0 off | 1 1 reset | -D 0,1,4,6 1 down"],
    [LOCAL_PEER, "-D 0,1 1 disable | -D 0,1 1 enable | -D 0,1,2,3,4 1 reset"],
    [
      ON_THE_WAY,
      "-D 0,1,2 2 disable | -D 0,1,2,5 1 down | 6 1 reset | 6 0 reset | -D 0,1,2,3,4 2 off | -D 0,1,2,3,3 2 off",
    ],
    [
      /^(?![^]*using)/,
      "-D 0,1 2 disable | -D 0,1,2 3 reset | -D 0,1,4 3 down | -D 0,1 8 disable | -D 0,1 0 reset | -D 0,1 1 speed 1 | -D 0,1 1 on",
    ],
  ];
  for (const [warning, table] of cases) {
    await checkAll(linesOf("ibportstate", table), async (args) => {
      const { status, stdout, stderr } = await ibtool(
        [...args, "--json"],
        undefined,
        () => modelOf(triangle()),
      );
      assert.equal(status, 0, stderr);
      assert.match(stderr, warning);
      assert.match(JSON.parse(stdout).warnings.join(), warning);
    });
  }
});

Deno.test("on ibsim the Set goes once, and output and status are the C tool's", async () => {
  const cases = [
    ["3 1 disable", LOCAL_PEER, 255],
    ["-D 0,1,2 2 off", ON_THE_WAY, 255],
    ["4 2 reset", ON_THE_WAY, 255],
    ["-D 0 1 disable", LOCAL_PORT, 0],
  ];
  for (const [line, warning, status] of cases) {
    await using theirs = await Simulator.start(triangle(), { sm: "once" });
    await using ours = await Simulator.start(triangle(), { sm: "once" });
    const args = words(`ibportstate -t 250 ${line}`);
    const expected = await theirs.run(DIAGS_65.command(args));
    const actual = await ours.run([...BINARY, ...args], { wire: {} });
    assertSameText(actual.stdout, expected.stdout, line);
    assert.deepEqual([actual.status, expected.status, ours.wireStatistics.sets], [status, status, 1], line);
    assert.match(actual.stderr, warning);
    assert.doesNotMatch(actual.stderr, /M_Key/);
    if (status) assert.match(actual.stderr, /most likely been made/);
    else {
      const [, remedy] = /`ibtool (.*)`/.exec(actual.stderr);
      assert.match((await ours.run([...BINARY, ...words(remedy)])).stdout, /After PortInfo set/);
    }
  }
});

Deno.test("a LID-routed reply may leave by another port than the request came", async () => {
  await using simulator = await Simulator.start(triangle(), { sm: "once" });
  await mustRun([
    "gcc",
    "-o",
    `${simulator.scratch.path}/set_table`,
    `${ROOT}/tests/lab/set_table.c`,
    "-libmad",
  ]);
  // Requests reach b by its port 2. Its replies now go round by c.
  assert.equal((await simulator.run(["./set_table", "0,1,2", "unicast", "1", "3"])).status, 0);
  const aside = await simulator.run([...BINARY, ...words("ibportstate 4 5 disable")]);
  assert.equal(aside.status, 0);
  assert.doesNotMatch(aside.stderr, /using/);
  const { stderr } = await simulator.run([...BINARY, ...words("ibportstate -t 250 4 3 disable")]);
  assert.match(stderr, ON_THE_WAY);
  assert.doesNotMatch(stderr, /M_Key/);
});

Deno.test("after a lost reply, the port itself says what became of the Set", async (test) => {
  using machine = await machineOn(modelOf(triangle()));

  /** `onSet` stands between the machine and the model, and gives the reply. */
  async function change(action, onSet) {
    const model = modelOf(triangle());
    let sets = 0;
    machine.answer = (sent) => {
      const deliver = () => modelAnswer(model, sent);
      if (sent.mad[3] !== Method.Set) return deliver();
      sets++;
      return onSet({ model, deliver, sets });
    };
    const result = await machine.run([...BINARY, ...words(`ibportstate -D 0,1,2 2 ${action}`)]);
    return { ...result, sets, port: portOf(model, "b", 2) };
  }

  function loseReply({ deliver }) {
    deliver();
  }

  await test.step("a link that has restarted is a success", async () => {
    const { status, stdout, sets } = await change("reset", loseReply);
    assert.deepEqual([status, sets], [0, 1]);
    assert.match(stdout, /After PortInfo set:\n.*\nLinkState:\.+Initialize/);
  });

  await test.step("a link that is active again is not reset twice", async () => {
    const { status, stdout, stderr, sets } = await change("reset", ({ model, deliver }) => {
      deliver();
      PortInfo.encode({ state: PortState.Active }, portOf(model, "b", 2).info);
    });
    assert.deepEqual([status, sets], [255, 1]);
    assert.match(stdout, FAILED);
    assert.match(stderr, /already come back, or the Set was lost/);
    assert.doesNotMatch(stderr, /M_Key/);
  });

  await test.step("a disable that did not arrive is sent again, three times at most", async () => {
    const second = await change("disable", ({ deliver, sets }) => sets === 2 ? deliver() : undefined);
    assert.deepEqual([second.status, second.sets, second.port.physicalState], [0, 2, PhysicalState.Disabled]);
    const never = await change("disable", () => undefined);
    assert.deepEqual([never.status, never.sets], [255, 3]);
    assert.match(never.stderr, /still enabled/);
  });

  await test.step("the M_Key is blamed when the node counts a violation", async () => {
    const { status, stdout, stderr, sets } = await change("disable", ({ model }) => {
      PortInfo.encode({ mKeyViolations: 1 }, portOf(model, "b", 0).info);
    });
    assert.deepEqual([status, sets], [255, 1]);
    assert.match(stdout, FAILED);
    assert.match(stderr, /counted an M_Key violation/);
  });
});
