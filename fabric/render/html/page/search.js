// Finds ports. A name, GUID, LID, port or host list is read as fabric/topology/targets.ts reads it.
import { addTo } from "./data.js";

const MOST_LISTED = 100_000;

function fold(text) {
  return text.trim().replace(/\s+/g, " ").toLowerCase();
}

function unquoted(text) {
  return text.trim().replace(/^["'“](.*)["'”]$/s, "$1").trim();
}

/** A GUID as the table spells it, or undefined. */
function guidOf(text) {
  const bare = text.replace(/^[shr]-/, "").replace(/^fe80:(0{1,4}:){3}/, "").replaceAll(":", "");
  const [, whole, short] = /^([0-9a-f]{16})$|^0x([0-9a-f]{1,16})$/.exec(bare) ?? [];
  const digits = whole ?? short;
  return digits && `0x${digits.padStart(16, "0")}`;
}

/** The names in a host list, such as `gpu[01-04,07],login`. */
function expandList(list) {
  const numbersIn = (range) => {
    const [first, last = first] = range.split("-").map((bound) => bound.trim());
    const length = Math.min(MOST_LISTED, last - first + 1);
    return Array.from({ length }, (_, index) => String(Number(first) + index).padStart(first.length, "0"));
  };
  return (list.match(/(?:\[[^\]]*\]|[^,])+/g) ?? []).flatMap((item) => {
    let names = [""];
    for (const [index, piece] of item.trim().split(/[[\]]/).entries()) {
      const endings = index % 2 ? piece.split(",").flatMap(numbersIn) : [piece];
      if (names.length * endings.length > MOST_LISTED) return [];
      names = names.flatMap((name) => endings.map((ending) => name + ending));
    }
    return names;
  });
}

export class PortSearch {
  /** The ports that a name, a GUID or `lid N` stands for. */
  #index = new Map();
  #texts = new Map();

  constructor(fabric) {
    this.fabric = fabric;
    for (const { name, mapName, aliases, guid, ports } of fabric.nodes) {
      const keys = new Set([name, mapName, guid, ...aliases.split("\n")].filter(Boolean).map(fold));
      for (const port of ports) {
        const lids = Array.from({ length: port.lidCount }, (_, offset) => `lid ${Number(port.lid) + offset}`);
        for (const key of new Set([...keys, port.guid, ...lids])) addTo(this.#index, key, port);
      }
    }
  }

  /** What the text names, if anything; otherwise the ports that have all of its words. */
  find(typed) {
    const text = unquoted(fold(typed));
    const named = this.#target(text) ?? expandList(text).flatMap((item) => this.#target(item) ?? []);
    return named.length ? [...new Set(named)] : this.#withWords(text);
  }

  #target(text) {
    // As findings write a place: `"leaf-1" (0x0002c90300b00010) port 3`.
    const plain = text.replace(/^.*\((0x[0-9a-f]{16})\)/, "$1");
    return this.#node(plain) ?? this.#port(plain);
  }

  #node(text) {
    if (text === "") return undefined;
    const lid = /^(?:lid[\s:=]*)?(\d+|0x[0-9a-f]+)$/.exec(text)?.[1];
    return this.#index.get(`lid ${Number(lid)}`) ?? this.#index.get(guidOf(text)) ?? this.#index.get(text);
  }

  /** `leaf-1/3`, `leaf-1/1/2/1`, `leaf-1 port 3`, `leaf-1:3` and `leaf-1[3]`. */
  #port(text) {
    const bare = text.replace(/(port \d+) \[.*\]$/, "$1").replace(/\[([^[\]]+)\]$/, "/$1");
    for (const { 0: separator, index } of bare.matchAll(/\/|:|\s+port\s*/g)) {
      const written = bare.slice(index + separator.length).replace(/^\s*(port\s*)?0*(?=.)/, "");
      const isIt = ({ port }) => fold(port).split(/ \[|\]$/).includes(written);
      const ports = written ? this.#node(unquoted(bare.slice(0, index)))?.filter(isIt) : undefined;
      if (ports?.length) return ports;
    }
    return undefined;
  }

  /** A small number is a whole word, so that port 7 is not found in every GUID. */
  #withWords(text) {
    const words = text.replace(/["“”…]/g, "").split(" ").filter(Boolean).map((word) => {
      if (/^[1-9]\d{0,2}$/.test(word)) return ` ${word} `;
      return /^([0-9a-f]{2,4}:)+[0-9a-f]*$/.test(word) ? word.replaceAll(":", "") : word.replace(/^0x0*/, "");
    });
    return this.fabric.ports.filter((port) => words.every((word) => this.#textOf(port).includes(word)));
  }

  #textOf(port) {
    if (!this.#texts.has(port)) {
      const { node, peer } = port;
      const cells = this.fabric.columns.map((key) => port[key]).filter((cell) => typeof cell === "string");
      const text = [node.name, node.mapName, node.guid, peer?.node.name, ...cells].join(" ");
      this.#texts.set(port, ` ${fold(text)} `);
    }
    return this.#texts.get(port);
  }
}
