/** A log as it is really found: its forms, its times, its keys, and its growth. */
import { Buffer } from "node:buffer";
import { gzipSync } from "node:zlib";
import { sleep } from "../../base/time.ts";
import { Storms } from "../../fabric/history/storms.ts";
import { readLog } from "../../fabric/log/log_reader.ts";
import { windowOf } from "../../fabric/log/time_window.ts";
import { NameMap } from "../../fabric/naming/name_map.ts";
import { readEvents } from "../../mod.ts";
import { assert } from "../lab/assert.ts";
import { railFabric } from "../lab/logged_fabric.ts";
import { MadeUpLog } from "../lab/made_up_log.ts";
import { FROM_SOURCE, ibtool, mustRun, Scratch, until } from "../lab/process.ts";

const newLog = () => new MadeUpLog(railFabric());
const lose = (log, host) => log.traps("leaf-0").removed(`${host} mlx5_0`).swept();

function twoDays() {
  const log = newLog().start().line("Entering MASTER state", 0x80).swept();
  const first = lose(log.wait(60), "gpu01").take();
  return [first, lose(log.wait(86400), "gpu02").wait(60).line("Exiting SM", 0x80).take()];
}

async function read(files, options = {}) {
  using scratch = new Scratch();
  const paths = Object.entries(files).map((file) => scratch.write(...file));
  const { events, summary } = await readEvents(paths, { year: 2025, ...options });
  return { summary, lines: events.map(({ time, text }) => `${time.slice(0, 19)} ${text}`) };
}

/** The records that OpenSM also sends to syslog, with another stamp. */
function syslogOf(log, stampOf) {
  return Array.from(
    log.matchAll(/^Dec (\d\d) (\S+) \d+ \S+ 0x80 -> (.*)/gm),
    ([, day, time, text]) => stampOf(day, time, text) + "\n",
  ).join("");
}

const SYSLOG_FORMS = {
  traditional: (day, time, text) => `Dec ${day.replace(/^0/, " ")} ${time} head OpenSM[77]: ${text}`,
  "with other programs, and from standard output too": (day, time, text) =>
    `Dec ${day} ${time} head sshd[1]: Exiting SM\nDec ${day} ${time}.004000 head OpenSM[77]: ${text}\n` +
    `Dec ${day} ${time} head opensm[77]: ${text}\n-- Boot 1234 --`,
  "short-iso": (day, time, text) => `2025-12-${day}T${time} head OpenSM[77]: ${text}`,
  "short-full": (day, time, text) => `Tue 2025-12-${day} ${time} CET head OpenSM[77]: ${text}`,
  "RFC 3339": (day, time, text) =>
    `${
      new Date(`2025-12-${day}T${time}`).toISOString().replace("Z", "123+00:00")
    } head OpenSM[77]: ${text}#012`,
  "RFC 5424": (day, time, text) =>
    `<30>1 ${new Date(`2025-12-${day}T${time}`).toISOString()} head OpenSM 77 - - ${text}`,
  "short-unix": (day, time, text) =>
    `${Date.parse(`2025-12-${day}T${time}`) / 1000}.000000 head OpenSM[77]: ${text}`,
  json: (day, time, MESSAGE) =>
    JSON.stringify({
      MESSAGE,
      SYSLOG_IDENTIFIER: "OpenSM",
      _HOSTNAME: "head",
      __REALTIME_TIMESTAMP: `${Date.parse(`2025-12-${day}T${time}`)}000`,
    }),
};

Deno.test("every form of a log gives the same events", async (test) => {
  const [old, recent] = twoDays();
  const whole = old + recent;
  const { lines } = await read({ "opensm.log": whole });
  assert.equal(lines.length, 4);
  const forms = {
    "CRLF and a byte-order mark": { log: "\ufeff" + whole.replaceAll("\n", "\r\n") },
    "a cut first line, and no last line end": { log: "c903 LID range [1, 1] of node:x\n" + whole.trimEnd() },
    "a cut last line": { log: whole + "Dec 10 03:02:00 5" },
    "NUL bytes after a crash": { log: old + "Dec 09 03:0" + "\0".repeat(70_000) + recent },
    "a record without its line end": { log: old.trimEnd() + recent },
    "bytes that are not UTF-8": {
      log: Buffer.concat([Buffer.from(old), Buffer.from([0xff, 0xc3, 10]), Buffer.from(recent)]),
    },
    "colours, and spaces that do not break": {
      log: whole.replace(/^Dec /gm, "\x1b[01;31m\x1b[KDec\x1b[m\u00a0"),
    },
    "grep's prefix": { log: whole.replace(/^(?=.)/gm, "/var/log/opensm.log:") },
    "a prefix from the configuration": { log: whole.replaceAll("-> ", "-> rail-0: ") },
    "rotated, gzipped and in the wrong order": { "opensm.log": recent, "opensm.log.1.gz": gzipSync(old) },
    "copies that overlap": { "opensm.log": whole, "opensm.log.1": old, empty: "" },
    ...Object.fromEntries(
      Object.entries(SYSLOG_FORMS).map((
        [name, form],
      ) => [`with syslog, ${name}`, { messages: syslogOf(whole, form), log: whole }]),
    ),
  };
  for (const [name, files] of Object.entries(forms)) {
    await test.step(name, async () => assert.deepEqual((await read(files)).lines, lines));
  }
  for (const form of Object.values(SYSLOG_FORMS)) {
    const { lines: alone, summary } = await read({ messages: syslogOf(whole, form) });
    assert.deepEqual(alone, [lines[0], lines[3]].map((line) => line.replace(/on 0x\w+/, "on head")));
    assert.match(summary.notes.join(), /Links and nodes are in opensm.log/);
  }
});

Deno.test("a file that is no log gets a message that says so", async () => {
  using scratch = new Scratch();
  const refusals = [
    ['Switch 36 "S-1"\n', /is not a log of OpenSM/],
    ["Dec  9 03:00:00 head sshd[1]: hello\n", /is a system log without a line from OpenSM/],
    [Buffer.from("\ufeffDec 09", "utf16le"), /is UTF-16/],
    [Buffer.from("\xfd7zXZ\0", "latin1"), /compressed with xz/],
  ];
  for (const [content, message] of refusals) {
    const { status, stdout, stderr } = await ibtool(["events", "--offline", scratch.write("file", content)]);
    assert(status !== 0 && stdout === "", stdout);
    assert.match(stderr, message);
  }
  const { summary } = await read({
    "opensm.log.gz": gzipSync(twoDays().join("")).subarray(0, -9),
    other: "text\n",
  });
  assert.match(summary.problems.join("\n"), /other is not a log.*passed over.\n.*damaged or cut short/);
});

Deno.test("New Year and both clock changes come out right, and what was assumed is said", async () => {
  using scratch = new Scratch();
  const log = newLog();
  const stamps = [
    "2023-12-31T23:59:00",
    "2024-01-01T00:01:00",
    "2024-02-29T12:00:00",
    "2024-03-31T01:59:00",
    "03:01:00",
  ];
  stamps.push("2024-10-27T02:30:00", "02:55:00", "02:10:00", "02:30:00", "03:00:00", "2025-01-02T00:00:00");
  for (const [index, stamp] of stamps.entries()) log.at(stamp).received(129, 1 + index, 1);
  const path = scratch.write("opensm.log", log.take());
  Deno.utimeSync(path, 0, new Date("2025-06-01"));
  const stdout = await mustRun([...FROM_SOURCE, "events", "--offline", path], {
    env: { TZ: "Europe/Berlin" },
  });
  assert.deepEqual(stdout.match(/^\d{4}\S+/gm).map((time) => time.replace(":00+", "+")), [
    ...["2023-12-31T23:59+0100", "2024-01-01T00:01+0100", "2024-02-29T12:00+0100", "2024-03-31T01:59+0100"],
    ...["2024-03-31T03:01+0200", "2024-10-27T02:30+0200", "2024-10-27T02:55+0200", "2024-10-27T02:10+0100"],
    ...["2024-10-27T02:30+0100", "2024-10-27T03:00+0100", "2025-01-02T00:00+0100"],
  ]);
  assert.match(
    stdout,
    /taken to end in 2025, from when the file was last written.*Europe\/Berlin.\nThe clocks went back/,
  );
});

Deno.test("around a time that came twice, both are told", async () => {
  using scratch = new Scratch();
  const log = newLog();
  for (const [index, stamp] of ["2024-10-27T02:50:00", "02:10:00", "02:55:00", "03:30:00"].entries()) {
    log.at(stamp).received(129, 1 + index, 1);
  }
  const flags = ["--offline", "--year", "2024", "--around", "02:50", scratch.write("opensm.log", log.take())];
  const stdout = await mustRun([...FROM_SOURCE, "events", ...flags], { env: { TZ: "Europe/Berlin" } });
  assert.deepEqual(stdout.match(/(?<=^2024-10-27T)\S+/gm), [
    "02:50:00+0200",
    "02:10:00+0100",
    "02:55:00+0100",
  ]);
});

Deno.test("rotated files from before New Year come before the log, in a given year too", async () => {
  const [oldest, older, newest] = ["2024-12-20", "2024-12-31", "2025-01-02"].map((day, index) =>
    lose(newLog().at(`${day}T10:00:00`), `gpu0${index + 1}`).take()
  );
  for (const [first, second] of [[".10", ".9"], ["-20241221", "-20250101"]]) {
    const { lines } = await read({ [`log${first}`]: oldest, log: newest, [`log${second}`]: older });
    assert.deepEqual(lines.map((line) => line.slice(0, 10)), ["2024-12-20", "2024-12-31", "2025-01-02"]);
  }
});

Deno.test("a long log, of which the first pass skims most, still turns the year", async () => {
  const log = newLog().at("2024-12-30T00:00:00");
  for (let line = 0; line < 50_000; line++) log.wait(6).line(`SUBNET UP${" ".repeat(80)}`);
  const { lines, summary } = await read({ log: lose(log, "gpu01").take() });
  assert.deepEqual([summary.since.slice(0, 8), lines[0].slice(0, 8)], ["2024-12-", "2025-01-"]);
});

Deno.test("a typed time is the latest that fits", () => {
  const at = (text) => Date.parse(`2025-12-${text}`);
  const now = at("10T09:00");
  const span = (choice, logEnd = at("10T02:00")) => {
    const { since, until } = windowOf(choice, logEnd, now);
    return [since, until > since && until % 1000 === 999 ? until + 1 : until];
  };
  assert.deepEqual(span({ around: "03:12" }), [at("10T03:02"), at("10T03:22")]);
  assert.deepEqual(span({ around: "3:12" }, at("05T20:00")), [at("05T03:02"), at("05T03:22")]);
  assert.deepEqual(span({ since: "22:00", until: "06:00" }), [at("09T22:00"), at("10T06:01")]);
  assert.deepEqual(span({ since: "yesterday", until: "2025-12-09" }), [at("09T00:00"), at("10T00:00")]);
  assert.deepEqual(span({ since: "Dec 9 03:12:30" }), [at("09T03:12:30"), Infinity]);
  assert.deepEqual(span({ since: "8h", until: "2 hours ago" })[0], at("10T01:00"));
  assert.deepEqual(span({ since: "2025-12-09T03:12+01:00" })[0], at("09T02:12Z"));
  for (const since of ["25:00", "Feb 30", "3", "noon", ""]) {
    assert.throws(() => span({ since }), /is no time/);
  }
  assert.throws(() => span({ since: "2025-12-09", until: "2025-12-01" }), /before the time to start/);
});

Deno.test("a time that the log does not cover is no all-clear", async () => {
  const { lines, summary } = await read({ log: twoDays().join("") }, { around: "2025-11-01 03:12" });
  assert.deepEqual(lines, []);
  assert.match(summary.problems[0], /does not cover that time: it runs from 2025-12-09T03:00:00/);
});

Deno.test("no key is shown, in a line that is understood or not", async () => {
  using scratch = new Scratch();
  const log = newLog();
  const lines = [
    'Reporting Security Notice "Bad M_Key" from LID 3, GUID 0x0002c90300000030, Method 0x1, Attribute 0x15, AttrMod 0x0, M_Key 0x5ec2e75ec2e75ec2',
    "ERR 2F18: Got SM (0,1) with sm_key 0x5ec2e75ec2e75ec2 that doesn't match our local sm_key. Ignoring SMInfo",
    "ERR 1A04: Non-Zero MAD SM_Key: 0x5ec2e7 != SM_Key: 0x5ec2e7; SA MAD ignored",
    "f: ERR 6106: Key:0x0002c90300000030 already exists in:guid2mkey with value:5ec2e7. Removing it",
    "f: the new CC key of the port is 777123, and the old one was deadbeefcafe",
    "f: a seed of 0x5ec2e7, 7771230000 or 5e c2 e7 00, for GUID 0x0002c90300000030\x1b[2J",
    "f: console password=hunter",
    "SMP dump:\n\t\t\tm_key...........0x5ec2e7\n\t\t\t5e c2 e7 00\n5ec2e7 that doesn't match\n777123",
  ];
  for (const line of lines) log.line(line, 1);
  const path = scratch.write("opensm.log", "5ec2e7 that doesn't match\n" + log.take());
  for (const args of [["-v"], ["-v", "--json"]]) {
    const { stdout, stderr } = await ibtool(["events", "--offline", path, ...args]);
    assert.doesNotMatch(stdout + stderr, /5e ?c2|777123|deadbeef|hunter|[^\P{Cc}\n]/iu);
    assert.match(stdout, /ERR 6106: Key:<hidden>.*for GUID 0x0002c90300000030/s);
  }
});

Deno.test("a description cannot pass for a record", async () => {
  const fake = "Dec 09 03:00:00 000000 [ABCD] 0x80 -> Exiting SM";
  const { lines } = await read({
    log: newLog().line(`Removed port with GUID:0x1 LID range [9, 9] of node:${fake}`).take(),
  });
  assert.deepEqual(lines.map((line) => line.slice(20)), [`"${fake}" is lost`]);
});

Deno.test("following goes on across a half-written line, rotation and truncation", async () => {
  using scratch = new Scratch();
  const log = newLog();
  const path = scratch.write("opensm.log", "");
  const append = (text, file = path) => Deno.writeTextFileSync(file, text, { append: true });
  const told = [];
  const stop = new AbortController();
  const settings = { names: new NameMap(), followUntil: stop.signal };
  const reading = readLog([path], settings, ({ nodes }) => told.push(nodes[0].name.slice(0, 5)));
  // A later line shows that nothing more will add to an event.
  const next = (host) => lose(log.wait(60), host).wait(5).line("SUBNET UP").take();
  const first = next("gpu01");
  append(first.slice(0, 400));
  await sleep(300);
  append(first.slice(400));
  await until("the first event", () => told.length === 1);
  Deno.renameSync(path, `${path}.1`);
  append("");
  await sleep(300);
  append(next("gpu02"), `${path}.1`);
  append(next("gpu03"));
  await until("the events around the rotation", () => told.length === 3);
  Deno.writeTextFileSync(path, next("gpu04") + next("spare"));
  await until("the events after the truncation", () => told.length === 5);
  append(lose(log.wait(60), "head").take());
  await until("an event that no line follows", () => told.length === 6);
  stop.abort();
  await reading;
  assert.deepEqual(told, ["gpu01", "gpu02", "gpu03", "gpu04", "spare", "head "]);
});

Deno.test("someone who follows hears of a storm at once, and then once a minute, with nothing lost", () => {
  const told = [];
  const storms = new Storms(({ kind, count = 1 }) => told.push(`${kind} ${count}`));
  const links = [{ name: "a/1", from: { name: "a", port: 1 } }];
  const add = (second, kind) => storms.add({ time: 1000 * second, kind, text: kind, links, nodes: [] });
  for (let second = 0; second < 100; second++) {
    storms.advanceLive(1000 * second);
    add(second, "link-integrity");
    if (second === 0) assert.deepEqual(told, ["link-integrity 1"]);
    if (second >= 30 && second < 50) add(second, second % 2 ? "link-up" : "link-down");
  }
  storms.flush();
  const steps = Array(3).fill(["link-down 1", "link-up 1"]).flat();
  assert.deepEqual(told, [
    "link-integrity 1",
    ...steps,
    "link-integrity 61",
    "link-flapped 7",
    "link-integrity 38",
  ]);
});
