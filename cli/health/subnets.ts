/** `check --all-subnets`: one check from each active local port that no earlier check has met. */
import { IbtoolError } from "../../base/errors.ts";
import { counted, printable } from "../../base/text.ts";
import { jointVerdict, type Verdict, verdictOf } from "../../diagnosis/verdict.ts";
import type { Diagnosis } from "../../fabric/check/diagnose.ts";
import { diagnosisJson } from "../../fabric/check/json.ts";
import { unmetLocalPorts } from "../../fabric/check/scope.ts";
import type { JsonObject } from "../../fabric/naming/describe.ts";
import { colorsFor } from "../core/colors.ts";
import { keepOpen, prepareConnection } from "../core/connection.ts";
import type { Context } from "../core/context.ts";
import { examineOver, type ExamineValues, siteSettingsOf } from "../core/examine.ts";
import { ExitError, UsageError } from "../core/failures.ts";
import type { Output } from "../core/output.ts";
import { orInconclusive } from "../core/verdicts.ts";
import { writeDiagnosis } from "./check_text.ts";

export interface Subnets {
  readonly diagnoses: readonly Diagnosis[];
  /** The local ports from which no check could be made. */
  readonly failures: readonly { device: string; port: number; reason: string }[];
}

/** The other local ports are all dealt with, so that no diagnosis need name them as left out. */
function withoutSiblings(diagnosis: Diagnosis): Diagnosis {
  const { evidence } = diagnosis;
  const live = { ...evidence.live!, localPort: { ...evidence.live!.localPort, siblings: [] } };
  return { ...diagnosis, evidence: { ...evidence, live } };
}

export function examineSubnets(options: ExamineValues, context: Context): Promise<Subnets> {
  if (
    [options.fabric, options.baseline, options.device, options.port, options.log[0]].some((given) =>
      given !== undefined
    )
  ) {
    throw new UsageError(
      "--all-subnets does not go with a file, --baseline, --log, -C or -P, which each mean one subnet",
    );
  }
  return orInconclusive(async () => {
    const settings = await siteSettingsOf(options, context);
    const open = await prepareConnection(options, context);
    const examineFrom = (choice: Parameters<typeof open>[0]): Promise<Diagnosis> =>
      examineOver(keepOpen(open(choice), options, context), settings, options, context);
    const diagnoses = [await examineFrom({})];
    const failures: Subnets["failures"][number][] = [];
    for (const { device, number: port, guid } of unmetLocalPorts(diagnoses[0].evidence)) {
      if (diagnoses.some(({ evidence }) => evidence.topology.nodeWithPort(guid))) continue;
      try {
        diagnoses.push(await examineFrom({ device, port }));
      } catch (error) {
        if (!(error instanceof IbtoolError) || error instanceof ExitError) throw error;
        failures.push({ device, port, reason: error.message });
      }
    }
    return { diagnoses: diagnoses.map(withoutSiblings), failures };
  });
}

function verdictsOf({ diagnoses, failures }: Subnets): Verdict[] {
  return [...diagnoses.map(verdictOf), ...failures.map((): Verdict => "inconclusive")];
}

export function subnetsVerdict(subnets: Subnets): Verdict {
  return jointVerdict(verdictsOf(subnets));
}

export function writeSubnets(out: Output, subnets: Subnets, isVerbose: boolean): void {
  const colors = colorsFor(out);
  for (const diagnosis of subnets.diagnoses) {
    const { device, number } = diagnosis.evidence.live!.localPort;
    out.line(colors.bold(`== The subnet of ${device} port ${number}`));
    writeDiagnosis(out, diagnosis, isVerbose);
    out.line();
  }
  for (const { device, port, reason } of subnets.failures) {
    out.line(`Could not check from ${device} port ${port}: ${printable(reason)}.`);
  }
  const total = counted(subnets.diagnoses.length + subnets.failures.length, "subnet");
  const count = (verdict: Verdict): number => verdictsOf(subnets).filter((own) => own === verdict).length;
  out.line(
    `${total}: ${count("sound")} healthy, ${count("faulty")} with faults, ${
      count("inconclusive")
    } without a verdict.`,
  );
}

export function subnetsJson(subnets: Subnets): JsonObject {
  const each = subnets.diagnoses.map(diagnosisJson);
  const verdict = subnetsVerdict(subnets);
  return {
    findings: each.flatMap(({ findings }) => findings),
    sound: verdict === "sound",
    verdict,
    subnets: each,
    failures: subnets.failures,
  };
}
