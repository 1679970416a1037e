import { pooled } from "../../base/pool.ts";
import { assert } from "../lab/assert.ts";
import { range } from "../lab/sites.ts";

Deno.test("a pool starts an item only when another is done, and ends with the last", async () => {
  const started = [];
  let isOver = false;
  const all = pooled(range(4), 2, (item, done) => started.push({ item, done })).then(() => isOver = true);
  assert.deepEqual(started.map(({ item }) => item), [0, 1]);
  started[1].done();
  assert.deepEqual(started.map(({ item }) => item), [0, 1, 2]);
  started[0].done();
  started[3].done();
  await Promise.resolve();
  assert.equal(isOver, false);
  started[2].done();
  await all;
});

Deno.test("a pool takes no items, and any number that end at once", async () => {
  for (const count of [0, 100_000]) {
    let seen = 0;
    await pooled(range(count), 3, (_, done) => {
      seen++;
      done();
    });
    assert.equal(seen, count);
  }
});

Deno.test("after an item has thrown, a pool starts no other", async () => {
  const started = [];
  const all = pooled(range(9), 2, (item, done) => {
    if (item === 2) throw new Error("no port");
    started.push(done);
  });
  started[0]();
  started[1]();
  await assert.rejects(all, /no port/);
  assert.equal(started.length, 2);
});
