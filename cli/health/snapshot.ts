import { distinct } from "../../base/collections.ts";
import { InputError } from "../../base/errors.ts";
import { readBytes } from "../../base/files.ts";
import { shortList } from "../../base/lists.ts";
import { STANDARD_STREAM } from "../../base/paths.ts";
import { counted } from "../../base/text.ts";
import { type Capture, has } from "../../fabric/capture/capture.ts";
import type { SweepSettings } from "../../fabric/check/live.ts";
import { SNAPSHOT_VERSION } from "../../fabric/files/snapshot/format.ts";
import { captureFabric, refuseLoss, snapshotBytes } from "../../fabric/library/snapshot.ts";
import { PhysicalLayer, type PortPhysical } from "../../fabric/physical/layer.ts";
import type { PhysicalSettings } from "../../fabric/physical/settings.ts";
import { WHY_NO_ANSWER } from "../../fabric/physical/text.ts";
import { modules } from "../../fabric/sources/modules.ts";
import { unanswered } from "../../fabric/sources/sweep/gather.ts";
import { keyText } from "../../fabric/naming/anonymous_key.ts";
import { briefNodeJson, nodesText } from "../../fabric/naming/describe.ts";
import { scanJson } from "../../fabric/naming/gaps.ts";
import { MAX_SETTINGS_FILE_BYTES } from "../../fabric/topology/limits.ts";
import type { NameMap } from "../../fabric/naming/name_map.ts";
import { command, flag, value } from "../core/command.ts";
import { connect, type Connection, connectionOptions } from "../core/connection.ts";
import type { Context } from "../core/context.ts";
import { UsageError } from "../core/failures.ts";
import { loadVendorKeys, vendorKeyOptions } from "../core/physical_options.ts";
import { showProgress } from "../core/progress.ts";
import { reportGaps, reportUnrest, scanOptions, serviceLevelOption } from "../core/scan.ts";
import { loadNames } from "../core/settings_file.ts";

/** As long as the HMAC that it keys. */
const SECRET_BYTES = 32;

async function sweep(
  { mad, capture, config }: Connection,
  settings: SweepSettings & PhysicalSettings,
  context: Context,
): ReturnType<typeof captureFabric> {
  using _progress = showProgress(mad, context);
  return await captureFabric({ mad, capture }, { ...settings, mlnxExtPortInfo: config.mlnxExtPortInfo });
}

function readSecret(path: string): Uint8Array<ArrayBuffer> {
  const secret = readBytes(path, MAX_SETTINGS_FILE_BYTES).slice();
  if (secret.length === 0) {
    throw new InputError(`${path} is empty; a secret can be any text that others cannot guess`);
  }
  return secret;
}

function randomSecret(): Uint8Array {
  return crypto.getRandomValues(new Uint8Array(SECRET_BYTES));
}

async function saveKey(
  path: string,
  { topology }: Capture,
  secret: Uint8Array,
  context: Context,
): Promise<void> {
  const { disguiseBy, keyEntries } = await import("../../fabric/sources/sweep/anonymize.ts");
  context.save(path, keyText(keyEntries(topology, disguiseBy(secret))), { isOwnerOnly: true });
}

/** What `--physical` did not get, but for what devices do not support. */
function unreadRegisters(capture: Capture, names: NameMap): string[] {
  if (!has(capture, modules)) {
    return ["--physical is ignored: the file does not hold the registers of the whole fabric"];
  }
  const layer = new PhysicalLayer(capture);
  const isUnheard = ({ moduleLack, berLack }: PortPhysical): boolean =>
    [moduleLack, berLack].some((lack) => lack === "no answer" || lack === "not read");
  const ends = capture.topology.links.flatMap((link) => layer.link(link)).filter(isUnheard);
  const nodes = distinct(ends.map(({ port }) => port.node));
  return nodes.length ? [`no registers came from ${nodesText(nodes, names)}; ${WHY_NO_ANSWER}`] : [];
}

export default command({
  operands: "<file>",
  options: {
    anonymize: flag(
      "--anonymize",
      "replace names, GUIDs and serial numbers with random ones",
    ),
    secretFile: value<string>(
      "--secret-file <file>",
      "with --anonymize, derive the replacements from this file, so that snapshots can be compared",
    ),
    physical: flag(
      "--physical",
      "save the bit error rates, optics and switch hardware of the whole fabric too",
    ),
    ...vendorKeyOptions,
    ...serviceLevelOption,
    ...scanOptions,
    anonymizeKey: value<string>(
      "--anonymize-key <file>",
      "with --anonymize, write the real name of each anonymous one to this file, which stays on site",
    ),
    ...connectionOptions,
  },
  details: "It only reads, and the file holds no keys. Give the file to any reading command with --fabric.",
  examples: [
    "good.snapshot",
    "--physical good.snapshot",
    "--anonymize --anonymize-key site.key for-support.snapshot",
    "--fabric good.snapshot --anonymize for-support.snapshot",
  ],
  async run(options, operands, context) {
    if (operands.length !== 1) throw new UsageError("give the one file to write");
    if (!options.anonymize && (options.secretFile ?? options.anonymizeKey) !== undefined) {
      throw new UsageError(
        `${options.secretFile === undefined ? "--anonymize-key" : "--secret-file"} needs --anonymize`,
      );
    }
    const [file] = operands;
    const names = loadNames({ nodeNameMap: options.nodeNameMap }, context);
    const ownSecret = options.secretFile === undefined ? undefined : readSecret(options.secretFile);
    const settings = { sl: options.sl, physical: options.physical, vendorKeys: loadVendorKeys(options) };
    const { capture, unrest } = await sweep(await connect(options, context), settings, context);
    const { topology } = capture;
    const secret = options.anonymize ? ownSecret ?? randomSecret() : undefined;
    // The command line did not tell that the file to convert is anonymized.
    if (capture.isAnonymized && file !== STANDARD_STREAM) await refuseLoss(file, true);
    const bytes = await snapshotBytes(capture, secret);
    // First, since a key that is left by a failed run would be in the way of the next.
    context.save(file, bytes);
    if (secret && options.anonymizeKey !== undefined) {
      await saveKey(options.anonymizeKey, capture, secret, context);
    }

    reportUnrest(unrest, names, context);
    reportGaps(topology, names, context);
    const obstacles = [
      ...capture.obstacles?.values() ?? [],
      ...options.physical ? unreadRegisters(capture, names) : [],
    ];
    for (const obstacle of obstacles) context.incomplete(obstacle);
    for (const note of capture.notes ?? []) context.warn(note);
    const silences = [...unanswered(capture)];
    for (const [attribute, nodes] of silences) {
      context.incomplete(`no ${attribute} came from ${shortList(nodes.map((node) => names.node(node)))}`);
    }
    const parts = capture.parts ?? [];
    const nodes = topology.nodes.length;
    return {
      json: () => ({
        file,
        version: SNAPSHOT_VERSION,
        bytes: bytes.length,
        nodes,
        parts,
        anonymized: options.anonymize || capture.isAnonymized === true,
        ...scanJson(topology, names),
        complete: topology.gaps.length + silences.length + obstacles.length + unrest.unsettled.length === 0,
        unanswered: silences.map(([attribute, nodes]) => ({
          attribute,
          nodes: nodes.map((node) => briefNodeJson(node, names)),
        })),
      }),
      // On standard error, so that the file can be /dev/stdout.
      text: () =>
        context.warn(`saved ${counted(nodes, "node")} in ${file}: ${["topology", ...parts].join(", ")}`),
    };
  },
});
