/** What keeps adapters and GPUs from reaching each other's memory directly. It is silent on a host with no GPU. */
import { distinct } from "../../base/collections.ts";
import { hostlist } from "../../base/lists.ts";
import { counted } from "../../base/text.ts";
import { findingKind } from "../../diagnosis/kind.ts";
import type { PortFacts } from "../host/facts.ts";
import { memlockText } from "../host/wording.ts";
import type { HostCheck, HostDraft } from "./finding.ts";

const ACS_REDIRECT = findingKind("acs-redirect");
const IOMMU_TRANSLATES = findingKind("iommu-translates");
const LOW_MEMLOCK = findingKind("low-memlock");

/** The usual defaults are 64 KiB and 8 MiB, and a job registers far more. */
const LEAST_MEMLOCK_BYTES = 2 ** 30;

function deviceNames(ports: readonly PortFacts[]): string {
  return hostlist(distinct(ports.map(({ device }) => device.name)));
}

function isTranslated({ pci }: PortFacts): boolean {
  return pci?.iommu === "translated";
}

function redirected(ports: readonly PortFacts[]): HostDraft {
  const bridges = distinct(ports.flatMap(({ gpu }) => gpu!.redirectedAt!));
  const hasIommu = ports.some(({ pci }) => pci!.iommu !== "off");
  return {
    kind: ACS_REDIRECT,
    severity: "warning",
    where: "host",
    title: `ACS sends the traffic between ${deviceNames(ports)} and the nearest GPU through the root complex`,
    evidence: [
      `It redirects at ${counted(bridges.length, "PCIe switch port")}: ${bridges.join(", ")}.`,
      ...hasIommu ? ["The IOMMU is on, and Linux then turns ACS on at each boot."] : [],
    ],
    action: "Unless this host runs virtual machines, turn ACS off in the BIOS, or boot with " +
      `'pci=disable_acs_redir=${bridges.join(";")}'${ports.some(isTranslated) ? " and iommu=pt" : ""}.`,
    commands: bridges.map((bridge) => `lspci -vv -s ${bridge}`),
  };
}

function translated(ports: readonly PortFacts[]): HostDraft {
  return {
    kind: IOMMU_TRANSLATES,
    severity: "advice",
    where: "host",
    title: `The IOMMU translates the addresses of ${
      deviceNames(ports)
    }, which can slow or break GPUDirect RDMA`,
    evidence: ["Translated traffic goes through the root complex, even between devices on one PCIe switch."],
    action: "Boot with iommu=pt, unless this host runs virtual machines.",
  };
}

/** This process's limit need not be a job's, so it is no fault. */
function lowMemlock(bytes: number): HostDraft {
  return {
    kind: LOW_MEMLOCK,
    severity: "advice",
    where: "host",
    title: `The limit on locked memory is ${
      memlockText(bytes)
    }, too little for a job to register its buffers`,
    evidence: ["That is this process's limit. To see a job's, run the check within one."],
    measurements: [{ name: "memlock", value: bytes, limit: LEAST_MEMLOCK_BYTES, unit: "bytes" }],
    action:
      "Make it unlimited: LimitMEMLOCK=infinity for slurmd, memlock in limits.conf, or --ulimit for a container.",
  };
}

export const gpu: HostCheck = {
  name: "gpu",
  kinds: [ACS_REDIRECT, IOMMU_TRANSLATES, LOW_MEMLOCK],
  applies: ({ host }) => host.gpus.length > 0,
  run({ host, ports, roles }, findings): void {
    const { gpus, memlock = Infinity, isVirtualMachine, hasChosenAcs } = host;
    if (gpus.length === 0) return findings.cannotRun("this host has no GPU");
    if (memlock < LEAST_MEMLOCK_BYTES) findings.report(lowMemlock(memlock));
    if (isVirtualMachine || hasChosenAcs) return;
    // Other traffic passes the root complex in any case.
    const near = ports.filter((port) => port.gpu?.via === "switch" && roles.of(port) !== "spare");
    const detoured = near.filter(({ gpu }) => gpu!.redirectedAt?.length);
    if (detoured.length) findings.report(redirected(detoured));
    else if (near.some(isTranslated)) findings.report(translated(near.filter(isTranslated)));
    if (near.some(({ gpu }) => !gpu!.redirectedAt)) findings.notLookedAt("ACS (it needs root)");
  },
};
