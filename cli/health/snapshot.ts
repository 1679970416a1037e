import { InputError } from "../../base/errors.ts";
import { readBytes, statOf } from "../../base/files.ts";
import { counted } from "../../base/text.ts";
import type { Capture } from "../../fabric/capture/capture.ts";
import { gatherServiceLevels } from "../../fabric/check/checks/credit_loops.ts";
import { nodeBriefJson } from "../../fabric/check/finding.ts";
import { some } from "../../fabric/check/grouping.ts";
import { VERSION } from "../../fabric/files/snapshot/format.ts";
import { encodeSnapshot } from "../../fabric/files/snapshot/writer.ts";
import { anonymize } from "../../fabric/sweep/anonymize.ts";
import { gather, unanswered } from "../../fabric/sweep/gather.ts";
import { scanJson } from "../../fabric/topology/describe.ts";
import { MAX_SETTINGS_FILE_BYTES } from "../../fabric/topology/limits.ts";
import { command, flag, value } from "../core/command.ts";
import { connect, type Connection, connectionOptions } from "../core/connection.ts";
import type { Context } from "../core/context.ts";
import { UsageError } from "../core/failures.ts";
import { reportGaps, scan, scanOptions } from "../core/scan.ts";
import { loadNames } from "../core/settings_file.ts";
import { showProgress } from "./progress.ts";

const MACHINE_ID = "/etc/machine-id";

async function sweep(connection: Connection, context: Context): Promise<Capture> {
  const { mad } = connection;
  const { topology } = await scan(connection, context);
  using _progress = showProgress(mad, context);
  const capture = await gather(mad, topology);
  await gatherServiceLevels(mad, capture);
  return capture;
}

function readSecret(path: string): Uint8Array<ArrayBuffer> {
  const secret = readBytes(path, MAX_SETTINGS_FILE_BYTES).slice();
  if (secret.length === 0) {
    throw new InputError(`${path} is empty; a secret can be any text that others cannot guess`);
  }
  return secret;
}

/** What stays the same on one machine, and is not in an anonymized snapshot. */
function localSecret({ topology }: Capture): Uint8Array<ArrayBuffer> {
  const machine = statOf(MACHINE_ID)?.size ? readSecret(MACHINE_ID) : [];
  return Uint8Array.from([...machine, ...new TextEncoder().encode(`ibtool ${topology.origin.guid}`)]);
}

export default command({
  operands: "<file>",
  options: {
    anonymize: flag(
      "--anonymize",
      "replace names and GUIDs; snapshots from one machine and port get the same ones",
    ),
    secretFile: value<string>(
      "--secret-file <file>",
      "with --anonymize, derive the replacements from this file, on any machine",
    ),
    ...scanOptions,
    ...connectionOptions,
  },
  details: "It only reads, and the file holds no keys. Give the file to any reading command with --fabric.",
  examples: [
    "good.snapshot",
    "--anonymize for-support.snapshot",
    "--fabric good.snapshot --anonymize for-support.snapshot",
  ],
  async run(options, operands, context) {
    if (operands.length !== 1) throw new UsageError("give the one file to write");
    if (options.secretFile !== undefined && !options.anonymize) {
      throw new UsageError("--secret-file needs --anonymize");
    }
    const [file] = operands;
    const names = loadNames(options, context);
    const secret = options.secretFile === undefined ? undefined : readSecret(options.secretFile);
    const connection = await connect(options, context);
    const capture = connection.capture ?? await sweep(connection, context);
    const { topology } = capture;
    const bytes = await encodeSnapshot(
      options.anonymize ? await anonymize(capture, secret ?? localSecret(capture)) : capture,
    );
    context.save(file, bytes);

    reportGaps(topology, names, context);
    const silences = [...unanswered(capture)];
    for (const [attribute, nodes] of silences) {
      context.incomplete(`no ${attribute} came from ${some(nodes.map((node) => `"${names.label(node)}"`))}`);
    }
    const parts = capture.parts ?? [];
    const nodes = topology.nodes.length;
    return {
      json: () => ({
        file,
        version: VERSION,
        bytes: bytes.length,
        nodes,
        parts,
        anonymized: options.anonymize || capture.isAnonymized === true,
        ...scanJson(topology, names),
        complete: topology.gaps.length + silences.length === 0,
        unanswered: silences.map(([attribute, nodes]) => ({
          attribute,
          nodes: nodes.map((node) => nodeBriefJson(node, names)),
        })),
      }),
      // On standard error, so that the file can be /dev/stdout.
      text: () =>
        context.warn(`saved ${counted(nodes, "node")} in ${file}: ${["topology", ...parts].join(", ")}`),
    };
  },
});
