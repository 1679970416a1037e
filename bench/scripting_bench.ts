/** Every port's counters from a script. Debian's ibis reads on a second thread, which the timing model cannot serve. */
import { assert } from "../tests/lab/assert.ts";
import { fatTree } from "../tests/lab/fabrics.ts";
import { BINARY, ROOT } from "../tests/lab/process.ts";
import { Simulator } from "../tests/lab/simulator.ts";
import { measure, type Row, summary } from "./measure.ts";

/** Both scripts are given the same list, and print how many ports answered. */
export default async function* (): AsyncGenerator<Row> {
  await using simulator = await Simulator.start(fatTree(20, 20), { sm: "once" });
  const { stdout } = await simulator.run(["env", "ibnetdiscover", "-p"]);
  const ports = [...stdout.matchAll(/^(?:SW|CA) +(\d+) +(\d+)/gm)]
    .map(([, lid, port]) => ({ lid: Number(lid), port: Number(port) }));
  simulator.scratch.write("ports.json", JSON.stringify(ports));
  const typescript = simulator.scratch.write(
    "counters.ts",
    `import { Session } from "@ibtool/ibtool";
     import ports from "./ports.json" with { type: "json" };
     using session = await Session.open();
     console.log(String((await session.pm.counters(ports)).filter(({ ok }) => ok).length));`,
  );
  const tcl = simulator.scratch.write(
    "counters.tcl",
    `source ${ROOT}/fixtures/ibis/common.tcl; start
     set lids {${ports.map(({ lid }) => lid).join(" ")}}; set numbers {${
      ports.map(({ port }) => port).join(" ")
    }}
     set read 0; set step [pmMultiMaxGet]
     for {set at 0} {$at < [llength $lids]} {incr at $step} {
       set some [lrange $lids $at [expr {$at + $step - 1}]]
       set found [pmGetPortCountersMulti [llength $some] $some [lrange $numbers $at [expr {$at + $step - 1}]]]
       incr read [llength [lsearch -all -not $found TARGET_ERROR*]]
     }
     puts $read`,
  );
  const theirs = await measure(simulator, ["ibis", tcl], { runs: 3 });
  const ours = await measure(simulator, [...BINARY, "run", typescript]);
  assert.deepEqual([ours.stdout, theirs.stdout].map(Number), [ports.length, ports.length]);
  yield {
    work: `run: a TypeScript script reads the counters of ${ports.length} ports on 2,500 nodes, bare ibsim`,
    result: `${summary(ours)}; Debian's ibis with Multi calls ${summary(theirs)}; ` +
      `ratio ${(theirs.seconds / ours.seconds).toFixed(1)}`,
  };
}
