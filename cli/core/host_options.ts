import { parseExpectations, parsePortNames } from "../../diagnosis/expected_ports.ts";
import { value } from "./command.ts";

/** What the commands that check this machine's own ports are told of them. */
export const demandOptions = {
  expect: value(
    "--expect <ports>",
    "with --local, also demand so many like ports at so many Gb/s, or these devices: 8x400,2x200 or mlx5_[0-7]=400",
    parseExpectations,
  ),
  ignore: value(
    "--ignore <devices>",
    "with --local, leave out these devices or ports, as in mlx5_[8-9] or mlx5_2/1",
    parsePortNames,
  ),
};
