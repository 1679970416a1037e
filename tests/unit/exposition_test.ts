import { Exposition, labels } from "../../fabric/render/prometheus/exposition.ts";
import { assert } from "../lab/assert.ts";

Deno.test("label sets that Prometheus takes as equal are one series", () => {
  const out = new Exposition(0, { labels: { subnet: "s" } }).metric("m", "Help.");
  const sets = [{ a: 1, b: "x" }, { a: "1", b: "x" }, { b: "x", a: 1 }, { a: 1, b: "x", c: "" }, {
    a: 2,
    b: "x",
  }];
  sets.forEach((set, index) => out.sample(labels(set), index));
  out.metric("n", "Help.").sample(labels(sets[0]), 9);
  assert.deepEqual(new TextDecoder().decode(out.bytes).match(/^[^#].*/gm), [
    'm{subnet="s",a="1",b="x"} 0',
    'm{subnet="s",a="2",b="x"} 4',
    'n{subnet="s",a="1",b="x"} 9',
  ]);
  assert.throws(() => out.metric("m", "Help."), /begun twice/);
});
