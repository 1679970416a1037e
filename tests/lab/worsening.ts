/** Plants ever more faults of one kind in one place of a generated fabric, and gives the findings after each. */
import { isFault } from "../../diagnosis/severity.ts";
import { berField, setPortRegister } from "../../fabric/files/sample/equip.ts";
import { storeRegister } from "../../fabric/physical/stored_registers.ts";
import { SPEEDS, stateLink, WIDTHS } from "../../fabric/topology/link.ts";
import { PortCounters } from "../../mad/attributes/counters.ts";
import { NodeInfo } from "../../mad/attributes/node.ts";
import { PortInfo } from "../../mad/attributes/port_info.ts";
import { ChipInfo, PhysicalStatistics } from "../../mad/vendor/mellanox/registers.ts";
import { diagnosisOf, healthyCapture } from "./health.ts";
import { textCapture } from "./miscabling.ts";
import { equippedCapture } from "./registers.ts";
import { range, shuffled } from "./sites.ts";

const cablesOf = (node, leadsTo = () => true) =>
  [...node.cables].filter(([, far]) => leadsTo(far.node)).map(([port]) => ({ node, port }));
const isSwitch = ({ kind }) => kind === "Switch";
const hasRails = ({ rails }) => rails > 1;

/** Each gives the cables of one place in a site of `tree`, by one end. `suits` says which designs have such a place. */
export const PLACES = {
  "a leaf's uplinks": { cables: (site, random) => cablesOf(random.pick(site.leaves), isSwitch) },
  "a leaf's host links": {
    cables: (site, random) => cablesOf(random.pick(site.leaves), (node) => !isSwitch(node)),
  },
  "a host's rails": { suits: hasRails, cables: (site, random) => random.pick(site.hosts).ports },
  "a spine": { cables: (site, random) => cablesOf(random.pick(site.spines)) },
  "a rail": {
    suits: hasRails,
    cables(site, random) {
      const rail = random.below(site.design.rails);
      return site.hosts.map(({ ports }) => ports[rail]);
    },
  },
  "a pod": {
    suits: ({ pods }) => pods > 1,
    cables(site, random) {
      const pod = random.below(site.design.pods);
      return site.leaves.filter((leaf) => leaf.pod === pod).flatMap((leaf) => cablesOf(leaf));
    },
  },
};

const CHIP_5_NM = 5;

/** What a fabric is read from. Only a snapshot says what its ports support, and a port list names no models either. */
export const FORMS = {
  "topology text": textCapture,
  "a port list"(text) {
    const capture = textCapture(text);
    for (const { info } of capture.topology.nodes) {
      NodeInfo.encode({ vendorId: 0, deviceId: 0, systemGuid: 0n }, info);
    }
    return capture;
  },
  "a snapshot": healthyCapture,
  "a snapshot with registers": equippedCapture,
  "a snapshot of chips without BER limits"(text) {
    const capture = equippedCapture(text);
    for (const node of capture.topology.nodes) {
      storeRegister(capture.attributes, node, ChipInfo, { technology: CHIP_5_NM });
    }
    return capture;
  },
};

/** `active` is what PortInfo then holds. Text shows no more than the mode. */
function degrade(lanes, speedName, active) {
  const width = WIDTHS.find((width) => width.lanes === lanes);
  const speed = SPEEDS.find(({ name }) => name === speedName);
  return {
    forms: ["topology text", "a port list", "a snapshot"],
    plant(capture, link) {
      for (const end of link.ends) {
        if (capture.isFromText) stateLink(end, width, speed);
        else PortInfo.encode(active, end.info);
      }
    },
  };
}

function setBer(values) {
  return {
    forms: ["a snapshot with registers", "a snapshot of chips without BER limits"],
    plant: (capture, link) =>
      link.ends.forEach((end) => setPortRegister(capture, end, PhysicalStatistics, values)),
  };
}

/** The faults of a link that stays up. All links start at 4X HDR. */
export const LINK_FAULTS = {
  "slow": degrade(4, "EDR", { extendedSpeedActive: 2 }),
  "very slow": degrade(4, "FDR", { extendedSpeedActive: 1 }),
  "narrow": degrade(2, "HDR", { widthActive: 16 }),
  "at 1X": degrade(1, "HDR", { widthActive: 1 }),
  "a low MTU": {
    forms: ["a snapshot"],
    plant: (_, link) => link.ends.forEach(({ info }) => PortInfo.encode({ neighborMtu: 4 }, info)),
  },
  "errors": {
    forms: ["a snapshot"],
    plant: ({ attributes }, { node, number }) =>
      PortCounters.encode({ symbolErrors: 999 }, attributes.get(node, PortCounters, { port: number })),
  },
  "a high raw BER": setBer({ rawBer: berField(1, 4) }),
  "a high symbol BER": setBer({ symbolBer: berField(1, 10) }),
};

/** Every number up to a dozen, and beyond that the ends, the middle and a few more. */
export function countsUpTo(all, random) {
  if (all <= 12) return range(all).map((index) => index + 1);
  const half = all >> 1, some = range(3).map(() => 1 + random.below(all));
  return [...new Set([1, 3, 4, half, half + 1, ...some, all - 1, all])].sort((a, b) => a - b);
}

export const faultsIn = (capture) => diagnosisOf(capture).findings.filter(isFault);

/** Yields the links that have the fault so far, and the faults that are found. */
export function* spoiling(site, cables, form, { plant }, random) {
  const capture = FORMS[form](site.text(random));
  const links = shuffled(cables, random).map(({ node, port }) =>
    capture.topology.node(node.guid).ports[node.numbers[port]]
  );
  let done = 0;
  for (const count of countsUpTo(links.length, random)) {
    for (; done < count; done++) plant(capture, links[done]);
    // What is worked out from a capture is remembered with it.
    yield { planted: links.slice(0, count), faults: faultsIn({ ...capture }) };
  }
}

/** Yields how many of the cables have been pulled, and the faults that are found. */
export function* pulling(site, cables, form, random) {
  const order = shuffled(cables, random);
  let done = 0;
  for (const count of countsUpTo(order.length, random)) {
    for (; done < count; done++) site.unplug(order[done].node, order[done].port);
    yield { count, faults: faultsIn(FORMS[form](site.text(random))) };
  }
}
