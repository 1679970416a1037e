/** The Set that takes down the link by which its own reply would come. */
import { stateText } from "../../../mad/attributes/formats.ts";
import { PhysicalState, PortInfo } from "../../../mad/attributes/port_info.ts";
import { ClassicFailure } from "../../core/failures.ts";
import { type PortEnd, SET_FAILURE } from "./port_end.ts";

const { state, physicalState, mKeyViolations } = PortInfo.fields;
/** As many as the C tool makes. */
const DISABLE_TRIES = 3;

/**
 * Silence is the usual result, and a repeat that arrived would restart a link that had just come back. So the Set
 * goes once, and the port is then read to learn what became of it.
 */
export async function setOverOwnLink(end: PortEnd, info: Uint8Array): Promise<void> {
  const disables = physicalState.get(info) === PhysicalState.Disabled;
  const stateBefore = state.get(end.info);
  const violationsBefore = mKeyViolations.get(end.endPortInfo);
  for (let tries = 1;; tries++) {
    if (await end.setOnce(info)) return;
    await readAgain(end);
    const hasRestarted = !end.isLinkUp || state.get(end.info) < stateBefore;
    if (disables ? physicalState.get(end.info) === PhysicalState.Disabled : hasRestarted) return;
    // A node may answer anyone's Get, and yet drop a Set that lacks its key.
    if (mKeyViolations.get(end.endPortInfo) > violationsBefore) {
      throw failure("the node dropped the Set, and counted an M_Key violation; give its M_Key with -y");
    }
    if (!disables) {
      throw failure(
        `the Set got no reply, and the port's state is ${stateText(state.get(end.info))}: either the link ` +
          "has already come back, or the Set was lost. It was not sent again",
      );
    }
    if (tries === DISABLE_TRIES) {
      throw failure(`the Set got no reply in ${tries} tries, and the port is still enabled`);
    }
  }
}

async function readAgain(end: PortEnd): Promise<void> {
  try {
    await end.read();
  } catch (error) {
    if (!(error instanceof ClassicFailure)) throw error;
    throw failure(
      "the Set got no reply, and the node no longer answers this way. That is expected when the link in use " +
        "goes down, so the change has most likely been made, but it cannot be confirmed over this link",
    );
  }
}

function failure(cause: string): ClassicFailure {
  return new ClassicFailure(SET_FAILURE, cause);
}
