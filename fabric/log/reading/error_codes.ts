/** What OpenSM's errors mean, by their codes. The text after a code changes between versions, and may hold a key. */

/** Each entry has the codes, and then the meaning. */
function byCode(
  entries: readonly (readonly [codes: string, meaning: string])[],
): ReadonlyMap<string, string> {
  return new Map(entries.flatMap(([codes, meaning]) => codes.split(" ").map((code) => [code, meaning])));
}

/** These come with a line that tells more, and that makes the event. */
export const ECHOES: ReadonlySet<string> = new Set(
  "3113 3120 3119 3114 5409 AB0D 0A17 1A10 3118 5424".split(" "),
);

/** These are only counted. */
export const HARMLESS_ERRORS = byCode([
  ["1B10 1B11", "joins of a multicast group that nobody listens to, which is normal for a sender"],
  ["1B25", "requests to leave a multicast group from ports that were not in it, as after a restart"],
  ["1F09 1F19", "path queries for a multicast group that does not exist as asked for"],
  ["3809 3812 3813 3805", "traps from a LID that the SM did not know yet"],
  ["1B02 1B03 1B04 1F16 7504 7505", "SA requests from a LID that the SM did not know yet"],
  ["1A01 1A05 3103 3107 3109", "requests for an attribute or a method that OpenSM lacks"],
  ["5410 1A06", "MADs sent by LID that got no answer, as when their host has just gone"],
  ["5412 5413", "MADs that came back when the SM no longer waited for them"],
  ["540A 540B", "times that another program cleared a port's counters"],
  ["543C 543D 5436", "rises of VL15Dropped, PortXmitWait or relay errors, which healthy fabrics have too"],
  ["3319", "node descriptions that had to be read again"],
  ["0F04", "invalid LIDs that the SM corrected"],
]);

/** Each completes "... was refused, because". */
export const JOIN_REFUSALS = byCode([
  ["1B12", "the port's MTU or rate is below the group's, or the request does not match the group"],
  ["1B13", "the request would change another port's membership"],
  ["1B14", "the port is not in the group's partition"],
  ["1B1A 1B1C", "the request's Q_Key, P_Key, SL or traffic class differs from the group's"],
  ["1B1B", "the partition has no IPoIB broadcast group; partitions.conf must give it the ipoib flag"],
  ["1B19", "the SM has run out of multicast LIDs"],
  ["1B26", "the fabric cannot give a new group the MTU or rate that was asked for"],
  ["1B01 1B24 1B28", "the MGID is invalid"],
  ["1B40", "the port's subnet prefix is not the SM's"],
]);

/** These come just before a refusal of {@link JOIN_REFUSALS}, and give its reason more exactly. */
export const JOIN_MISMATCHES = byCode([
  ["1B30", "the request's Q_Key differs from the group's"],
  ["1B31 1B32", "the request's P_Key does not match the group's"],
  ["1B33 1B35 1B36", "the request's traffic class, flow label or hop limit differs from the group's"],
  ["1B34", "the request's SL differs from the group's"],
]);

/** Each completes "the routing engine failed, because". */
export const ENGINE_FAILURES = byCode([
  ["AB09 AB0A", "switches of one tier have different numbers of neighbours"],
  ["AB0B AB0C", "switches of one tier have different numbers of cables to a neighbour"],
  ["AB26", "a compute node is on a switch that is no leaf"],
  ["AB0F AB11", "two adapters are cabled to each other"],
  ["AB14 AB2B AA0E AE0D", "it could not rank the switches"],
  ["AB24 AB25 AA0A", "it found no root switches"],
  ["AB2A AA02", "it cannot read its file of root GUIDs"],
  ["AB23 AB27 AB28 AB29", "it cannot use its file of compute or I/O nodes"],
]);

/** Each makes an event. */
export const SERIOUS_ERRORS = byCode([
  ["0D01 0D15 0D12 0D1C", "two nodes or ports have the same GUID; `ibtool check` finds them"],
  ["0D16 0D17", "a node answers with a GUID of zero or an unknown type"],
  ["2F18", "another SM has a different SM_Key, so the two ignore each other and both may be master"],
  ["2F1A 2F1B", "an SMInfo request with the wrong SM_Key was ignored"],
  ["1A04 430B", "an SA request was refused for want of the right SA key"],
  ["1F02 1F03 1F05 1F06 1F07 1F25", "a path query failed, because the LFTs do not lead to its destination"],
  ["1F1A 1F1B 1F1D 1F1E", "a path query failed, because the two ports do not share the partition"],
  ["1F1F 1F24 1F2A", "a path query failed, because its SL is not allowed on the path"],
  ["0A03 0A04 0A06 0A08 0A1E", "a multicast group could not be routed to all its members"],
  ["331D", "a switch's LFT differs from what the SM wrote to it"],
  ["0307", "the SM has run out of LIDs"],
  ["3322 3323 3324", "a port has a LID that the SM did not give it, as when two SMs are master"],
  ["0306 0312 0313 0314 0317", "the SM's guid2lid file is damaged, so LIDs may change"],
  [
    "542C 5415 542A 542B 5422",
    "the SM cannot open its port: the umad device is missing, or it may not use it",
  ],
  ["5426 5428 5431", "the SM cannot take its port, which another SM on this machine may hold"],
  ["5430", "the SM could not send a MAD, as when it is overloaded"],
  ["331A", "the SM could not read its configuration again"],
  ["3207 2F04 2F07", "the SM got a handover message that does not fit its state"],
  ["0F10", "a port refused the settings that the SM gave it"],
]);
