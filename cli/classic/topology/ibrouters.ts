import { NodeType } from "../../../mad/attributes/node.ts";
import { nodeListCommand } from "./node_list.ts";

export default nodeListCommand(NodeType.Router);
