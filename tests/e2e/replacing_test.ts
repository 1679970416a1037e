/** Replacing a file changes its content and nothing else, and what cannot be made again is not replaced. */
import { gzipSync } from "node:zlib";
import { readSnapshot, saveSnapshot, Session } from "../../mod.ts";
import { assert } from "../lab/assert.ts";
import { words } from "../lab/command_lines.ts";
import { ibtool, mustRun, ROOT, Scratch } from "../lab/process.ts";

const FABRIC = `${ROOT}/fixtures/clean.topo`;
const read = (path) => Deno.readFileSync(path);
const modeOf = (path) => Deno.statSync(path).mode & 0o777;
const on = (line, fabric = FABRIC) => ibtool([...words(line), "--fabric", fabric]);

async function succeeds(line, fabric = FABRIC) {
  const { status, stderr } = await on(line, fabric);
  assert.equal(status, 0, `${line}: ${stderr}`);
}

async function isRefused(line, path, reason, fabric = FABRIC) {
  const before = read(path), { status, stderr } = await on(line, fabric);
  assert.notEqual(status, 0, line);
  assert.match(stderr, reason, line);
  assert.deepEqual(read(path), before, line);
}

/** Every way to write to a file. */
const writersOf = (path) => [
  `snapshot ${path}`,
  `snapshot --anonymize ${path}`,
  `snapshot --anonymize --anonymize-key ${path} /dev/null`,
  `export csv ${path}`,
  `report ${path}`,
  `exporter --once --textfile ${path}`,
  `ibnetdiscover ${path}`,
  `ibnetdiscover --cache ${path}`,
  `ibhosts --pcap ${path}`,
];

Deno.test("a replaced file keeps its ACL and extended attributes, and gains none from its folder", async () => {
  using scratch = new Scratch();
  const [shared, plain] = ["shared", "plain"].map((name) => scratch.write(name, "old"));
  await mustRun(["setfacl", "--set", "u::rw,u:nobody:rw,g::-,o::-", shared]);
  await mustRun(["setfattr", "-n", "user.site", "-v", "hall 2", shared]);
  Deno.chmodSync(plain, 0o640);
  await mustRun(["setfacl", "-d", "-m", "u:daemon:rw", scratch.path]);
  for (const path of [shared, plain]) {
    const access = async () => await mustRun(["getfacl", path]) + await mustRun(["getfattr", "-d", path]);
    const before = await access(), { ino } = Deno.statSync(path);
    await succeeds(`export csv ${path}`);
    assert.equal(await access(), before);
    assert.notEqual(Deno.statSync(path).ino, ino, "it was not replaced atomically");
  }
});

Deno.test("every hard link of a replaced file has the new content, longer or shorter than the old", async () => {
  using scratch = new Scratch();
  await succeeds(`export csv ${scratch.path}/expected`);
  for (const length of [3, 1e6]) {
    const path = scratch.write(`file${length}`, "x".repeat(length));
    Deno.linkSync(path, `${path}.link`);
    await succeeds(`export csv ${path}`);
    for (const name of [path, `${path}.link`]) assert.deepEqual(read(name), read(`${scratch.path}/expected`));
  }
});

Deno.test("a file with keys in it is its owner's alone, whatever was there before", async () => {
  using scratch = new Scratch();
  await mustRun(["setfacl", "-d", "-m", "u:nobody:rw", scratch.path]);
  const [key, pcap, logFile] = ["key", "pcap", "log"].map((name) => scratch.write(name, "old"));
  for (const path of [key, pcap, logFile]) Deno.chmodSync(path, 0o664);
  await succeeds(`snapshot --anonymize --anonymize-key ${key} /dev/null`);
  await succeeds(`ibhosts --show_keys --pcap ${pcap}`);
  (await Session.open({ fabric: FABRIC, logFile, showKeys: true })).close();
  assert.deepEqual([key, pcap, logFile].map(modeOf), [0o600, 0o600, 0o600]);
});

Deno.test("nothing replaces a read-only file or a key", async () => {
  using scratch = new Scratch();
  const locked = scratch.write("locked", "old"), key = `${scratch.path}/key`;
  Deno.chmodSync(locked, 0o444);
  await succeeds(`snapshot --anonymize --anonymize-key ${key} /dev/null`);
  const resaved = scratch.write("resaved", `\ufeff"${Deno.readTextFileSync(key).replace("\n", '"\r\n')}`);
  for (const [path, reason] of [[locked, /is read-only/], [key, /is a key/], [resaved, /is a key/]]) {
    for (const line of writersOf(path)) await isRefused(line, path, reason);
    await assert.rejects(saveSnapshot(await readSnapshot(FABRIC), path), reason);
  }
});

Deno.test("a snapshot with real names and an anonymized one never replace each other", async () => {
  using scratch = new Scratch();
  const [real, hidden] = ["real", "hidden"].map((name) => `${scratch.path}/${name}`);
  for (const _ of ["new", "again"]) {
    await succeeds(`snapshot ${real}`);
    await succeeds(`snapshot --anonymize ${hidden}`);
  }
  await isRefused(`snapshot --anonymize ${real}`, real, /with the real names/);
  await isRefused(`snapshot ${real}`, real, /with the real names/, hidden);
  for (const path of [hidden, scratch.write("twice", gzipSync(read(hidden)))]) {
    await isRefused(`snapshot ${path}`, path, /is an anonymized snapshot/);
  }
  await assert.rejects(saveSnapshot(await readSnapshot(FABRIC), real, { anonymizeWith: "x" }), /real names/);
  await assert.rejects(saveSnapshot(await readSnapshot(hidden), real), /real names/);
});
