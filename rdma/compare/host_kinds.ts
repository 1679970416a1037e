/** Sorts hosts into kinds, by server, GPU and adapters. A host that has lost a part must not become a kind of its own. */
import { counted } from "../../base/text.ts";
import type { HostAnswer, Setup } from "./answers.ts";

export interface HostKind {
  /** That of its largest part. */
  readonly setup: Setup;
  readonly hosts: HostAnswer[];
}

/** A build with at most this share of the hosts of a like one is taken for an accident, and not for a design. */
const ACCIDENT_SHARE = 1 / 2;
/** A cluster has a few kinds. This bounds the work on input that has thousands. */
const MOST_KINDS_TRIED = 100;

export function hostKindText({ product, gpu, boards }: Setup): string {
  const ports = [...boards].sort().map(([board, count]) => `${counted(count, "port")} of ${board}`);
  return [product ?? [], gpu ? `GPU ${gpu}` : [], ports.length ? ports : "no port"].flat().join(", ");
}

function portCount({ boards }: Setup): number {
  return [...boards.values()].reduce((sum, count) => sum + count, 0);
}

/** The same server, with the same GPUs or none left, and with half of the ports in common or only other boards. */
function isLike(setup: Setup, usual: Setup): boolean {
  if (setup.product !== usual.product || (setup.gpu ?? usual.gpu) !== usual.gpu) return false;
  const shared = [...setup.boards].reduce(
    (sum, [board, count]) => sum + Math.min(count, usual.boards.get(board) ?? 0),
    0,
  );
  const [own, expected] = [portCount(setup), portCount(usual)];
  const isSameGpuServer = setup.product !== undefined && setup.gpu !== undefined;
  const hasOtherBoards = setup.product !== undefined && own === expected && setup.gpu === usual.gpu;
  return 2 * shared >= Math.max(own, expected) || isSameGpuServer || hasOtherBoards;
}

/** The largest first. */
export function hostKinds(answers: readonly HostAnswer[]): HostKind[] {
  const builds = [...Map.groupBy(answers, ({ setup }) => hostKindText(setup)).values()];
  const kinds: (HostKind & { size: number })[] = [];
  for (const hosts of builds.sort((a, b) => b.length - a.length)) {
    const [{ setup }] = hosts;
    const like = kinds.slice(0, MOST_KINDS_TRIED)
      .find((kind) => hosts.length <= Math.ceil(ACCIDENT_SHARE * kind.size) && isLike(setup, kind.setup));
    if (like) like.hosts.push(...hosts);
    else kinds.push({ setup, hosts, size: hosts.length });
  }
  return kinds;
}
