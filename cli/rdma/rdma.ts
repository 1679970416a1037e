import { IbtoolError } from "../../base/errors.ts";
import { VERSION } from "../../base/version.ts";
import { Netlink, type SocketOpener } from "../../rdma/netlink.ts";
import { type Command, command } from "../core/command.ts";
import { UsageError } from "../core/failures.ts";
import { readBatch } from "./batch.ts";
import { Call, MONITOR_OPTIONS, OPTIONS } from "./call.ts";
import { dev } from "./dev.ts";
import { link } from "./link.ts";
import { monitor } from "./monitor.ts";
import { resource } from "./resource.ts";
import { statistic } from "./statistic.ts";
import { system } from "./system.ts";
import { Words } from "./words.ts";

const DETAILS = `OBJECT is one of these, or the start of one. \`rdma OBJECT help\` lists its commands.
  dev        show, rename or move devices
  link       show ports; add or delete soft-RoCE and soft-iWARP links
  resource   list queue pairs, connection ids, completion queues, memory regions and more
  monitor    print device events as they happen
  system     show or set the namespace mode
  statistic  show and configure the drivers' counters`;

const OBJECTS = { help, dev, link, resource, monitor, system, statistic };

function help(call: Call): void {
  call.usage(
    ["[OPTIONS] OBJECT [COMMAND | help]", "[-f] -b FILE"],
    `${DETAILS}\n\`rdma --help\` lists the options.`,
  );
}

async function perform(call: Call): Promise<void> {
  const object = call.words.keyword(Object.keys(OBJECTS) as (keyof typeof OBJECTS)[], "help");
  const misplaced = Object.entries(MONITOR_OPTIONS).find(([key]) => call.context.given.includes(key));
  if (misplaced && object !== "monitor" && call.options.batch === undefined) {
    throw new UsageError(`${misplaced[1].flags.split(" ")[0]} is an option of \`rdma monitor\``);
  }
  await OBJECTS[object](call);
}

/** The command, over the kernel or over whatever `open` gives in its place. */
export function rdmaCommand(open?: SocketOpener): Command<typeof OPTIONS> {
  return command({
    operands: "OBJECT [COMMAND | help]",
    details: DETAILS,
    examples: [
      "link",
      "resource show qp link mlx5_0/1 type rc",
      "-j -p statistic",
      "monitor --ports --timestamp",
      "monitor --device mlx5_0 --count 1 --timeout 30",
    ],
    options: OPTIONS,
    usageStatus: 1,
    async run(options, operands, context) {
      const netlink = context.own(new Netlink(open));
      const run = (words: readonly string[]): Promise<void> =>
        perform(new Call(new Words(words), options, netlink, context));
      if (options.utilityVersion) {
        context.out.line(`rdma utility, ibtool-${VERSION}`);
        return 0;
      }
      if (options.batch === undefined) {
        await run(operands);
        return 0;
      }
      let status = 0;
      for (const { words, line } of readBatch(options.batch)) {
        try {
          await run(words);
        } catch (error) {
          if (!(error instanceof IbtoolError)) throw error;
          context.out.flush();
          context.warn(error.message);
          context.warn(`Command failed ${options.batch}:${line}`);
          status = 1;
          if (!options.force) break;
        }
      }
      return status;
    },
  });
}

export default rdmaCommand();
