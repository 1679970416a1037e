/** One unchanged Tcl script, under Debian's ibis and ours. The timing model cannot serve Debian's, which reads on a second thread. */
import { fatTree } from "../tests/lab/fabrics.ts";
import { ROOT } from "../tests/lab/process.ts";
import { Simulator } from "../tests/lab/simulator.ts";
import { compare, type Row, summary } from "./measure.ts";

export default async function* (): AsyncGenerator<Row> {
  await using simulator = await Simulator.start(fatTree(20, 20), { sm: "once" });
  const { stdout } = await simulator.run(["env", "ibnetdiscover", "-p"]);
  const ports = [...stdout.matchAll(/^(?:SW|CA) +(\d+) +(\d+)/gm)].map(([, lid, port]) => `${lid} ${port}`);
  const script = simulator.scratch.write(
    "counters.tcl",
    `source ${ROOT}/fixtures/ibis/common.tcl; start
     set ports {${ports.join(" ")}}; set read 0; set step [expr {2 * [pmMultiMaxGet]}]
     for {set at 0} {$at < [llength $ports]} {incr at $step} {
       set lids {}; set numbers {}
       foreach {lid port} [lrange $ports $at [expr {$at + $step - 1}]] {lappend lids $lid; lappend numbers $port}
       incr read [llength [lsearch -all -not [pmGetPortCountersMulti [llength $lids] $lids $numbers] TARGET_ERROR*]]
     }
     puts $read`,
  );
  const { ours, theirs, ratio } = await compare(simulator, ["ibis", script]);
  yield {
    work: `ibis: a Tcl script reads the counters of ${ours.stdout.trim()} ports by Multi calls, bare ibsim`,
    result: `${summary(ours)}; Debian's ibis ${summary(theirs)}; ratio ${ratio.toFixed(1)}`,
  };
}
