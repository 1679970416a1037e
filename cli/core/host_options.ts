import { parseExpectations } from "../../rdma/check/expectations.ts";
import { value } from "./command.ts";

export const expectOption = {
  expect: value(
    "--expect <ports>",
    "with --local, how many ports must be active, and at how many Gb/s: 8x400, or 8x400,2x200",
    parseExpectations,
  ),
};
