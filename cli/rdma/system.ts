import { readSystem, setNamespaceMode, setPrivilegedQkey } from "../../rdma/system.ts";
import type { Call } from "./call.ts";
import { field, rowText } from "./rows.ts";

const USAGE = [
  "system show [ netns | privileged-qkey | monitor ]",
  "system set netns { shared | exclusive }",
  "system set privileged-qkey { on | off }",
];

export function system(call: Call): void {
  const { words, netlink } = call;
  const help = (): void => call.usage(USAGE);
  const set = (): void =>
    words.choose({
      help,
      netns: () => setNamespaceMode(netlink, words.ending(words.keyword(["shared", "exclusive"]))),
      "privileged-qkey": () =>
        setPrivilegedQkey(netlink, words.ending(words.keyword(["on", "off"])) === "on"),
    }, "help");
  words.choose({ show: () => show(call), set, help }, "show");
}

/** iproute2 6.1 prints text even under -j, and lacks two settings. So those appear only by name, or with --json. */
function show(call: Call): void {
  const { words, netlink, options, context } = call;
  const topic = words.ending(words.keyword(["netns", "privileged-qkey", "monitor"], "netns"));
  const settings = readSystem(netlink);
  const row = [field("netns", settings.namespaceMode)];
  if (topic !== "netns" || options.json) {
    row.push(field("privileged-qkey", settings.privilegedQkey), field("monitor", settings.sendsEvents));
  }
  row.push(field("copy-on-fork", settings.copyOnFork));
  if (options.json) call.list(() => [row], (only) => [only]);
  else context.out.line(rowText(row).trimEnd());
}
