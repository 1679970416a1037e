/** What `rdma` is asked, in the guest and again of the bytes captured there. */

/** A guest script: two soft-RoCE links with every kind of object on them. */
export const POPULATE = `
  modprobe -a crc32_generic rdma_rxe rdma_ucm veth 8021q
  modprobe dummy numdummies=0
  ip link set lo up
  soft_roce 0
  soft_roce 1
  ip address add fd00::1/64 dev d0 nodad
  hold_objects`;

/** One for each format, to be tried with all of the {@link FLAG_SETS}. */
export const FORMATS: readonly string[] =
  `dev, link, res, res show qp, res show cm_id, res show cq, res show mr,
  res show pd, res show ctx, res show srq, sys, stat, stat mr, stat qp mode`.split(/,\s+/);

export const FLAG_SETS: readonly string[] = ["", "-j", "-dd -p", "-j -p -d"];

/** Abbreviations and filters. Each finds something. */
export const SELECTIONS: readonly string[] = `d s rxe1, dev list, l sh rxe0/1, link list rxe1/1, r s rxe0,
  res s c, res show qp link rxe0, res show qp link rxe1/1, res show qp link rxe0/ type rc,
  res show qp type gsi,UD, res show qp lqpn 1, res show qp lqpn 2-18,21 state RTS,init, res show qp rqpn 0-99,
  res show qp pid 1-99999 pdn 0-99, res show qp path-mig-state migrated, res show qp sq-psn 0 rq-psn 0,
  res show qp lq 1 li rxe1/1, res show cm_id state listen, res show cm_id link rxe0/1 ps tcp qp-type rc,
  res show cm_id src-addr fd00::1, res show cm_id src-port 7001, res show cm_id dst-addr 10.0.0.1 dst-port 7001,
  res show cm_id cm-idn 0-1, res show cq dev rxe1, res show cq poll-ctx workqueue, res show cq users 2-9,
  res show cq cqn 1 dev rxe0, res show cq ctxn 0, res show mr dev rxe0 mrlen 16-64, res show mr pdn 1-9 mrn 0-9,
  res show pd users 1-9, res show pd pdn 0, res show ctx dev rxe0 ctxn 0-1, res show srq type basic,
  res show srq lqpn 1-20,22, res show srq dev rxe0 srqn 0, system show netns, st show link rxe1/1,
  stat show link rxe0, stat list link, stat show mr mrn 0-3, stat qp mode link rxe0/1,
  stat qp set link rxe0/1`.split(/,\s+/);

/** Each finds nothing. */
export const EMPTY_SELECTIONS: readonly string[] = `res show qp link rxe0/-, res show qp lqpn 99999,
  res show cq pid 0, res show srq lqpn 1, res show srq cqn 0-9, res show cm_id ps udp, stat qp, stat qp show link,
  stat qp show link rxe0/1 cntn 4, stat mode, stat mode supported link rxe0/1`.split(/,\s+/);
