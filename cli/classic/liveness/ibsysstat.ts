import { printable } from "../../../base/text.ts";
import { askServer, SysstatAttribute, sysstatClass } from "../../../mad/clients/liveness.ts";
import { MadError } from "../../../mad/wire/errors.ts";
import type { Json } from "../../../mad/wire/field.ts";
import { command } from "../../core/command.ts";
import { ClassicFailure, failingWith, UsageError } from "../../core/failures.ts";
import { reach, requireOperands, routeJson } from "../common/target.ts";
import { hostAndDomain, livenessOptions, serve } from "./liveness.ts";

export default command({
  operands: "<destination> [ping|host|cpu]",
  details: "The other host must run `ibsysstat --Server`, ours or that of infiniband-diags.",
  examples: ["--Server", "7 host"],
  options: livenessOptions,
  async run(options, operands, context) {
    const [destination, question = "ping"] = operands;
    const sysstat = sysstatClass(options.oui);
    if (!Object.hasOwn(SysstatAttribute, question)) {
      throw new UsageError(`"${question}" is not ping, host or cpu`);
    }
    if (options.server) {
      const cpus = cpuText();
      const textOf = (id: number): string => {
        if (id === SysstatAttribute.host) return hostAndDomain();
        return id === SysstatAttribute.cpu ? cpus : "";
      };
      return await serve(options, context, sysstat, { textOf, refused: `can't serve class ${sysstat.id}` });
    }
    requireOperands(operands, "the destination");
    const { mad, route, label } = await reach(options, context, { destination, needsLid: true });
    const answer = await failingWith(
      (cause) => {
        const reason = cause instanceof MadError && cause.kind !== "timeout"
          ? cause.reason
          : "Connection timed out";
        return new ClassicFailure(`ibsystat to ${label}: ${reason}`, cause);
      },
      () => askServer(mad, sysstat, SysstatAttribute[question as keyof typeof SysstatAttribute], route),
    );
    return {
      text: (out) =>
        out.line(
          question === "ping" ? "sysstat ping succeeded" : answer.split("\n").map(printable).join("\n"),
        ),
      json: () => ({
        destination: routeJson(route),
        host: question === "host" ? answer : undefined,
        cpus: question === "cpu" ? cpusJson(answer) : undefined,
      }),
    };
  },
});

/** A line for each processor. The values keep the space after their colon, and C's word for a missing one. */
function cpuText(): string {
  return Deno.readTextFileSync("/proc/cpuinfo").split(/^processor\t/m).slice(1).map((block, index) => {
    const value = (name: string): string => new RegExp(`^${name}\t+:(.*)`, "m").exec(block)?.[1] ?? "(null)";
    return `cpu ${index}: model ${value("model name")} MHZ ${value("cpu MHz")}\n`;
  }).join("");
}

function cpusJson(text: string): Json {
  return [...text.matchAll(/^cpu (\d+): model (.*) MHZ (.*)$/gm)].map(([, cpu, model, mhz]) => ({
    cpu: Number(cpu),
    model: model === "(null)" ? undefined : model.trim(),
    mhz: Number(mhz) || undefined,
  }));
}
