/** What `show` and `path` share: a check of the part of the fabric that was asked about. */
import { shortList } from "../../base/lists.ts";
import { uncheckedJson } from "../../diagnosis/verdict.ts";
import { type Diagnosis, incompleteChecks } from "../../fabric/check/diagnose.ts";
import type { Evidence } from "../../fabric/check/evidence.ts";
import { type Finding, findingJson } from "../../fabric/check/finding.ts";
import type { Question } from "../../fabric/check/question.ts";
import { scopeJson } from "../../fabric/check/scope.ts";
import type { JsonObject } from "../../fabric/naming/describe.ts";
import { scanJson } from "../../fabric/naming/gaps.ts";
import type { NameMap } from "../../fabric/naming/name_map.ts";
import { activeMode, modeText } from "../../fabric/topology/link.ts";
import { TargetResolver } from "../../fabric/naming/targets.ts";
import type { FabricPort } from "../../fabric/topology/topology.ts";
import type { OptionValues } from "../core/command.ts";
import { connect, type Connection, connectionOptions } from "../core/connection.ts";
import type { Context } from "../core/context.ts";
import { checkOptions, checkSettingsOf, examineOver } from "../core/examine.ts";
import { scopeLines, writeFindings } from "../core/finding_text.ts";
import type { Output } from "../core/output.ts";
import { scanOptions, serviceLevelOption } from "../core/scan.ts";

export const inspectionOptions = {
  ...checkOptions,
  ...serviceLevelOption,
  ...scanOptions,
  ...connectionOptions,
};

export interface Inspection {
  readonly connection: Connection;
  readonly diagnosis: Diagnosis;
}

export function resolverOf({ topology, names }: Evidence): TargetResolver {
  return new TargetResolver(topology, names);
}

export async function inspect(
  options: OptionValues<typeof inspectionOptions>,
  context: Context,
  question: Question,
): Promise<Inspection> {
  const settings = await checkSettingsOf(options, context);
  const connection = await connect(options, context);
  const diagnosis = await examineOver(connection, { ...settings, question }, options, context);
  if (incompleteChecks(diagnosis).length) context.incomplete();
  return { connection, diagnosis };
}

/** As a shell reports a program that SIGINT ended. */
export const INTERRUPTED_STATUS = 130;

/** `"leaf-1" port 3, "leaf-1" port 4`, and how many more if they are many. */
export function portsText(ports: readonly FabricPort[], names: NameMap): string {
  return shortList(ports.map((port) => names.port(port)), 4);
}

/** `4X HDR`, or nothing. */
export function rateText(port: FabricPort): string {
  const mode = activeMode(port);
  return mode ? modeText(mode) : "";
}

/** The findings, and then what was not looked at, so that their lack is not taken for more than it is. */
export function writeFindingsAndScope(
  out: Output,
  diagnosis: Diagnosis,
  findings: readonly Finding[],
  isVerbose: boolean,
  lastLine: string | undefined = findings.length ? undefined : "No findings here.",
): void {
  writeFindings(out, findings, diagnosis.evidence.names, isVerbose);
  for (const line of scopeLines(diagnosis, isVerbose)) out.line(line);
  if (lastLine) out.line(lastLine);
}

export function findingsJson(diagnosis: Diagnosis, findings: readonly Finding[]): JsonObject {
  const { topology, names } = diagnosis.evidence;
  return {
    findings: findings.map((finding) => findingJson(finding, names)),
    scope: scopeJson(diagnosis),
    unchecked: diagnosis.unchecked.map(uncheckedJson),
    ...scanJson(topology, names),
  };
}
