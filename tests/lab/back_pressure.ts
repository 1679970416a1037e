/**
 * A flow-level model of a lossless fabric, which imports nothing of the product but a source of random numbers.
 *
 * Each link ends in a buffer, and its sender may fill only the room that is left there: those are its credits. Data stays
 * in the buffer until the next link takes it, so a full buffer stops every flow of the link, wherever it is bound. A port
 * shares its rate evenly among the inputs that have data for it. PortXmitWait counts the time in which it has data left
 * and does not send. Amounts are in units of what a link of rate 1 carries in one step.
 */
import type { Random } from "./random.ts";

export interface Link {
  readonly from: string;
  readonly to: string;
  rate: number;
  /** For a link to a host: how fast the host empties its buffer. */
  drain?: number;
}

export interface Flow {
  /** Every link that it may take, each with the links from which it may come. The first has none. */
  readonly hops: ReadonlyMap<Link, readonly Link[]>;
  /** What the application offers in a step. */
  offer(step: number): number;
}

export interface Outcome {
  /** Shares of the time, as the port's counters give them. */
  sent: number;
  waited: number;
  /**
   * What no counter shows: the waiting of the ports just before it that is due to its own rate, as a share of the time.
   * That is while it has the data and the credits to send faster. A port's waiting is divided among the exits by whose data fills the buffer.
   */
  holdsUp: number;
}

const BUFFER = 4;
/** An application posts only so much before it blocks. */
const SEND_QUEUE = 16;
const NOTHING = 1e-9;

/** The data of one flow in one buffer. */
interface Queue {
  amount: number;
  readonly buffer: { filled: number };
}

/** Max-min: each gets an even share, and what one leaves goes to the others. */
function evenLevel(demands: number[], supply: number): number {
  const sorted = demands.toSorted((a, b) => a - b);
  let left = supply;
  for (const [index, demand] of sorted.entries()) {
    const share = left / (sorted.length - index);
    if (demand >= share) return share;
    left -= demand;
  }
  return Infinity;
}

class Port {
  readonly buffer = { filled: 0 };
  readonly outcome: Outcome = { sent: 0, waited: 0, holdsUp: 0 };
  /** By input: the queues that this port serves, each with the queue into which it goes. */
  readonly inputs = new Map<object, [Queue, Queue][]>();
  readonly queues = new Map<Flow, Queue>();
  /** The share of its latest step in which it waited. */
  waited = 0;

  constructor(readonly link: Link) {}

  queueOf(flow: Flow): Queue {
    if (!this.queues.has(flow)) this.queues.set(flow, { amount: 0, buffer: this.buffer });
    return this.queues.get(flow)!;
  }

  serve(input: object, from: Queue, to: Queue): void {
    this.inputs.set(input, [...this.inputs.get(input) ?? [], [from, to]]);
  }

  /** `weight` is what the step counts for in the outcome. */
  send(weight: number): void {
    const { rate } = this.link;
    const inputs = [...this.inputs.values()];
    const demands = inputs.map((moves) => moves.reduce((sum, [from]) => sum + from.amount, 0));
    const wanted = demands.reduce((sum, demand) => sum + demand, 0);
    this.waited = 0;
    if (wanted < NOTHING) return;
    const credits = Math.max(0, BUFFER - this.buffer.filled);
    const sent = Math.min(wanted, rate, credits);
    const level = evenLevel(demands, sent);
    if (wanted - sent > NOTHING) this.waited = 1 - sent / rate;
    this.outcome.sent += weight * sent / rate;
    this.outcome.waited += weight * this.waited;
    if (wanted > rate && credits >= 2 * rate) this.outcome.holdsUp += weight * this.#waitingBehind(demands);
    inputs.forEach((moves, index) => {
      const part = demands[index] > NOTHING ? Math.min(1, level / demands[index]) : 0;
      for (const [from, to] of moves) {
        const amount = part * from.amount;
        from.amount -= amount;
        from.buffer.filled -= amount;
        to.amount += amount;
        this.buffer.filled += amount;
      }
    });
  }

  #waitingBehind(demands: readonly number[]): number {
    const inputs = [...this.inputs.keys()];
    return inputs.reduce<number>((sum, input, index) => {
      const isHeld = input instanceof Port && input.waited > 0 && demands[index] > NOTHING;
      return isHeld ? sum + input.waited * demands[index] / input.buffer.filled : sum;
    }, 0);
  }

  drain(): void {
    const { buffer, link: { drain } } = this;
    if (drain === undefined || buffer.filled < NOTHING) return;
    const left = Math.max(0, buffer.filled - drain);
    for (const queue of this.queues.values()) queue.amount *= left / buffer.filled;
    buffer.filled = left;
  }
}

/** Runs for `warmUp` steps that are not counted, and then for `steps`. Links that no flow takes are left out. */
export function simulate(
  flows: readonly Flow[],
  random: Random,
  warmUp: number,
  steps: number,
): Map<Link, Outcome> {
  const byLink = new Map<Link, Port>();
  const portOf = (link: Link): Port => byLink.get(link) ?? byLink.set(link, new Port(link)).get(link)!;
  const sendQueues = flows.map((flow) => {
    const posted = { amount: 0, buffer: { filled: 0 } };
    for (const [link, inputs] of flow.hops) {
      const port = portOf(link);
      if (inputs.length === 0) port.serve(flow, posted, port.queueOf(flow));
      for (const input of inputs) port.serve(portOf(input), portOf(input).queueOf(flow), port.queueOf(flow));
    }
    return posted;
  });
  const ports = [...byLink.values()];
  const order = Int32Array.from(ports.keys());
  for (let step = -warmUp; step < steps; step++) {
    const weight = step < 0 ? 0 : 1 / steps;
    flows.forEach((flow, index) => {
      sendQueues[index].amount = Math.min(SEND_QUEUE, sendQueues[index].amount + flow.offer(step));
    });
    // Where several ports may take a packet, the one that is free first does. That is adaptive routing.
    for (const index of random.shuffle(order)) ports[index].send(weight);
    for (const port of ports) port.drain();
  }
  return new Map(ports.map(({ link, outcome }) => [link, outcome]));
}
